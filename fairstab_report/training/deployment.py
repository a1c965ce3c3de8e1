"""A candidate as a fitted scikit-learn pipeline that takes raw rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import Rule
from fairstab_report.config.schema import Config
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.columns import Reading
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import Feature, raw_frame
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.readers import frame_table
from fairstab_report.data.splits import Split
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError
from fairstab_report.training import fitting
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.learners import Matrix, Plain
from fairstab_report.training.matrices import Inputs, Transformer
from fairstab_report.training.running.pool import Pool
from fairstab_report.training.running.runner import Runner
from fairstab_report.training.tasks import one_thread
from fairstab_report.training.tuning import Tuning

REFIT = "This pipeline is fitted as it was audited. To fit on other rows, audit them."


class Prepared(NamedTuple):
    matrix: Matrix
    groups: Array


class _Fitted(BaseEstimator):
    def fit(self, X: object, y: object = None) -> Self:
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
    encoder: ColumnTransformer | None
    transformer: Transformer | None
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
    rule: Rule
    labels: Array
    gives_scores: bool

    @property
    def classes_(self) -> Array:
        return np.sort(self.labels)

    def predict(self, X: Prepared) -> Array:
        return np.asarray(self.labels[self.rule.decide(_mean_score(self.learners, X)).astype(int)])

    @available_if(lambda self: self.gives_scores)
    def predict_proba(self, X: Prepared) -> Array:
        score = _mean_score(self.learners, X)
        return np.column_stack([1 - score, score])[:, np.argsort(self.labels)]


def _mean_score(learners: Sequence[Plain], prepared: Prepared) -> Array:
    return np.asarray(np.mean([learner.score(*prepared) for learner in learners], axis=0))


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
    tuned = _tune(Tuning(candidate, dataset.outcome, [tuning], settings), dataset)
    recipe = replace(Recipe.of(candidate, dataset.outcome, split, settings), tuned=tuned)
    built = Inputs(dataset, settings.min_group_size).get(candidate, split)
    train = built.matrices.train
    with one_thread(candidate.estimator):
        if settings.predictor == "single":
            learners = [fitting.fit_full(recipe, train)]
        else:
            start = fitting.find_head_start(recipe, train)
            learners = [fitting.fit_member(recipe, train, at, start) for at in range(members)]
        rule = recipe.rule.fit(_mean_score(learners, Prepared(train.matrix, train.groups)))
    needed = candidate.attribute if candidate.intervention.needs_attribute else None
    columns = [
        *dataset.features.raw_columns,
        *(dataset.attributes[needed].columns if needed else ()),
    ]
    preparation = Preparation(
        dataset.features.columns,
        dataset.features.raw_columns,
        config.data.missing,
        {name_key(name): dataset.table.column(name).reading for name in columns},
        built.encoder,
        built.transformer,
        dataset.attributes[needed] if needed else None,
    )
    decision = Decision(learners, rule, _labels(dataset), "scores" in candidate.provides)
    return Pipeline([("prepare", preparation), ("decide", decision)])


def _tune(tuning: Tuning, dataset: Dataset) -> Mapping[str, object]:
    runner = Runner(Inputs(dataset, tuning.settings.min_group_size), Pool(jobs=1, scheduler=None))
    ((_, entries),) = runner.run({tuning.candidate: tuning.jobs})
    return tuning.recipes(entries)[0].tuned


def _labels(dataset: Dataset) -> Array:
    """The two labels, with the types that they have in the data."""
    labels = dataset.labels
    assert labels
    if len(labels.negative_names) + len(labels.positive_names) > 2:
        return np.array([labels.negative_name, labels.positive_name])
    rows = dataset.main[labels.known[dataset.main]]
    examples = [rows[np.argmax(labels.positive[rows] == side)] for side in (False, True)]
    return np.asarray(raw_frame(dataset.table, [labels.column]).iloc[examples, 0].tolist())
