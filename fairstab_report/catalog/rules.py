"""Rules, which turn scores into decisions."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from fairstab_report.catalog.rows import Array


class Rule(Protocol):
    def fit(self, scores: Array) -> "Rule":
        """The rule settled for the one fit or member that gave these scores."""

    def decide(self, scores: Array) -> Array:
        """True where a row is called positive."""


@dataclass(frozen=True)
class Above:
    """Positive when the score is above a fixed cut-off."""

    cut_off: float

    def fit(self, scores: Array) -> Self:
        return self

    def decide(self, scores: Array) -> Array:
        return scores > self.cut_off


def decide(rule: Rule, scores: Array) -> Array:
    """The decisions of one fit or member, which settles the rule for itself."""
    return rule.fit(scores).decide(scores)


def decide_each(rule: Rule, members: Array) -> Array:
    """The same for each row of a members-by-rows matrix."""
    return np.array([decide(rule, scores) for scores in members], bool).reshape(members.shape)
