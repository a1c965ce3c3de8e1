"""The metric formulas that take more than a line."""

from typing import Protocol

import numpy as np

from fairstab_report.catalog.rows import Array, Rows

CALIBRATION_BINS = 10
TINY = np.finfo(float).tiny


def entropy(p: Array) -> Array:
    """Entropy in bits of a yes/no outcome."""
    return np.asarray(
        -p * np.log2(np.maximum(p, TINY)) - (1 - p) * np.log2(np.maximum(1 - p, TINY))
    )


def aleatoric(rows: Rows) -> Array:
    return np.asarray(sum(map(entropy, rows.members)) / len(rows.members))


def jitter(rows: Rows) -> Array:
    m = len(rows.members)
    return 2 * rows.votes * (m - rows.votes) / (m * (m - 1))


def iqr(rows: Rows) -> Array:
    # Sorting first is several times quicker than np.quantile's partition on short columns.
    ordered = np.sort(rows.members, axis=0)
    positions = np.array([0.25, 0.75]) * (len(ordered) - 1)
    below = positions.astype(int)
    low, high = ordered[below] + (positions - below)[:, None] * (
        ordered[below + 1] - ordered[below]
    )
    return np.asarray(high - low)


def cost(rows: Rows) -> Array:
    return np.where(rows.decision == rows.label, 0, np.where(rows.label, *rows.costs))


def beyond_median(rows: Rows, shift: float = 0) -> Array:
    """Whether each row's score is more favorable than the whole sample's median.

    With many equal scores, another sample's median may be the next score, and every rate then
    jumps. `shift` moves the median by that share of the rows, where it would pass such a score.
    """
    score = rows.score if rows.favorable else -rows.score
    shares = [0.5, np.clip(0.5 + shift, 0, 1)]
    weights = None if rows.weight.min() == rows.weight.max() else rows.weight
    median, moved = np.quantile(score, shares, weights=weights, method="inverted_cdf")
    if moved != median:
        passed = (score > min(median, moved)) & (score <= max(median, moved))
        _, value, repeats = np.unique(score[passed], return_inverse=True, return_counts=True)
        tied = np.bincount(value, rows.weight[passed])[repeats > 1] / rows.weight.sum()
        median = moved if (tied > abs(shift) / 4).any() else median
    return np.asarray(score > median)


class Totals(Protocol):
    """Weighted sums of per-row values, for each of `size` codes in `by`.

    The last axis has the sum under the rows' own weights, then under each resample's.
    """

    def __call__(self, values: Array, by: Array, size: int) -> Array: ...


def placements(score: Array, label: Array, weight: Array) -> Array:
    """For each row, the share of the other label's rows that it is ranked rightly against.

    Ties count half. Over either label, their mean is the area under the ROC curve.
    """
    rank = np.unique(score, return_inverse=True)[1]
    masses = [np.bincount(rank, weight * side) for side in (~label, label)]
    below_negative, below_positive = ((np.cumsum(mass) - mass / 2) / mass.sum() for mass in masses)
    return np.where(label, below_negative[rank], 1 - below_positive[rank])


def roc_auc(rows: Rows, totals: Totals) -> Array:
    """A resample moves it as much as it moves each label's mean placement (DeLong's method)."""
    side = rows.label.astype(int)
    means = totals(placements(rows.score, rows.label, rows.weight), side, 2) / totals(
        np.ones(len(side)), side, 2
    )
    return means.sum(axis=0) - means[0, 0]


def calibration_error(rows: Rows, totals: Totals) -> Array:
    """Expected calibration error over equal-width score bins."""
    return np.asarray(abs(_calibration_gaps(rows, totals)).sum(axis=0))


def calibration_noise(rows: Rows, totals: Totals) -> float:
    """The part of the error that noise may account for, since gaps of either sign add to it.

    That is all of a bin's gap up to two standard errors, and ever less of a wider one.
    """
    gaps = _calibration_gaps(rows, totals)
    gap = gaps[:, 0]
    # No gap is surer than a calibrated score's would be, as one of few people may seem.
    mass, bins = rows.weight.sum(), _calibration_bins(rows)
    expected = np.bincount(bins, rows.weight**2 * rows.score * (1 - rows.score), len(gap)) / mass**2
    variance = np.maximum(gaps[:, 1:].var(axis=1), expected)
    return float((abs(gap) - np.sqrt(np.maximum(gap**2 - 4 * variance, 0))).sum())


def _calibration_bins(rows: Rows) -> Array:
    return np.minimum((rows.score * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def _calibration_gaps(rows: Rows, totals: Totals) -> Array:
    bins = _calibration_bins(rows)
    residuals = totals(rows.label - rows.score, bins, CALIBRATION_BINS)
    return residuals / totals(np.ones(len(bins)), np.zeros_like(bins), 1)
