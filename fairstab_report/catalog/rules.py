"""Finds cut-offs. Every rule comes down to one for each fit: a score above it is positive."""

import numpy as np

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Array, Rows

# The cut-off of a probability where nothing else is asked for.
MORE_LIKELY = 0.5


def cut_offs_for(shares: Array, scores: Array, weight: Array) -> Array:
    """For each share, the cut-off that comes nearest to calling that much of the weight positive.

    Equal scores get equal decisions. Only a share of 0 or 1, or one score for all, gives everyone
    the same decision.
    """
    mass: Array
    if weight.min() == weight.max():  # Counting needs only a sort, which is far quicker.
        values, mass = np.unique(scores, return_counts=True)
    else:
        values, place = np.unique(scores, return_inverse=True)
        mass = np.bincount(place, weight)
    if len(values) == 1:
        return np.where(shares >= 0.5, -np.inf, np.inf)
    below = np.cumsum(mass)[:-1] / mass.sum()
    nearest = np.searchsorted((below[:-1] + below[1:]) / 2, 1 - shares)
    cut_offs = _between(values[nearest], values[nearest + 1])
    return np.where(shares <= 0, np.inf, np.where(shares >= 1, -np.inf, cut_offs))


def cut_off_for(share: float, scores: Array, weight: Array) -> float:
    return float(cut_offs_for(np.array([share]), scores, weight)[0])


def _between(low: Array, high: Array) -> Array:
    """Halfway, unless they are so close that it rounds to the higher."""
    middle = (low + high) / 2
    return np.where(middle < high, middle, low)


class CutOffSearch:
    """Finds the cut-off that is best on a metric, for rows that may be weighted in many ways."""

    def __init__(self, metric: Metric, scores: Array, label: Array, cases: Rows) -> None:
        self._metric, self._cases = metric, cases
        values, place = np.unique(scores, return_inverse=True)
        self._cell = 2 * place + label
        self._cut_offs = np.concatenate([[-np.inf], _between(values[:-1], values[1:]), [np.inf]])

    def best(self, weight: Array) -> float:
        """Among equally good ones, the middle one."""
        mass = np.bincount(self._cell, weight, 2 * len(self._cut_offs) - 2).reshape(-1, 2)
        values = from_confusion(self._metric, confusion_by_cut_off(mass), self._cases)
        merit = values if self._metric.direction == "higher" else -values
        merit = np.where(np.isnan(merit), -np.inf, merit)
        best = np.flatnonzero(merit >= merit.max() - 1e-12 * abs(merit.max()))
        return float(self._cut_offs[best[len(best) // 2]])


def four_cases(*, favorable: bool, costs: tuple[float, float]) -> Rows:
    """A true negative, a false negative, a false positive and a true positive."""
    label, decision = np.array([0, 1, 0, 1], bool), np.array([0, 0, 1, 1], bool)
    no_members = np.empty((0, 4))
    return Rows(
        label,
        decision,
        decision.astype(float),
        no_members,
        no_members,
        np.ones(4),
        favorable,
        costs,
    )


def confusion_by_cut_off(mass: Array) -> Array:
    """The weight of each of the `four_cases`, with the cut-off under each band and over the last.

    `mass` ends in an axis of bands, lowest first, and one of the two labels.
    """
    passed = np.cumsum(mass, axis=-2)
    negative = np.concatenate([np.zeros_like(passed[..., :1, :]), passed], axis=-2)
    return np.concatenate([negative, negative[..., -1:, :] - negative], axis=-1)


@np.errstate(divide="ignore", invalid="ignore")
def from_confusion(metric: Metric, confusion: Array, cases: Rows) -> Array:
    """A metric of labels and decisions, from the weight of each of the `four_cases`."""
    if metric.mean_of:
        first, second = (from_confusion(METRICS[name], confusion, cases) for name in metric.mean_of)
        return (first + second) / 2
    assert metric.per_row
    counts = np.asarray(metric.over(cases) if metric.over else cases.weight, float)
    return confusion @ (counts * metric.per_row(cases)) / (confusion @ counts)
