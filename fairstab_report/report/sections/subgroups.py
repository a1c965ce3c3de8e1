"""Counts, rates, intervals and parity for every group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairstab_report.report.charts import (
    Chart,
    Point,
    Series,
    model_styles,
    named_axis,
)
from fairstab_report.report.standings import anchor, role_of, rows_note
from fairstab_report.report.tables import Cell, PageTable, TableRow, figure_cell, headings, in_parts
from fairstab_report.report.wording import join, lower_first, where
from fairstab_report.report.yardsticks import Yardstick, chart_against, criterion_yardsticks
from fairstab_report.result.figures import ALL_ROWS, CORRECT, INCORRECT, OVERALL, REGRESSION
from fairstab_report.result.model import Result

# A criterion within segments has an attribute for each.
MOST_CHARTED = 60
SHORT_NAME = 21


@dataclass(frozen=True)
class CandidateTables:
    """One that is shown `in_full` is open on screen, and printed."""

    name: str
    anchor: str
    role: str
    rows: str
    in_full: bool
    charts: list[Chart]
    tables: list[PageTable]
    not_computed: list[str]


@dataclass(frozen=True)
class SubgroupsSection:
    candidates: list[CandidateTables]
    unprinted: int


def build(result: Result) -> SubgroupsSection:
    names = [standing.candidate for standing in result.selection.ranking]
    in_full = [name for name in dict.fromkeys([result.subject, names[0]]) if name in names]
    yardsticks = [
        yardstick
        for yardstick in criterion_yardsticks(result)
        if OVERALL not in yardstick.attributes and len(yardstick.attributes) <= MOST_CHARTED
    ]
    return SubgroupsSection(
        unprinted=len(names) - len(in_full),
        candidates=[
            CandidateTables(
                name,
                anchor=anchor(result, name),
                role=role_of(result, name),
                rows=rows_note(result, name),
                in_full=name in in_full,
                charts=list(filter(None, (_chart(yardstick, name) for yardstick in yardsticks))),
                tables=list(_tables(result, name, in_full=name in in_full)),
                not_computed=_not_computed(result, name),
            )
            for name in dict.fromkeys([*in_full, *names])
        ],
    )


def _tables(result: Result, name: str, *, in_full: bool) -> Iterator[PageTable]:
    roles, record = result.roles, result.candidate(name)
    computed = dict.fromkeys(figure.metric for figure in record.figures[record.judged_on])
    wanted = [criterion.metric for criterion in result.selection.criteria]
    wanted += [metric for metric in computed if _is_users(result, metric)]
    wanted += [] if result.data.target and record.decides else roles.rate_gaps
    rates = [
        m
        for m in dict.fromkeys([*roles.by_group, *(result.metrics[m].base for m in wanted)])
        if m in computed and not result.metrics[m].parity
    ]
    parity = [
        m
        for m in dict.fromkeys([*roles.parity, *wanted, roles.adjusted])
        if m in computed and result.metrics[m].parity
    ]
    caption = "Means by group" if result.data.amounts else "Rates by group"
    yield from _table(result, name, caption, [(metric, ALL_ROWS) for metric in rates], counts=True)
    yield from _table(
        result,
        name,
        "Parity: each group against its reference",
        [(metric, ALL_ROWS) for metric in parity],
    )
    regressed = [(m, REGRESSION) for m in (*rates, *parity)]
    yield from _table(
        result, name, "The same by regression on the probabilities", regressed, estimated=True
    )
    if in_full:
        yield from _confusion(result, name)
        split = [
            (m, rows)
            for m in (roles.stability, roles.spread)
            for rows in (CORRECT, INCORRECT)
            if result.figure(name, m, OVERALL, OVERALL, rows)
        ]
        yield from _table(result, name, "Stability of correct and incorrect decisions", split)
        others = [m for m in computed if m not in rates and not result.metrics[m].parity]
        yield from _table(
            result, name, "Other metrics by group", [(metric, ALL_ROWS) for metric in others]
        )


def _confusion(result: Result, name: str) -> Iterator[PageTable]:
    record = result.candidate(name)
    splits = len(result.seeds(record, record.judged_on))
    rows = [
        TableRow(
            Cell(where(result, c) or "Everyone"),
            [
                Cell(f"{rows:,.{1 if splits > 1 else 0}f}")
                for rows in (c.true_positive, c.false_positive, c.false_negative, c.true_negative)
            ],
            c.attribute,
        )
        for c in record.confusion
    ]
    columns = [
        Cell("Group", name),
        Cell("True positives", "positive, called so"),
        Cell("False positives", "negative, called positive"),
        Cell("False negatives", "positive, called negative"),
        Cell("True negatives", "negative, called so"),
    ]
    caption = f"Rows by label and decision, where positive is {result.data.positive}"
    remarks = [f"Each is the mean over {splits} splits."] if splits > 1 else []
    if result.data.weight:
        remarks.append("These counts are not weighted, and the rates are.")
    if rows:
        yield PageTable(caption, columns, rows, "even", remarks)


def _is_users(result: Result, name: str) -> bool:
    """The user's own metric and its parity, or their own operation on a main rate."""
    metric = result.metrics[name]
    return metric.custom and (
        result.metrics[metric.base].custom or metric.base in result.roles.by_group
    )


