"""Counts, rates, intervals and parity for every group."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairstab_report.records import OVERALL, TEST
from fairstab_report.report.charts import (
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
    named_axis,
    span_of,
)
from fairstab_report.report.formats import join, lower_first, where
from fairstab_report.report.tables import Cell, Row, Table, figure_cell, headings, in_parts
from fairstab_report.report.views import MAIN_PARITY, View, criterion_views
from fairstab_report.result.model import Result

RATES = ("selection_rate", "accuracy", "fpr", "fnr", "label_stability")
WITHOUT_LABELS = ("selection_rate_difference", "scoring_rate_ratio")


def build(result: Result) -> dict[str, Any]:
    names = [standing.candidate for standing in result.selection.ranking]
    in_full = [name for name in dict.fromkeys([names[0], result.subject]) if name in names]
    views = [view for view in criterion_views(result) if OVERALL not in view.attributes]
    return {
        "charts": list(filter(None, (_chart(view, names[0]) for view in views))),
        "candidates": [
            {
                "name": name,
                "open": name in in_full,
                "tables": list(_tables(result, name, in_full=name in in_full)),
                "not_computed": _not_computed(result, name),
            }
            for name in dict.fromkeys([*in_full, *names])
        ],
    }


def _tables(result: Result, name: str, *, in_full: bool) -> Iterator[Table]:
    computed = dict.fromkeys(figure.metric for figure in result.candidate(name).figures[TEST])
    wanted = [criterion.metric for criterion in result.selection.criteria]
    wanted += [metric for metric in computed if _is_users(result, metric)]
    wanted += [] if result.data.target else WITHOUT_LABELS
    rates = [
        m
        for m in dict.fromkeys([*RATES, *(result.metrics[m].base for m in wanted)])
        if m in computed and not result.metrics[m].parity
    ]
    parity = [
        m
        for m in dict.fromkeys([*MAIN_PARITY, *wanted])
        if m in computed and result.metrics[m].parity
    ]
    yield from _table(
        result, name, "Rates by group", [(metric, "all") for metric in rates], counts=True
    )
    yield from _table(
        result,
        name,
        "Parity: each group against its reference",
        [(metric, "all") for metric in parity],
    )
    if in_full:
        split = [
            (m, rows)
            for m in ("label_stability", "std")
            for rows in ("correct", "incorrect")
            if result.figure(name, m, OVERALL, OVERALL, rows)
        ]
        yield from _table(result, name, "Stability of correct and incorrect decisions", split)
        others = [m for m in computed if m not in rates and not result.metrics[m].parity]
        yield from _table(
            result, name, "Other metrics by group", [(metric, "all") for metric in others]
        )


def _is_users(result: Result, name: str) -> bool:
    """The user's own metric and its parity, or their own operation on a main rate."""
    metric = result.metrics[name]
    return metric.custom and (result.metrics[metric.base].custom or metric.base in RATES)


def _table(
    result: Result,
    name: str,
    caption: str,
    columns: Sequence[tuple[str, str]],
    *,
    counts: bool = False,
) -> list[Table]:
    if not columns:
        return []
    is_parity = result.metrics[columns[0][0]].parity

    def row(attribute: str, group: str, head: Cell, *, reference: bool = False) -> Row:
        absent = "reference" if reference and is_parity else ""
        cells = [
            figure_cell(result.figure(name, metric, attribute, group, rows), absent)
            for metric, rows in columns
        ]
        everyone = result.figure(name, "selection_rate", attribute, group)
        return Row(head, [Cell(f"{everyone.n if everyone else 0:,}")] * counts + cells, attribute)

    rows = [] if is_parity else [row(OVERALL, OVERALL, Cell("Everyone"))]
    for attribute in result.data.attributes:
        for group in attribute.groups:
            head = Cell(f"{attribute.name}: {group.name}", join(group.values, 4))
            rows.append(
                row(attribute.name, group.name, head, reference=group.name == attribute.reference)
            )
        if counts and (unknown := result.unknown(attribute.name)):
            blank = [Cell("")] * len(columns)
            rows.append(
                Row(
                    Cell(f"{attribute.name}: unknown", "no value; counted overall only"),
                    [Cell(f"{unknown:,}"), *blank],
                    attribute.name,
                )
            )
    labels = [
        Cell(result.metrics[metric].label, "" if subset == "all" else subset)
        for metric, subset in columns
    ]
    return in_parts(Table(caption, [*headings("Group", *["People"] * counts), *labels], rows))


def _not_computed(result: Result, name: str) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for metric, reason in result.candidate(name).not_computed.items():
        by_reason.setdefault(reason, []).append(lower_first(result.metrics[metric].label))
    return [
        f"Left out because {reason}: {join(labels, 20)}." for reason, labels in by_reason.items()
    ]


def _chart(view: View, name: str) -> Chart | None:
    result = view.result
    figures = [
        f
        for attribute in view.attributes
        for f in result.figures(name, view.metric.name, attribute)
        if f.value is not None
    ]
    if len(figures) < 2:
        return None
    points = [
        Point(f.value or 0, row, view.describe(f), span_of(f.low, f.high))
        for row, f in enumerate(figures)
    ]
    series = Series("", *model_styles(result)[result.candidate(name).model], "dots", points)
    labels = named_axis([where(figure) for figure in figures])
    return make_chart(
        f"{view.metric.label} of {name} by group, with 95% intervals",
        [series],
        "",
        labels,
        x_range=view.accepted,
        wide=True,
    )
