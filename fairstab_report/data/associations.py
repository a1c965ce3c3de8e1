"""How much one column tells about another. Codes below 0 stand for no value."""

import numpy as np

from fairstab_report.catalog.rows import Array

# From this association up, a column can stand in for an attribute.
PROXY_ASSOCIATION = 0.3


def agreement(values: Array, first: Array, second: Array) -> float:
    """How far the rows `first` agree in `values` with their partners in `second`.

    This is Cohen's kappa: 1 if they always do, and 0 if no more often than any two rows. Pairs with
    a missing value are passed over. NaN if no pair is left, or if the values never differ.
    """
    known = (values[first] >= 0) & (values[second] >= 0)
    shares = np.bincount(values[values >= 0]) / max(int((values >= 0).sum()), 1)
    by_chance = 1 - (shares**2).sum()
    if not known.any() or by_chance < 1e-12:
        return np.nan
    return float(1 - (values[first] != values[second])[known].mean() / by_chance)


def same_key_pairs(keys: Array) -> tuple[Array, Array]:
    """Each row that repeats a key, and another that has it: any, since neighbours may be alike."""
    repeated = (keys >= 0) & (np.bincount(keys + 1)[keys + 1] > 1)
    order = np.random.default_rng(0).permutation(np.flatnonzero(repeated))
    order = order[np.argsort(keys[order], kind="stable")]
    repeats = keys[order[1:]] == keys[order[:-1]]
    return order[1:][repeats], order[:-1][repeats]


def ranks(numbers: Array) -> Array:
    """Each number's position among the distinct ones, or -1 for NaN."""
    known = ~np.isnan(numbers)
    codes = np.full(len(numbers), -1)
    codes[known] = np.unique(numbers[known], return_inverse=True)[1]
    return codes


def neighbour_pairs(codes: Array) -> tuple[Array, Array]:
    """One row of each rank, and one of the rank below."""
    row_of = np.zeros(codes.max() + 2, int)
    row_of[codes] = np.arange(len(codes))  # The last place takes the rows with no value.
    return row_of[1:-1], row_of[:-2]


def bands(codes: Array, count: int) -> Array:
    """Ranks put into this many bands of about equal size, unless there are no more than that."""
    counts = np.bincount(codes + 1)[1:]
    if len(counts) <= count:
        return codes
    band = (np.cumsum(counts) - counts) * count // counts.sum()
    return np.asarray(np.append(band, -1)[codes])


def cut_separation(codes: Array, label: Array) -> float:
    """The best true positive rate less false positive rate that one cut of the ranks gives.

    Rows with no value go to whichever side suits them.
    """
    positive, negative = (np.bincount(codes + 1, side) / side.sum() for side in (label, ~label))
    gap = positive - negative
    below = np.cumsum(np.append(0, gap[1:]))
    return float(max(abs(below).max(), abs(below + gap[0]).max()))


def category_separation(codes: Array, label: Array) -> float:
    """The same, when each row is given the label that is likelier among the others of its code.

    Leaving the row itself out keeps a column of many small categories from seeming to know it.
    """
    positive, negative = (np.bincount(codes + 1, side) for side in (label, ~label))
    found = (positive - 1) / positive.sum() > negative / negative.sum()
    mistaken = positive / positive.sum() > (negative - 1) / negative.sum()
    return float(positive[found].sum() / positive.sum() - negative[mistaken].sum() / negative.sum())


def one_sided_share(codes: Array, label: Array) -> float:
    """The most of one label that lies in codes which the other never has, like a reason for denial.

    Codes that have just one row of the other label show how often that happens by chance.
    """
    counts = [np.bincount(codes + 1, side) for side in (label, ~label)]
    shares = [
        own[other == 0].sum() / own.sum()
        for own, other in (counts, counts[::-1])
        if other.sum() >= 200 and (other == 1).sum() <= 0.005 * other.sum()
    ]
    return float(max(shares, default=0))


def marked_shares(codes: Array, groups: Array) -> Array:
    """For each group, the share of it that has a code which hardly anyone else has."""
    known = (codes >= 0) & (groups >= 0)
    shape = (codes.max() + 1, groups.max() + 1)
    counts = np.bincount(codes[known] * shape[1] + groups[known], minlength=shape[0] * shape[1])
    counts = counts.reshape(shape)
    marks = (counts >= 10) & (counts >= 0.98 * counts.sum(axis=1, keepdims=True))
    return np.asarray((counts * marks).sum(axis=0) / np.maximum(counts.sum(axis=0), 1))


def association(first: Array, second: Array) -> float:
    """Cramér's V of two columns of codes, with Bergsma's correction for small samples."""
    n = len(first)
    if n < 3:
        return 0.0
    width = int(second.max()) + 2
    cells = np.bincount((first + 1) * width + second + 1, minlength=(first.max() + 2) * width)
    table = cells.reshape(-1, width)
    counts = table[table.any(axis=1)][:, table.any(axis=0)]
    height, width = counts.shape
    phi = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    room = min(size - 1 - (size - 1) ** 2 / (n - 1) for size in (height, width))
    if room <= 0:
        return 0.0
    return float(np.sqrt(max(0, phi - (height - 1) * (width - 1) / (n - 1)) / room))
