"""The work that a worker does. Each task is a pure function of its arguments."""

import contextlib
import math
import pkgutil
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.model_selection import ParameterGrid, StratifiedKFold
from threadpoolctl import ThreadpoolController

from fairstab_report.catalog.models import INTERVENTIONS, NO_INTERVENTION
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Model
from fairstab_report.errors import describe
from fairstab_report.training import logistic
from fairstab_report.training.cache import Entry
from fairstab_report.training.estimators import prepared
from fairstab_report.training.learners import Plain, Sample
from fairstab_report.training.matrices import Matrices

DRAWS, FULL_FIT, TUNING = range(3)


@dataclass(frozen=True)
class Recipe:
    """How to fit one candidate on one split."""

    estimator: Any
    learner: str
    threshold: float
    entropy: tuple[int, int]
    bootstrap_fraction: float
    tuned: Mapping[str, Any] = field(default_factory=dict)
    start: Array | None = None

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream set by the audit's seed, the split and the purpose, never the candidate."""
        return np.random.default_rng(np.random.SeedSequence(self.entropy, spawn_key=purpose))

    def unfitted(self, random: np.random.Generator, *, member: bool) -> Plain:
        seed = int(random.integers(2**31 - 1))
        estimator = prepared(self.estimator, self.tuned, seed, keep_own_seed=not member)
        learner: Plain = pkgutil.resolve_name(self.learner)(estimator, self.threshold, seed)
        return learner

    @property
    def plain(self) -> bool:
        return self.learner == INTERVENTIONS[NO_INTERVENTION].learner


def fit_full(recipe: Recipe, train: Sample) -> Plain:
    return recipe.unfitted(recipe.random(FULL_FIT), member=False).fit(train)


def fit_member(recipe: Recipe, train: Sample, number: int) -> Plain:
    random = recipe.random(DRAWS, number)
    rows = len(train.label)
    drawn = random.integers(rows, size=max(1, int(recipe.bootstrap_fraction * rows)))
    if recipe.start is not None and np.ptp(train.label[drawn]):
        estimator = (
            prepared(recipe.estimator, recipe.tuned, 0, keep_own_seed=False)
            if recipe.tuned
            else recipe.estimator
        )
        return Plain(logistic.fit_from(recipe.start, estimator, train, drawn), recipe.threshold, 0)
    return recipe.unfitted(random, member=True).fit(train.take(drawn))


def score_full(recipe: Recipe, matrices: Matrices) -> Entry:
    return _scores([fit_full(recipe, matrices.train)], matrices)


def score_members(recipe: Recipe, matrices: Matrices, numbers: range) -> Entry:
    return _scores((fit_member(recipe, matrices.train, number) for number in numbers), matrices)


def _scores(learners: Any, matrices: Matrices) -> Entry:
    scores, one_class = [], 0
    for learner in learners:
        scores.append(learner.score(matrices.scored, matrices.scored_groups))
        one_class += learner.only_label is not None
    if not (abs(np.array(scores) - 0.5) <= 0.5 + 1e-6).all():
        raise ValueError("the model gave a score that is missing, or outside 0 to 1")
    return Entry(np.clip(scores, 0, 1), one_class=one_class)


def find_start(recipe: Recipe, matrices: Matrices) -> Entry:
    start = logistic.find_start(
        prepared(recipe.estimator, recipe.tuned, 0, keep_own_seed=True), matrices.train
    )
    return Entry(np.empty(0) if start is None else start)


def settings_to_try(model: Model, seed: int) -> list[dict[str, Any]]:
    """The whole grid if the budget allows, or else a seeded sample of it."""
    grid = ParameterGrid(model.search)
    size = min(math.prod(map(len, model.search.values())), 2**62)
    chosen = np.random.default_rng(seed).choice(size, min(model.tries, size), replace=False)
    return [grid[at] for at in sorted(chosen.tolist())]


def cross_validate(recipe: Recipe, matrices: Matrices, folds: int) -> Entry:
    """The recipe's macro-F1 in each fold of the training rows."""
    train = matrices.train
    random = recipe.random(TUNING)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=int(random.integers(2**31 - 1)))
    scores = []
    for inner, outer in splitter.split(train.label, train.label):
        learner, held = (
            recipe.unfitted(random, member=False).fit(train.take(inner)),
            train.take(outer),
        )
        decisions = learner.score(held.matrix, held.groups) > recipe.threshold
        scores.append(f1_score(held.label, decisions.astype(int), average="macro", zero_division=0))
    return Entry(np.array(scores))


@cache
def _thread_pools(library: str) -> ThreadpoolController:
    """Finding the pools is slow, so it is done once for each library that may have loaded one."""
    return ThreadpoolController()


@contextlib.contextmanager
def one_thread(estimator: Any) -> Iterator[list[warnings.WarningMessage]]:
    """Fit on one thread, so that sums always run in one order, and collect warnings."""
    with (
        _thread_pools(type(estimator).__module__).limit(limits=1),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
        yield caught


@dataclass(frozen=True)
class Task:
    function: Callable[..., Entry]
    recipe: Recipe
    matrices: Matrices
    arguments: tuple[Any, ...] = ()

    def __call__(self) -> Entry:
        try:
            with one_thread(self.recipe.estimator) as caught:
                entry = self.function(self.recipe, self.matrices, *self.arguments)
        except (
            Exception
        ) as error:  # Whatever the user's estimator raises fails this candidate only.
            return Entry(np.empty(0), error=describe(error))
        return entry._replace(
            unconverged=any(issubclass(w.category, ConvergenceWarning) for w in caught)
        )
