"""A candidate's scores: all that the metrics see of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fairstab_report.catalog.metrics import Need
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.config.loading import threshold_of
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.training.candidates import Candidate


@dataclass(frozen=True)
class Scores:
    """Each list has one array per split, over that split's `scored` rows."""

    candidate: Candidate
    provides: set[Need] = field(default_factory=set)
    decision: Sequence[Array] = ()
    score: Sequence[Array] = ()
    members: Sequence[Array] = ()
    tuned: Sequence[dict[str, Any]] = ()
    one_class: int = 0
    unconverged: bool = False
    error: str | None = None

    @property
    def member_count(self) -> int:
        return len(self.members[0]) if self.members else 0

    def rows(self, dataset: Dataset, splits: Sequence[Split], test_set: str) -> list[Rows]:
        places = [(split.place_of(test_set), split.test_sets[test_set]) for split in splits]
        return [
            Rows(
                label=dataset.label[rows],
                decision=self.decision[at][place],
                score=self.score[at][place],
                members=self.members[at][:, place],
                weight=dataset.weight[rows],
                threshold=threshold_of(self.candidate.model),
                favorable=dataset.favorable,
            )
            for at, (place, rows) in enumerate(places)
        ]


def recorded_scores(candidate: Candidate, dataset: Dataset, splits: Sequence[Split]) -> Scores:
    recorded = dataset.recorded[candidate.model_name]
    score = recorded.decision.astype(float) if recorded.score is None else recorded.score
    return Scores(
        candidate,
        recorded.provides,
        decision=[recorded.decision[split.scored] for split in splits],
        score=[score[split.scored] for split in splits],
        members=[recorded.members[:, split.scored] for split in splits],
    )
