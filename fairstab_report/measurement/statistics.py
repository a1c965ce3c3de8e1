"""Statistics that are no mean of rows, for each group in each split, under many weightings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.formulas import Totals
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.measurement.population import Partition, ScoredPopulation


class Cells:
    """The `counted` observations of each group in each split.

    A `table` has a column for each way to weight the blocks of people, who take its rows in turn.
    Its first column leaves the weights as they are.
    """

    def __init__(self, population: ScoredPopulation, partition: Partition, counted: Array) -> None:
        self._shape = (population.splits, len(partition.groups))
        entries = np.flatnonzero(counted[partition.observation])
        self._cells = []
        for cell, positions in pd.Series(entries).groupby(partition.cell[entries]).indices.items():
            place, own = divmod(cell, len(partition.groups)), entries[positions]
            rows = partition.observation[own] - population.bounds[place[0]]
            blocks = partition.pair_block[partition.pair[own]]
            self._cells.append((place, rows, partition.weight[own], blocks))

    def statistic(self, metric: Metric, rows: Sequence[Rows], table: Array) -> Array:
        """Splits by groups by the table's columns. NaN where it has no value."""
        results = np.full((*self._shape, table.shape[1]), np.nan)
        for place, chosen, blocks in self._each(metric, rows, table):
            if metric.from_totals:
                results[place] = metric.from_totals(chosen, _totals(chosen, blocks, table))
                continue
            assert metric.statistic
            weighted = (replace(chosen, weight=chosen.weight * each[blocks]) for each in table.T)
            results[place] = [metric.statistic(each) for each in weighted]
        return np.where(np.isfinite(results), results, np.nan)

    def inflation(self, metric: Metric, rows: Sequence[Rows], table: Array) -> Array:
        """Splits by groups: how much of the statistic noise may account for."""
        assert metric.inflation
        results = np.full(self._shape, np.nan)
        for place, chosen, blocks in self._each(metric, rows, table):
            results[place] = metric.inflation(chosen, _totals(chosen, blocks, table))
        return results

    def _each(
        self, metric: Metric, rows: Sequence[Rows], table: Array
    ) -> Iterator[tuple[tuple[int, int], Rows, Array]]:
        parts = rows if metric.statistic else [part.of_members(slice(0)) for part in rows]
        for place, positions, weight, blocks in self._cells:
            yield (
                place,
                replace(parts[place[0]].take(positions), weight=weight),
                blocks % len(table),
            )


def _totals(chosen: Rows, blocks: Array, table: Array) -> Totals:
    def totals(values: Array, by: Array, size: int) -> Array:
        sums = np.bincount(by * len(table) + blocks, values * chosen.weight, size * len(table))
        return sums.reshape(size, -1) @ table

    return totals
