"""Compares candidates on the same people, in the audit and in each resample."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.intervals import ALPHA, z_of
from fairstab_report.measurement.measurements import DRAWS, Measurements
from fairstab_report.result.figures import ALL_ROWS, TEST, FigureKey
from fairstab_report.result.metrics import Accepted, MetricInfo

# Gaps this small are rounding.
NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Comparison:
    """Gives draws, as `Measurements.draws` does, on a test set that all candidates share."""

    headline: MetricInfo
    test_set: str
    tie_margin: float

    def accuracy(self, candidate: Measurements) -> Array:
        """Its merit on the headline metric of C1."""
        return self.headline.merit(self.overall(candidate, self.headline.name))

    def overall(self, candidate: Measurements, metric: str) -> Array:
        figure = candidate.record.figure(FigureKey(metric, test_set=self.test_set))
        return candidate.draws(figure, self.test_set)

    def merit(
        self,
        candidate: Measurements,
        metric: MetricInfo,
        attributes: Iterable[str],
        accepted: Accepted = (None, None),
    ) -> Array:
        """How well its worst group does, where higher is better. NaN if no group has a value."""
        figures = candidate.record.estimates(metric.name, attributes, self.test_set)
        draws = [candidate.draws(figure, self.test_set) for figure in figures]
        if not draws:
            return np.full(DRAWS, np.nan)
        return np.asarray(metric.merit(np.array(draws), accepted).min(axis=0))


def value_of(metric: MetricInfo, merit: float) -> float | None:
    """A merit as a value again: the worst group's, or its distance from parity."""
    if np.isnan(merit):
        return None
    return round(merit if metric.direction == "higher" else -merit, 10) + 0.0


def moved_figures(changed: Measurements, plain: Measurements) -> list[tuple[str, str, str]]:
    """Where the paired interval of an intervention's effect does not include 0."""
    moved = []
    for key in changed.uncertainty:
        if key.test_set == TEST and key.rows == ALL_ROWS:
            after, before = (each.draws(each.record.figure(key), TEST) for each in (changed, plain))
            if abs(after[0] - before[0]) > paired_margin(after, before) + NEGLIGIBLE:
                moved.append((key.metric, key.attribute, key.group))
    return moved


def paired_margin(first: Array, second: Array, alpha: float = ALPHA) -> Array:
    """Half the width of the interval for the gap between two series of draws.

    Both come from the same resamples, so what the two have in common cancels in their gap.
    """
    return np.asarray(z_of(alpha) * np.std((first - second)[..., 1:], axis=-1))


def are_tied(gap: Array, margin: Array, tie_margin: float) -> Array:
    """A tie is within noise, and also small: with few people, noise alone would tie anything."""
    return np.asarray(abs(gap) <= np.minimum(margin, tie_margin) + NEGLIGIBLE)
