"""Which rows each candidate is measured on, in each test set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.segments import rows_by_segment
from fairstab_report.data.splits import Split
from fairstab_report.data.subtraction import require_someone
from fairstab_report.measurement.population import IntendedRows, ScoredPopulation
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.figures import EVERYONE, TEST

# Models with different blanks each need their own, so only so many are kept.
MOST_KEPT = 12


@dataclass(frozen=True)
class Segment:
    """`positions` are among each split's kept rows. With none, it has no `population`.

    Attributes:
        peers: how many segments its column has.
    """

    name: str
    peers: int
    positions: list[Array]
    population: ScoredPopulation | None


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
    segments: list[Segment]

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
        lacking = ~usable[rows] & (usable is not setup.dataset.scorable)
        key = (test_set, np.packbits([usable[rows], scored[rows], lacking]).tobytes())
        if key not in self._made:
            if len(self._made) == MOST_KEPT:
                self._made.clear()
            kept = self._kept(parts, test_set, usable, scored)
            self._made[key] = self._roster(splits, test_set, usable, scored, kept)
        return self._made[key]

    def _kept(self, parts: list[Array], test_set: str, usable: Array, scored: Array) -> list[Array]:
        """Which of each part's rows are usable, and give nobody away."""
        dataset = self._setup.dataset
        guard = dataset.guard(self._setup.config.least_in_a_total, scored)
        whole = dataset.test_sets.get(test_set, dataset.main)
        kept = [usable[rows] for rows in parts]
        if guard.in_small_groups(self._unlike_deployed(parts, usable, scored), whole).any():
            # Two models' totals can be subtracted too, so it has all of that one's or none.
            for rows, mask in zip(parts, kept, strict=True):
                mask &= ~guard.in_small_groups(rows, whole)
        own = [rows[mask] for rows, mask in zip(parts, kept, strict=True)]
        safe = guard.safe_rows(own, whole if whole is dataset.main else None)
        for rows, mask, among in zip(parts, kept, safe, strict=True):
            mask[mask] = among
            if dataset.population.count(rows[usable[rows]]) < guard.least:
                mask[:] = usable[rows]  # Such a split has no figure of its own.
            else:
                require_someone(rows[mask])
        return kept

    def _unlike_deployed(self, parts: list[Array], usable: Array, scored: Array) -> Array:
        """The rows on which just one of it and the deployed model has an output, or a score."""
        dataset, deployed = self._setup.dataset, self._setup.config.incumbent
        rows = np.concatenate(parts)
        if deployed is None:
            return rows[:0]
        differs = (usable != dataset.usable(deployed)) | (scored != dataset.scored(deployed))
        return rows[differs[rows]]

    def _roster(
        self, splits: list[Split], test_set: str, usable: Array, scored: Array, kept: list[Array]
    ) -> Roster:
        dataset, count = self._setup.dataset, self._setup.dataset.population.count
        parts = [split.test_sets[test_set] for split in splits]
        counted = [rows[mask] for rows, mask in zip(parts, kept, strict=True)]
        intended = np.concatenate(parts)
        withheld = intended[usable[intended] & ~np.concatenate(kept)]
        if test_set in (TEST, EVERYONE):
            intended = np.concatenate([intended, dataset.withheld])
        able = intended[usable[intended]]
        if usable is dataset.scorable:  # A trained model lacks no output that it should have.
            intended = able
        lost = len(intended) > sum(map(len, counted))
        population = ScoredPopulation(
            dataset.population,
            counted,
            dataset.labelled,
            self._setup.config.evaluation.seed,
            IntendedRows(intended, able) if lost else None,
        )
        unmeasured = {
            "with no output": count(intended) - count(able) if lost else 0,
            "who are withheld": count(able) - population.people if lost else 0,
        }
        guard = dataset.guard(self._setup.config.least_in_a_total, scored)
        apart = guard.apart_from_segments(counted, dataset.apart)
        segments = list(self._segments(population, counted, apart, intended, usable))
        return Roster(splits, test_set, kept, count(withheld), unmeasured, population, segments)

    def _segments(
        self,
        pooled: ScoredPopulation,
        counted: list[Array],
        apart: Array,
        intended: Array,
        usable: Array,
    ) -> Iterator[Segment]:
        """Each is measured as if the data had no other rows."""
        setup, whole = self._setup, self._setup.dataset.population
        settings, named = setup.config.evaluation, {each.name for each in setup.segments}
        for column in whole.segments.values():
            codes = column.codes.copy()
            codes[apart] = UNKNOWN
            shown = (rows_by_segment(replace(column, codes=codes), rows) for rows in counted)
            peers = len(named.intersection(column.groups))
            each = zip(column.groups, rows_by_segment(column, intended), *shown, strict=True)
            for name, among, *positions in each:
                rows = [part[at] for part, at in zip(counted, positions, strict=True)]
                own = intended[among]
                if name in named and (measured := sum(map(len, rows))):
                    in_full = IntendedRows(own, own[usable[own]]) if len(own) > measured else None
                    population = ScoredPopulation(
                        whole, rows, setup.dataset.labelled, settings.seed, in_full, pooled
                    )
                    yield Segment(name, peers, positions, population)
                elif name in named and whole.count(own[~usable[own]]) >= settings.min_group_size:
                    yield Segment(name, peers, positions, None)
