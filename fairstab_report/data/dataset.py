"""The audit's rows: the main table and any further test sets, typed and grouped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.columns import Table
from fairstab_report.data.features import Features
from fairstab_report.data.labels import Labels
from fairstab_report.data.outcome import Outcome
from fairstab_report.data.people import Identity
from fairstab_report.data.population import Population
from fairstab_report.data.raw import raw_column
from fairstab_report.data.recorded import Recorded
from fairstab_report.data.segments import describe_segments
from fairstab_report.data.sources import Source
from fairstab_report.data.subtraction import Guard, require_someone
from fairstab_report.result.data import ControlInfo, SegmentInfo


@dataclass(frozen=True)
class Dataset:
    """Arrays have one entry per row of `table`.

    Attributes:
        main, test_sets: the rows in the audit. Beside a recorded model, they do not depend on
            which other models there are; each model is measured on those that are `usable` to it.
        used: the rows of `main` that some model can use.
        withheld: the rows that published totals would give away. They are not in `main`.
        apart: the rows of `main` that are in no segment's figures, for the same reason.
        left_out: how many of the main file's rows are not `used`, by the reason.
    """

    table: Table
    source: Source
    test_set_hashes: dict[str, str]
    main: Array
    test_sets: dict[str, Array]
    used: Array
    withheld: Array
    left_out: dict[str, int]
    outcome: Outcome
    labels: Labels | None
    favorable: bool
    costs: tuple[float, float]
    positive_name: str
    favorable_name: str
    identity: Identity
    population: Population
    attributes: dict[str, Attribute]
    recorded: dict[str, Recorded]
    features: Features | None
    controls: list[ControlInfo]
    apart: Array

    @cached_property
    def label(self) -> Array:
        if self.labels:
            return self.labels.values
        return np.zeros(len(self.table.cells), float if self.outcome.amounts else bool)

    @cached_property
    def labelled(self) -> Array:
        return self.labels.known if self.labels else np.zeros(len(self.table.cells), bool)

    @cached_property
    def spelled_labels(self) -> Array:
        """The negative and the positive label, with the types that they have in the data."""
        labels = self.labels
        assert labels
        if len(labels.negative_names) + len(labels.positive_names) > 2:
            return np.array([labels.negative_name, labels.positive_name])
        rows = self.main[labels.known[self.main]]
        examples = [rows[np.argmax(labels.values[rows] == side)] for side in (False, True)]
        cells = replace(self.table, cells=self.table.cells.iloc[examples])
        return np.asarray(raw_column(cells, labels.column).tolist())

    @cached_property
    def scorable(self) -> Array:
        """The rows that trained models are measured on: those with a label or a recorded output."""
        return np.any([self.labelled, *(model.known for model in self.recorded.values())], axis=0)

    def usable(self, model: str) -> Array:
        return self.recorded[model].known if model in self.recorded else self.scorable

    def usable_by_any(self, models: Iterable[str]) -> Array:
        return np.asarray(np.any([self.usable(model) for model in models], axis=0))

    def scored(self, model: str) -> Array:
        """The `usable` rows, less those for which a recorded model has a decision and no score."""
        recorded = self.recorded.get(model)
        if recorded is None or recorded.score is None:
            return self.usable(model)
        return recorded.known & ~np.isnan(recorded.score + recorded.members.sum(axis=0))

    def guard(self, least: int, scored: Array | None = None) -> Guard:
        subsets = [self.labelled] if self.labels else []
        if scored is not None:
            subsets += [scored, *(scored & each for each in subsets)]
        return Guard(self.population, least, subsets)

    def segments(self, least: int) -> list[SegmentInfo]:
        return describe_segments(self.population, [self.main, *self.test_sets.values()], least)

    def made_safe(self, parts: Sequence[Array], least: int) -> "Dataset":
        """The same, less the people whom the totals of these parts of `main` would give away."""
        if self.population.count(self.main) < least:  # Then there is no total at all.
            return self
        kept, person = self.guard(least).safe_rows(parts), self.population.person
        people = person[np.concatenate(parts)[~np.concatenate(kept)]]
        if not len(people):
            return self
        out = np.isin(person, people)
        require_someone(self.used[~out[self.used]])
        return replace(
            self,
            main=self.main[~out[self.main]],
            used=self.used[~out[self.used]],
            withheld=np.concatenate([self.withheld, self.main[out[self.main]]]),
        )
