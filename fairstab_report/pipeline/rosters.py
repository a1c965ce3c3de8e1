"""Which rows each candidate is measured on, in each test set."""

from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.data.splits import Split
from fairstab_report.data.subtraction import Guard, require_someone
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.figures import EVERYONE, TEST

# Models with different blanks each need their own, so only so many are kept.
MOST_KEPT = 12


@dataclass(frozen=True)
class Roster:
    """`kept` says, for each split, which of the test set's rows count.

    Attributes:
        withheld: the people whom some split leaves out, besides those whom every figure does.
        unmeasured: the people who are in no split, by the reason.
    """

    splits: list[Split]
    test_set: str
    kept: list[Array]
    withheld: int
    unmeasured: dict[str, int]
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
        further = dataset.test_sets.get(test_set)
        safe = self._like_deployed(
            guard, parts, usable, scored, dataset.main if further is None else further
        )
        left = [rows[mask] for rows, mask in zip(own, safe, strict=True)]
        found = guard.safe_rows(left, dataset.main if further is None else None)
        for rows, mask, among in zip(own, safe, found, strict=True):
            mask[mask] = among
            mask |= count(rows) < guard.least  # Such a split has no figure of its own.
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
        able = count(intended[usable[intended]]) if lost else population.people
        unmeasured = {
            "with no output": count(intended) - able if lost else 0,
            "who are withheld": able - population.people,
        }
        return Roster(splits, test_set, kept, count(withheld), unmeasured, population)

    def _like_deployed(
        self, guard: Guard, parts: list[Array], usable: Array, scored: Array, whole: Array
    ) -> list[Array]:
        """Which of each part's usable rows may count.

        Two models' totals can be subtracted too. So one has the same people of small groups as the
        deployed model, or none of them.
        """
        dataset, deployed = self._setup.dataset, self._setup.config.incumbent
        if deployed:
            rows = np.concatenate(parts)
            differs = (usable != dataset.usable(deployed)) | (scored != dataset.scored(deployed))
            if differs[rows].any() and guard.in_small_groups(rows[differs[rows]], whole).any():
                return [~guard.in_small_groups(part[usable[part]], whole) for part in parts]
        return [np.ones(usable[part].sum(), bool) for part in parts]
