"""Compares each group with the reference, or with the highest."""

from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.metrics import Parity
from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.estimates import Estimate
from fairstab_report.metrics.intervals import ALPHA, compare_intervals
from fairstab_report.metrics.panel import Partition

LEAST_SHARE = 0.02
# A reference that varies by this share between splits biases a mean of ratios by about 1%.
STEADY = 0.1


@dataclass(frozen=True)
class Series:
    """A metric ready to print. Arrays end in an axis of groups."""

    value: Array
    low: Array
    high: Array
    splits: Array
    replicates: Array | None


def own_series(estimate: Estimate) -> Series:
    return Series(*estimate.limits(), estimate.splits, estimate.replicates)


def compared(own: Series, reference: int, parity: Parity) -> Series:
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
    return Series(value, np.fmin(low, value), np.fmax(high, value), splits, replicates)


def large_enough(partition: Partition, min_group_size: int) -> Array:
    """The groups that may set an impact ratio's denominator."""
    assessed = partition.sizes >= min_group_size
    large = assessed & (partition.sizes >= LEAST_SHARE * len(partition.codes))
    return np.asarray(large if large.any() else assessed)


def over_highest(estimate: Estimate, eligible: Array, ratio: Parity) -> tuple[Series, int]:
    """Each rate over the highest eligible one, and which group that is.

    The highest is chosen once, on the `all` figures: chosen in each split, it would be the
    luckiest.
    The true ratio is the least of the ratios to each rival. So the least lower limit holds as
    it is,
    and the least upper limit holds once each is corrected for the number of rivals.
    """
    own = own_series(estimate)
    highest = int(np.argmax(np.where(eligible, np.nan_to_num(estimate.value), -1)))
    series = compared(own, highest, ratio)
    rivals = np.flatnonzero(eligible)
    itself = np.arange(len(eligible))[:, None] == rivals
    ends = []
    for end, alpha in enumerate((ALPHA, ALPHA / max(len(rivals) - 1, 1))):
        value, low, high = estimate.limits(alpha)
        against = compare_intervals(
            ratio.compare,
            (value[:, None], low[:, None], high[:, None]),
            (value[rivals], low[rivals], high[rivals]),
        )
        ends.append(np.fmin.reduce(np.where(itself, 1, against[end]), axis=1, initial=np.inf))
    replicates = estimate.replicates
    if replicates is not None and len(rivals):
        replicates = replicates / replicates[:, rivals].max(axis=1, keepdims=True)
    low, high = np.fmin(ends[0], series.value), np.fmax(ends[1], series.value)
    return Series(series.value, low, high, series.splits, replicates), highest
