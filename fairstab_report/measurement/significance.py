"""Tests of the gaps between groups' rates, corrected over all of one candidate's tests."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.population import Partition
from fairstab_report.result.figures import Figure, FigureKey


def gap_tests(
    metric: str, partition: Partition, estimate: Estimate, min_group_size: int
) -> dict[FigureKey, float]:
    if partition.reference is None:
        return {}
    found = tests_against(partition.reference, partition, estimate, min_group_size)
    return {FigureKey(metric, partition.attribute, group): p for group, p in found.items()}


def tests_against(
    other: int, partition: Partition, estimate: Estimate, min_group_size: int
) -> dict[str, float]:
    """The uncorrected p-value of each group's gap to the `other`."""
    rates, assessed = estimate.value, (partition.sizes >= min_group_size) & (estimate.people > 0)
    if not assessed[other]:
        return {}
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
        group: gap_p_value(rates[[at, other]], kept[at] * sizes[[at, other]])
        for at, group in enumerate(partition.groups)
        if assessed[at] and at != other
    }


def gap_p_value(rates: Array, sizes: Array) -> float:
    """Fisher's exact test for two rates, on counts scaled to their effective sample sizes."""
    from scipy.stats import fisher_exact

    totals = np.maximum(np.rint(sizes), 1)
    hits = np.rint(rates * totals)
    return float(fisher_exact(np.column_stack([hits, totals - hits]).astype(np.int64)).pvalue)


def holm(p_values: Array) -> Array:
    """The smallest of k is multiplied by k, the next by k - 1, and none may pass one before it."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(
        np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1
    )
    return adjusted


def with_p_values(figures: Sequence[Figure], tests: Mapping[FigureKey, float]) -> list[Figure]:
    """The figures, with each corrected p-value on the differences that its test is about."""
    adjusted = dict(zip(tests, holm(np.array(list(tests.values()))).tolist(), strict=True))
    tested = {f"{m.name}_difference": m.gap_test for m in METRICS.values() if m.gap_test}
    corrected = []
    for figure in figures:
        if figure.metric in tested:
            key = FigureKey(tested[figure.metric], figure.attribute, figure.group)
            if key in adjusted:
                figure = figure._replace(p_value=float(f"{adjusted[key]:.6g}"))
        corrected.append(figure)
    return corrected
