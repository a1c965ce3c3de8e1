"""Ways to fit an estimator: plainly, or under an intervention that changes the fit."""

import logging
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fairstab_report.catalog.rows import Array
from fairstab_report.training.estimators import takes_sparse, weight_keyword

THRESHOLD_SHARE = 0.3


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def take(matrix: Any, rows: Array) -> Any:
    if isinstance(matrix, pd.DataFrame):
        return matrix.iloc[rows].reset_index(drop=True)
    return matrix[rows] if sparse.issparse(matrix) else matrix.take(rows, axis=0)


@dataclass(frozen=True)
class Sample:
    """Rows to fit on. `people` tells which rows are copies of one another."""

    matrix: Any
    label: Array
    groups: Array
    people: Array

    def take(self, rows: Array) -> "Sample":
        return Sample(
            take(self.matrix, rows), self.label[rows], self.groups[rows], self.people[rows]
        )


class Plain:
    """Fits the estimator as it is. Scores are probabilities, or else decisions as 0 and 1."""

    def __init__(self, estimator: Any, threshold: float, seed: int) -> None:
        self.estimator, self.threshold, self.seed = estimator, threshold, seed
        self.only_label: int | None = None

    def fit(self, sample: Sample) -> Self:
        # Given one class, some estimators refuse and LightGBM contradicts itself.
        if sample.label.min() == sample.label.max():
            self.only_label = int(sample.label[0])
        else:
            self._fit(sample)
        return self

    def score(self, matrix: Any, groups: Array) -> Array:
        if self.only_label is not None:
            return np.full(len(groups), float(self.only_label))
        return self._score(matrix, groups)

    def _fit(self, sample: Sample) -> None:
        self.estimator.fit(self._input(sample.matrix), sample.label)

    def _score(self, matrix: Any, groups: Array) -> Array:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(self._input(matrix)), float)[:, 1]
        return np.asarray(self.estimator.predict(self._input(matrix)), float).ravel()

    def _input(self, matrix: Any) -> Any:
        """The matrix in a form that the estimator takes, and cannot spoil for other fits."""
        if not isinstance(matrix, pd.DataFrame) and takes_sparse(self.estimator):
            return matrix
        return matrix.toarray() if sparse.issparse(matrix) else matrix.copy()


class Reweighed(Plain):
    """AIF360's reweighing: weights that make group and label independent."""

    def _fit(self, sample: Sample) -> None:
        known = sample.groups >= 0
        weight = np.ones(len(known))
        if known.any():
            frame = pd.DataFrame({"any": 0}, index=pd.Index(sample.groups[known], name="group"))
            labels = pd.Series(sample.label[known], frame.index)
            weight[known] = _reweighing()("group").fit_transform(frame, labels)[1]
        keyword = str(weight_keyword(self.estimator))
        self.estimator.fit(self._input(sample.matrix), sample.label, **{keyword: weight})


def _reweighing() -> Any:
    """Import AIF360 without its warnings about TensorFlow, or the log handler that they install."""
    root = logging.getLogger()
    root.addHandler(silence := logging.NullHandler())
    try:
        from aif360.sklearn.preprocessing import Reweighing
    finally:
        root.removeHandler(silence)
    return Reweighing


class GroupThresholds(Plain):
    """Fairlearn's ThresholdOptimizer for equalized odds.

    Thresholds are set on training rows that the estimator did not see, since its errors on the
    others understate the real ones. A group without both labels there keeps the plain decision.
    """

    def _fit(self, sample: Sample) -> None:
        from fairlearn.postprocessing import ThresholdOptimizer

        aside = (
            np.random.default_rng(self.seed).random(sample.people.max() + 1)[sample.people]
            < THRESHOLD_SHARE
        )
        aside &= not aside.all()
        self.base_ = Plain(self.estimator, self.threshold, self.seed).fit(
            sample.take(np.flatnonzero(~aside))
        )
        with_label = [
            sample.groups[aside & (sample.label == label) & (sample.groups >= 0)]
            for label in (0, 1)
        ]
        self.groups_ = (
            np.intersect1d(*with_label) if self.base_.only_label is None else sample.groups[:0]
        )
        if len(self.groups_):
            rows = sample.take(np.flatnonzero(aside & np.isin(sample.groups, self.groups_)))
            self.optimizer_ = ThresholdOptimizer(
                estimator=self.estimator, constraints="equalized_odds", prefit=True
            )
            self.optimizer_.fit(dense(rows.matrix), rows.label, sensitive_features=rows.groups)

    def _score(self, matrix: Any, groups: Array) -> Array:
        decisions = (self.base_.score(matrix, groups) > self.threshold).astype(float)
        if len(rows := np.flatnonzero(np.isin(groups, self.groups_))):
            chosen = dense(take(matrix, rows))
            chances = self.optimizer_._pmf_predict(chosen, sensitive_features=groups[rows])
            decisions[rows] = _draw(chances, chosen, self.seed)
        return decisions


class Reduction(Plain):
    """Fairlearn's exponentiated gradient under equalized odds, on the rows of known group."""

    def _fit(self, sample: Sample) -> None:
        from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient

        rows = sample.take(np.flatnonzero(sample.groups >= 0))
        keyword = weight_keyword(self.estimator)
        self.reduction_ = ExponentiatedGradient(
            self.estimator, EqualizedOdds(), sample_weight_name=keyword
        )
        self.reduction_.fit(dense(rows.matrix), rows.label, sensitive_features=rows.groups)

    def _score(self, matrix: Any, groups: Array) -> Array:
        return _draw(self.reduction_._pmf_predict(dense(matrix)), dense(matrix), self.seed)


def _draw(chances: Array, matrix: Any, seed: int) -> Array:
    """Random decisions, with each row's draw set by the seed and the row's own values.

    Fairlearn's seeded `predict` draws by position, so rows decided one at a time would all get the
    first draw. Equal rows in one call are numbered, so that they are drawn apart.
    """
    hashes = pd.util.hash_pandas_object(pd.DataFrame(matrix).round(9), index=False)
    keys = pd.DataFrame({"row": hashes, "repeat": hashes.groupby(hashes).cumcount(), "seed": seed})
    mixed = pd.util.hash_array(pd.util.hash_pandas_object(keys, index=False).to_numpy())
    return (mixed / 2.0**64 < chances[:, 1]).astype(float)
