"""The work that a worker does. Each task is a pure function of its arguments."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import ThreadpoolController

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import decide
from fairstab_report.data.splits import Split
from fairstab_report.errors import describe
from fairstab_report.training import fitting
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.learners import Plain
from fairstab_report.training.matrices import Matrices
from fairstab_report.training.running.cache import Entry


@dataclass(frozen=True)
class Job:
    """A call of `function(recipe, matrices, *arguments)`, which makes `fits` fits.

    `warm_up` is work that a candidate's jobs on one split share. Its values become their last
    argument. It may change how long they take but never their result, and is never cached.
    """

    split: Split
    function: Callable[..., Entry]
    recipe: Recipe
    arguments: tuple[object, ...]
    fits: int
    warm_up: Callable[[Recipe, Matrices], Entry] | None = None


def full_fit_job(split: Split, recipe: Recipe) -> Job:
    return Job(split, _score_full, recipe, (), 1)


def member_jobs(split: Split, recipe: Recipe, chunks: Iterable[range]) -> list[Job]:
    warm_up = _head_start if fitting.may_have_head_start(recipe) else None
    return [Job(split, _score_members, recipe, (chunk,), len(chunk), warm_up) for chunk in chunks]


def tuning_job(split: Split, recipe: Recipe, folds: int) -> Job:
    return Job(split, _cross_validate, recipe, (folds,), folds)


def _score_full(recipe: Recipe, matrices: Matrices) -> Entry:
    return _scores([fitting.fit_full(recipe, matrices.train)], matrices)


def _head_start(recipe: Recipe, matrices: Matrices) -> Entry:
    return Entry(fitting.find_head_start(recipe, matrices.train))


def _score_members(
    recipe: Recipe, matrices: Matrices, numbers: range, start: Array = fitting.NO_HEAD_START
) -> Entry:
    members = (fitting.fit_member(recipe, matrices.train, number, start) for number in numbers)
    return _scores(members, matrices)


def _scores(learners: Iterable[Plain], matrices: Matrices) -> Entry:
    scores, one_class = [], False
    for learner in learners:
        scores.append(learner.score(matrices.scored, matrices.scored_groups))
        one_class = one_class or learner.only_label is not None
    if not (abs(np.array(scores) - 0.5) <= 0.5 + 1e-6).all():
        raise ValueError("the model gave a score that is missing, or outside 0 to 1")
    return Entry(np.clip(scores, 0, 1), one_class=one_class)


def _cross_validate(recipe: Recipe, matrices: Matrices, folds: int) -> Entry:
    """The outcome's tuning score in each fold of the training rows' people."""
    train, random = matrices.train, recipe.random(fitting.TUNING)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=int(random.integers(2**31 - 1)))
    strata = recipe.outcome.strata(train.label, train.person)
    scores = []
    for people in splitter.split(strata, strata):
        inner, held = (train.take(train.people.rows_of(part)) for part in people)
        learner = recipe.unfitted(random, member=False).fit(inner)
        decisions = decide(recipe.rule, learner.score(held.matrix, held.groups))
        scores.append(recipe.outcome.tuning_score(held.label, decisions))
    return Entry(np.array(scores))


@cache
def _thread_pools(library: str) -> ThreadpoolController:
    """Finding the pools is slow, so it is done once for each library that may have loaded one."""
    return ThreadpoolController()


@contextlib.contextmanager
def one_thread(estimator: BaseEstimator) -> Iterator[list[warnings.WarningMessage]]:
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
    """A job with its matrices, as it is sent to a worker."""

    function: Callable[..., Entry]
    recipe: Recipe
    matrices: Matrices
    arguments: tuple[object, ...] = ()

    def __call__(self) -> Entry:
        try:
            with one_thread(self.recipe.estimator) as caught:
                entry = self.function(self.recipe, self.matrices, *self.arguments)
        except Exception as error:  # Whatever the estimator raises fails this candidate only.
            return Entry.failure(describe(error))
        return entry._replace(
            unconverged=any(issubclass(w.category, ConvergenceWarning) for w in caught)
        )
