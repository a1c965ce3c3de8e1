"""A candidate as a fitted scikit-learn pipeline that takes raw rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.attributes import UNKNOWN, Attribute
from fairstab_report.data.columns import Reading, name_key
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import Feature, raw_frame
from fairstab_report.data.formats import frame_table
from fairstab_report.data.splits import Split
from fairstab_report.errors import AuditError
from fairstab_report.training import plan, tasks
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.learners import Plain
from fairstab_report.training.matrices import Matrices, Views

REFIT = "This pipeline is fitted as it was audited. To fit on other rows, audit them."


class Prepared(NamedTuple):
    matrix: Any
    groups: Array


class _Fitted(BaseEstimator):
    def fit(self, X: Any, y: Any = None) -> Self:
        raise AuditError(REFIT)

    def __sklearn_is_fitted__(self) -> bool:
        return True


@dataclass(eq=False, repr=False)
class Preparation(_Fitted):
    """Types, encodes and repairs raw rows as the audit did."""

    features: Sequence[Feature]
    raw_columns: Sequence[str]
    missing: Sequence[str]
    readings: Mapping[str, Reading]
    encoder: Any
    transformer: Any
    attribute: Attribute | None

    def transform(self, X: pd.DataFrame) -> Prepared:
        if not isinstance(X, pd.DataFrame) or X.empty:
            raise AuditError(
                "The pipeline needs named columns. Give it a DataFrame with one row or more."
            )
        table = replace(frame_table(X), missing=self.missing, readings=self.readings)
        groups = self.attribute.assign(table) if self.attribute else np.full(len(X), UNKNOWN)
        if self.encoder is None:
            return Prepared(raw_frame(table, self.raw_columns), groups)
        matrix = self.encoder.transform(
            np.column_stack([f.read(table.column(f.name)) for f in self.features])
        )
        return Prepared(
            self.transformer.transform(matrix, groups) if self.transformer else matrix, groups
        )


@dataclass(eq=False, repr=False)
class Decision(ClassifierMixin, _Fitted):
    """Decides as the audited predictor did.

    `labels` holds the negative label, then the positive one.
    """

    learners: Sequence[Plain]
    threshold: float
    labels: Array
    gives_scores: bool

    @property
    def classes_(self) -> Array:
        return np.sort(self.labels)

    def _score(self, X: Prepared) -> Array:
        return np.asarray(np.mean([learner.score(*X) for learner in self.learners], axis=0))

    def predict(self, X: Prepared) -> Array:
        return np.asarray(self.labels[(self._score(X) > self.threshold).astype(int)])

    @available_if(lambda self: self.gives_scores)
    def predict_proba(self, X: Prepared) -> Array:
        score = self._score(X)
        return np.column_stack([1 - score, score])[:, np.argsort(self.labels)]


def fit_pipeline(
    candidate: Candidate,
    dataset: Dataset,
    config: Config,
    split: Split,
    tuning: Split,
    members: int,
) -> Pipeline:
    """The candidate fitted on the training rows of `split`, after tuning on those of `tuning`."""
    assert dataset.features
    settings = config.evaluation
    tuned = _tune(candidate, tuning, config, Views(dataset, settings.min_group_size))
    recipe = replace(plan.base_recipe(candidate, split, settings), tuned=tuned)
    view = Views(dataset, settings.min_group_size).get(candidate, split)
    with tasks.one_thread(candidate.estimator):
        if settings.predictor == "single":
            learners = [tasks.fit_full(recipe, view.matrices.train)]
        else:
            recipe = _with_start(recipe, view.matrices)
            learners = [
                tasks.fit_member(recipe, view.matrices.train, number) for number in range(members)
            ]
    needed = candidate.attribute if candidate.intervention.needs_attribute else None
    columns = [
        *dataset.features.raw_columns,
        *(dataset.attributes[needed].columns if needed else ()),
    ]
    preparation = Preparation(
        dataset.features.columns,
        dataset.features.raw_columns,
        config.data.missing,
        {name_key(name): dataset.source.table.column(name).reading for name in columns},
        view.encoder,
        view.transformer,
        dataset.attributes[needed] if needed else None,
    )
    decision = Decision(
        learners, recipe.threshold, _labels(dataset), "scores" in candidate.provides
    )
    return Pipeline([("prepare", preparation), ("decide", decision)])


def _tune(candidate: Candidate, split: Split, config: Config, views: Views) -> Mapping[str, Any]:
    rounds = plan.tune(candidate, [split], config.evaluation)
    try:
        jobs = next(rounds)
        rounds.send(
            [
                tasks.Task(
                    j.function, j.recipe, views.get(candidate, j.split).matrices, j.arguments
                )()
                for j in jobs
            ]
        )
    except StopIteration as stop:
        recipe: tasks.Recipe = stop.value[0]
    return recipe.tuned


def _with_start(recipe: tasks.Recipe, matrices: Matrices) -> tasks.Recipe:
    if not plan.wants_start(recipe, matrices):
        return recipe
    start = tasks.find_start(recipe, matrices).values
    return replace(recipe, start=start if start.size else None)


def _labels(dataset: Dataset) -> Array:
    """The two labels, with the types that they have in the data."""
    labels = dataset.labels
    assert labels
    if len(labels.negative_names) > 1:
        return np.array([labels.negative_name, labels.positive_name])
    examples = [
        dataset.main[np.argmax(dataset.label[dataset.main] == side)] for side in (False, True)
    ]
    return np.asarray(raw_frame(dataset.table, [labels.column]).iloc[examples, 0].tolist())
