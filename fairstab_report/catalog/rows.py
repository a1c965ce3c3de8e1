"""What a metric is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Rows:
    """One candidate's output on the test rows of one split. Arrays have one entry per row.

    Attributes:
        label: True where the row's label is the positive class.
        decision: True where the candidate calls the row positive.
        score: the score behind the decision, or the decision as 0 or 1.
        members: a members-by-rows matrix of scores, with no members if the model has none.
        weight: how much each row counts.
        threshold: a score above it is positive.
        favorable: whether the positive class is the outcome that people want.
    """

    label: Array
    decision: Array
    score: Array
    members: Array
    weight: Array
    threshold: float = 0.5
    favorable: bool = True

    @cached_property
    def votes(self) -> Array:
        """How many members call each row positive."""
        return np.asarray((self.members > self.threshold).sum(axis=0))

    @cached_property
    def mean_score(self) -> Array:
        """The members' mean score for each row."""
        return np.asarray(self.members.mean(axis=0))

    @cached_property
    def scored(self) -> Array:
        """False where a recorded model has a decision and no score."""
        return ~np.isnan(self.score + self.members.sum(axis=0))

    def without_blanks(self) -> Self:
        """Rows with no score get a stand-in for it, and next to no weight."""
        filler = self.score[self.scored][0] if self.scored.any() else 0.0
        return replace(
            self,
            score=np.where(self.scored, self.score, filler),
            members=np.where(self.scored, self.members, filler),
            weight=np.where(self.scored, self.weight, 1e-300),
        )

    def take(self, positions: Array) -> Self:
        """The same for some of the rows."""
        return replace(
            self,
            label=self.label[positions],
            decision=self.decision[positions],
            score=self.score[positions],
            members=self.members[:, positions],
            weight=self.weight[positions],
        )
