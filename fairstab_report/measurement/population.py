"""The people of one test set, over all splits.

An observation is one row in one split. Arrays over observations run split by split. A person has
several when they have several rows, or when several splits test them, and still counts once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from fairstab_report.catalog.rows import Array
from fairstab_report.data.population import Controls, Grouping, Population
from fairstab_report.result.figures import OVERALL

RESAMPLES = 256
BLOCKS = 1024


class IntendedRows(NamedTuple):
    """All the rows of a test set of which only some are measured.

    The `usable` ones lack no output, and so are measured or withheld.
    """

    every: Array
    usable: Array


class IntendedSizes(NamedTuple):
    """The people that each group has among the `IntendedRows`."""

    every: Array
    usable: Array


class ScoredPopulation:
    """Candidates that are measured on the same one share its resamples, and so are paired."""

    def __init__(
        self,
        population: Population,
        rows: Sequence[Array],
        labelled: Array,
        seed: int,
        intended: IntendedRows | None = None,
        whole: "ScoredPopulation | None" = None,
    ) -> None:
        """`intended` is given where `rows` lacks some of the test set's; `whole` for a segment."""
        self.whole = whole
        observed, sizes = np.concatenate(rows), [len(part) for part in rows]
        people, self.person = np.unique(population.person[observed], return_inverse=True)
        self.people, self.splits = len(people), len(rows)
        self.bounds = np.cumsum([0, *sizes])
        self.weight, self.labelled = population.weight[observed], labelled[observed]
        self.controls = population.controls and Controls(
            population.controls.matrix[observed], population.controls.known[observed]
        )
        self.withheld = np.setdiff1d(intended.usable, observed) if intended else observed[:0]
        self.weighted = bool(self.weight.min() != self.weight.max())
        # The bootstrap gives each person one exponential weight per resample, the same in every
        # split and for every candidate, so no resample leaves a small group empty. Past BLOCKS
        # people, random blocks share a weight: the variance is the same, the cost no longer grows.
        random = np.random.default_rng(seed)
        self.block = random.permutation(self.people) % BLOCKS
        resamples = random.standard_exponential((min(self.people, BLOCKS), RESAMPLES))
        self.resamples = resamples / resamples.mean(axis=1, keepdims=True)
        everyone = Grouping(OVERALL, (OVERALL,), None, np.zeros(len(labelled), np.int32))
        split = np.repeat(np.arange(self.splits), sizes)
        self.partitions = [
            self._partition(grouping, observed, split, _sizes(intended, population, grouping))
            for grouping in (everyone, *population.groupings.values())
        ]

    def _partition(
        self, grouping: Grouping, observed: Array, split: Array, intended: IntendedSizes | None
    ) -> "Partition":
        membership, size = grouping.membership(observed), len(grouping.groups)
        entries = np.diff(membership.indptr)
        observation = np.repeat(np.arange(len(observed)), entries)
        pair, pairs = (
            np.arange(len(observation)),
            self.person[observation] * size + membership.indices,
        )
        if self.people < len(observed):  # Otherwise each entry is a pair of its own.
            pair, pairs = pd.factorize(pairs)
        heads = products = None
        if grouping.estimated:
            heads = np.bincount(pair, membership.data) / np.bincount(pair)
            products = self._products(grouping.attribute, membership)
        return Partition(
            grouping.attribute,
            grouping.groups,
            grouping.reference,
            self.people,
            self.splits,
            unknown=len(pd.unique(self.person[entries == 0])),
            intended=intended,
            starts=membership.indptr.astype(np.intp),
            observation=observation,
            weight=membership.data * self.weight[observation],
            cell=split[observation] * size + membership.indices,
            pair=pair,
            pair_group=pairs % size,
            pair_block=self.block[pairs // size],
            overlapping=grouping.shares is not None,
            heads=heads,
            products=products,
        )

    def _products(self, attribute: str, membership: sparse.csr_array) -> Array | None:
        if self.whole:
            return next(p.products for p in self.whole.partitions if p.attribute == attribute)
        total = membership.sum(axis=1)
        shares = np.column_stack([membership.toarray(), np.maximum(1 - total, 0) * (total > 0)])
        parts = np.split(shares * np.sqrt(self.weight)[:, None], self.bounds[1:-1])
        return np.array([part.T @ part for part in parts])


def _sizes(
    intended: IntendedRows | None, population: Population, grouping: Grouping
) -> IntendedSizes | None:
    if intended is None:
        return None
    return IntendedSizes(*(population.head_counts(grouping, rows) for rows in intended))


@dataclass(frozen=True)
class Partition:
    """One attribute's groups among the people of a test set.

    An entry is one observation in one group; an observation of unknown group has none. A pair is
    one person in one group, and a cell is one group in one split.

    Attributes:
        people: how many the test set has, those of unknown group included.
        unknown: how many of them have an observation in no group.
        intended: the people that each group would have if none were lost, if any is.
        starts: where each observation's entries begin.
        observation, weight, cell, pair: these have one value per entry.
        pair_group, pair_block: these have one per pair.
        overlapping: whether an observation can be in several groups.
        heads: for groups from probabilities, how much of a person each pair is.
        products: for those, the Gram matrix of the probabilities and of what they leave of 1, in
            each split. A segment has the whole test set's.
    """

    attribute: str
    groups: tuple[str, ...]
    reference: int | None
    people: int
    splits: int
    unknown: int
    intended: IntendedSizes | None
    starts: Array
    observation: Array
    weight: Array
    cell: Array
    pair: Array
    pair_group: Array
    pair_block: Array
    overlapping: bool
    heads: Array | None
    products: Array | None

    @property
    def estimated(self) -> bool:
        return self.heads is not None

    @cached_property
    def sizes(self) -> Array:
        """The people in each group."""
        return self.people_in(np.ones(len(self.pair_group), bool))

    @property
    def usable_sizes(self) -> Array:
        """The people in each group, with those who are withheld."""
        return self.intended.usable if self.intended else self.sizes

    @cached_property
    def split_sizes(self) -> Array:
        """The people in each group, in each split."""
        return self.people_by_cell(np.ones(len(self.cell), bool))

    def total(self, per_pair: Array) -> Array:
        return np.bincount(self.pair_group, per_pair, len(self.groups))

    def people_in(self, pairs: Array) -> Array:
        """The people in each group, among the pairs that are marked."""
        return np.rint(self.total(pairs if self.heads is None else pairs * self.heads)).astype(int)

    def people_among(self, counted: Array) -> Array:
        """The people in each group who have one of the `counted` entries."""
        return self.people_in(np.bincount(self.pair, counted, len(self.pair_group)) > 0)

    def people_by_cell(self, counted: Array) -> Array:
        """Splits by groups: the people who have one of the `counted` entries there."""
        splits, size = self.splits, len(self.groups)
        if self._one_row_each:
            cells, pairs = self.cell[counted], self.pair[counted]
        else:
            cells, pairs = np.divmod(pd.unique(self._visit[counted]), len(self.pair_group))
        people = np.bincount(
            cells, None if self.heads is None else self.heads[pairs], splits * size
        )
        return np.rint(people).astype(int).reshape(splits, size)

    @property
    def _visit(self) -> Array:
        """A number that two entries share when they are one person's in one cell."""
        return self.cell.astype(np.int64) * len(self.pair_group) + self.pair

    @cached_property
    def _one_row_each(self) -> bool:
        return len(self.pair_group) == len(self.pair) or pd.Index(self._visit).is_unique
