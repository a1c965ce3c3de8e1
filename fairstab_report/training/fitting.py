"""How one candidate is fitted on one split: on all training rows, and as members."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from fairstab_report.catalog.models import PLAIN_LEARNER
from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import Rule
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.outcome import Outcome
from fairstab_report.data.splits import Split
from fairstab_report.training import logistic
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.estimators import prepared
from fairstab_report.training.learners import Plain, Sample

# The purposes that random numbers are drawn for. Each has a stream of its own.
MEMBER, FULL_FIT, TUNING = range(3)
NO_HEAD_START = np.empty(0)


@dataclass(frozen=True)
class Recipe:
    estimator: BaseEstimator
    learner: str
    outcome: Outcome
    rule: Rule
    entropy: tuple[int, int]
    bootstrap_fraction: float
    tuned: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, candidate: Candidate, outcome: Outcome, split: Split, settings: Evaluation) -> Self:
        return cls(
            candidate.estimator,
            candidate.intervention.learner,
            outcome,
            candidate.model.rule,
            (settings.seed, split.seed),
            settings.bootstrap_fraction,
        )

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream set by the audit's seed, the split and the purpose, never the candidate."""
        return np.random.default_rng(np.random.SeedSequence(self.entropy, spawn_key=purpose))

    def unfitted(self, random: np.random.Generator, *, member: bool) -> Plain:
        seed = int(random.integers(2**31 - 1))
        estimator = prepared(self.estimator, self.tuned, seed, keep_own_seed=not member)
        return pkgutil.resolve_name(self.learner)(estimator, self.outcome, self.rule, seed)

    def tuned_estimator(self) -> BaseEstimator:
        return prepared(self.estimator, self.tuned, 0, keep_own_seed=True)


def fit_full(recipe: Recipe, train: Sample) -> Plain:
    return recipe.unfitted(recipe.random(FULL_FIT), member=False).fit(train)


def may_have_head_start(recipe: Recipe) -> bool:
    """Whether members may reach the very same fit sooner by starting from the fit on all rows."""
    return recipe.learner == PLAIN_LEARNER and logistic.applies(recipe.tuned_estimator())


def find_head_start(recipe: Recipe, train: Sample) -> Array:
    if not may_have_head_start(recipe):
        return NO_HEAD_START
    start = logistic.find_start(recipe.tuned_estimator(), train)
    return NO_HEAD_START if start is None else start


def fit_member(recipe: Recipe, train: Sample, number: int, head_start: Array) -> Plain:
    """One member, fitted on people drawn with replacement."""
    random, people = recipe.random(MEMBER, number), train.people
    size = max(1, int(recipe.bootstrap_fraction * people.count))
    drawn = people.rows_of(random.integers(people.count, size=size))
    if head_start.size and np.ptp(train.label[drawn]):
        # Copying an estimator takes as long as this fit does, so it is avoided where it can be.
        estimator = recipe.tuned_estimator() if recipe.tuned else recipe.estimator
        fitted = logistic.fit_from(head_start, estimator, train, drawn)
        return Plain(fitted, recipe.outcome, recipe.rule, 0)
    return recipe.unfitted(random, member=True).fit(train.take(drawn))
