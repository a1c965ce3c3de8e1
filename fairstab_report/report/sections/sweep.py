"""Each metric against an intervention's level, and which of the paper's patterns holds."""

from collections.abc import Sequence
from typing import Any

from fairstab_report.records import CandidateResult, Figure
from fairstab_report.report.charts import (
    INK,
    SYMBOLS,
    Axis,
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
)
from fairstab_report.report.formats import interval, lower_first, number
from fairstab_report.report.tables import Cell, Row, Table, headings, in_parts
from fairstab_report.report.views import View, family_view, metric_view
from fairstab_report.result.model import Result

Sweeps = dict[str, list[CandidateResult]]
MOST_GROUPS = 4
SLIGHT = 0.01
GROUP_COLOURS = (INK, "#7b8594", "#7a4a21", "#4f6b2a")


def build(result: Result) -> dict[str, Any] | None:
    trained = [candidate for candidate in result.candidates if not candidate.error]
    parts = []
    for name in dict.fromkeys(
        candidate.intervention for candidate in trained if candidate.has_levels
    ):
        changed = [candidate for candidate in trained if candidate.intervention == name]
        sweeps = {
            model: sorted(
                (
                    c
                    for c in trained
                    if c.model == model and (c.intervention == name or not c.level)
                ),
                key=lambda c: c.level,
            )
            for model in dict.fromkeys(candidate.model for candidate in changed)
        }
        parts.append(_part(result, changed[0], sweeps))
    return {"parts": parts, "effects": _effects(result)} if parts else None


