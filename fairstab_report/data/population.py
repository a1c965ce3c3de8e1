"""Who the rows are: which rows are one person, and how much each row counts in each group."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from fairstab_report.catalog.rows import Array

UNKNOWN = -1


@dataclass(frozen=True)
class Grouping:
    """An attribute's groups. `codes` has each row's, or UNKNOWN.

    Groups from columns have `shares`, rows by groups, and `codes` then has the likeliest.
    """

    attribute: str
    groups: tuple[str, ...]
    reference: int | None
    codes: Array
    shares: Array | None = None

    @cached_property
    def estimated(self) -> bool:
        """Whether the shares are probabilities, and not indicators."""
        return self.shares is not None and bool((self.shares % 1).any())

    def totalled(self) -> list["Grouping"]:
        """The sets of people that its figures are totals of. Probabilities make none."""
        if self.shares is None:
            return [self]
        sets = () if self.estimated else self.shares.T
        return [Grouping(self.attribute, ("",), None, np.where(s, 0, UNKNOWN)) for s in sets]

    def membership(self, rows: Array) -> sparse.csr_array:
        """Rows by groups: each row's weight in each group. Figures are computed from this alone."""
        if self.shares is not None:
            return sparse.csr_array(self.shares[rows])
        codes = self.codes[rows]
        known = codes != UNKNOWN
        starts = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
        return sparse.csr_array(
            (np.ones(starts[-1]), codes[known], starts), (len(rows), len(self.groups))
        )


@dataclass(frozen=True)
class Controls:
    """Rows by encoded columns. A row is `known` if it has a value for each."""

    matrix: sparse.csr_array
    known: Array


@dataclass(frozen=True)
class Population:
    """Arrays have one entry per row. Rows with the same number in `person` are one person.

    `segments` has, for each of their columns, which segment each row is in.
    """

    person: Array
    weight: Array
    groupings: Mapping[str, Grouping]
    controls: Controls | None = None
    segments: Mapping[str, Grouping] = field(default_factory=dict)

    def totalled(self, apart: Array | None = None) -> list[Grouping]:
        """Each way to divide the rows whose parts have published totals, if they are large.

        That takes in the segments if it is told which rows are `apart` from them.
        """
        whole = [each for grouping in self.groupings.values() for each in grouping.totalled()]
        if apart is None:
            return whole
        found = list(whole)
        for segments in self.segments.values():
            codes, size = segments.codes.copy(), len(segments.groups)
            codes[apart] = UNKNOWN
            for each in whole:
                cells = np.where(
                    np.minimum(codes, each.codes) < 0, UNKNOWN, each.codes * size + codes
                )
                found.append(Grouping("", ("",) * size * len(each.groups), None, cells))
            # Each of those who are apart is a set of their own, and so a small one.
            codes[apart] = size + self.number_people(apart)
            found.append(Grouping("", ("",) * (size + len(apart)), None, codes))
        return found

    def number_people(self, rows: Array) -> Array:
        """Each row's person, numbered from 0 in the order in which they appear among `rows`."""
        return pd.factorize(self.person[rows])[0].astype(np.int32)

    def count(self, rows: Array) -> int:
        """How many people the rows are."""
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def head_counts(self, grouping: Grouping, rows: Array) -> Array:
        """The people in each group. Someone whose rows differ counts in each of their groups."""
        if grouping.shares is not None:
            first = np.unique(self.person[rows], return_index=True)[1]
            return np.rint(grouping.shares[rows[first]].sum(axis=0)).astype(int)
        size = len(grouping.groups)
        rows = rows[grouping.codes[rows] != UNKNOWN]
        if self._one_row_each:
            return np.bincount(grouping.codes[np.flatnonzero(np.bincount(rows))], minlength=size)
        pairs = np.sort(self.person[rows] * size + grouping.codes[rows])
        return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % size, minlength=size)

    @cached_property
    def _one_row_each(self) -> bool:
        return bool(self.person.max() == len(self.person) - 1)


@dataclass(frozen=True)
class People:
    """Finds the rows of people, who are numbered as `Population.number_people` does."""

    person: Array

    @cached_property
    def count(self) -> int:
        return int(self.person.max()) + 1

    def rows_of(self, people: Array) -> Array:
        """All rows of each in turn. Someone who is listed twice has their rows listed twice."""
        if self.count == len(self.person):  # With a row each, their numbers are their rows.
            return people
        return self._by_person[people].indices

    @cached_property
    def _by_person(self) -> sparse.csr_array:
        rows = np.arange(len(self.person))
        return sparse.csr_array((np.ones(len(rows), bool), (self.person, rows)))
