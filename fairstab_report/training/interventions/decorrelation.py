"""Fairlearn's correlation remover, behind the same two methods as the repair."""

from typing import Self

import numpy as np
from fairlearn.preprocessing import CorrelationRemover

from fairstab_report.catalog.rows import Array
from fairstab_report.training.learners import Matrix, dense


class Decorrelation:
    """Takes out what the group explains linearly. Rows of no known group stay as they are."""

    def __init__(self, level: float) -> None:
        self.level = level

    def fit(self, matrix: Matrix, groups: Array) -> Self:
        self.groups_ = np.unique(groups[groups >= 0])
        if len(self.groups_) > 1:
            remover = CorrelationRemover(
                sensitive_feature_ids=list(range(len(self.groups_) - 1)), alpha=self.level
            )
            self.remover_ = remover.fit(
                self._with_groups(dense(matrix)[groups >= 0], groups[groups >= 0])
            )
        return self

    def transform(self, matrix: Matrix, groups: Array) -> Array:
        changed = np.array(dense(matrix), float)
        known = np.isin(groups, self.groups_)
        if len(self.groups_) > 1 and known.any():
            changed[known] = self.remover_.transform(
                self._with_groups(changed[known], groups[known])
            )
        return changed

    def _with_groups(self, matrix: Array, groups: Array) -> Array:
        return np.column_stack([groups[:, None] == self.groups_[1:], matrix])
