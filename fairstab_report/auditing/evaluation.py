"""Measures each candidate as its scores arrive, and keeps only the figures."""

from dataclasses import dataclass, field

import numpy as np

from fairstab_report.auditing.setup import Setup
from fairstab_report.catalog.metrics import METRICS, Need
from fairstab_report.catalog.rows import Array
from fairstab_report.config.published import published_parameters
from fairstab_report.metrics.measure import measure
from fairstab_report.metrics.observed import Observed
from fairstab_report.metrics.panel import Panel
from fairstab_report.metrics.stopping import has_enough_members
from fairstab_report.records import TEST, CandidateResult
from fairstab_report.selection.criteria import criteria_metrics
from fairstab_report.selection.evidence import Evidence
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.scores import Scores


@dataclass(frozen=True)
class Evaluated:
    record: CandidateResult
    evidence: dict[str, Evidence] = field(default_factory=dict)
    decisions: Array = field(default_factory=lambda: np.empty(0, np.uint8))
    one_class: int = 0
    unconverged: bool = False


class Evaluator:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._min_group_size = setup, setup.config.evaluation.min_group_size
        self.panels = {name: self._panel(name) for name in setup.splits[0].test_sets}

    def _panel(self, test_set: str) -> Panel:
        dataset = self._setup.dataset
        rows = [split.test_sets[test_set] for split in self._setup.splits]
        panel = Panel(rows, dataset.weight, dataset.labelled, self._setup.config.evaluation.seed)
        for name, attribute in dataset.attributes.items():
            panel.add_attribute(name, attribute.groups, attribute.reference, dataset.groups[name])
        return panel

    def _has(self, scores: Scores) -> set[Need]:
        return scores.provides | {"labels"} if self._setup.dataset.labels else scores.provides

    def _observed(self, scores: Scores, test_set: str) -> Observed:
        setup = self._setup
        auto = setup.config.evaluation.members == "auto" and scores.candidate.estimator is not None
        rows = scores.rows(setup.dataset, setup.splits, test_set)
        return Observed(self.panels[test_set], rows, self._has(scores), correct=auto)

    def has_enough_members(self, scores: Scores) -> bool:
        return has_enough_members(self._observed(scores, TEST), self._min_group_size)

    def majority_share(self) -> float | None:
        """The accuracy of always giving the commoner label, on the test rows."""
        dataset = self._setup.dataset
        tests = [split.test_sets[TEST] for split in self._setup.splits]
        labelled = [rows[dataset.labelled[rows]] for rows in tests]
        shares = [
            np.average(dataset.label[rows], weights=dataset.weight[rows])
            for rows in labelled
            if len(rows)
        ]
        return float(max(np.mean(shares), 1 - np.mean(shares))) if shares else None

    def evaluate(self, scores: Scores) -> Evaluated:
        setup, candidate = self._setup, scores.candidate
        record = self._record(candidate)
        if scores.error:
            return Evaluated(record.model_copy(update={"error": scores.error}))
        resampled = criteria_metrics(setup.config) if len(setup.candidates) > 1 else ()
        measured = {
            name: measure(self._observed(scores, name), self._min_group_size, resampled)
            for name in self.panels
        }
        decisions = [rows.decision for rows in scores.rows(setup.dataset, setup.splits, TEST)]
        constant = bool(np.mean([part.all() or not part.any() for part in decisions]) > 0.5)
        not_computed = {
            name: why
            for name, metric in METRICS.items()
            if (why := metric.lacking(self._has(scores)))
        }
        update = {
            "constant": constant,
            "members": scores.member_count,
            "tuned": published_parameters(list(scores.tuned)),
            "not_computed": not_computed,
            "figures": {name: each.figures for name, each in measured.items()},
            # These rates include small groups, so they are stored only when their annex is asked
            # for.
            "annex": measured[TEST].annex if "nyc_ll144" in setup.config.profiles else [],
        }
        evidence = {
            name: Evidence(
                candidate.name,
                candidate.model_name,
                constant,
                each.figures,
                each.replicates,
                not_computed,
            )
            for name, each in measured.items()
        }
        packed = np.packbits(np.concatenate(decisions))
        return Evaluated(
            record.model_copy(update=update), evidence, packed, scores.one_class, scores.unconverged
        )

    def _record(self, candidate: Candidate) -> CandidateResult:
        groups = self._setup.config.groups
        needed = [
            name
            for name, group in groups.items()
            if group.feature and candidate.estimator is not None
        ]
        if candidate.attribute and candidate.intervention.needs_attribute:
            needed.append(candidate.attribute)
        return CandidateResult(
            name=candidate.name,
            model=candidate.model_name,
            type=candidate.model.type,
            intervention=candidate.intervention_name or candidate.intervention_type,
            intervention_label=candidate.intervention_label,
            level=candidate.level,
            has_levels=candidate.intervention.transformer is not None,
            attribute=candidate.attribute,
            needs_attributes=list(dict.fromkeys(needed)),
        )
