"""One criterion against another, with what the two accept and the Pareto front."""

from dataclasses import dataclass, replace

from fairstab_report.report.charts import Chart, Point, Series, Shape, model_styles, pareto_series
from fairstab_report.report.standings import (
    compared_on,
    endorsed,
    further_misses,
    role_of,
    rows_note,
)
from fairstab_report.report.wording import join, lower_first
from fairstab_report.report.yardsticks import (
    Yardstick,
    caveats,
    chart_against,
    criterion_yardsticks,
    family_yardstick,
    metric_yardstick,
)
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Standing, Tier

# With more candidates than these, charts take the page's width; and then only the one under
# review and the first have their intervals drawn.
MOST_IN_HALF, MOST_WITH_INTERVALS = 14, 30


@dataclass(frozen=True)
class TradeoffsSection:
    """`key` has each candidate's mark, in the order of the ranking."""

    charts: list[Chart]
    key: list[Series]
    crowded: bool
    own_rows: str
    compared: str


def build(result: Result) -> TradeoffsSection | None:
    ranking = result.selection.ranking
    key = [_mark(result, standing) for standing in ranking]
    charts = list(filter(None, (_chart(result, key, *pair) for pair in _pairs(result))))
    own_rows = [
        f"{c.name} is {note}" for c in result.candidates if (note := rows_note(result, c.name))
    ]
    crowded = len(ranking) > MOST_WITH_INTERVALS
    if not charts:
        return None
    return TradeoffsSection(charts, key, crowded, join(own_rows, 4), compared_on(result))


def _pairs(result: Result) -> list[tuple[Yardstick, Yardstick]]:
    """Across and up: accuracy against every other criterion, and one parity against the other."""
    first = {family: family_yardstick(result, family) for family in Family}
    up = first[Family.ACCURACY]
    if result.metrics[result.roles.accuracy].priced:  # This is what the errors come to.
        up = metric_yardstick(result, result.roles.accuracy)
    others = [*criterion_yardsticks(result), first[Family.ERROR_PARITY], first[Family.STABILITY]]
    across: dict[tuple[str, ...], Yardstick] = {}
    for each in [up, *others]:
        across.setdefault((each.metric.name, *each.attributes), each)
    pairs = [(each, up) for each in across.values() if each is not up]
    return [*pairs, (first[Family.STABILITY_PARITY], first[Family.ERROR_PARITY])]


def _mark(result: Result, standing: Standing) -> Series:
    name = standing.candidate
    colour, symbol = model_styles(result)[result.candidate(name).model]
    misses = standing.tier is Tier.MISSES or further_misses(result, standing)
    shape: Shape = "hollow" if misses else "dots"
    return Series(name, colour, "star" if name == endorsed(result) else symbol, shape, [])


def _name(yardstick: Yardstick) -> str:
    segmented = yardstick.criterion and yardstick.criterion.within
    return (
        yardstick.title if segmented or len(yardstick.attributes) == 1 else yardstick.metric.label
    )


def _front(result: Result, drawn: dict[str, Point], across: Yardstick, up: Yardstick) -> Series:
    """It goes by the people whom all are compared on, though a mark may rest on others too."""
    shared = [replace(each, test_set=result.selection.compared_on) for each in (across, up)]
    compared = []
    for name in (name for name in drawn if not result.candidate(name).barred):
        x, y = (each.figure(name) for each in shared)
        if x and y:
            compared.append(Point(x.value or 0, y.value or 0, name))
    front = pareto_series(compared, across.merit, up.merit)
    marks = (drawn[point.hover] for point in front.points)
    return replace(front, shape="ringed", points=[Point(m.x, m.y, m.hover) for m in marks])


def _chart(result: Result, key: list[Series], across: Yardstick, up: Yardstick) -> Chart | None:
    points: dict[str, Point] = {}
    for place, mark in enumerate(key, 1):
        x, y = across.figure(mark.name), up.figure(mark.name)
        if x is None or y is None or x.value is None or y.value is None:
            continue
        role = role_of(result, mark.name)
        hover = f"{mark.name}\n{up.describe(y)}\n{across.describe(x)}"
        point = Point(x.value, y.value, hover, tag=f"{place} ({role})" if role else str(place))
        if role or len(key) <= MOST_WITH_INTERVALS:
            point = replace(point, x_span=x.limits, y_span=y.limits)
        points[mark.name] = point
    if len(points) < 2:
        return None
    # The first in the ranking is drawn last, and so on top.
    series = [replace(m, name="", points=[points[m.name]]) for m in key[::-1] if m.name in points]
    front = _front(result, points, across, up)
    return chart_against(
        f"{_name(up)} against {lower_first(_name(across))}",
        [front, *series],
        across,
        up,
        caption=caveats(result, list(points), up, across),
        size="half" if len(key) <= MOST_IN_HALF else "wide",
    )
