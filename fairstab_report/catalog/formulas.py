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


def beyond_median(rows: Rows) -> Array:
    """Whether each row's score is more favorable than the whole sample's median."""
    score = rows.score if rows.favorable else -rows.score
    return np.asarray(score > np.quantile(score, 0.5, weights=rows.weight, method="inverted_cdf"))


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
    bins = np.minimum((rows.score * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    residuals = totals(rows.label - rows.score, bins, CALIBRATION_BINS)
    return abs(residuals).sum(axis=0) / totals(np.ones(len(bins)), np.zeros_like(bins), 1)[0]
