"""Compares each group with the reference, or with the highest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fairstab_report.catalog.declarations import Metric, Parity
from fairstab_report.catalog.metrics import PARITIES
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.intervals import ALPHA, compare_intervals, widened
from fairstab_report.measurement.population import Partition

LEAST_SHARE = 0.02
# A reference that varies by this share between splits biases a mean of ratios by about 1%.
STEADY = 0.1


@dataclass(frozen=True)
class GroupValues:
    """A metric ready to print. Arrays end in an axis of groups.

    `lasting` is the part of the interval's reach that testing more people would not narrow.
    `spanned` has the values of several estimates, if its interval spans theirs.
    """

    value: Array
    low: Array
    high: Array
    splits: Array
    replicates: Array | None
    lasting: Array
    spanned: Sequence["GroupValues"] = ()

    def spanning(self, other: "GroupValues") -> "GroupValues":
        """The same, with an interval that holds the other's too."""
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return replace(self, low=low, high=high, spanned=[*(self.spanned or [self]), other])


def own_values(estimate: Estimate, alpha: float = ALPHA) -> GroupValues:
    margin = np.zeros_like(estimate.value)
    if estimate.refits:
        margin = estimate.refits.margin(lambda moves: moves, alpha)
    low, high = np.clip(widened(estimate.limits(alpha), margin), *estimate.bounds)
    return GroupValues(estimate.value, low, high, estimate.splits, estimate.replicates, margin)


def compared(
    estimate: Estimate, reference: int, parity: Parity, alpha: float = ALPHA
) -> GroupValues:
    def against(table: Array) -> Array:
        result = np.asarray(
            parity.compare(*np.broadcast_arrays(table, table[..., [reference]])), float
        )
        return np.where(np.isfinite(result), result, np.nan)

    splits, of_means = against(estimate.splits), against(estimate.value)
    # The mean of ratios is inflated where the reference is noisy, and undefined where it is ever 0.
    # There, the comparison of the two means stands in for it.
    noisy = estimate.splits[:, reference].std() > STEADY * abs(estimate.value[reference])
    value = np.where(noisy | np.isnan(splits).any(axis=0), of_means, splits.mean(axis=0))
    low, high, lasting = (
        each[:, 0] for each in _pair_limits(estimate, np.array([reference]), parity.compare, alpha)
    )
    replicates = estimate.replicates
    if replicates is not None:
        replicates = against(replicates) + value - of_means
    return GroupValues(
        value, np.fmin(low, value), np.fmax(high, value), splits, replicates, lasting
    )


def of_positives(estimate: Estimate, reference: int, alpha: float = ALPHA) -> GroupValues:
    """A ratio of means that may be negative. Then it would rank the groups the wrong way."""
    ratios = compared(estimate, reference, PARITIES["ratio"], alpha)
    signed = (estimate.value < 0) | (estimate.limits()[1][reference] <= 0)
    return replace(ratios, value=np.where(signed, np.nan, ratios.value))


def gap_to(reference: int, metric: Metric) -> Callable[..., GroupValues]:
    """What gives the groups' gaps from the metric's estimate. A regression's has them already."""
    if "controls" in metric.needs:
        return own_values
    return partial(compared, reference=reference, parity=PARITIES["difference"])


def _pair_limits(
    estimate: Estimate, rivals: Array, compare: Callable[[Array, Array], Array], alpha: float
) -> tuple[Array, Array, Array]:
    """Groups by rivals: the limits of their comparison, and the margin in them for other fits."""

    def pairs(values: Array) -> Array:
        return compare(*np.broadcast_arrays(values[..., None], values[..., None, rivals]))

    value, low, high = estimate.limits(alpha)
    low, high = compare_intervals(
        compare,
        (value[:, None], low[:, None], high[:, None]),
        (value[rivals], low[rivals], high[rivals]),
        estimate.correlation[:, rivals] if estimate.overlapping else 0,
    )
    if not estimate.refits:
        return low, high, np.zeros_like(low)
    centre = pairs(value)
    margin = estimate.refits.margin(lambda moves: pairs(value + moves) - centre, alpha)
    wide_low, wide_high = widened((centre, low, high), margin)
    # No fit takes a comparison past what the metric's bounds allow, such as a ratio under 0.
    possible = compare(*np.meshgrid(estimate.bounds, estimate.bounds))
    least, most = np.fmin.reduce(possible, axis=None), np.fmax.reduce(possible, axis=None)
    return np.fmin(low, np.fmax(wide_low, least)), np.fmax(high, np.fmin(wide_high, most)), margin


def under_least_share(partition: Partition) -> Array:
    return np.asarray(partition.sizes < LEAST_SHARE * partition.people)


def may_be_highest(partition: Partition, min_group_size: int) -> Array:
    """Which groups can be the denominator of an impact ratio."""
    assessed = partition.sizes >= min_group_size
    large = assessed & ~under_least_share(partition)
    return large if large.any() else assessed


def highest_group(estimate: Estimate, partition: Partition, min_group_size: int) -> int:
    """It is chosen once, on the `all` figures. In each split it would be the luckiest."""
    eligible = may_be_highest(partition, min_group_size)
    return int(np.argmax(np.where(eligible, np.nan_to_num(estimate.value), -1)))


def impact_ratios(
    estimate: Estimate, partition: Partition, min_group_size: int, alpha: float = ALPHA
) -> GroupValues:
    """Each group's rate over the highest among the large groups.

    The group that is truly highest is not known, so the interval cannot rest on the chosen one.
    The true ratio is the least of the ratios to each rival. It is at least the least of their lower
    limits, unless the limit against the true highest misses: no correction is needed. It is at most
    the least of their upper limits, unless any one of them misses: those share the 5% (Bonferroni).
    """
    highest = highest_group(estimate, partition, min_group_size)
    ratios = compared(estimate, highest, PARITIES["ratio"], alpha)
    rivals = np.flatnonzero(may_be_highest(partition, min_group_size))
    low, _ = _least_limits(estimate, rivals, alpha)
    _, high = _least_limits(estimate, rivals, alpha / max(len(rivals) - 1, 1))
    replicates = estimate.replicates
    if replicates is not None and len(rivals):
        replicates = replicates / replicates[:, rivals].max(axis=1, keepdims=True)
    low, high = np.fmin(low, ratios.value), np.fmax(high, ratios.value)
    return replace(ratios, low=low, high=high, replicates=replicates)


def _least_limits(estimate: Estimate, rivals: Array, alpha: float) -> list[Array]:
    """For each group, the least lower and the least upper limit of its ratios to the rivals."""
    *limits, _ = _pair_limits(estimate, rivals, np.divide, alpha)
    itself = (
        np.arange(len(estimate.value))[:, None] == rivals
    )  # A group's ratio to itself is exactly 1.
    return [np.fmin.reduce(np.where(itself, 1, ends), axis=1, initial=np.inf) for ends in limits]
