"""The rows that a model is fitted on, and the plain way to fit it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from fairstab_report.catalog.parts import has_scores
from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import MORE_LIKELY
from fairstab_report.data.outcome import Outcome
from fairstab_report.data.population import People
from fairstab_report.training.estimators import is_built_in, takes_sparse
from fairstab_report.training.relabelling import Relabelled

# Encoded features, dense or sparse, or the raw columns.
Matrix: TypeAlias = Array | sparse.csr_matrix | pd.DataFrame


def dense(matrix: Matrix) -> Matrix:
    return matrix.toarray() if isinstance(matrix, sparse.spmatrix | sparse.sparray) else matrix


def take(matrix: Matrix, rows: Array) -> Matrix:
    if isinstance(matrix, pd.DataFrame):
        return matrix.iloc[rows].reset_index(drop=True)
    return matrix.take(rows, axis=0) if isinstance(matrix, np.ndarray) else matrix[rows]


@dataclass(frozen=True)
class Sample:
    """Rows to fit on. Rows with the same `person` are one person's, or copies from a draw."""

    matrix: Matrix
    label: Array
    groups: Array
    person: Array

    @cached_property
    def people(self) -> People:
        return People(self.person)

    def take(self, rows: Array) -> "Sample":
        return Sample(
            take(self.matrix, rows), self.label[rows], self.groups[rows], self.person[rows]
        )


class Plain:
    """Fits the estimator as it is. An intervention overrides `_fit`, and perhaps `_score`."""

    def __init__(
        self, estimator: BaseEstimator, outcome: Outcome, seed: int, strength: float = 0
    ) -> None:
        self.estimator, self.outcome, self.seed, self.strength = estimator, outcome, seed, strength
        self.only_label: float | None = None

    def fit(self, sample: Sample) -> Self:
        # Given one class, some estimators refuse and LightGBM contradicts itself.
        if sample.label.min() == sample.label.max():
            self.only_label = float(sample.label[0])
        else:
            self._fit(sample)
        return self

    def score(self, matrix: Matrix, groups: Array) -> Array:
        if self.only_label is not None:
            return np.full(len(groups), self.only_label)
        return self._score(matrix, groups)

    def predict(self, matrix: Matrix, groups: Array) -> tuple[Array, Array]:
        """The scores, and the estimator's own decisions."""
        score = self.score(matrix, groups)
        if self.only_label is not None or self._decides_by_score:
            return score, score > MORE_LIKELY
        return score, np.ravel(self.estimator.predict(self._input(matrix))).astype(int) == 1

    @property
    def _decides_by_score(self) -> bool:
        """Whether it is known that `predict` would only repeat the work."""
        return is_built_in(self.estimator) or not has_scores(self.estimator)

    def _fit(self, sample: Sample) -> None:
        self.estimator.fit(self._input(sample.matrix), sample.label)

    def _score(self, matrix: Matrix, groups: Array) -> Array:
        return self.outcome.predict(self.estimator, self._input(matrix))

    def _input(self, matrix: Matrix) -> Matrix:
        """The matrix in a form that the estimator takes, and cannot spoil for other fits."""
        given = self.estimator
        inner = given.estimator if isinstance(given, Relabelled) else given
        if not isinstance(matrix, pd.DataFrame) and takes_sparse(inner):
            return matrix
        return dense(matrix) if sparse.issparse(matrix) else matrix.copy()
