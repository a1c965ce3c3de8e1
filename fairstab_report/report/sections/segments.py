"""The gaps within each segment, and at equal controls, beside the pooled ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairstab_report.report.charts import (
    INK,
    Chart,
    Point,
    Series,
    make_chart,
    named_axis,
    style,
)
from fairstab_report.report.segments import control_words, disagreements
from fairstab_report.report.tables import Cell, PageTable, TableRow, figure_cell, headings, in_parts
from fairstab_report.report.wording import join, lower_first, where
from fairstab_report.report.yardsticks import metric_yardstick
from fairstab_report.result.figures import OVERALL, within
from fairstab_report.result.model import Result

FEW_ROWS, MOST_CHARTED = 20, 60


@dataclass(frozen=True)
class SegmentsSection:
    disagreements: str
    controls: str
    lacking: str
    charts: list[Chart]
    tables: list[PageTable]


def build(result: Result) -> SegmentsSection | None:
    data = result.data
    if not (data.segments or data.controls):
        return None
    names = dict.fromkeys(
        [result.subject, *([result.recommended.name] if result.recommended else [])]
    )
    ranked = [name for name in names if result.standing(name)]
    columns = {
        each.column: [s.name for s in data.segments if s.column == each.column]
        for each in data.segments
    }
    charts = (
        _chart(result, name, attribute, column, segments)
        for name in ranked[:1]
        for column, segments in columns.items()
        for attribute in result.attribute_names
    )
    return SegmentsSection(
        disagreements=disagreements(result, ranked[0]) if ranked else "",
        controls=join(map(control_words, data.controls), len(data.controls) + 1),
        lacking=result.candidate(result.subject).not_computed.get(result.roles.adjusted, ""),
        charts=list(filter(None, charts)),
        tables=[
            table
            for name in ranked
            for column, segments in (columns or {"": []}).items()
            for table in _tables(result, name, column, segments)
        ],
    )


def _metrics(result: Result, name: str) -> list[str]:
    roles, record = result.roles, result.candidate(name)
    wanted = [roles.rate, roles.rate_gaps[0], roles.adjusted, roles.impact, *roles.error_gaps]
    wanted += [each.metric for each in result.selection.criteria if each.within]
    known = (each for each in dict.fromkeys(wanted) if each in result.metrics)
    return [each for each in known if result.metrics[each].base not in record.not_computed]


def _tables(result: Result, name: str, column: str, segments: Sequence[str]) -> Iterator[PageTable]:
    metrics = _metrics(result, name)
    groups = [
        (a.name, g.name, g.name == a.reference) for a in result.data.attributes for g in a.groups
    ]
    rows = []
    for segment in ("", *segments) if metrics else ():
        for attribute, group, reference in [(OVERALL, OVERALL, False), *groups]:
            figures = [result.figure(name, m, within(attribute, segment), group) for m in metrics]
            if first := figures[0]:
                cells = [figure_cell(each, "reference" if reference else "") for each in figures]
                head = where(result, first._replace(attribute=attribute)) or segment or "Pooled"
                rows.append(
                    TableRow(
                        Cell(head),
                        [Cell(f"{first.n:,}"), *cells],
                        style="part" if attribute == OVERALL else "",
                    )
                )
    labels = headings("Group", "People", *(result.metrics[each].label for each in metrics))
    caption = (
        f"{name}, pooled and within each {column}" if column else f"{name}: raw and adjusted gaps"
    )
    yield from in_parts(PageTable(caption, labels, rows)) if rows else ()


def _chart(
    result: Result, name: str, attribute: str, column: str, segments: Sequence[str]
) -> Chart | None:
    scopes = [within(attribute, segment) for segment in ("", *segments)]
    yardstick = metric_yardstick(result, result.roles.rate_gaps[0], scopes)
    figures = sorted(yardstick.figures(name), key=lambda figure: figure.group)
    if not 1 < len(figures) <= MOST_CHARTED:
        return None
    pooled, parts = list[Point](), list[Point]()
    for row, f in enumerate(figures):
        point = Point(f.value or 0, row, yardstick.describe(f), f.limits)
        (pooled if f.attribute == attribute else parts).append(point)
    labels = [where(result, f) + (", pooled" if f.attribute == attribute else "") for f in figures]
    zero = [Point(0, row, "No gap") for row in (-0.6, len(figures) - 0.4)]
    series = [
        Series("", "#9aa3af", "circle", "rule", zero),
        Series("Pooled", INK, "square", "dots", pooled),
        Series(f"Within one {column}", *style(0), "dots", parts),
    ]
    title = (
        f"The {lower_first(yardstick.metric.label)} of {name} by {attribute}, with 95% intervals"
    )
    return make_chart(
        title, series, "", named_axis(labels), size="half" if len(figures) <= FEW_ROWS else "wide"
    )
