"""How one candidate is fitted on one split: on all training rows, and as members."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator

from fairstab_report.catalog.models import PLAIN_LEARNER
from fairstab_report.catalog.parts import held_in
from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import MORE_LIKELY
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.outcome import Outcome
from fairstab_report.data.population import People
from fairstab_report.data.splits import Split
from fairstab_report.training import logistic
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.chance import draw_decisions
from fairstab_report.training.learners import Matrix, Plain, Sample
from fairstab_report.training.relabelling import Relabelled
from fairstab_report.training.running.surroundings import seed_shared_generators
from fairstab_report.training.seeding import SEEDS, prepared

# The purposes that random numbers are drawn for. Each has a stream of its own.
MEMBER, FULL_FIT, TUNING, UNSEEN, ENSEMBLE = range(5)
OPTIONS = ("transform_output", "enable_metadata_routing")
NO_HEAD_START = np.empty(0)
# The first members also score the training rows that they did not draw, up to so many. A best
# cut-off is found on those scores, so that asking for one takes no further fit.
SCOUTS, MOST_UNSEEN = 4, 100_000


@dataclass(frozen=True)
class Recipe:
    """No decision rule is part of it, so that changing one refits nothing.

    Attributes:
        strength, labels, ranks: the candidate's.
        draws_globally: whether it may hold code that has no seed of its own.
        options: the user's settings of scikit-learn, which workers would not have.
    """

    estimator: BaseEstimator
    learner: str
    strength: float
    outcome: Outcome
    labels: tuple[object, ...]
    draws_globally: bool
    ranks: bool
    options: Mapping[str, object]
    entropy: tuple[int, int]
    bootstrap_fraction: float
    tuned: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(cls, candidate: Candidate, outcome: Outcome, split: Split, settings: Evaluation) -> Self:
        return cls(
            candidate.estimator,
            candidate.intervention.learner,
            candidate.strength,
            outcome,
            candidate.labels,
            candidate.foreign or any(map(callable, held_in(candidate.estimator))),
            candidate.ranks,
            {key: sklearn.get_config()[key] for key in OPTIONS},
            (settings.seed, split.seed),
            settings.bootstrap_fraction,
        )

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream set by the audit's seed, the split and the purpose, never the candidate."""
        return np.random.default_rng(np.random.SeedSequence(self.entropy, spawn_key=purpose))

    def unfitted(self, random: np.random.Generator, *, member: bool) -> Plain:
        seed = int(random.integers(SEEDS))
        estimator = prepared(self.estimator, self.tuned, seed, keep_own_seed=not member)
        if self.labels:
            estimator = Relabelled(estimator, self.labels)
        if self.draws_globally:
            seed_shared_generators(seed)
        return pkgutil.resolve_name(self.learner)(estimator, self.outcome, seed, self.strength)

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


def draw_rows(recipe: Recipe, people: People, number: int) -> tuple[Array, np.random.Generator]:
    """A member's rows, those of people drawn with replacement, and the rest of its stream."""
    random = recipe.random(MEMBER, number)
    size = max(1, int(recipe.bootstrap_fraction * people.count))
    return people.rows_of(random.integers(people.count, size=size)), random


def scouted_rows(recipe: Recipe, count: int) -> Array:
    """The training rows that a scout scores, if it has not drawn them."""
    if count <= MOST_UNSEEN:
        return np.arange(count)
    return np.sort(recipe.random(UNSEEN).choice(count, MOST_UNSEEN, replace=False))


def score_unseen(recipe: Recipe, train: Sample, number: int, member: Plain) -> Array:
    """A member's score for each of the `scouted_rows`, or NaN where it learnt from the row."""
    rows = scouted_rows(recipe, len(train.label))
    unseen = ~np.isin(rows, draw_rows(recipe, train.people, number)[0], kind="table")
    scores = np.full(len(rows), np.nan)
    if unseen.any():
        part = train.take(rows[unseen])
        scores[unseen] = member.score(part.matrix, part.groups)
    return scores


def fit_member(recipe: Recipe, train: Sample, number: int, head_start: Array) -> Plain:
    drawn, random = draw_rows(recipe, train.people, number)
    if head_start.size and np.ptp(train.label[drawn]):
        # Copying an estimator takes as long as this fit does, so it is avoided where it can be.
        estimator = recipe.tuned_estimator() if recipe.tuned else recipe.estimator
        fitted = logistic.fit_from(head_start, estimator, train, drawn)
        return Plain(fitted, recipe.outcome, 0)
    return recipe.unfitted(random, member=True).fit(train.take(drawn))


def pool(scores: Array, decisions: Array) -> tuple[Array, Array]:
    """An ensemble's scores and own decisions, from its members-by-rows matrices.

    The mean score decides. Where a member's `predict` does not follow its score, the majority does.
    """
    score, follow = scores.mean(axis=0), (decisions == (scores > MORE_LIKELY)).all(axis=0)
    return score, np.where(follow, score, decisions.mean(axis=0)) > MORE_LIKELY


def pool_by_chance(recipe: Recipe, decisions: Array, matrix: Matrix) -> tuple[Array, Array]:
    """The same for members that decide at random.

    Their majority would undo the parity that each has, so their votes are a chance to draw from.
    """
    chances, seed = decisions.mean(axis=0), int(recipe.random(ENSEMBLE).integers(SEEDS))
    return chances, draw_decisions(chances, matrix, seed).astype(bool)
