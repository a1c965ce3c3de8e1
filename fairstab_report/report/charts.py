"""A chart, described once. report/svg.py draws it for print, and a script hands it to Plotly."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fairstab_report.report.wording import join, short
from fairstab_report.result.figures import open_ended
from fairstab_report.result.metrics import Accepted
from fairstab_report.result.model import Result

COLOURS = ("#1f63a8", "#c8571b", "#16806a", "#9b4a97", "#8a6d00", "#3d93c4", "#b83250", "#5a6472")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down")
INK = "#1c2430"
LONGEST_LABEL = 80

Span = tuple[float, float]
# How much of the page's width a chart takes.
Size = Literal["third", "half", "wide"]
Shape = Literal["dots", "hollow", "ringed", "line", "curve", "rule", "dashed", "front", "bars"]


@dataclass(frozen=True)
class Point:
    """`hover` says all there is to say of it, and `tag` is printed beside it.

    A span is an interval, with infinity for an open end. A bar covers its `x_span`.
    """

    x: float
    y: float
    hover: str
    x_span: Span | None = None
    y_span: Span | None = None
    tag: str = ""


@dataclass(frozen=True)
class Series:
    """A "curve" is a line with fewer marks, and a "rule" one with none."""

    name: str
    colour: str
    symbol: str
    shape: Shape
    points: list[Point]

    @property
    def joined(self) -> bool:
        return self.shape in ("line", "curve", "rule", "dashed", "front")


@dataclass(frozen=True)
class Axis:
    """Every axis is numeric.

    Names are ticks at whole numbers, so no label is ever read as a date.
    """

    title: str
    span: Span
    ticks: list[tuple[float, str]]
    named: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    caption: str
    region: tuple[Span, Span] | None
    region_name: str
    size: Size

    @property
    def legend(self) -> list[Series]:
        return [each for each in self.series if each.name]


def style(position: int) -> tuple[str, str]:
    return COLOURS[position % len(COLOURS)], SYMBOLS[position % len(SYMBOLS)]


def model_styles(result: Result) -> dict[str, tuple[str, str]]:
    """A model keeps its colour and symbol in every chart."""
    return {
        model: style(at)
        for at, model in enumerate(dict.fromkeys(c.model for c in result.candidates))
    }


def group_styles(
    result: Result, attribute: str, shown: Sequence[str]
) -> dict[str, tuple[str, str]]:
    """Where there are colours enough, a group has the same one in every chart."""
    groups = [g.name for a in result.data.attributes if a.name == attribute for g in a.groups]
    order = groups if 0 < len(groups) <= len(COLOURS) else shown
    return {group: style(at) for at, group in enumerate(order)}


def thinned(ticks: list[tuple[float, str]], most: int) -> list[tuple[float, str]]:
    """Every so many of the ticks, so that no more than `most` are left."""
    return ticks[:: math.ceil(len(ticks) / most)]


def numeric_axis(title: str, values: Iterable[float], accepted: Accepted = (None, None)) -> Axis:
    """An axis over the values, and over the thresholds that lie near enough not to crush them.

    It reaches further for a range that no value is in.
    """
    values = list(filter(math.isfinite, values))
    low, high = min(values), max(values)
    least, most = open_ended(*accepted)
    reach = max(high - low, 0.02) * (0.6 if least <= high and low <= most else 3)
    values += [end for end in (least, most) if low - reach <= end <= high + reach]
    low, high = min(values), max(values)
    pad = (high - low) * 0.07 or max(abs(high) * 0.05, 0.01)
    low, high = low - pad, high + pad
    magnitude = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(
        magnitude * factor for factor in (1, 2, 5, 10) if (high - low) / (magnitude * factor) <= 6
    )
    ticks = [
        round(at * step, 12) for at in range(math.ceil(low / step), math.floor(high / step) + 1)
    ]
    return Axis(title, (low, high), [(tick, short(tick)) for tick in ticks])


def named_axis(names: Sequence[str]) -> Axis:
    """Rows from the top down.

    A long name loses its middle, since candidates differ at both ends.
    """
    half = LONGEST_LABEL // 2
    labels = [
        name if len(name) <= LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"
        for name in names
    ]
    return Axis("", (len(names) - 0.4, -0.6), list(enumerate(labels)), named=True)


def make_chart(
    title: str,
    series: Sequence[Series],
    x: str | Axis,
    y: str | Axis,
    *,
    caption: str = "",
    x_range: Accepted = (None, None),
    y_range: Accepted = (None, None),
    criteria: Sequence[str] = (),
    size: Size = "third",
) -> Chart | None:
    """A chart with fitted axes, or None if it has no points.

    The region inside the two ranges is shaded. `criteria` are the ids of those that set them.
    """
    series = [each for each in series if each.points]
    points = [point for each in series for point in each.points]
    if not points:
        return None
    if isinstance(x, str):
        x = numeric_axis(
            x, (value for point in points for value in (point.x, *(point.x_span or ()))), x_range
        )
    if isinstance(y, str):
        y = numeric_axis(
            y, (value for point in points for value in (point.y, *(point.y_span or ()))), y_range
        )
    region, accepted = None, f"accepted by {join(criteria)}" if criteria else "accepted"
    if any(end is not None for end in (*x_range, *y_range)):
        across, up = _within(x_range, x), _within(y_range, y)
        region = (across, up) if across[0] < across[1] and up[0] < up[1] else None
        caption += "" if region else f" Nothing in the chart is {accepted}."
    drawn = [replace(each, points=[_to_edges(p, x, y) for p in each.points]) for each in series]
    arrows = list(_arrows(points, x, y))
    caption += " An arrow marks an interval with no limit." if arrows else ""
    return Chart(title, x, y, drawn + arrows, caption.strip(), region, accepted, size)


def _to_edges(point: Point, x: Axis, y: Axis) -> Point:
    return replace(
        point,
        x_span=point.x_span and _within(point.x_span, x),
        y_span=point.y_span and _within(point.y_span, y),
    )


def _arrows(points: Sequence[Point], x: Axis, y: Axis) -> Iterator[Series]:
    """One at the edge of the chart for each open end of an interval."""
    for end, (across, up) in enumerate([("left", "down"), ("right", "up")]):
        sideways = [
            Point(x.span[end], p.y, p.hover)
            for p in points
            if p.x_span and math.isinf(p.x_span[end])
        ]
        upright = [
            Point(p.x, y.span[end], p.hover)
            for p in points
            if p.y_span and math.isinf(p.y_span[end])
        ]
        for way, found in ((across, sideways), (up, upright)):
            if found:
                yield Series("", INK, f"arrow-{way}", "dots", found)


def _within(allowed: Accepted, axis: Axis) -> Span:
    low, high = sorted(axis.span)
    least, most = open_ended(*allowed)
    return max(low, least), min(high, most)


def pareto_series(
    points: Iterable[Point], across: Callable[[float], float], up: Callable[[float], float]
) -> Series:
    """From the most merit across to the least, the points with more upwards than all before."""
    front: list[Point] = []
    for point in sorted(points, key=lambda p: (across(p.x), up(p.y)), reverse=True):
        if not front or up(point.y) > up(front[-1].y):
            front.append(Point(point.x, point.y, point.hover))
    return Series("Pareto front", INK, "circle", "front", front)
