"""A candidate's outputs: all that measurement sees of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fairstab_report.catalog.metrics import Need
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.catalog.rules import decide, decide_each
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.training.candidates import Candidate


@dataclass(frozen=True)
class Outputs:
    """Each list has one array per split, over that split's `scored` rows.

    Without `recorded_decision`, the model's rule decides from the scores.
    """

    candidate: Candidate
    provides: set[Need] = field(default_factory=set)
    score: Sequence[Array] = ()
    members: Sequence[Array] = ()
    recorded_decision: Sequence[Array] = ()
    tuned: Sequence[Mapping[str, object]] = ()
    one_class: bool = False
    unconverged: bool = False
    error: str | None = None

    @cached_property
    def _decisions(self) -> list[tuple[Array, Array]]:
        """For each split, the candidate's decisions and its members'."""
        rule = self.candidate.model.rule
        own = self.recorded_decision or [decide(rule, score) for score in self.score]
        return list(zip(own, (decide_each(rule, each) for each in self.members), strict=True))

    def rows(
        self, dataset: Dataset, splits: Sequence[Split], test_set: str, usable: Array
    ) -> list[Rows]:
        """For each split, the test set's rows that are `usable`."""
        parts = []
        for at, split in enumerate(splits):
            place, rows = split.place_of(test_set), split.test_sets[test_set]
            decision, member_decisions = self._decisions[at]
            part = Rows(
                label=dataset.label[rows],
                decision=decision[place],
                score=self.score[at][place],
                members=self.members[at][:, place],
                member_decisions=member_decisions[:, place],
                weight=dataset.population.weight[rows],
                favorable=dataset.favorable,
            )
            parts.append(part if usable[rows].all() else part.take(usable[rows]))
        return parts


def recorded_outputs(candidate: Candidate, dataset: Dataset, splits: Sequence[Split]) -> Outputs:
    recorded = dataset.recorded[candidate.model_name]
    score = recorded.decision.astype(float) if recorded.score is None else recorded.score
    return Outputs(
        candidate,
        recorded.provides,
        score=[score[split.scored] for split in splits],
        members=[recorded.members[:, split.scored] for split in splits],
        recorded_decision=[recorded.decision[split.scored] for split in splits],
    )
