"""Tests of the gaps between groups, corrected over all of one candidate's tests."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import special

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.intervals import ALPHA, z_of
from fairstab_report.measurement.parity import GroupValues, gap_to
from fairstab_report.measurement.population import Partition
from fairstab_report.result.figures import ALL_ROWS, Figure, FigureKey

# Logarithms of chances that differ by less than this are equal but for rounding.
SAME_CHANCE = 1e-7


def gap_tests(
    metric: Metric, partition: Partition, estimate: Estimate, min_group_size: int
) -> dict[FigureKey, float]:
    if partition.reference is None:
        return {}
    found = tests_against(partition.reference, metric, partition, estimate, min_group_size)
    return {FigureKey(metric.name, partition.attribute, group): p for group, p in found.items()}


def tests_against(
    other: int, metric: Metric, partition: Partition, estimate: Estimate, min_group_size: int
) -> dict[str, float]:
    """The uncorrected p-value of each group's gap to the `other`."""
    rates, assessed = (
        estimate.value,
        (partition.sizes >= min_group_size) & (estimate.people > 0) & ~np.isnan(estimate.value),
    )
    if not assessed[other]:
        return {}
    tested = [at for at in np.flatnonzero(assessed).tolist() if at != other]
    if partition.overlapping or not metric.is_rate:
        readings = filter(None, (estimate, estimate.regression))
        p_values = np.max([_by_interval(gap_to(other, metric), each) for each in readings], axis=0)
        return {partition.groups[at]: float(p_values[at]) for at in tested}
    # Weights that go with the outcome can leave less information than the count suggests.
    implied = np.where(estimate.variance > 1e-20, rates * (1 - rates) / estimate.variance, np.inf)
    sizes = np.fmin(estimate.size, implied)
    # So does a gap that differs from fit to fit.
    kept = np.ones(len(rates))
    if estimate.refits:
        sampling = estimate.variance + estimate.variance[other]
        between = estimate.refits.variance(lambda moves: moves - moves[:, [other]])
        kept = np.where(between > 0, sampling / (sampling + between), 1)
    return {
        partition.groups[at]: gap_p_value(rates[[at, other]], kept[at] * sizes[[at, other]])
        for at in tested
    }


def _by_interval(gaps_of: Callable[..., GroupValues], estimate: Estimate) -> Array:
    """Each gap's distance from 0, in the standard errors that its interval has on that side."""
    gaps = gaps_of(estimate)
    reach = np.where(gaps.value > 0, gaps.value - gaps.low, gaps.high - gaps.value)
    return np.nan_to_num(2 * special.ndtr(-z_of(ALPHA) * abs(gaps.value) / reach), nan=1)


def gap_p_value(rates: Array, sizes: Array) -> float:
    """Fisher's exact test for two rates, on counts scaled to their effective sample sizes."""
    totals = np.maximum(np.rint(sizes), 1)
    (own, other), hits = totals, np.rint(rates * totals)
    # The first group could have had any number of the hits from `least` up. The chance of each is
    # a simple multiple of the one before, which is far quicker than SciPy's search for the tails.
    both, least = hits.sum(), max(hits.sum() - other, 0)
    had = np.arange(least, min(both, own))
    steps = np.log((own - had) * (both - had) / ((had + 1) * (other - both + had + 1)))
    logs = np.append(0, np.cumsum(steps))
    chances = np.exp(logs - logs.max())
    return float(chances[logs <= logs[int(hits[0] - least)] + SAME_CHANCE].sum() / chances.sum())


def holm(p_values: Array) -> Array:
    """The smallest of k is multiplied by k, the next by k - 1, and none may pass one before it."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(
        np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1
    )
    return adjusted


def with_p_values(
    figures: Sequence[Figure], tests: Mapping[FigureKey, float], families: int = 1
) -> list[Figure]:
    """The figures, with each corrected p-value on the differences that its test is about.

    So many `families` of such tests share the 5%.
    """
    adjusted = dict(
        zip(tests, holm(families * np.array(list(tests.values()))).tolist(), strict=True)
    )
    tested = {
        m.name if m.is_gap else f"{m.name}_difference": m.gap_test
        for m in METRICS.values()
        if m.gap_test
    }
    corrected = []
    for figure in figures:
        if figure.metric in tested and figure.rows == ALL_ROWS and figure.value is not None:
            key = FigureKey(tested[figure.metric], figure.attribute, figure.group)
            if key in adjusted:
                figure = figure._replace(p_value=float(f"{adjusted[key]:.6g}"))
        corrected.append(figure)
    return corrected
