"""Each metric against an intervention's level, group by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairstab_report.report.charts import (
    COLOURS,
    INK,
    SYMBOLS,
    Axis,
    Chart,
    Point,
    Series,
    Shape,
    group_styles,
    make_chart,
    model_styles,
    thinned,
)
from fairstab_report.report.tables import Cell, PageTable, TableRow, figure_cell, headings, in_parts
from fairstab_report.report.trends import pattern, trends_of
from fairstab_report.report.wording import interval, number, where
from fairstab_report.report.yardsticks import Yardstick, chart_against, metric_yardstick
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import CORRECT, INCORRECT, Figure
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result

Sweep = list[CandidateRecord]
Sweeps = dict[str, Sweep]
MOST_GROUPS, MOST_TICKS = 4, 6
GROUP_COLOURS = (INK, "#7b8594", "#7a4a21", "#4f6b2a")
LINES: dict[str, Shape] = {CORRECT: "line", INCORRECT: "dashed"}


@dataclass(frozen=True)
class SweepPart:
    """One intervention. `patterns` has each model's name and what happened to it."""

    title: str
    patterns: list[tuple[str, str]]
    charts: list[Chart]
    tables: list[PageTable]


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
    roles, attribute = result.roles, str(example.attribute)
    overall = [metric_yardstick(result, name) for name in (roles.accuracy, roles.stability)]
    errors = [metric_yardstick(result, name, [attribute]) for name in _error_gaps(result)]
    ratio = metric_yardstick(result, roles.stability_parity, [attribute])
    levels = sorted({candidate.level for sweep in sweeps.values() for candidate in sweep})
    pad = levels[-1] * 0.08
    ticks = thinned([(level, f"{level:g}") for level in levels], MOST_TICKS)
    axis = Axis("Level", (-pad, levels[-1] + pad), ticks)
    ranked = (result.candidate(standing.candidate).model for standing in result.selection.ranking)
    model = next(model for model in ranked if model in sweeps)
    spreads = [
        metric_yardstick(result, roles.spread),
        metric_yardstick(result, roles.spread_gap, [attribute]),
    ]
    yardsticks = [overall[0], *errors, overall[1], ratio]
    charts = [chart for each in (*yardsticks, *spreads) for chart in _charts(each, sweeps, axis)]
    charts += [
        _by_correctness(result, name, attribute, sweeps[model], axis)
        for name in (roles.stability, roles.spread)
        if not result.data.amounts
    ]
    return SweepPart(
        title=example.intervention_by,
        patterns=[
            (name, pattern(sweep, overall, errors, ratio))
            for name, sweep in sweeps.items()
            if not sweep[0].level
        ],
        charts=list(filter(None, charts)),
        tables=[
            table
            for name, sweep in sweeps.items()
            for table in _tables(f"{name} by level of {example.intervention_by}", yardsticks, sweep)
        ],
    )


def _error_gaps(result: Result) -> list[str]:
    own = (c.metric for c in result.selection.criteria if c.family is Family.ERROR_PARITY)
    return list(dict.fromkeys(own)) or [result.roles.headline[Family.ERROR_PARITY]]


def _groups(yardstick: Yardstick, sweep: Sweep) -> list[Figure]:
    """A figure of each group that has a value at some level."""
    figures = (figure for candidate in sweep for figure in yardstick.figures(candidate.name))
    return list({figure.group: figure for figure in figures}.values())


def _followed(
    result: Result, like: Figure, sweep: Sweep
) -> list[tuple[CandidateRecord, Figure | None]]:
    return [(c, result.figure(c.name, like.metric, like.attribute, like.group)) for c in sweep]


def _tables(caption: str, yardsticks: Sequence[Yardstick], sweep: Sweep) -> list[PageTable]:
    rows = []
    for yardstick in yardsticks:
        result = yardstick.result
        trends = [] if sweep[0].level else trends_of(yardstick, sweep)
        words = {trend.old.group: trend.word for trend in trends}
        for like in _groups(yardstick, sweep):
            cells = [figure_cell(figure) for _, figure in _followed(result, like, sweep)]
            cells.append(Cell(words.get(like.group, ""), style="left"))
            rows.append(TableRow(Cell(yardstick.metric.label, where(result, like)), cells))
    columns = headings("Metric", *(f"Level {candidate.level:g}" for candidate in sweep))
    columns.append(Cell("First to last", style="left"))
    return in_parts(PageTable(caption, columns, rows))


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


