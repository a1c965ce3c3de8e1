"""Works out where a chart's marks go.

Templates style them by attribute, which survives any CSS policy.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from fairstab_report.report.charts import Chart, Series
from fairstab_report.result.selection import Assessment, Criterion

SYMBOL_PATHS = {
    "circle": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "square": "m-3.6-3.6h7.2v7.2h-7.2z",
    "diamond": "m0-5 5 5-5 5-5-5z",
    "triangle-up": "m0-5 5 8.5h-10z",
    "triangle-down": "m0 5 5-8.5h-10z",
}
RING = "m-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0"
WIDTH, HEIGHT, WIDE, WIDE_HEIGHT = 420, 240, 860, 330
ROW_HEIGHT, CHARACTER = 22, 6.3
TOP, RIGHT, BOTTOM = 8, 14, 24
GAUGE_WIDTH = 130
CURVE_MARKS = 6


@dataclass(frozen=True)
class Marks:
    """A series as SVG paths."""

    series: Series
    whiskers: str
    line: str
    symbols: str


class Drawing:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.width = WIDE if chart.wide else WIDTH
        if chart.y.named:
            self.height = TOP + BOTTOM + ROW_HEIGHT * len(chart.y.ticks) + 6
        else:
            self.height = WIDE_HEIGHT if chart.wide else HEIGHT
        self.left = 12 + round(CHARACTER * max(5, *(len(label) for _, label in chart.y.ticks)))
        self.right, self.top, self.bottom = self.width - RIGHT, TOP, self.height - BOTTOM
        self.x_ticks = [(self._x(at), label) for at, label in chart.x.ticks]
        self.y_ticks = [(self._y(at), label) for at, label in chart.y.ticks]
        self.grid = "".join(f"M{x} {self.top}V{self.bottom}" for x, _ in self.x_ticks)
        self.grid += "".join(f"M{self.left} {y}H{self.right}" for y, _ in self.y_ticks)
        self.region = ""
        if chart.region:
            (x0, x1), (y0, y1) = chart.region
            self.region = f"M{self._x(x0)} {self._y(y0)}H{self._x(x1)}V{self._y(y1)}H{self._x(x0)}z"
        self.marks = [self._marks(series) for series in chart.series]
        self.tags = self._tags()

    def _x(self, value: float) -> float:
        low, high = self.chart.x.span
        return round(self.left + (value - low) / (high - low) * (self.right - self.left), 1)

    def _y(self, value: float) -> float:
        low, high = self.chart.y.span
        return round(self.bottom - (value - low) / (high - low) * (self.bottom - self.top), 1)

    def _marks(self, series: Series) -> Marks:
        places = [(point, self._x(point.x), self._y(point.y)) for point in series.points]
        across = [(self._x(p.x_span[0]), self._x(p.x_span[1]), y) for p, _, y in places if p.x_span]
        if series.shape == "bars":
            return Marks(
                series, "", "", "".join(f"M{a} {y - 7:.1f}H{b}v14H{a}z" for a, b, y in across)
            )
        whiskers = "".join(f"M{a} {y}H{b}" for a, b, y in across)
        whiskers += "".join(
            f"M{x} {self._y(p.y_span[0])}V{self._y(p.y_span[1])}" for p, x, _ in places if p.y_span
        )
        line = (
            ""
            if series.shape in ("dots", "ringed")
            else "M" + "L".join(f"{x} {y}" for _, x, y in places)
        )
        marked = (
            places[:: math.ceil(len(places) / CURVE_MARKS)] if series.shape == "curve" else places
        )
        marked = [] if series.shape == "rule" else marked
        return Marks(
            series, whiskers, line, "".join(f"M{x} {y}{symbol_path(series)}" for _, x, y in marked)
        )

    def _tags(self) -> list["Tag"]:
        """Each tag goes at the first corner of its point that is free, or else is left out."""
        points = [point for series in self.chart.series for point in series.points]
        bars = self.chart.series[0].shape == "bars"
        taken = [] if bars else [(self._x(p.x) - 4, self._x(p.x) + 4, self._y(p.y)) for p in points]
        tags = []
        for point in (point for point in points if point.tag):
            length = round(CHARACTER * len(point.tag))
            for dx, dy in [(7, 0)] if bars else product((7, -7 - length), (-11, 11)):
                x, y = self._x(point.x) + dx, self._y(point.y) + dy
                free = not any(
                    a < x + length and x < b and abs(y - other) < 10 for a, b, other in taken
                )
                if free and self.left < x < self.width - length:
                    taken.append((x, x + length, y))
                    tags.append(Tag(point.tag, point.x, point.y, dx, dy, round(x, 1), round(y, 1)))
                    break
        return tags


class Tag(NamedTuple):
    """A label, its point, its offset from there in pixels, and where that puts it."""

    text: str
    x: float
    y: float
    dx: int
    dy: int
    left: float
    middle: float


def symbol_path(series: Series) -> str:
    return (
        RING
        if series.shape in ("front", "ringed")
        else SYMBOL_PATHS["square" if series.shape == "bars" else series.symbol]
    )


@dataclass(frozen=True)
class Gauge:
    """A value and its interval against the accepted range, in pixels."""

    accepted: tuple[float, float]
    interval: tuple[float, float]
    value: float
    width: int = GAUGE_WIDTH


def gauge(criterion: Criterion, assessment: Assessment) -> Gauge | None:
    if assessment.value is None:
        return None
    marks = [
        v
        for v in (criterion.min, criterion.max, assessment.low, assessment.high, assessment.value)
        if v is not None
    ]
    low, spread = min(marks), max(marks) - min(marks) or 1

    def place(value: float | None, otherwise: float) -> float:
        return (
            otherwise
            if value is None
            else round(GAUGE_WIDTH * (0.12 + 0.76 * (value - low) / spread), 1)
        )

    return Gauge(
        (place(criterion.min, 0), place(criterion.max, GAUGE_WIDTH)),
        (place(assessment.low, 0), place(assessment.high, GAUGE_WIDTH)),
        place(assessment.value, 0),
    )
