"""What is stored of the model under review at other cut-offs, and in each band of its scores."""

from fairstab_report.result.record import Record


def least_people(min_group_size: int) -> int:
    """Curves have no intervals, or many cells, so they ask for more people than a figure does."""
    return max(min_group_size, 30)


class ShareLine(Record):
    """One metric for one group, at each of the shares."""

    metric: str
    attribute: str
    group: str
    values: list[float | None]


class BandRate(Record):
    """How many of a group's people in a band have the positive label, and their mean `score`."""

    attribute: str
    group: str
    band: int
    people: int
    score: float
    value: float
    low: float
    high: float


class Curves(Record):
    """`shares` are of positive decisions. The `unscored` rows are left out."""

    shares: list[float]
    lines: list[ShareLine]
    rates: list[BandRate]
    unscored: int
