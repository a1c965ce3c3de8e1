"""Who the rows are: which rows are one person, and how much each row counts in each group."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from fairstab_report.catalog.rows import Array

UNKNOWN = -1


@dataclass(frozen=True)
class Grouping:
    """An attribute's groups. `codes` has each row's, or UNKNOWN."""

    attribute: str
    groups: tuple[str, ...]
    reference: int | None
    codes: Array

    def membership(self, rows: Array) -> sparse.csr_array:
        """Rows by groups: each row's weight in each group. Figures are computed from this alone."""
        codes = self.codes[rows]
        known = codes != UNKNOWN
        starts = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
        return sparse.csr_array(
            (np.ones(starts[-1]), codes[known], starts), (len(rows), len(self.groups))
        )


@dataclass(frozen=True)
class Population:
    """Arrays have one entry per row. Rows with the same number in `person` are one person."""

    person: Array
    weight: Array
    groupings: Mapping[str, Grouping]

    def number_people(self, rows: Array) -> Array:
        """Each row's person, numbered from 0 in the order in which they appear among `rows`."""
        return pd.factorize(self.person[rows])[0].astype(np.int32)

    def count(self, rows: Array) -> int:
        """How many people the rows are."""
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    def head_counts(self, grouping: Grouping, rows: Array) -> Array:
        """The people in each group. Someone whose rows differ counts in each of their groups."""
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
