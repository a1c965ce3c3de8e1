"""Finds the people of small groups whom published totals would give away.

A figure and its count give a group's total. Everyone's total, less those of the large groups, is
that of whoever remains, and with several attributes there are many such sums and differences.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse

from fairstab_report.catalog.rows import Array
from fairstab_report.data.population import UNKNOWN, Population
from fairstab_report.errors import AuditError

ROUNDING = 1e-6


def safe_rows(population: Population, parts: Sequence[Array], least: int) -> list[Array]:
    """For each part, which of its rows can be in its figures.

    Each part has totals of its own, for the groups that have `least` people in all parts together.
    Leaving someone out can make another group small, so it goes on until nobody is given away.
    """
    kept = [np.ones(len(rows), bool) for rows in parts]
    while True:
        left = [rows[mask] for rows, mask in zip(parts, kept, strict=True)]
        large = _large_groups(population, np.concatenate(left), least)
        if large is None:
            return kept
        found = False
        for rows, mask in zip(left, kept, strict=True):
            if population.count(rows) >= least:  # Otherwise the part has no figure at all.
                totals, small = _published(population, rows, large)
                person = population.person[rows]
                out = np.isin(person, person[_given_away(totals, person, small, least)])
                if out.all():
                    raise AuditError(
                        "The groups are so small that their totals would give everyone away. "
                        "Merge groups, remove an intersection, or lower evaluation.min_group_size."
                    )
                mask[mask], found = ~out, found or bool(out.any())
        if not found:
            return kept


def safe_bands(
    population: Population, rows: Array, least: int, bands: Iterable[Array]
) -> Iterator[bool]:
    """Whether each of the `bands` can be published, beside the figures and those before it.

    Each has, for each row, the set that it is in, or UNKNOWN.
    """
    large = _large_groups(population, rows, least)
    if large is None:
        yield from repeat(True)
        return
    totals, small = _published(population, rows, large)
    for each in bands:
        safe = not _given_away([*totals, each], population.person[rows], small, least).any()
        totals += [each] * safe
        yield safe


def _large_groups(population: Population, rows: Array, least: int) -> list[Array] | None:
    """For each attribute, which groups have figures. None if nobody is in any other."""
    sizes = [population.head_counts(each, rows) for each in population.groupings.values()]
    if not any(((size > 0) & (size < least)).any() for size in sizes):
        return None
    return [size >= least for size in sizes]


def _published(
    population: Population, rows: Array, large: Sequence[Array]
) -> tuple[list[Array], Array]:
    """Each row's group, overall and in each attribute, or UNKNOWN; and who is in a small one."""
    totals, small = [np.zeros(len(rows), np.int32)], np.zeros(len(rows), bool)
    for grouping, shown in zip(population.groupings.values(), large, strict=True):
        codes = grouping.codes[rows]
        hidden = (codes != UNKNOWN) & ~shown[codes]
        totals.append(np.where(hidden, UNKNOWN, codes))
        small |= hidden
    return totals, small


def _given_away(totals: Sequence[Array], person: Array, small: Array, least: int) -> Array:
    """Which `small` rows are among under `least` people in some sum or difference of the totals.

    Each array of `totals` has the set that each row is in, or UNKNOWN.
    """
    if not small.any():
        return small
    # Rows that are in just the same sets cannot be told apart, and are taken together as a cell.
    cell = small.astype(np.int64)
    for codes in totals:
        cell = pd.factorize(cell * (int(codes.max()) + 2) + codes + 1)[0]
    example = np.zeros(cell.max() + 1, np.intp)
    example[cell] = np.arange(len(cell))
    who, where = np.divmod(pd.unique(person.astype(np.int64) * len(example) + cell), len(example))
    people = np.bincount(where, 1 / np.bincount(who)[who])
    sets = sparse.hstack([_membership(codes[example]) for codes in totals], format="csr")
    # Being one of m people in a total gives a leverage of 1/m at least. That clears most at once.
    inverse = np.linalg.pinv((sets.T @ (sets * people[:, None])).toarray(), 1e-11, hermitian=True)
    cells = np.flatnonzero(small[example])
    leverage = (sets[cells] * (sets[cells] @ inverse)).sum(axis=1)
    suspects = cells[leverage * (least - 1) > 1 - ROUNDING]
    exposed = [at for at in suspects if _fewest_beside(at, sets, people, least) < least - 0.5]
    return np.isin(cell, exposed)


def _membership(codes: Array) -> sparse.csr_array:
    rows = np.flatnonzero(codes != UNKNOWN)
    columns, found = pd.factorize(codes[rows])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(codes), len(found)))


def _fewest_beside(cell: int, sets: sparse.csr_array, people: Array, least: int) -> float:
    """The fewest people in any combination of the sets that has this cell, up to `least`.

    By duality, that is the cell's own people, and as much of a change in it as the other cells can
    make up for, by one for each of their people, so that no total shows it.
    """
    from scipy.optimize import linprog

    bounds, change = np.column_stack([-people, people]), np.zeros(len(people))
    bounds[cell], change[cell] = (0, least), -1
    found = linprog(change, A_eq=sets.T, b_eq=np.zeros(sets.shape[1]), bounds=bounds)
    return float(people[cell] - found.fun)
