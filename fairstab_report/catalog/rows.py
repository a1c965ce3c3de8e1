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
        label: True where the row's label is the positive class; or the true amount, or NaN.
        decision: True where the candidate calls the row positive.
        score: the score behind the decision, or the decision as 0 or 1; or the amount.
        members: a members-by-rows matrix of scores, with no members if the model has none.
        member_decisions: the same for each member's decisions.
        weight: how much each row counts.
        favorable: whether the positive class is the outcome that people want.
        costs: what a false negative and a false positive cost.
    """

    label: Array
    decision: Array
    score: Array
    members: Array
    member_decisions: Array
    weight: Array
    favorable: bool = True
    costs: tuple[float, float] = (1.0, 1.0)

    @property
    def received(self) -> Array:
        """The amount, or whether the decision is the favorable one."""
        return self.decision == self.favorable if self.label.dtype == bool else self.score

    @cached_property
    def votes(self) -> Array:
        """How many members call each row positive."""
        return np.asarray(self.member_decisions.sum(axis=0))

    @cached_property
    def mean_score(self) -> Array:
        """The members' mean score for each row."""
        return np.asarray(self.members.mean(axis=0))

    @cached_property
    def scored(self) -> Array:
        """False where a recorded model has a decision and no score."""
        return ~np.isnan(self.score + self.members.sum(axis=0))

    def take(self, positions: Array) -> Self:
        """The same for some of the rows."""
        return replace(
            self,
            label=self.label[positions],
            decision=self.decision[positions],
            score=self.score[positions],
            members=np.ascontiguousarray(self.members[:, positions]),
            member_decisions=np.ascontiguousarray(self.member_decisions[:, positions]),
            weight=self.weight[positions],
        )

    def of_members(self, numbers: Array | slice) -> Self:
        """The same with only some of the members."""
        return replace(
            self, members=self.members[numbers], member_decisions=self.member_decisions[numbers]
        )
