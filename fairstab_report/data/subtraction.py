"""Finds the people of small groups whom published totals would give away.

A figure and its count give a group's total. Everyone's total, less those of the large groups, is
that of whoever remains, and with several attributes there are many such sums and differences.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse

from fairstab_report.catalog.rows import Array
from fairstab_report.data.population import UNKNOWN, Grouping, Population
from fairstab_report.errors import AuditError

ROUNDING = 1e-6


@dataclass(frozen=True)
class Guard:
    """Keeps totals from leaving under `least` people, of whom some are in a small group.

    `subsets` mark the rows that some metrics are confined to, which so have totals of their own.
    With `apart`, the rows that are in no segment's figures, the segments have totals too.
    """

    population: Population
    least: int
    subsets: Sequence[Array] = ()
    apart: Array | None = None

    @cached_property
    def _totalled(self) -> list[Grouping]:
        return self.population.totalled(self.apart)

    def apart_from_segments(self, parts: Sequence[Array], apart: Array) -> Array:
        """The rows that the segments' figures must do without, from those that are `apart` already.

        The pooled figures keep everyone: to leave out each who is the only one of their group in a
        job would bias them. So pooled totals less the segments' give those who are apart, and where
        they are too few, others like them are set apart as well.
        """
        if not self.population.segments:
            return apart
        # The pooled totals single these out in any case, so setting them apart would not help.
        pooled = self._singled_out(parts[0]) if len(parts) == 1 else None
        while True:
            guard = replace(self, apart=apart)
            large, more = guard._large_groups(np.concatenate(parts)), []
            for rows in parts:
                told = guard._exposed(rows, large) if large else np.zeros(len(rows), bool)
                if pooled is not None:
                    told |= guard._singled_out(rows) & ~pooled
                exposed, free = rows[told], rows[~np.isin(rows, apart)]
                new = np.intersect1d(exposed, free)
                more.append(new if len(new) else self._like(exposed, free))
            if not len(added := np.concatenate(more)):
                return apart
            apart = np.union1d(apart, added)

    def _singled_out(self, rows: Array) -> Array:
        """Those whom the totals give away though no group of theirs need be small.

        Two columns of segments may differ in one person, and so may two groups that overlap.
        """
        population = self.population
        large = [population.head_counts(each, rows) >= self.least for each in self._totalled]
        known = np.all(
            [each.codes[rows] != UNKNOWN for each in population.groupings.values()], axis=0
        )
        return _given_away(
            self._published(rows, large)[0], population.person[rows], known, self.least
        )

    def _like(self, exposed: Array, free: Array) -> Array:
        """For each kind among the `exposed`, the rows of the people most like it.

        They are drawn from the largest segments, whose figures that changes least.
        """
        if not (len(exposed) and len(free)):
            return exposed[:0]
        population = self.population
        likeliest = (each.codes for each in population.groupings.values())
        sets = (each.codes for each in population.totalled())
        traits = np.column_stack([*likeliest, *sets, *self.subsets])
        codes = (each.codes[free] + 1 for each in population.segments.values())
        room = np.min([np.bincount(each)[each] for each in codes], axis=0)
        free = free[np.lexsort([np.random.default_rng(0).random(len(free)), -room])]
        kinds, counts = np.unique(traits[exposed], axis=0, return_counts=True)
        chosen = []
        for kind, count in zip(kinds, counts, strict=True):
            nearest = np.argsort((traits[free] != kind).sum(axis=1), kind="stable")
            chosen.append(free[nearest[: max(self.least - count, 1)]])
        return free[np.isin(population.person[free], population.person[np.concatenate(chosen)])]

    def safe_rows(self, parts: Sequence[Array], whole: Array | None = None) -> list[Array]:
        """For each part, which of its rows can be in its totals.

        A part has totals for the groups with `least` people in all parts together. If the `whole`
        that it is drawn from has too, so has the rest of that. Leaving someone out can make another
        group small, so it goes on until nobody is given away.
        """
        kept = [np.ones(len(rows), bool) for rows in parts]
        while True:
            left = [rows[mask] for rows, mask in zip(parts, kept, strict=True)]
            large = self._large_groups(np.concatenate(left))
            if large is None:
                return kept
            outs = [self._exposed(rows, large) | self._telling(rows, whole) for rows in left]
            if not any(out.any() for out in outs):
                return kept
            for mask, out in zip(kept, outs, strict=True):
                mask[mask] = ~out

    def _exposed(self, rows: Array, large: Sequence[Array]) -> Array:
        """All rows of the people whom the totals of these rows give away."""
        (totals, small), person = self._published(rows, large), self.population.person[rows]
        subsets = [each[rows] for each in self.subsets if not each[rows].all()]
        totals += [np.where(among, codes, UNKNOWN) for among in subsets for codes in totals]
        return np.isin(person, person[_given_away(totals, person, small, self.least)])

    def in_small_groups(self, rows: Array, whole: Array) -> Array:
        """Which of the rows are in a group that is small in the `whole`."""
        large = self._large_groups(whole) if len(rows) else None
        return np.zeros(len(rows), bool) if large is None else self._published(rows, large)[1]

    def _telling(self, rows: Array, whole: Array | None) -> Array:
        """The rows of small groups, if with them known the rest of the whole gives anyone away."""
        nobody = np.zeros(len(rows), bool)
        if whole is None or (large := self._large_groups(whole)) is None:
            return nobody
        small = self._published(rows, large)[1]
        return (
            small
            if small.any() and self._exposed(np.setdiff1d(whole, rows), large).any()
            else nobody
        )

    def safe_bands(self, rows: Array, bands: Iterable[Array]) -> Iterator[bool]:
        """Whether each of the `bands` can be published, beside the figures and those before it.

        Each has, for each row, the set that it is in, or UNKNOWN.
        """
        large = self._large_groups(rows)
        if large is None:
            yield from repeat(True)
            return
        (totals, small), person = self._published(rows, large), self.population.person[rows]
        for each in bands:
            safe = not _given_away([*totals, each], person, small, self.least).any()
            if safe:
                totals.append(each)
            yield safe

    def _large_groups(self, rows: Array) -> list[Array] | None:
        """For each attribute, which groups have figures. None if nobody is in any other."""
        population = self.population
        sizes = [population.head_counts(each, rows) for each in self._totalled]
        if not any(((size > 0) & (size < self.least)).any() for size in sizes):
            return None
        return [size >= self.least for size in sizes]

    def _published(self, rows: Array, large: Sequence[Array]) -> tuple[list[Array], Array]:
        """Each row's group, overall and by each attribute, or UNKNOWN; and if any is small."""
        totals, small = [np.zeros(len(rows), np.int32)], np.zeros(len(rows), bool)
        for grouping, shown in zip(self._totalled, large, strict=True):
            codes = grouping.codes[rows]
            hidden = (codes != UNKNOWN) & ~shown[codes]
            totals.append(np.where(hidden, UNKNOWN, codes))
            small |= hidden
        return totals, small


def require_someone(rows: Array) -> None:
    if not len(rows):
        raise AuditError(
            "The groups are so small that their totals would give everyone away. Merge groups, "
            "remove an intersection, or lower evaluation.min_group_size."
        )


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
    cells = np.flatnonzero(small[example] & (people < least))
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
