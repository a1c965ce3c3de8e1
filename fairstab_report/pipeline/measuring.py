"""Takes a candidate's outputs to its figures, on a test set and in each of its segments."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from fairstab_report.catalog.rows import Rows
from fairstab_report.data.splits import rows_of
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.measure import Scrutiny, measure, measure_only
from fairstab_report.measurement.measurements import Uncertainty
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.measurement.refits import Refitter
from fairstab_report.measurement.selective import unknowable, without_values
from fairstab_report.pipeline.rosters import Roster, Rosters, Segment
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.figures import (
    EVERYONE,
    OVERALL,
    SHARED,
    TEST,
    TOO_FEW,
    Figure,
    FigureKey,
    within,
)
from fairstab_report.result.rules import RuleKind
from fairstab_report.training.outputs import Outputs

Named = TypeVar("Named", Figure, FigureKey)


class Measurer:
    """Each candidate is measured on the rows that it can use, whatever the others lack."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._settings = setup, setup.config.evaluation
        self._rosters = Rosters(setup)
        usable = [setup.dataset.usable(model) for model in setup.config.models]
        self._scored = {model: setup.dataset.scored(model) for model in setup.config.models}
        self._shared = np.all(usable, axis=0)
        tested = rows_of(setup.splits)
        rosters = (self.roster(model, TEST) for model in setup.config.models)
        # Models that decided different people, as in a trial, can only be compared on their own.
        self.paired = bool(self._shared[tested].any())
        unlike = self.paired and any(
            not np.array_equal(each.rows, self._shared_roster.rows) for each in rosters
        )
        self.compared_on = SHARED if unlike else TEST

    def roster(self, model: str, test_set: str) -> Roster:
        if test_set == SHARED:
            return self._shared_roster
        usable = self._setup.dataset.usable(model)
        return self._rosters.get(test_set, usable, self._scored.get(model, usable))

    @cached_property
    def _shared_roster(self) -> Roster:
        return self._rosters.get(TEST, self._shared, np.all(list(self._scored.values()), axis=0))

    def shared_population(self) -> ScoredPopulation | None:
        return self._shared_roster.population if self.paired else None

    def people(self) -> dict[str, int]:
        """How many each test set has whom some candidate is measured on."""
        setup, dataset = self._setup, self._setup.dataset
        usable = dataset.usable_by_any(setup.config.models)
        names = [*setup.splits[0].test_sets, *([EVERYONE] if setup.everyone else [])]
        scored = np.any(list(self._scored.values()), axis=0)
        return {name: self._rosters.get(name, usable, scored).population.people for name in names}

    def rows(self, outputs: Outputs, roster: Roster) -> list[Rows]:
        return outputs.rows(self._setup.dataset, roster.splits, roster.test_set, roster.kept)

    def estimation(self, outputs: Outputs, test_set: str) -> Estimation:
        roster = self.roster(outputs.candidate.model_name, test_set)
        return self._estimating(outputs, roster.population, self.rows(outputs, roster))

    def _estimating(
        self, outputs: Outputs, population: ScoredPopulation, rows: list[Rows]
    ) -> Estimation:
        trained = outputs.candidate.trained
        return Estimation(
            population,
            rows,
            outputs.provides | self._setup.provides,
            few_members=self._settings.members == "auto" and trained,
            refitter=self._refitter(outputs, population, rows) if trained else None,
            furthest=self._furthest(outputs, population, rows),
        )

    def _furthest(self, outputs: Outputs, population: ScoredPopulation, rows: list[Rows]) -> float:
        """An amount has no bounds, so what those who are withheld could change goes by theirs."""
        dataset = self._setup.dataset
        if not (dataset.outcome.amounts and len(population.withheld)):
            return 0
        known = [dataset.label] if dataset.labels else []
        known += [] if outputs.candidate.trained else [outputs.predictions[0].score]
        mean = np.concatenate([part.score for part in rows]).mean()
        return float(np.nan_to_num([abs(each[population.withheld] - mean) for each in known]).max())

    def _scopes(self, outputs: Outputs, test_set: str) -> Iterator[tuple[Segment, list[Rows]]]:
        """The whole test set, as a segment with no name, and then each segment that has rows."""
        roster = self.roster(outputs.candidate.model_name, test_set)
        rows = self.rows(outputs, roster)
        yield Segment("", 0, [], roster.population), rows
        for segment in (each for each in roster.segments if each.population):
            yield segment, [part.take(at) for part, at in zip(rows, segment.positions, strict=True)]

    def measure(
        self, outputs: Outputs, test_set: str, scrutiny: Scrutiny
    ) -> tuple[list[Figure], dict[FigureKey, Uncertainty]]:
        figures, uncertainty = list[Figure](), dict[FigureKey, Uncertainty]()
        for segment, rows in self._scopes(outputs, test_set):
            assert segment.population
            estimation = self._estimating(outputs, segment.population, rows)
            own, found = measure(
                estimation,
                test_set,
                self._settings.min_group_size,
                replace(scrutiny, segments=segment.peers),
            )
            # A segment need not list the groups that it has nobody of.
            figures += [
                _in_segment(figure, segment)
                for figure in without_values(own, unknowable_of(outputs, estimation))
                if not (segment.name and figure.reason == TOO_FEW and not figure.n)
            ]
            uncertainty |= {_in_segment(key, segment): each for key, each in found.items()}
        return figures, uncertainty

    def _refitter(
        self, outputs: Outputs, population: ScoredPopulation, rows: list[Rows]
    ) -> Refitter:
        rule, dataset, error = outputs.rule, self._setup.dataset, 0.0
        if rule and rule.kind in (RuleKind.SHARE, RuleKind.MATCH) and rule.share:
            error = math.sqrt(
                rule.share * (1 - rule.share) / dataset.population.count(dataset.used)
            )
        ensemble = self._settings.predictor == "ensemble"
        return Refitter(population, rows, ensemble=ensemble, share_error=error)

    def judged_on(self, model: str | None) -> str:
        return EVERYONE if self._setup.everyone and model in self._setup.dataset.recorded else TEST

    def measure_only(
        self, outputs: Outputs, wanted: Mapping[str, Collection[str]]
    ) -> tuple[list[Figure], dict[FigureKey, Uncertainty]]:
        """Some metrics on some attributes: on the test rows, and for the fits as they are."""
        has = outputs.provides | self._setup.provides
        attributes = [OVERALL, *self._setup.config.attribute_names]
        figures, uncertainty = list[Figure](), dict[FigureKey, Uncertainty]()
        for segment, rows in self._scopes(outputs, TEST):
            assert segment.population
            wanted_here = {
                metric: {each for each in attributes if within(each, segment.name) in on}
                for metric, on in wanted.items()
            }
            estimation = Estimation(segment.population, rows, has, few_members=False)
            own, found = measure_only(estimation, wanted_here, self._settings.min_group_size)
            figures += [
                _in_segment(figure, segment)
                for figure in without_values(own, unknowable_of(outputs, estimation))
            ]
            uncertainty |= {_in_segment(key, segment): each for key, each in found.items()}
        return figures, uncertainty


def _in_segment(named: Named, segment: Segment) -> Named:
    """Under the attribute that it is stored by."""
    return named._replace(attribute=within(named.attribute, segment.name))


def unknowable_of(outputs: Outputs, estimation: Estimation) -> set[str]:
    """Only a model that was really used can have decided who has a label."""
    return set() if outputs.candidate.trained else unknowable(estimation)