def _charts(yardstick: Yardstick, sweeps: Sweeps, axis: Axis) -> Iterator[Chart | None]:
    """A line never joins two groups. With several, each model has a chart of its own."""
    result = yardstick.result
    groups = _groups(yardstick, [candidate for sweep in sweeps.values() for candidate in sweep])
    if len(groups) > 1:
        yield from (_by_group(yardstick, groups, sweep, axis) for sweep in sweeps.values())
    elif groups:
        whom, styles = where(result, groups[0]), model_styles(result)
        title = f"{yardstick.metric.label} for {whom}" if whom else yardstick.title
        series = [
            Series(
                model if len(sweeps) > 1 else "",
                *styles[model],
                "line",
                _points(_followed(result, groups[0], sweep), title, _shift(at, len(sweeps), axis)),
            )
            for at, (model, sweep) in enumerate(sweeps.items())
        ]
        yield chart_against(title, series, axis, yardstick)


def _by_group(
    yardstick: Yardstick, groups: Sequence[Figure], sweep: Sweep, axis: Axis
) -> Chart | None:
    result = yardstick.result

    def worst(like: Figure) -> float:
        values = (figure.value for _, figure in _followed(result, like, sweep) if figure)
        return min((yardstick.merit(value) for value in values if value is not None), default=0)

    kept = sorted(groups, key=worst)[: len(COLOURS)]
    shown = [like for like in groups if like in kept]
    styles = group_styles(result, shown[0].attribute, [like.group for like in shown])
    series = [
        Series(
            result.group_label(like.attribute, like.group),
            *styles[like.group],
            "line",
            _points(
                _followed(result, like, sweep),
                f"{yardstick.metric.label} ({where(result, like)})",
                _shift(at, len(shown), axis),
            ),
        )
        for at, like in enumerate(shown)
    ]
    caption = f"The {len(shown)} worst groups." if len(shown) < len(groups) else ""
    title = f"{yardstick.title}, {sweep[0].model}"
    return chart_against(title, series, axis, yardstick, caption=caption)


def _by_correctness(
    result: Result, metric: str, attribute: str, sweep: Sweep, axis: Axis
) -> Chart | None:
    groups = next(info.groups for info in result.data.attributes if info.name == attribute)
    shown = sorted(groups, key=lambda group: -group.rows)[:MOST_GROUPS]
    label = result.metrics[metric].label
    series = []
    for at, group in enumerate(shown):
        for rows, shape in LINES.items():
            figures = [
                (c, result.figure(c.name, metric, attribute, group.name, rows)) for c in sweep
            ]
            points = _points(
                figures, f"{label}, {group.label}, {rows}", _shift(at, len(shown), axis)
            )
            series.append(
                Series(
                    group.label if rows == CORRECT else "",
                    GROUP_COLOURS[at],
                    SYMBOLS[at],
                    shape,
                    points,
                )
            )
    caption = "Solid: correct decisions. Dashed: incorrect ones."
    caption += f" The {MOST_GROUPS} largest groups." if len(groups) > len(shown) else ""
    return make_chart(
        f"{label} of {sweep[0].model} by {attribute}",
        series,
        axis,
        "",
        caption=caption,
    )


def _effects(result: Result) -> list[PageTable]:
    tables = []
    for attribute in dict.fromkeys(effect.attribute for effect in result.repair_effects):
        effects = [effect for effect in result.repair_effects if effect.attribute == attribute]
        rows: dict[str, list[Cell]] = {}
        for effect in effects:
            rows.setdefault(
                effect.column, [Cell(f"{effect.before:.2f}", value=effect.before)]
            ).append(Cell(f"{effect.after:.2f}", value=effect.after))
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
