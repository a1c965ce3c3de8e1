"""Disparate impact repair (Feldman et al. 2015) that can be applied to rows it was not fitted on.

On the rows that it was fitted on, it equals AIF360's DisparateImpactRemover.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy import sparse

from fairstab_report.catalog.rows import Array
from fairstab_report.training.learners import Matrix


class Repair:
    """Moves each group's values towards a common distribution.

    Rows of no known group stay as they are.
    """

    def __init__(self, level: float) -> None:
        self.level = level

    def fit(self, matrix: Matrix, groups: Array) -> Self:
        self.groups_ = np.unique(groups[groups >= 0])
        members = [np.flatnonzero(groups == group) for group in self.groups_]
        self.tables_ = [
            _tables([np.unique(column[rows]) for rows in members], self.level)
            for column in _columns(matrix)
        ]
        return self

    def transform(self, matrix: Matrix, groups: Array) -> Matrix:
        members = [np.flatnonzero(groups == group) for group in self.groups_]
        columns = []
        for column, tables in zip(_columns(matrix), self.tables_, strict=True):
            for rows, (before, after) in zip(members, tables, strict=True):
                values = column[rows]
                beyond = values - np.clip(values, before[0], before[-1])
                column[rows] = np.interp(values, before, after) + (1 - self.level) * beyond
            columns.append(
                sparse.csc_matrix(column[:, None]) if sparse.issparse(matrix) else column
            )
        return (
            sparse.hstack(columns).tocsr() if sparse.issparse(matrix) else np.column_stack(columns)
        )


def _columns(matrix: Matrix) -> Iterator[Array]:
    """A dense copy of each column in turn."""
    if sparse.issparse(matrix):
        by_column = sparse.csc_matrix(matrix)
        return (by_column[:, [at]].toarray().ravel() for at in range(matrix.shape[1]))
    return (np.array(column, float) for column in matrix.T)


def _tables(distinct: list[Array], level: float) -> list[tuple[Array, Array]]:
    """For each group, its distinct values and what they become."""
    if not distinct:
        return []
    everyone = np.unique(np.concatenate(distinct))
    buckets = min(map(len, distinct))
    # A running sum, as in AIF360: exact fractions would put some edges elsewhere.
    fractions = np.concatenate([[0], np.cumsum(np.full(buckets, 1 / buckets))])
    edges = [np.rint(fractions * len(values)).astype(int) for values in distinct]
    medians = [
        values[(edge[:-1] + edge[1:] - 1) // 2]
        for values, edge in zip(distinct, edges, strict=True)
    ]
    targets = np.searchsorted(everyone, np.sort(medians, axis=0)[(len(distinct) - 1) // 2])
    tables = []
    for values, edge in zip(distinct, edges, strict=True):
        position = np.searchsorted(everyone, values)
        steps = np.rint((np.repeat(targets, np.diff(edge)) - position) * level).astype(int)
        tables.append((values, everyone[position + steps]))
    return tables
