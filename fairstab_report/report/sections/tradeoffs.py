"""One criterion against another, with the accepted region and the Pareto front."""

from typing import Any

from fairstab_report.report.charts import (
    INK,
    Chart,
    Point,
    Series,
    make_chart,
    model_styles,
    span_of,
)
from fairstab_report.report.views import View, family_view
from fairstab_report.result.model import Result

PAIRS = (
    ("Accuracy against error parity", "C2", "C1"),
    ("Accuracy against stability", "C3", "C1"),
    ("Error parity against stability parity", "C4", "C2"),
)
# With more candidates than this, only the first has its intervals and label drawn.
MOST_IN_DETAIL = 30


def build(result: Result) -> dict[str, Any] | None:
    charts = [
        _chart(result, title, family_view(result, x), family_view(result, y))
        for title, x, y in PAIRS
    ]
    return (
        {"charts": list(filter(None, charts)), "crowded": len(result.candidates) > MOST_IN_DETAIL}
        if any(charts)
        else None
    )


def _chart(result: Result, title: str, across: View, up: View) -> Chart | None:
    points: dict[str, list[Point]] = {model: [] for model in model_styles(result)}
    contenders = []
    lead = result.selection.ranking[0].candidate
    for candidate in result.candidates:
        x, y = across.figure(candidate.name), up.figure(candidate.name)
        if x is None or y is None or x.value is None or y.value is None:
            continue
        tag = (
            f"{candidate.level:g}"
            if candidate.has_levels
            else candidate.intervention_label * bool(candidate.level)
        )
        whiskers = len(result.candidates) <= MOST_IN_DETAIL or candidate.name == lead
        tag *= whiskers
        spans = (span_of(x.low, x.high), span_of(y.low, y.high)) if whiskers else (None, None)
        point = Point(
            x.value,
            y.value,
            f"{candidate.name}\n{up.describe(y)}\n{across.describe(x)}",
            *spans,
            tag,
        )
        points[candidate.model].append(point)
        if not candidate.constant:
            contenders.append(point)
    if sum(map(len, points.values())) < 2:
        return None
    series = [
        Series(model, *style, "dots", points[model])
        for model, style in model_styles(result).items()
    ]
    series.append(Series("Pareto front", INK, "circle", "front", _front(contenders, across, up)))
    return make_chart(
        title,
        series,
        across.title,
        up.title,
        x_range=across.accepted,
        y_range=up.accepted,
        wide=True,
    )


def _front(points: list[Point], across: View, up: View) -> list[Point]:
    """From best to worst across, the points that are better upwards than all before them."""
    front: list[Point] = []
    for point in sorted(points, key=lambda p: (across.merit(p.x), up.merit(p.y)), reverse=True):
        if not front or up.merit(point.y) > up.merit(front[-1].y):
            front.append(Point(point.x, point.y, point.hover))
    return front
