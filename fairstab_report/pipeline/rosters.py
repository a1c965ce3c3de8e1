"""Which rows each candidate is measured on, in each test set."""

from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.data.splits import Split
from fairstab_report.data.subtraction import require_someone
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.figures import EVERYONE, TEST

# Models with different blanks each need their own, so only so many are kept.
MOST_KEPT = 12


@dataclass(frozen=True)
class Roster:
    """`kept` says, for each split, which of the test set's rows count.

    The rest are of the people who are `withheld`, or for whom an output is `lacking`.
    """

    splits: list[Split]
    test_set: str
    kept: list[Array]
    withheld: int
    lacking: int
    population: ScoredPopulation

    @property
    def rows(self) -> Array:
        pairs = zip(self.splits, self.kept, strict=True)
        return np.concatenate([split.test_sets[self.test_set][mask] for split, mask in pairs])


class Rosters:
    """Candidates that can use the same rows get the same one."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._made: dict[tuple[str, bytes], Roster] = {}

    def get(self, test_set: str, usable: Array, scored: Array) -> Roster:
        setup = self._setup
        splits = [setup.everyone] if setup.everyone and test_set == EVERYONE else setup.splits
        parts = [split.test_sets[test_set] for split in splits]
        rows = np.concatenate(parts)
        key = (test_set, np.packbits([usable[rows], scored[rows]]).tobytes())
        if key not in self._made:
            if len(self._made) == MOST_KEPT:
                self._made.clear()
            self._made[key] = self._make(splits, test_set, usable, scored)
        return self._made[key]

    def _make(self, splits: list[Split], test_set: str, usable: Array, scored: Array) -> Roster:
        dataset, config = self._setup.dataset, self._setup.config
        parts = [split.test_sets[test_set] for split in splits]
        own = [rows[usable[rows]] for rows in parts]
        guard, count = dataset.guard(config.least_in_a_total, scored), dataset.population.count
        whole = None if test_set in dataset.test_sets else dataset.main
        # A split with too few people has no figure of its own.
        safe = [
            mask | (count(rows) < guard.least)
            for rows, mask in zip(own, guard.safe_rows(own, whole), strict=True)
        ]
        kept = [usable[rows] for rows in parts]
        for mask, among in zip(kept, safe, strict=True):
            mask[mask] = among
        counted = [rows[mask] for rows, mask in zip(own, safe, strict=True)]
        for rows in (left for left, before in zip(counted, own, strict=True) if len(before)):
            require_someone(rows)
        withheld = np.concatenate(own)[~np.concatenate(safe)]
        intended = np.concatenate([*parts, *[dataset.withheld] * (test_set in (TEST, EVERYONE))])
        if usable is dataset.scorable:  # A trained model lacks no output that it should have.
            intended = intended[usable[intended]]
        lost = len(intended) > sum(map(len, counted))
        population = ScoredPopulation(
            dataset.population,
            counted,
            dataset.labelled,
            config.evaluation.seed,
            *((intended, intended[usable[intended]]) if lost else ()),
        )
        lacking = count(intended) - count(intended[usable[intended]]) if lost else 0
        return Roster(splits, test_set, kept, count(withheld), lacking, population)
