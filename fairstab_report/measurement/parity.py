"""Compares each group with the reference, or with the highest."""

from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.metrics import PARITIES, Parity
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.intervals import ALPHA, compare_intervals
from fairstab_report.measurement.population import Partition

LEAST_SHARE = 0.02
# A reference that varies by this share between splits biases a mean of ratios by about 1%.
STEADY = 0.1


@dataclass(frozen=True)
class GroupValues:
    """A metric ready to print. Arrays end in an axis of groups."""

    value: Array
    low: Array
    high: Array
    splits: Array
    replicates: Array | None


def own_values(estimate: Estimate) -> GroupValues:
    return GroupValues(*estimate.limits(), estimate.splits, estimate.replicates)


def compared(own: GroupValues, reference: int, parity: Parity) -> GroupValues:
    def against(table: Array) -> Array:
        result = np.asarray(
            parity.compare(*np.broadcast_arrays(table, table[..., [reference]])), float
        )
        return np.where(np.isfinite(result), result, np.nan)

    splits, of_means = against(own.splits), against(own.value)
    # The mean of ratios is inflated where the reference is noisy, and undefined where it is ever 0.
    # There, the comparison of the two means stands in for it.
    noisy = own.splits[:, reference].std() > STEADY * abs(own.value[reference])
    value = np.where(noisy | np.isnan(splits).any(axis=0), of_means, splits.mean(axis=0))
    limits = (own.value, own.low, own.high)
    low, high = compare_intervals(
        parity.compare,
        limits,
        (own.value[[reference]], own.low[[reference]], own.high[[reference]]),
    )
    replicates = None if own.replicates is None else against(own.replicates) + value - of_means
    return GroupValues(value, np.fmin(low, value), np.fmax(high, value), splits, replicates)


def under_least_share(partition: Partition) -> Array:
    return np.asarray(partition.sizes < LEAST_SHARE * partition.people)


def may_be_highest(partition: Partition, min_group_size: int) -> Array:
    """Which groups can be the denominator of an impact ratio."""
    assessed = partition.sizes >= min_group_size
    large = assessed & ~under_least_share(partition)
    return large if large.any() else assessed


def impact_ratios(
    estimate: Estimate, partition: Partition, min_group_size: int
) -> tuple[GroupValues, int]:
    """Each group's rate over the highest among the large groups, and which group that is.

    The highest is chosen once, on the `all` figures. In each split it would be the luckiest.

    The group that is truly highest is not known, so the interval cannot rest on the chosen one.
    The true ratio is the least of the ratios to each rival. It is at least the least of their lower
    limits, unless the limit against the true highest misses: no correction is needed. It is at most
    the least of their upper limits, unless any one of them misses: those share the 5% (Bonferroni).
    """
    eligible = may_be_highest(partition, min_group_size)
    highest = int(np.argmax(np.where(eligible, np.nan_to_num(estimate.value), -1)))
    ratios = compared(own_values(estimate), highest, PARITIES["ratio"])
    rivals = np.flatnonzero(eligible)
    low, _ = _least_limits(estimate, rivals, ALPHA)
    _, high = _least_limits(estimate, rivals, ALPHA / max(len(rivals) - 1, 1))
    replicates = estimate.replicates
    if replicates is not None and len(rivals):
        replicates = replicates / replicates[:, rivals].max(axis=1, keepdims=True)
    low, high = np.fmin(low, ratios.value), np.fmax(high, ratios.value)
    return GroupValues(ratios.value, low, high, ratios.splits, replicates), highest


def _least_limits(estimate: Estimate, rivals: Array, alpha: float) -> list[Array]:
    """For each group, the least lower and the least upper limit of its ratios to the rivals."""
    value, low, high = estimate.limits(alpha)
    limits = compare_intervals(
        np.divide,
        (value[:, None], low[:, None], high[:, None]),
        (value[rivals], low[rivals], high[rivals]),
    )
    itself = np.arange(len(value))[:, None] == rivals  # A group's ratio to itself is exactly 1.
    return [np.fmin.reduce(np.where(itself, 1, ends), axis=1, initial=np.inf) for ends in limits]
