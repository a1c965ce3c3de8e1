"""Measures each candidate as its outputs arrive, so that the outputs need not be kept."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.scales import FLAT
from fairstab_report.config.amounts import OF_DECISIONS
from fairstab_report.config.parameters import published_parameters
from fairstab_report.data.splits import rows_of
from fairstab_report.errors import kind_of
from fairstab_report.measurement.annex import annex_rates, estimate_rates, pair_tests
from fairstab_report.measurement.confusion import count_confusion
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.intervals import ALPHA
from fairstab_report.measurement.measure import Scrutiny, measure_curves
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.measurement.stopping import has_enough_members
from fairstab_report.pipeline.measuring import Measurer, unknowable_of
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.curves import Curves
from fairstab_report.result.figures import SHARED, TEST
from fairstab_report.result.rules import DecisionRule
from fairstab_report.selection.criteria import compared_metrics
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.deciding import Decider
from fairstab_report.training.outputs import Outputs

KEPT_BYTES = 48 * 1024**2


class Evaluator:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._settings = setup, setup.config.evaluation
        self._metrics, self._kept_bytes = setup.metrics, 0
        compared = compared_metrics(setup.config, setup.dataset.outcome, setup.roles)
        self._scrutiny = Scrutiny(compared, resample=len(setup.candidates) > 1)
        self.measurer = measurer = Measurer(setup)
        matched = {candidate.rule.model for candidate in setup.candidates}
        self._decider = Decider(
            setup.dataset,
            setup.splits,
            setup.everyone,
            self._settings,
            matched,
            lambda model: measurer.roster(model, measurer.judged_on(model)).kept,
        )
        # Each candidate's cut-off in each split. They are kept for deploying it, and not stored.
        self.cut_offs: dict[str, Sequence[float]] = {}
        # The whole message of each that failed. It may quote the data, and is not stored either.
        self.errors: dict[str, str] = {}

    def has_enough_members(self, outputs: Outputs) -> bool:
        """This goes by the model's own decisions, so that no threshold can ask for more fits."""
        estimation = self.measurer.estimation(outputs, TEST)
        return has_enough_members(estimation, self._setup.roles, self._settings.min_group_size)

    def sketch(self, outputs: Outputs, wanted: Mapping[str, Collection[str]]) -> Measurements:
        """The little that the search needs."""
        record, outputs = self._record(outputs.candidate), self._decider.decide(outputs)
        if outputs.error:
            return Measurements(record.model_copy(update={"error": kind_of(outputs.error)}))
        if not self._setup.dataset.usable(record.model)[rows_of(self._setup.splits)].any():
            return Measurements(record)
        figures, uncertainty = self.measurer.measure_only(outputs, wanted)
        update = {"rule": outputs.rule, "figures": {TEST: figures}}
        return Measurements(record.model_copy(update=update), uncertainty)

    def evaluate(self, outputs: Outputs) -> Measurements:
        setup, record = self._setup, self._record(outputs.candidate)
        outputs = self._decider.decide(outputs)
        self.cut_offs[record.name] = outputs.cut_offs
        if outputs.error:
            self.errors[record.name] = outputs.error
            return Measurements(record.model_copy(update={"error": kind_of(outputs.error)}))
        least, profiles = self._settings.min_group_size, setup.config.profiles
        test_sets = [*setup.splits[0].test_sets, record.judged_on, self.measurer.compared_on]
        figures, uncertainty, rosters = {}, {}, {}
        for name in dict.fromkeys(test_sets):
            scrutiny = self._scrutiny
            if name == record.judged_on and record.name != setup.config.incumbent:
                scrutiny = replace(scrutiny, alpha=ALPHA / setup.contenders)
            figures[name], found = self.measurer.measure(outputs, name, scrutiny)
            uncertainty.update(found)
            rosters[name] = self.measurer.roster(record.model, name)
        judged = self.measurer.estimation(outputs, record.judged_on)
        rates = estimate_rates(judged) if {*OF_DECISIONS} & {*profiles} else []
        update = {
            "rule": _published_rule(outputs.rule, judged.population, least),
            "constant": _is_constant(judged),
            "people": {name: each.population.people for name, each in rosters.items()},
            "withheld": {name: each.withheld for name, each in rosters.items() if each.withheld},
            "unmeasured": {name: each.unmeasured for name, each in rosters.items()},
            "lost_segments": {
                name: lost
                for name, roster in rosters.items()
                if (lost := [each.name for each in roster.segments if not each.population])
            },
            "unknown": {p.attribute: p.unknown for p in judged.population.partitions[1:]},
            "members": len(outputs.predictions[0].members),
            "tuned": [published_parameters(setting) for setting in outputs.tuned],
            "not_computed": {
                name: why
                for name, metric in METRICS.items()
                if name in self._metrics and (why := metric.lacking(judged.has))
            },
            "figures": figures,
            "confusion": count_confusion(judged, least),
            # These rates include small groups, so they are stored only for their annex.
            "annex": annex_rates(rates) if "nyc_ll144" in profiles else [],
            "pair_tests": pair_tests(rates, least) if "us_four_fifths" in profiles else [],
        }
        shared = self.measurer.rows(
            outputs, self.measurer.roster(record.model, SHARED if self.measurer.paired else TEST)
        )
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
        followed = outputs.ranks and self._setup.roles.by_share
        if not followed or self._setup.config.incumbent not in (None, outputs.candidate.name):
            return lambda: None
        metrics = [self._metrics[name] for name in self._setup.roles.by_share]
        hidden = unknowable_of(outputs, judged)
        metrics = [each for each in metrics if each.base not in hidden]
        name, least = outputs.candidate.model_name, self._setup.config.least_in_a_total
        rows = self.measurer.roster(name, self.measurer.judged_on(name)).rows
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
            judged_on=self.measurer.judged_on(candidate.model_name),
        )


def _is_constant(judged: Estimation) -> bool:
    """Whether in most splits everyone receives the same."""
    received = [part.received.astype(float) for part in judged.rows if len(part.decision)]
    uniform = np.mean([np.ptp(part) <= FLAT * abs(part).max() for part in received]) > 0.5
    return bool(uniform and {"decisions", "amounts"} & {*judged.has})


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
