"""A candidate's outputs: all that measurement sees of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairstab_report.catalog.declarations import Need
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.result.rules import DecisionRule, RuleKind
from fairstab_report.training.candidates import Candidate


@dataclass(frozen=True)
class Predictions:
    """Scores and decisions for some rows: the candidate's, and as matrices, its members'."""

    score: Array
    decision: Array
    members: Array
    member_decisions: Array
    # What the first members make of training rows that they did not draw.
    unseen: Array = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Outputs:
    """A trained candidate has `predictions` for each split's `scored` rows; any other, one for all.

    Attributes:
        rule: None while the decisions are still the model's own.
        cut_offs: the one that the rule came to in each split, if it has any.
    """

    candidate: Candidate
    provides: set[Need] = field(default_factory=set)
    predictions: Sequence[Predictions] = ()
    rule: DecisionRule | None = None
    cut_offs: Sequence[float] = ()
    tuned: Sequence[Mapping[str, object]] = ()
    one_class: bool = False
    unconverged: bool = False
    error: str | None = None

    @property
    def ranks(self) -> bool:
        """Whether its scores put people in order."""
        return self.candidate.ranks or "scores" in self.provides

    def rows(
        self, dataset: Dataset, splits: Sequence[Split], test_set: str, kept: Sequence[Array]
    ) -> list[Rows]:
        """For each split, the test set's rows that are `kept`."""
        parts, trained = [], self.candidate.trained
        for at, split in enumerate(splits):
            rows, found = split.test_sets[test_set], self.predictions[at if trained else 0]
            place = split.place_of(test_set) if trained else rows
            part = Rows(
                label=dataset.label[rows],
                decision=found.decision[place],
                score=found.score[place],
                members=found.members[:, place],
                member_decisions=found.member_decisions[:, place],
                weight=dataset.population.weight[rows],
                favorable=dataset.favorable,
                costs=dataset.costs,
            )
            parts.append(part if kept[at].all() else part.take(kept[at]))
        return parts


def recorded_outputs(candidate: Candidate, dataset: Dataset) -> Outputs:
    """Where it has no decisions of its own, they are all negative until its rule is applied."""
    recorded = dataset.recorded[candidate.model_name]
    decision = np.zeros_like(recorded.known) if recorded.decision is None else recorded.decision
    score = decision.astype(float) if recorded.score is None else recorded.score
    members = recorded.members
    predictions = Predictions(score, decision, members, np.zeros(members.shape, bool))
    return Outputs(candidate, provided(candidate, dataset), [predictions])


def provided(candidate: Candidate, dataset: Dataset) -> set[Need]:
    """What a candidate gives the metrics."""
    if candidate.trained:
        return candidate.provides
    recorded = dataset.recorded[candidate.model_name].provides
    if dataset.outcome.amounts:
        return recorded - {"probabilities"} | {"amounts"}
    return recorded if candidate.rule.kind is RuleKind.NONE else recorded | {"decisions"}
