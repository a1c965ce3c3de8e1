"""The model under review at other cut-offs, and the outcome rate in each band of its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairstab_report.report.charts import (
    COLOURS,
    Axis,
    Chart,
    Point,
    Series,
    group_styles,
    make_chart,
)
from fairstab_report.report.decisions import costs_words
from fairstab_report.report.tables import (
    Cell,
    PageTable,
    TableRow,
    number_cell,
    percent_cell,
)
from fairstab_report.report.wording import join, number, people, percent, where
from fairstab_report.report.yardsticks import Yardstick, chart_against, metric_yardstick
from fairstab_report.result.curves import BandRate, Curves, ShareLine, least_people
from fairstab_report.result.figures import OVERALL
from fairstab_report.result.model import Result

MOST_GROUPS = len(COLOURS)
MOST_ROWS = 10
SHARE_AXIS = Axis(
    "Share called positive", (-0.03, 1.03), [(at / 5, str(at / 5)) for at in range(6)]
)


@dataclass(frozen=True)
class SharesSection:
    subject: str
    audited: bool
    unscored: int
    costs: str
    least: int
    unfollowed: str
    charts: list[Chart]
    table: PageTable
    bands: list[Chart]


def build(result: Result) -> SharesSection | None:
    if (curves := result.curves) is None:
        return None
    by_chart: dict[tuple[str, str], list[ShareLine]] = {}
    for line in curves.lines:
        by_chart.setdefault((line.metric, line.attribute), []).append(line)
    if not by_chart:
        return None
    followed = {(line.attribute, line.group) for line in curves.lines}
    unfollowed = [
        f"{attribute.name}: {group.label}"
        for attribute in result.data.attributes
        for group in attribute.groups
        if (attribute.name, group.name) not in followed
    ]
    charts = (
        _share_chart(metric_yardstick(result, metric, [attribute]), curves.shares, lines)
        for (metric, attribute), lines in by_chart.items()
    )
    bands = (_band_chart(result, curves, name) for name in result.attribute_names)
    return SharesSection(
        subject=result.subject,
        audited=result.candidate(result.subject).decides and not curves.unscored,
        unscored=curves.unscored,
        costs=costs_words(result) if result.method.costs else "",
        least=least_people(result.method.min_group_size),
        unfollowed=join(unfollowed, 12),
        charts=list(filter(None, charts)),
        table=_table(result, curves),
        bands=list(filter(None, bands)),
    )


def _values(line: ShareLine) -> list[float]:
    return [value for value in line.values if value is not None]


def _share_chart(
    yardstick: Yardstick, shares: Sequence[float], lines: list[ShareLine]
) -> Chart | None:
    result, attribute = yardstick.result, lines[0].attribute
    worst = sorted(lines, key=lambda line: sum(map(yardstick.merit, _values(line))))[:MOST_GROUPS]
    shown = [line for line in lines if line in worst]
    styles, series = group_styles(result, attribute, [line.group for line in shown]), []
    for line in shown:
        name = "" if attribute == OVERALL else result.group_label(attribute, line.group)
        points = [
            Point(share, value, _hover(name, yardstick, share, value))
            for share, value in zip(shares, line.values, strict=True)
            if value is not None
        ]
        series.append(Series(name, *styles[line.group], "curve", points))
        series.append(Series("", *styles[line.group], "ringed", _audited(yardstick, line.group)))
    caption = f"The {len(shown)} groups furthest from parity." if len(shown) < len(lines) else ""
    return chart_against(yardstick.title, series, SHARE_AXIS, yardstick, caption=caption)


def _hover(group: str, yardstick: Yardstick, share: float, value: float) -> str:
    return (
        f"{group}\n{percent(share, 1)} positive\n{yardstick.metric.label}: {number(value)}".strip()
    )


def _audited(yardstick: Yardstick, group: str) -> list[Point]:
    """Nothing where the audited figure counts rows that the curves do not."""
    result = yardstick.result
    rule = result.candidate(result.subject).rule
    if rule is None or rule.share is None or (result.curves and result.curves.unscored):
        return []
    return [
        Point(rule.share, figure.value or 0, f"As audited\n{yardstick.describe(figure)}")
        for figure in yardstick.figures(result.subject)
        if figure.group == group
    ]


def _table(result: Result, curves: Curves) -> PageTable:
    """The share nearest to each tenth, and to the ends, with the worst group on each metric."""
    wanted = [0.05, *(at / MOST_ROWS for at in range(1, MOST_ROWS))]
    places = range(len(curves.shares))
    nearest = {min(places, key=lambda at: abs(curves.shares[at] - share)) for share in wanted}
    metrics = [result.metrics[name] for name in dict.fromkeys(line.metric for line in curves.lines)]
    rows = []
    for at in places if len(places) <= MOST_ROWS + 1 else sorted(nearest):
        cells = []
        for metric in metrics:
            found = [
                (value, line)
                for line in curves.lines
                if line.metric == metric.name and (value := line.values[at]) is not None
            ]
            value, line = min(found, key=lambda each: metric.merit(each[0]), default=(None, None))
            cells.append(number_cell(value, where(result, line) if line else ""))
        rows.append(TableRow(percent_cell(curves.shares[at]), cells))
    labels = [Cell(m.label, "worst group" if m.parity else "") for m in metrics]
    columns = [Cell("Called positive"), *labels]
    return PageTable(f"{result.subject} by share", columns, rows, "flat")


def _band_chart(result: Result, curves: Curves, attribute: str) -> Chart | None:
    by_group: dict[str, list[BandRate]] = {}
    for rate in curves.rates:
        if rate.attribute == attribute:
            by_group.setdefault(rate.group, []).append(rate)
    largest = sorted(by_group, key=lambda group: -sum(rate.people for rate in by_group[group]))
    shown = [group for group in by_group if group in largest[:MOST_GROUPS]]
    styles, series = group_styles(result, attribute, shown), []
    for group in shown:
        name = result.group_label(attribute, group)
        points = [
            Point(
                rate.score,
                rate.value,
                f"{name}\nBand {rate.band + 1}, {people(rate.people)}: {number(rate.value)} "
                f"({number(rate.low)} to {number(rate.high)})",
                y_span=(rate.low, rate.high),
            )
            for rate in by_group[group]
        ]
        # A line would run through the bands in which the group has too few people to tell.
        unbroken = by_group[group][-1].band - by_group[group][0].band < len(points)
        series.append(Series(name, *styles[group], "line" if unbroken else "dots", points))
    return make_chart(
        f"Outcome rate by score band and {attribute}",
        series,
        "The group's mean score in each band",
        f"Share with {result.data.positive}",
        caption=f"The {len(shown)} largest groups." if len(shown) < len(by_group) else "",
    )
