"""Measures each candidate as its outputs arrive, so that the outputs need not be kept."""

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.config.published import published_parameters
from fairstab_report.measurement.annex import annex_rates
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.measure import measure
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.measurement.stopping import has_enough_members
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import TEST
from fairstab_report.selection.criteria import compared_metrics
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.outputs import Outputs


class Evaluator:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._settings = setup, setup.config.evaluation
        dataset = setup.dataset
        self.populations = {
            name: ScoredPopulation(
                dataset.population,
                [split.test_sets[name] for split in setup.splits],
                dataset.labelled,
                self._settings.seed,
            )
            for name in setup.splits[0].test_sets
        }

    def _estimation(self, outputs: Outputs, test_set: str) -> Estimation:
        dataset = self._setup.dataset
        return Estimation(
            self.populations[test_set],
            outputs.rows(dataset, self._setup.splits, test_set),
            outputs.provides | {"labels"} if dataset.labels else outputs.provides,
            few_members=self._settings.members == "auto" and outputs.candidate.trained,
        )

    def has_enough_members(self, outputs: Outputs) -> bool:
        estimation = self._estimation(outputs, TEST)
        return has_enough_members(estimation, self._setup.roles, self._settings.min_group_size)

    def trivial_score(self) -> float | None:
        """The accuracy on the test rows of a model that ignores the features."""
        dataset = self._setup.dataset
        tests = [split.test_sets[TEST] for split in self._setup.splits]
        labelled = [rows[dataset.labelled[rows]] for rows in tests]
        truths = [(dataset.label[r], dataset.population.weight[r]) for r in labelled if len(r)]
        return dataset.outcome.trivial_score(truths) if truths else None

    def evaluate(self, outputs: Outputs) -> Measurements:
        setup, record = self._setup, self._record(outputs.candidate)
        if outputs.error:
            return Measurements(record.model_copy(update={"error": outputs.error}))
        resampled = compared_metrics(setup.config, setup.roles) if len(setup.candidates) > 1 else ()
        figures, replicates = {}, {}
        for name in self.populations:
            figures[name], draws = measure(
                self._estimation(outputs, name), name, self._settings.min_group_size, resampled
            )
            replicates.update(draws)
        tested = self._estimation(outputs, TEST)
        decisions = [part.decision for part in tested.rows]
        update = {
            "constant": bool(np.mean([part.all() or not part.any() for part in decisions]) > 0.5),
            "members": len(outputs.members[0]),
            "tuned": [published_parameters(setting) for setting in outputs.tuned],
            "not_computed": {
                name: why for name, metric in METRICS.items() if (why := metric.lacking(tested.has))
            },
            "figures": figures,
            # These rates include small groups, so they are stored only for their annex.
            "annex": annex_rates(tested) if "nyc_ll144" in setup.config.profiles else [],
        }
        return Measurements(
            record.model_copy(update=update),
            replicates,
            np.packbits(np.concatenate(decisions)),
            outputs.one_class,
            outputs.unconverged,
        )

    def _record(self, candidate: Candidate) -> CandidateRecord:
        groups = self._setup.config.groups
        needed = [name for name, group in groups.items() if group.feature and candidate.trained]
        if candidate.attribute and candidate.intervention.needs_attribute:
            needed.append(candidate.attribute)
        return CandidateRecord(
            name=candidate.name,
            model=candidate.model_name,
            type=candidate.model.type,
            intervention=candidate.intervention_name or candidate.intervention_type,
            intervention_label=candidate.intervention_label,
            level=candidate.level,
            has_levels=candidate.intervention.swept is not None,
            attribute=candidate.attribute,
            needs_attributes=list(dict.fromkeys(needed)),
        )
