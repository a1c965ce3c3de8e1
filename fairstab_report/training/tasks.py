"""The work that a worker does. Each task is a pure function of its arguments."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from fairstab_report.catalog.parts import parts
from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import MORE_LIKELY
from fairstab_report.data.splits import Split
from fairstab_report.errors import describe
from fairstab_report.training import fitting
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.learners import Plain
from fairstab_report.training.matrices import Matrices
from fairstab_report.training.running.cache import NOTHING, Entry
from fairstab_report.training.running.surroundings import one_thread, shared_generators
from fairstab_report.training.seeding import SEEDS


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
    return _entry(recipe, [_predict(fitting.fit_full(recipe, matrices.train), matrices)])


def _head_start(recipe: Recipe, matrices: Matrices) -> Entry:
    return Entry(fitting.find_head_start(recipe, matrices.train))


def _score_members(
    recipe: Recipe, matrices: Matrices, numbers: range, start: Array = fitting.NO_HEAD_START
) -> Entry:
    predicted, unseen = [], []
    for number in numbers:
        member = fitting.fit_member(recipe, matrices.train, number, start)
        predicted.append(_predict(member, matrices))
        if number < fitting.SCOUTS and recipe.ranks:
            unseen.append(fitting.score_unseen(recipe, matrices.train, number, member))
    return _entry(recipe, predicted)._replace(unseen=np.array(unseen) if unseen else NOTHING)


def _predict(learner: Plain, matrices: Matrices) -> tuple[Array, Array, bool]:
    """Its scores, its decisions, and whether it saw one label only."""
    return *learner.predict(matrices.scored, matrices.scored_groups), learner.only_label is not None


def _entry(recipe: Recipe, predicted: list[tuple[Array, Array, bool]]) -> Entry:
    scores, decisions, one_class = map(np.array, zip(*predicted, strict=True))
    bounded = np.clip(scores, *recipe.outcome.bounds)
    if not (abs(scores - bounded) <= 1e-6).all():
        raise ValueError("the model gave a score that is missing, infinite, or outside 0 to 1")
    overruled = np.flatnonzero(decisions != (scores > MORE_LIKELY))
    return Entry(bounded, overruled, one_class=bool(one_class.any()))


def _cross_validate(recipe: Recipe, matrices: Matrices, folds: int) -> Entry:
    """The outcome's tuning score in each fold of the training rows' people."""
    train, random = matrices.train, recipe.random(fitting.TUNING)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=int(random.integers(SEEDS)))
    strata = recipe.outcome.strata(train.label, train.person)
    scores = []
    for people in splitter.split(strata, strata):
        inner, held = (train.take(train.people.rows_of(part)) for part in people)
        learner = recipe.unfitted(random, member=False).fit(inner)
        scores.append(
            recipe.outcome.tuning_score(held.label, *learner.predict(held.matrix, held.groups))
        )
    return Entry(np.array(scores))


@contextlib.contextmanager
def fitting_alone(recipe: Recipe) -> Iterator[list[type[Warning]]]:
    """The surroundings in which a fit is the same every time. It gives the fit's warnings."""
    with (
        shared_generators() if recipe.draws_globally else contextlib.nullcontext(),
        sklearn.config_context(**recipe.options),
        one_thread(
            repr(sorted({type(part).__module__ for part in parts(recipe.estimator)}))
        ) as caught,
    ):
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
            with fitting_alone(self.recipe) as caught:
                entry = self.function(self.recipe, self.matrices, *self.arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # Whatever it raises fails this candidate only.
            return Entry.failure(describe(error))
        return entry._replace(
            unconverged=any(issubclass(kind, ConvergenceWarning) for kind in caught)
        )
