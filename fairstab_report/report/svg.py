"""Works out where a chart's marks go.

Templates style them by attribute, which survives any CSS policy.
"""

import math
from dataclasses import dataclass

from fairstab_report.report.charts import Chart, Series
from fairstab_report.report.tags import LINE, Tag, place_tags, text_width, wrapped
from fairstab_report.result.selection import Assessment, Criterion

SYMBOL_PATHS = {
    "circle": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "square": "m-3.6-3.6h7.2v7.2h-7.2z",
    "diamond": "m0-5 5 5-5 5-5-5z",
    "triangle-up": "m0-5 5 8.5h-10z",
    "triangle-down": "m0 5 5-8.5h-10z",
    "star": "m0-7.5 2.1 4.6 5 .6-3.7 3.4 1 5-4.4-2.5-4.4 2.5 1-5-3.7-3.4 5-.6z",
    "arrow-left": "m0 0 7-3.5v7z",
    "arrow-right": "m0 0-7-3.5v7z",
    "arrow-up": "m0 0 3.5 7h-7z",
    "arrow-down": "m0 0 3.5-7h-7z",
}
RING = "m-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0"
SIZES = {"third": (296, 170), "half": (454, 250), "wide": (932, 460)}
ROW_HEIGHT = 20
# The most of a chart's width that the names of its rows take.
NAMES_SHARE = 0.45
TOP, RIGHT, BOTTOM = 8, 14, 22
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
        self.width, self.height = SIZES[chart.size]
        labels = [wrapped(label, NAMES_SHARE * self.width) for _, label in chart.y.ticks]
        if chart.y.named:
            row = max(ROW_HEIGHT, LINE * max(map(len, labels)) + 2)
            self.height = TOP + BOTTOM + row * len(labels) + 4
        self.left = 12 + round(max(30, *(text_width(x) for lines in labels for x in lines)))
        self.right, self.top, self.bottom = self.width - RIGHT, TOP, self.height - BOTTOM
        self.x_ticks = [(self._x(at), label) for at, label in chart.x.ticks]
        rows = [self._y(at) for at, _ in chart.y.ticks]
        self.y_ticks = [
            placed for y, lines in zip(rows, labels, strict=True) for placed in stacked(lines, y)
        ]
        self.grid = "".join(f"M{x} {self.top}V{self.bottom}" for x, _ in self.x_ticks)
        self.grid += "".join(f"M{self.left} {y}H{self.right}" for y in rows)
        self.region = ""
        if chart.region:
            (x0, x1), (y0, y1) = chart.region
            self.region = f"M{self._x(x0)} {self._y(y0)}H{self._x(x1)}V{self._y(y1)}H{self._x(x0)}z"
        self.marks = [self._marks(series) for series in chart.series]
        self.tags = self._tags()
        self.leaders = "".join(
            "M{} {}L{} {}".format(*tag.mark, *tag.end) for tag in self.tags if tag.mark != tag.end
        )
        self.texts = [
            (t.middle[0], *line) for t in self.tags for line in stacked(t.lines, t.middle[1])
        ]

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
        line = "M" + "L".join(f"{x} {y}" for _, x, y in places) if series.joined else ""
        marked = (
            places[:: math.ceil(len(places) / CURVE_MARKS)] if series.shape == "curve" else places
        )
        marked = [] if series.shape == "rule" else marked
        return Marks(
            series, whiskers, line, "".join(f"M{x} {y}{symbol_path(series)}" for _, x, y in marked)
        )

    def _tags(self) -> list[Tag]:
        points = (point for series in self.chart.series for point in series.points)
        marks = [((self._x(point.x), self._y(point.y)), point.tag) for point in points]
        if self.chart.series[0].shape == "bars":  # A bar's label follows its end.
            return [
                Tag([text], (x, y), (x, y), (round(x + 5 + text_width(text) / 2, 1), y))
                for (x, y), text in marks
                if text
            ]
        return place_tags(marks, ((self.left, 0), (self.width, self.bottom)))


def stacked(lines: list[str], middle: float) -> list[tuple[float, str]]:
    """Each line with its height on the page."""
    first = middle - LINE * (len(lines) - 1) / 2
    return [(round(first + LINE * at, 1), line) for at, line in enumerate(lines)]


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
