"""A figure, and the key that tells it from every other figure of a candidate."""

import math
from typing import NamedTuple

OVERALL = "overall"
TEST = "test"
HOLDOUT = "holdout"
# A recorded model's own rows, where the test rows are fewer.
EVERYONE = "everyone"
# The test rows for which every candidate has an output, where some candidate lacks one.
SHARED = "shared"
ALL_ROWS, CORRECT, INCORRECT = "all", "correct", "incorrect"
# Of groups from probabilities: the estimate by regression, where `all` is that by weighting.
REGRESSION = "regression"
TOO_FEW = "too few people"
NOBODY_TO_COMPARE = "too few people to compare with"
WITHHELD = "too many are withheld, lest totals give them away"
ONE_SIDED = "hardly anyone with its other decision has a label"
NO_OUTPUT = "an output is missing for too many of the group"


class FigureKey(NamedTuple):
    """The defaults name a metric's figure for everyone on the test rows."""

    metric: str
    attribute: str = OVERALL
    group: str = OVERALL
    rows: str = ALL_ROWS
    test_set: str = TEST

    def __str__(self) -> str:
        return " / ".join((self.test_set, self.attribute, self.group, self.rows, self.metric))


class Figure(NamedTuple):
    """One metric for one group: the `all` figure, its 95% interval, and each split's figure.

    An undefined value is None and has a reason. The open end of an unbounded interval is None too.
    """

    attribute: str
    group: str
    rows: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None
    p_value: float | None
    split_values: tuple[float | None, ...]
    split_n: tuple[int, ...]

    def key(self, test_set: str) -> FigureKey:
        return FigureKey(self.metric, self.attribute, self.group, self.rows, test_set)

    @property
    def assessed(self) -> bool:
        """False where a small group is why it has no value. It then decides no criterion."""
        return self.reason not in (TOO_FEW, NOBODY_TO_COMPARE)

    @property
    def limits(self) -> tuple[float, float]:
        """The interval of a figure that has a value, with infinity for an open end."""
        return open_ended(self.low, self.high)


def within(attribute: str, segment: str) -> str:
    """An attribute in one segment is stored as an attribute of its own, under this name."""
    return f"{attribute} within {segment}" if segment else attribute


def open_ended(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high