def _part(result: Result, example: CandidateResult, sweeps: Sweeps) -> dict[str, Any]:
    error = family_view(result, "C2")
    attribute = error.attributes[0] if len(error.attributes) == 1 else example.attribute or ""
    error = metric_view(result, error.metric.name, [attribute])
    accuracy, stability = metric_view(result, "accuracy"), metric_view(result, "label_stability")
    ratio = metric_view(result, "label_stability_ratio", [attribute])
    views = [
        accuracy,
        error,
        stability,
        ratio,
        metric_view(result, "std"),
        metric_view(result, "std_difference", [attribute]),
    ]
    levels = sorted({candidate.level for sweep in sweeps.values() for candidate in sweep})
    pad = levels[-1] * 0.08
    ticks = [(level, f"{level:g}") for level in levels[:: -(-len(levels) // 11)]]
    axis = Axis(f"Level of {example.intervention_label}", (-pad, levels[-1] + pad), ticks)
    ranked = (result.candidate(standing.candidate).model for standing in result.selection.ranking)
    model = next(model for model in ranked if model in sweeps)
    charts = [_by_model(result, view, sweeps, axis) for view in views]
    charts += [
        _by_group(result, name, attribute, sweeps[model], axis)
        for name in ("label_stability", "std")
    ]
    return {
        "title": f"{example.intervention_label} by {example.attribute}",
        "patterns": [
            _pattern(sweep, accuracy, stability, error, ratio)
            for sweep in sweeps.values()
            if not sweep[0].level
        ],
        "charts": list(filter(None, charts)),
    }


def _points(
    figures: Sequence[tuple[CandidateResult, Figure | None]], label: str, shift: float
) -> list[Point]:
    points = []
    for candidate, figure in figures:
        if figure and figure.value is not None:
            splits = [value for value in figure.split_values if value is not None] or [figure.value]
            hover = f"{candidate.name}\n{label}: {number(figure.value)} ({interval(figure)})"
            points.append(
                Point(
                    candidate.level + shift, figure.value, hover, y_span=(min(splits), max(splits))
                )
            )
    return points


def _shift(position: int, count: int, axis: Axis) -> float:
    """Series sit slightly apart, so that their whiskers do not hide one another."""
    return (position - (count - 1) / 2) * axis.span[1] * min(0.016, 0.07 / count)


def _by_model(result: Result, view: View, sweeps: Sweeps, axis: Axis) -> Chart | None:
    styles = model_styles(result)
    series = [
        Series(
            model,
            *styles[model],
            "line",
            _points(
                [(c, view.figure(c.name)) for c in sweep], view.title, _shift(at, len(sweeps), axis)
            ),
        )
        for at, (model, sweep) in enumerate(sweeps.items())
    ]
    return make_chart(view.title, series, axis, "", y_range=view.accepted)


def _by_group(
    result: Result, metric: str, attribute: str, sweep: list[CandidateResult], axis: Axis
) -> Chart | None:
    groups = next(info.groups for info in result.data.attributes if info.name == attribute)
    shown = sorted(groups, key=lambda group: -group.rows)[:MOST_GROUPS]
    label = result.metrics[metric].label
    series = []
    for at, group in enumerate(shown):
        for rows, shape in (("correct", "line"), ("incorrect", "dashed")):
            figures = [
                (c, result.figure(c.name, metric, attribute, group.name, rows)) for c in sweep
            ]
            points = _points(
                figures, f"{label}, {group.name}, {rows}", _shift(at, len(shown), axis)
            )
            series.append(
                Series(f"{group.name}, {rows}", GROUP_COLOURS[at], SYMBOLS[at], shape, points)
            )
    caption = f"The {MOST_GROUPS} largest groups." if len(groups) > len(shown) else ""
    return make_chart(
        f"{label} of {sweep[0].model} by {attribute}, for correct and incorrect decisions",
        series,
        axis,
        "",
        caption=caption,
    )


def _trend(view: View, sweep: Sequence[CandidateResult]) -> tuple[int, str]:
    """From the first level to the last: better (1) or worse (-1) beyond noise, or 0."""
    old, new = view.figure(sweep[0].name), view.figure(sweep[-1].name)
    if old is None or new is None or old.value is None or new.value is None:
        return 0, "is undefined"
    change = f"{number(old.value)} to {number(new.value)}"
    standing = view.result.standing(sweep[-1].name)
    if not standing or not {(f.metric, f.attribute, f.group) for f in (old, new)} & set(
        standing.moved
    ):
        return 0, f"did not move beyond noise ({change})"
    if abs(new.value - old.value) < SLIGHT:
        return 0, f"hardly moved ({change})"
    better = view.merit(new.value) > view.merit(old.value)
    return (1, f"improved ({change})") if better else (-1, f"worsened ({change})")


def _pattern(sweep: Sequence[CandidateResult], *views: View) -> tuple[str, str]:
    accuracy, stability, error, parity = (_trend(view, sweep) for view in views)
    text = (
        f"From level {sweep[0].level:g} to {sweep[-1].level:g}, accuracy {accuracy[1]}, and "
        f"label stability {stability[1]}. The {lower_first(views[2].metric.label)} {error[1]}"
    )
    if error[0]:
        followed = {error[0]: "followed", 0: "did not follow", -error[0]: "went the other way"}[
            parity[0]
        ]
        return sweep[
            0
        ].model, f"{text}. Stability parity {followed}: the label stability ratio {parity[1]}."
    return sweep[0].model, f"{text}, and the label stability ratio {parity[1]}."


def _effects(result: Result) -> list[Table]:
    tables = []
    for attribute in dict.fromkeys(effect.attribute for effect in result.repair_effects):
        effects = [effect for effect in result.repair_effects if effect.attribute == attribute]
        rows: dict[str, list[Cell]] = {}
        for effect in effects:
            rows.setdefault(effect.column, [Cell(f"{effect.before:.2f}")]).append(
                Cell(f"{effect.after:.2f}")
            )
        columns = headings(
            "Column", "No repair", *dict.fromkeys(f"Level {effect.level:g}" for effect in effects)
        )
        caption = (
            f"The widest gap between the groups of {attribute} in each numeric column, in "
            "standard deviations"
        )
        tables += in_parts(
            Table(caption, columns, [Row(Cell(column), cells) for column, cells in rows.items()])
        )
    return tables
