"""The spreads of everyone's amounts that make a metric free of their unit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairstab_report.catalog.rows import Array, Rows

# Amounts that vary by less than this share of their size are all the same, but for rounding.
FLAT = 1e-12


class Spread(NamedTuple):
    """`influence` is how far each row moves the `size`, as a share of it and on average 0."""

    size: float
    influence: Array


def _spread(
    values: Array, weight: Array, centre: Callable[[Array, Array], float], power: int
) -> Spread:
    known = ~np.isnan(values)
    values, weight, influence = values[known], weight[known], np.zeros(len(known))
    if len(values) < 2 or np.ptp(values) <= FLAT * abs(values).max():
        return Spread(0, influence)
    distance = abs(values - centre(values, weight)) ** power
    mean = np.average(distance, weights=weight)
    influence[known] = (distance / mean - 1) / power * weight / weight.sum()
    unbiased = len(values) / (len(values) - 1) if power == 2 else 1
    return Spread(float((mean * unbiased) ** (1 / power)), influence)


def _mean(values: Array, weight: Array) -> float:
    return float(np.average(values, weights=weight))


def _median(values: Array, weight: Array) -> float:
    weights = None if weight.min() == weight.max() else weight
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class Scale:
    """The standard deviation, or else the mean distance from the median."""

    of_truth: bool
    squared: bool = True

    def spread(self, rows: Rows) -> Spread:
        values = rows.label if self.of_truth else rows.score
        return _spread(values, rows.weight, *((_mean, 2) if self.squared else (_median, 1)))


def centred(values: Array, rows: Rows) -> Array:
    """A gap is the same for it, and splits whose scales differ a little then agree."""
    return np.asarray(values - _mean(values, rows.weight))


def error(rows: Rows) -> Array:
    """A row with no true amount does not count, so any value will do for it."""
    return np.asarray(np.nan_to_num(rows.score - rows.label))
