"""The metric formulas that take more than a line."""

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


def beyond_median(rows: Rows) -> Array:
    """Whether each row's score is more favorable than the whole sample's median."""
    score = rows.score if rows.favorable else -rows.score
    return np.asarray(score > np.quantile(score, 0.5, weights=rows.weight, method="inverted_cdf"))


def roc_auc(rows: Rows, weights: Array) -> Array:
    """The area under the ROC curve for each column of weights. Tied scores count half."""
    order = np.argsort(rows.score, kind="stable")
    positives, negatives = order[rows.label[order]], order[~rows.label[order]]
    below = np.zeros((len(negatives) + 1, weights.shape[1]), weights.dtype)
    np.cumsum(weights[negatives], axis=0, out=below[1:])
    wins = sum(
        below[np.searchsorted(rows.score[negatives], rows.score[positives], side)]
        for side in ("left", "right")
    )
    mass = weights[positives]
    return np.asarray(np.einsum("ij,ij->j", mass, wins) / (2 * mass.sum(axis=0) * below[-1]))


def calibration_error(rows: Rows, weights: Array) -> Array:
    """Expected calibration error over equal-width score bins, for each column of weights."""
    bins = np.minimum((rows.score * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    residuals = (bins == np.arange(CALIBRATION_BINS)[:, None]) * (rows.label - rows.score)
    return np.asarray(
        abs(residuals.astype(weights.dtype) @ weights).sum(axis=0) / weights.sum(axis=0)
    )