def _table(
    result: Result,
    name: str,
    caption: str,
    columns: Sequence[tuple[str, str]],
    *,
    counts: bool = False,
    estimated: bool = False,
) -> list[PageTable]:
    """With `estimated`, it has only the groups from probabilities."""
    attributes = [each for each in result.data.attributes if each.estimated or not estimated]
    if not (columns and attributes):
        return []
    is_parity = estimated or result.metrics[columns[0][0]].parity

    def row(attribute: str, group: str, head: Cell, *, reference: bool = False) -> TableRow:
        absent = "reference" if reference and is_parity else ""
        cells = [
            figure_cell(result.figure(name, metric, attribute, group, rows), absent)
            for metric, rows in columns
        ]
        if counts:
            rate = result.figure(name, columns[0][0], attribute, group)
            cells.insert(0, Cell(f"{rate.n if rate else 0:,}"))
        return TableRow(head, cells, attribute)

    rows = [] if is_parity else [row(OVERALL, OVERALL, Cell("Everyone"))]
    for attribute in attributes:
        for group in attribute.groups:
            head = Cell(f"{attribute.name}: {group.label}")
            rows.append(
                row(attribute.name, group.name, head, reference=group.name == attribute.reference)
            )
        if counts and (unknown := result.candidate(name).unknown[attribute.name]):
            blank = [Cell("")] * len(columns)
            rows.append(
                TableRow(
                    Cell(f"{attribute.name}: unknown", "counted overall only"),
                    [Cell(f"{unknown:,}"), *blank],
                    attribute.name,
                )
            )
    labels = [
        Cell(result.metrics[metric].label, "" if subset in (ALL_ROWS, REGRESSION) else subset)
        for metric, subset in columns
    ]
    # The heading is repeated on each page, where the caption is not.
    first = [Cell("Group", name), *(headings("People") if counts else [])]
    return in_parts(PageTable(caption, [*first, *labels], rows))


def _not_computed(result: Result, name: str) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for metric, reason in result.candidate(name).not_computed.items():
        by_reason.setdefault(reason, []).append(lower_first(result.metrics[metric].label))
    return [
        f"Left out because {reason}: {join(labels, 20)}." for reason, labels in by_reason.items()
    ]


def _chart(yardstick: Yardstick, name: str) -> Chart | None:
    result = yardstick.result
    figures = yardstick.figures(name)
    if len(figures) < 2:
        return None
    places = {figure[:2]: row for row, figure in enumerate(figures)}
    points: dict[str, list[Point]] = {ALL_ROWS: [], REGRESSION: []}
    for f in yardstick.estimates(name):
        points[f.rows].append(Point(f.value or 0, places[f[:2]], yardstick.describe(f), f.limits))
    style = model_styles(result)[result.candidate(name).model]
    series = [Series("", *style, "dots", points[ALL_ROWS])]
    if points[REGRESSION]:
        series.append(Series("by regression", *style, "hollow", points[REGRESSION]))
    labels = named_axis([where(result, figure) for figure in figures])
    every = result.figures(name, yardstick.metric.name, *yardstick.attributes)
    lacking = [where(result, figure) for figure in every if figure.value is None]
    return chart_against(
        yardstick.criterion.label if yardstick.criterion else yardstick.title,
        series,
        yardstick,
        labels,
        caption=f"No value: {join(lacking, 12)}." if lacking else "",
        size="third" if max(len(label) for _, label in labels.ticks) <= SHORT_NAME else "half",
    )
