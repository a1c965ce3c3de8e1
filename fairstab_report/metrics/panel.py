"""A test set's people over all splits. Every candidate is measured on the same panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.records import OVERALL

RESAMPLES = 256
BLOCKS = 1024


@dataclass(frozen=True)
class Partition:
    """An attribute's groups. `codes` has each person's; the unknown get one past the last."""

    attribute: str
    groups: tuple[str, ...]
    reference: int | None
    codes: Array

    @cached_property
    def sizes(self) -> Array:
        return self.total(None)

    def total(self, per_person: Array | None) -> Array:
        return np.bincount(self.codes, per_person, len(self.groups) + 1)[:-1]


class Panel:
    """An observation is one person in one split. Arrays over observations run split by split."""

    def __init__(self, rows: Sequence[Array], weight: Array, labelled: Array, seed: int) -> None:
        observed = np.concatenate(rows)
        self.people, self.person = np.unique(observed, return_inverse=True)
        self.splits = len(rows)
        self.split = np.repeat(np.arange(self.splits), [len(part) for part in rows])
        self.bounds = np.concatenate([[0], np.cumsum([len(part) for part in rows])])
        self.weight, self.labelled = weight[observed], labelled[observed]
        self.partitions = [
            Partition(OVERALL, (OVERALL,), None, np.zeros(len(self.people), np.int64))
        ]
        self._cells: dict[str, Array] = {}
        # The bootstrap gives each person one exponential weight per resample, the same in every
        # split and for every candidate, so no resample leaves a small group empty. Past BLOCKS
        # people, random blocks share a weight: the variance is the same, the cost no longer grows.
        random = np.random.default_rng(seed)
        self.block = random.permutation(len(self.people)) % BLOCKS
        resamples = random.standard_exponential((min(len(self.people), BLOCKS), RESAMPLES))
        self.resamples = resamples / resamples.mean(axis=1, keepdims=True)

    def add_attribute(
        self, name: str, groups: tuple[str, ...], reference: int | None, codes: Array
    ) -> None:
        known = codes[self.people].astype(np.int64)
        self.partitions.append(
            Partition(name, groups, reference, np.where(known < 0, len(groups), known))
        )

    def cells(self, partition: Partition) -> Array:
        """Each observation's cell in a splits-by-groups table whose last column is unknown."""
        if partition.attribute not in self._cells:
            self._cells[partition.attribute] = (
                self.split * (len(partition.groups) + 1) + partition.codes[self.person]
            )
        return self._cells[partition.attribute]
