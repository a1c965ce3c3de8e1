"""Each metric against an intervention's level, and which of the paper's patterns holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairstab_report.report.charts import (
    INK,
    SYMBOLS,
    Axis,
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
    thinned,
)
from fairstab_report.report.tables import Cell, PageTable, TableRow, headings, in_parts
from fairstab_report.report.wording import interval, lower_first, number
from fairstab_report.report.yardsticks import Yardstick, family_yardstick, metric_yardstick
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import CORRECT, INCORRECT, Figure
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result

Sweeps = dict[str, list[CandidateRecord]]
MOST_GROUPS = 4
SLIGHT = 0.01
GROUP_COLOURS = (INK, "#7b8594", "#7a4a21", "#4f6b2a")


class Trend(NamedTuple):
    """From the first level to the last: better (1) or worse (-1) beyond noise, or 0."""

    sign: int
    words: str


@dataclass(frozen=True)
class SweepPart:
    """One intervention. `patterns` has each model's name and what happened to it."""

    title: str
    patterns: list[tuple[str, str]]
    charts: list[Chart]


@dataclass(frozen=True)
class SweepSection:
    parts: list[SweepPart]
    effects: list[PageTable]


def build(result: Result) -> SweepSection | None:
    trained = [
        candidate for candidate in result.candidates if not (candidate.error or candidate.found)
    ]
    parts = []
    for key in dict.fromkeys((c.intervention, c.attribute) for c in trained if c.has_levels):
        changed = [c for c in trained if (c.intervention, c.attribute) == key]
        names = {candidate.name for candidate in changed}
        sweeps = {
            model: sorted(
                (c for c in trained if c.model == model and (c.name in names or not c.level)),
                key=lambda c: c.level,
            )
            for model in dict.fromkeys(candidate.model for candidate in changed)
        }
        parts.append(_part(result, changed[0], sweeps))
    return SweepSection(parts, _effects(result)) if parts else None


def _part(result: Result, example: CandidateRecord, sweeps: Sweeps) -> SweepPart:
    roles, error = result.roles, family_yardstick(result, Family.ERROR_PARITY)
    single = len(error.attributes) == 1 and error.attributes[0] in result.attribute_names
    attribute = error.attributes[0] if single else example.attribute or ""
    error = metric_yardstick(result, error.metric.name, [attribute])
    accuracy, stability = (
        metric_yardstick(result, roles.accuracy),
        metric_yardstick(result, roles.stability),
    )
    ratio = metric_yardstick(result, roles.stability_parity, [attribute])
    yardsticks = [
        accuracy,
        error,
        stability,
        ratio,
        metric_yardstick(result, roles.spread),
        metric_yardstick(result, roles.spread_gap, [attribute]),
    ]
    levels = sorted({candidate.level for sweep in sweeps.values() for candidate in sweep})
    pad = levels[-1] * 0.08
    ticks = thinned([(level, f"{level:g}") for level in levels], 11)
    axis = Axis(f"Level of {example.intervention_label}", (-pad, levels[-1] + pad), ticks)
    ranked = (result.candidate(standing.candidate).model for standing in result.selection.ranking)
    model = next(model for model in ranked if model in sweeps)
    charts = [_by_model(result, yardstick, sweeps, axis) for yardstick in yardsticks]
    charts += [
        _by_group(result, name, attribute, sweeps[model], axis)
        for name in (roles.stability, roles.spread)
        if not result.data.amounts
    ]
    return SweepPart(
        title=example.intervention_by,
        patterns=[
            _pattern(sweep, accuracy, stability, error, ratio)
            for sweep in sweeps.values()
            if not sweep[0].level
        ],
        charts=list(filter(None, charts)),
    )


def _points(
    figures: Sequence[tuple[CandidateRecord, Figure | None]], label: str, shift: float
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


def _by_model(result: Result, yardstick: Yardstick, sweeps: Sweeps, axis: Axis) -> Chart | None:
    styles = model_styles(result)
    series = [
        Series(
            model,
            *styles[model],
            "line",
            _points(
                [(c, yardstick.figure(c.name)) for c in sweep],
                yardstick.title,
                _shift(at, len(sweeps), axis),
            ),
        )
        for at, (model, sweep) in enumerate(sweeps.items())
    ]
    return make_chart(yardstick.title, series, axis, "", y_range=yardstick.accepted)


def _by_group(
    result: Result, metric: str, attribute: str, sweep: list[CandidateRecord], axis: Axis
) -> Chart | None:
    groups = next(info.groups for info in result.data.attributes if info.name == attribute)
    shown = sorted(groups, key=lambda group: -group.rows)[:MOST_GROUPS]
    label = result.metrics[metric].label
    series = []
    for at, group in enumerate(shown):
        for rows, shape in ((CORRECT, "line"), (INCORRECT, "dashed")):
            figures = [
                (c, result.figure(c.name, metric, attribute, group.name, rows)) for c in sweep
            ]
            points = _points(
                figures, f"{label}, {group.label}, {rows}", _shift(at, len(shown), axis)
            )
            series.append(
                Series(f"{group.label}, {rows}", GROUP_COLOURS[at], SYMBOLS[at], shape, points)
            )
    caption = f"The {MOST_GROUPS} largest groups." if len(groups) > len(shown) else ""
    return make_chart(
        f"{label} of {sweep[0].model} by {attribute}, for correct and incorrect decisions",
        series,
        axis,
        "",
        caption=caption,
    )


def _trend(yardstick: Yardstick, sweep: Sequence[CandidateRecord]) -> Trend:
    old, new = yardstick.figure(sweep[0].name), yardstick.figure(sweep[-1].name)
    if old is None or new is None or old.value is None or new.value is None:
        return Trend(0, "is undefined")
    change = f"{number(old.value)} to {number(new.value)}"
    standing = yardstick.result.standing(sweep[-1].name)
    moved = standing.moved if standing else []
    if not any((f.metric, f.attribute, f.group) in moved for f in (old, new)):
        return Trend(0, f"did not move beyond noise ({change})")
    if abs(new.value - old.value) < SLIGHT:
        return Trend(0, f"hardly moved ({change})")
    if yardstick.merit(new.value) > yardstick.merit(old.value):
        return Trend(1, f"improved ({change})")
    return Trend(-1, f"worsened ({change})")


def _pattern(sweep: Sequence[CandidateRecord], *yardsticks: Yardstick) -> tuple[str, str]:
    """The yardsticks are of accuracy, stability, error parity and stability parity."""
    trends = [_trend(yardstick, sweep) for yardstick in yardsticks]
    accuracy, stability, error, parity = (
        f"{lower_first(yardstick.metric.label)} {trend.words}"
        for yardstick, trend in zip(yardsticks, trends, strict=True)
    )
    text = (
        f"From level {sweep[0].level:g} to {sweep[-1].level:g}, {accuracy}, and {stability}. "
        f"The {error}"
    )
    error_sign, parity_sign = (trend.sign for trend in trends[2:])
    if not error_sign:
        return sweep[0].model, f"{text}, and the {parity}."
    followed = {1: "followed", 0: "did not follow", -1: "went the other way"}[
        error_sign * parity_sign
    ]
    return sweep[0].model, f"{text}. Stability parity {followed}: the {parity}."


def _effects(result: Result) -> list[PageTable]:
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
            PageTable(
                caption, columns, [TableRow(Cell(column), cells) for column, cells in rows.items()]
            )
        )
    return tables
