"""Measures each candidate as its outputs arrive, so that the outputs need not be kept."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from fairstab_report.catalog.metrics import METRICS, describe_metrics
from fairstab_report.catalog.rows import Rows
from fairstab_report.config.parameters import published_parameters
from fairstab_report.data.splits import rows_of
from fairstab_report.errors import kind_of
from fairstab_report.measurement.annex import annex_rates, pair_tests
from fairstab_report.measurement.confusion import count_confusion
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.intervals import ALPHA
from fairstab_report.measurement.measure import Scrutiny, measure, measure_curves, measure_only
from fairstab_report.measurement.measurements import Measurements, Uncertainty
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.measurement.refits import Refitter
from fairstab_report.measurement.selective import unknowable, without_values
from fairstab_report.measurement.stopping import has_enough_members
from fairstab_report.pipeline.rosters import Roster, Rosters
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.curves import Curves
from fairstab_report.result.figures import EVERYONE, SHARED, TEST
from fairstab_report.result.rules import DecisionRule, RuleKind
from fairstab_report.selection.criteria import compared_metrics
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.deciding import Decider
from fairstab_report.training.outputs import Outputs

KEPT_BYTES = 48 * 1024**2


class Evaluator:
    """Each candidate is measured on the rows that it can use, whatever the others lack."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._settings = setup, setup.config.evaluation
        self._metrics, self._kept_bytes = describe_metrics(), 0
        compared = compared_metrics(setup.config, setup.dataset.outcome, setup.roles)
        self._scrutiny = Scrutiny(compared, resample=len(setup.candidates) > 1)
        self._rosters = Rosters(setup)
        usable = [setup.dataset.usable(model) for model in setup.config.models]
        self._scored = {model: setup.dataset.scored(model) for model in setup.config.models}
        self._shared = np.all(usable, axis=0)
        tested = rows_of(setup.splits)
        rosters = (self._roster(model, TEST) for model in setup.config.models)
        # Models that decided different people, as in a trial, can only be compared on their own.
        self._paired = bool(self._shared[tested].any())
        unlike = self._paired and any(
            not np.array_equal(each.rows, self._shared_roster.rows) for each in rosters
        )
        self.compared_on = SHARED if unlike else TEST
        matched = {candidate.rule.model for candidate in setup.candidates}
        self._decider = Decider(
            setup.dataset,
            setup.splits,
            setup.everyone,
            self._settings,
            matched,
            lambda model: self._roster(model, self._judged_on(model)).kept,
        )
        # Each candidate's cut-off in each split. They are kept for deploying it, and not stored.
        self.cut_offs: dict[str, Sequence[float]] = {}
        # The whole message of each that failed. It may quote the data, and is not stored either.
        self.errors: dict[str, str] = {}

    def _roster(self, model: str, test_set: str) -> Roster:
        if test_set == SHARED:
            return self._shared_roster
        usable = self._setup.dataset.usable(model)
        return self._rosters.get(test_set, usable, self._scored.get(model, usable))

    @cached_property
    def _shared_roster(self) -> Roster:
        return self._rosters.get(TEST, self._shared, np.all(list(self._scored.values()), axis=0))

    def shared_population(self) -> ScoredPopulation | None:
        return self._shared_roster.population if self._paired else None

    def people(self) -> dict[str, int]:
        """How many each test set has whom some candidate is measured on."""
        setup, dataset = self._setup, self._setup.dataset
        usable = dataset.usable_by_any(setup.config.models)
        names = [*setup.splits[0].test_sets, *([EVERYONE] if setup.everyone else [])]
        scored = np.any(list(self._scored.values()), axis=0)
        return {name: self._rosters.get(name, usable, scored).population.people for name in names}

    def _rows(self, outputs: Outputs, roster: Roster) -> list[Rows]:
        return outputs.rows(self._setup.dataset, roster.splits, roster.test_set, roster.kept)

    def _estimation(self, outputs: Outputs, test_set: str) -> Estimation:
        candidate = outputs.candidate
        roster = self._roster(candidate.model_name, test_set)
        population, rows = roster.population, self._rows(outputs, roster)
        return Estimation(
            population,
            rows,
            outputs.provides | self._setup.provides,
            few_members=self._settings.members == "auto" and candidate.trained,
            refitter=self._refitter(outputs, population, rows) if candidate.trained else None,
        )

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

    def _judged_on(self, model: str | None) -> str:
        return EVERYONE if self._setup.everyone and model in self._setup.dataset.recorded else TEST

    def has_enough_members(self, outputs: Outputs) -> bool:
        """This goes by the model's own decisions, so that no threshold can ask for more fits."""
        estimation = self._estimation(outputs, TEST)
        return has_enough_members(estimation, self._setup.roles, self._settings.min_group_size)

    def sketch(self, outputs: Outputs, wanted: Mapping[str, Collection[str]]) -> Measurements:
        """Only some metrics on some attributes: on the test rows, and for the fits as they are."""
        record, outputs = self._record(outputs.candidate), self._decider.decide(outputs)
        if outputs.error:
            return Measurements(record.model_copy(update={"error": kind_of(outputs.error)}))
        if not self._setup.dataset.usable(record.model)[rows_of(self._setup.splits)].any():
            return Measurements(record)
        roster = self._roster(record.model, TEST)
        rows, has = self._rows(outputs, roster), outputs.provides | self._setup.provides
        estimation = Estimation(roster.population, rows, has, few_members=False)
        found = measure_only(estimation, wanted, self._settings.min_group_size)
        figures = without_values((each for each, _ in found), _unknowable(outputs, estimation))
        update = {"rule": outputs.rule, "figures": {TEST: figures}}
        return Measurements(
            record.model_copy(update=update),
            {figure.key(TEST): Uncertainty(replicates) for figure, replicates in found},
        )

    def evaluate(self, outputs: Outputs) -> Measurements:
        setup, record = self._setup, self._record(outputs.candidate)
        outputs = self._decider.decide(outputs)
        self.cut_offs[record.name] = outputs.cut_offs
        if outputs.error:
            self.errors[record.name] = outputs.error
            return Measurements(record.model_copy(update={"error": kind_of(outputs.error)}))
        least, profiles = self._settings.min_group_size, setup.config.profiles
        figures, uncertainty, people = {}, {}, {}
        for name in dict.fromkeys([*setup.splits[0].test_sets, record.judged_on, self.compared_on]):
            estimation = self._estimation(outputs, name)
            scrutiny = self._scrutiny
            if name == record.judged_on and record.name != setup.config.incumbent:
                scrutiny = replace(scrutiny, alpha=ALPHA / setup.contenders)
            figures[name], found = measure(estimation, name, least, scrutiny)
            figures[name] = without_values(figures[name], _unknowable(outputs, estimation))
            uncertainty.update(found)
            people[name] = estimation.population.people
        judged = self._estimation(outputs, record.judged_on)
        decisions = [part.decision for part in judged.rows if len(part.decision)]
        uniform = np.mean([part.all() or not part.any() for part in decisions]) > 0.5
        rosters = {name: self._roster(record.model, name) for name in people}
        update = {
            "rule": _published_rule(outputs.rule, judged.population, least),
            "constant": bool(uniform and "decisions" in outputs.provides),
            "people": people,
            "withheld": {name: each.withheld for name, each in rosters.items() if each.withheld},
            "unmeasured": {name: each.unmeasured for name, each in rosters.items()},
            "unknown": {p.attribute: p.unknown for p in judged.population.partitions[1:]},
            "members": len(outputs.predictions[0].members),
            "tuned": [published_parameters(setting) for setting in outputs.tuned],
            "not_computed": {
                name: why for name, metric in METRICS.items() if (why := metric.lacking(judged.has))
            },
            "figures": figures,
            "confusion": count_confusion(judged, least),
            # These rates include small groups, so they are stored only for their annex.
            "annex": annex_rates(judged) if "nyc_ll144" in profiles else [],
            "pair_tests": pair_tests(judged, least) if "us_four_fifths" in profiles else [],
        }
        shared = self._rows(outputs, self._roster(record.model, SHARED if self._paired else TEST))
        return Measurements(
            record.model_copy(update=update),
            uncertainty,
            np.packbits(np.concatenate([part.decision for part in shared])),
            outputs.one_class,
            outputs.unconverged,
            self._curves(outputs, judged),
        )

    def _curves(self, outputs: Outputs, judged: Estimation) -> Callable[[], Curves | None]:
        """Without a deployed model, any candidate may turn out to be the one under review.

        So the work is put off until that is known, for as many as there is room to keep.
        """
        if not outputs.ranks or self._setup.config.incumbent not in (None, outputs.candidate.name):
            return lambda: None
        metrics = [self._metrics[name] for name in self._setup.roles.by_share]
        hidden = _unknowable(outputs, judged)
        metrics = [each for each in metrics if each.base not in hidden]
        name, least = outputs.candidate.model_name, self._setup.config.least_in_a_total
        rows = self._roster(name, self._judged_on(name)).rows
        told = partial(self._setup.dataset.guard(least).safe_bands, rows)
        # A copy, so that what `judged` has worked out for the figures is not kept with it.
        fresh = Estimation(
            judged.population, judged.rows, judged.has, few_members=judged.few_members
        )
        later = partial(measure_curves, fresh, metrics, self._settings.min_group_size, told)
        self._kept_bytes += sum(
            each.members.nbytes + each.score.nbytes for each in outputs.predictions
        )
        if self._kept_bytes <= KEPT_BYTES:
            return later
        curves = later()
        return lambda: curves

    def _record(self, candidate: Candidate) -> CandidateRecord:
        dataset = self._setup.dataset
        features = dataset.features if candidate.trained else None
        if features:
            needed = features.attributes(candidate.dropped)
        else:
            needed = list(dataset.recorded[candidate.model_name].attributes)
        if candidate.attribute and candidate.intervention.needs_attribute:
            needed.append(candidate.attribute)
        return CandidateRecord(
            name=candidate.name,
            model=candidate.model_name,
            type=candidate.type,
            intervention=candidate.intervention_name or candidate.intervention_type,
            intervention_label=candidate.intervention_label,
            level=candidate.level,
            has_levels=candidate.has_levels,
            attribute=candidate.attribute,
            needs_attributes=list(dict.fromkeys(needed)),
            leaks=[n for n in features.leaks if n not in candidate.dropped] if features else [],
            dropped=list(candidate.dropped),
            found=candidate.origin is not None,
            judged_on=self._judged_on(candidate.model_name),
        )


def _unknowable(outputs: Outputs, estimation: Estimation) -> set[str]:
    """Only a model that was really used can have decided who has a label."""
    return set() if outputs.candidate.trained else unknowable(estimation)


def _published_rule(
    rule: DecisionRule | None, population: ScoredPopulation, least: int
) -> DecisionRule | None:
    """What came of it is a figure like any other, and is not given for too few people."""
    if rule is None or population.partitions[0].split_sizes.min() >= least:
        return rule
    if population.people >= least:
        return rule.model_copy(update={"share_span": None})
    hidden = dict.fromkeys(["share", "share_span", "wanted", "cut_off"])
    return rule.model_copy(update={**hidden, "missed": False})
