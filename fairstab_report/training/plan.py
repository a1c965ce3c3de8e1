"""One candidate's training, as rounds of jobs. The jobs of a round can run side by side."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairstab_report.catalog.models import INTERVENTIONS, NO_INTERVENTION
from fairstab_report.config.loading import threshold_of
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.splits import Split
from fairstab_report.training import logistic, tasks
from fairstab_report.training.cache import Entry
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.estimators import prepared
from fairstab_report.training.matrices import Matrices
from fairstab_report.training.scores import Scores
from fairstab_report.training.tasks import Recipe

# `auto` looks at these member counts, and no others.
BATCHES = (24, 32, 48, 64, 96, 136, 200)
MEMBERS_PER_JOB = 4


@dataclass(frozen=True)
class Job:
    """A task, less its matrices."""

    split: Split
    function: Callable[..., Entry]
    recipe: Recipe
    arguments: tuple[Any, ...]
    fits: int


Rounds = Generator[list[Job], list[Entry], Any]


class FailedError(Exception):
    """The candidate cannot be trained."""


def base_recipe(candidate: Candidate, split: Split, settings: Evaluation) -> Recipe:
    return Recipe(
        candidate.estimator,
        candidate.intervention.learner,
        threshold_of(candidate.model),
        (settings.seed, split.seed),
        settings.bootstrap_fraction,
    )


def member_counts(settings: Evaluation) -> tuple[int, ...]:
    return BATCHES if settings.members == "auto" else (settings.members,)


def least_fits(candidate: Candidate, splits: int, settings: Evaluation) -> int:
    """The fits that it takes if `auto` stops at the first batch."""
    fits = splits * (member_counts(settings)[0] + (settings.predictor == "single"))
    if candidate.model.search:
        tries = len(tasks.settings_to_try(candidate.model, settings.seed))
        fits += tries * candidate.model.folds * (1 if settings.tune == "once" else splits)
    return fits


def tune(candidate: Candidate, splits: Sequence[Split], settings: Evaluation) -> Rounds:
    """Returns each split's recipe, with the best setting found on its training rows."""
    recipes = [base_recipe(candidate, split, settings) for split in splits]
    if not candidate.model.search:
        return recipes
    tries, folds = tasks.settings_to_try(candidate.model, settings.seed), candidate.model.folds
    plain = INTERVENTIONS[NO_INTERVENTION].learner
    searched = 1 if settings.tune == "once" else len(splits)
    entries = yield [
        Job(
            splits[at],
            tasks.cross_validate,
            replace(recipes[at], learner=plain, tuned=setting),
            (folds,),
            folds,
        )
        for at in range(searched)
        for setting in tries
    ]
    quality = np.reshape(
        [-1 if entry.error else entry.values.mean() for entry in entries], (searched, len(tries))
    )
    if (quality.max(axis=1) < 0).any():
        raise FailedError(next(entry.error for entry in entries if entry.error))
    return [
        replace(recipe, tuned=tries[quality[at % searched].argmax()])
        for at, recipe in enumerate(recipes)
    ]


def train(
    candidate: Candidate,
    splits: Sequence[Split],
    settings: Evaluation,
    enough: Callable[[Scores], bool],
) -> Rounds:
    """Returns the candidate's Scores."""
    recipes = yield from tune(candidate, splits, settings)
    pairs = list(zip(splits, recipes, strict=True))
    single = settings.predictor == "single"
    jobs = [Job(split, tasks.score_full, recipe, (), 1) for split, recipe in pairs if single]
    members = [np.empty((0, len(split.scored))) for split in splits]
    full: list[Any] = []
    one_class, unconverged = 0, False
    for count in member_counts(settings):
        starts = range(len(members[0]), count, MEMBERS_PER_JOB)
        chunks = [range(start, min(start + MEMBERS_PER_JOB, count)) for start in starts]
        entries = yield jobs + [
            Job(split, tasks.score_members, recipe, (chunk,), len(chunk))
            for split, recipe in pairs
            for chunk in chunks
        ]
        for entry in entries:
            if entry.error:
                raise FailedError(entry.error)
            one_class, unconverged = one_class + entry.one_class, unconverged or entry.unconverged
        full += [entries.pop(0).values[0] for _ in jobs]
        jobs = []
        # Popping frees each chunk as it is copied.
        members = [
            np.vstack([known, *(entries.pop(0).values for _ in chunks)]) for known in members
        ]
        score = full if single else [matrix.mean(axis=0) for matrix in members]
        decision = [values > recipes[0].threshold for values in score]
        tuned = [dict(recipe.tuned) for recipe in recipes if recipe.tuned]
        scores = Scores(
            candidate, candidate.provides, decision, score, members, tuned, one_class, unconverged
        )
        if count == member_counts(settings)[-1] or enough(scores):
            break
    return scores


def wants_start(recipe: Recipe, matrices: Matrices) -> bool:
    """Whether the logistic shortcut may serve the recipe's members."""
    estimator = prepared(recipe.estimator, recipe.tuned, 0, keep_own_seed=True)
    return recipe.plain and logistic.applies(estimator, matrices.train.matrix)
