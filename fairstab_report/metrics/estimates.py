"""One metric for every group of one attribute: its mean over splits, and how uncertain that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from fairstab_report.catalog.metrics import Metric
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.metrics.intervals import ALPHA, Limits, Z, score_interval
from fairstab_report.metrics.panel import RESAMPLES, Panel, Partition

# A sum of absolute errors whose true value is 0 is biased by this many times what the bootstrap
# sees.
BIAS_FACTOR = 1 / (math.sqrt(2) - 1)


@dataclass(frozen=True)
class Estimate:
    """Arrays end in an axis of groups. Undefined values are NaN."""

    value: Array
    splits: Array
    people: Array
    split_people: Array
    variance: Array
    size: Array
    edges: tuple[float, float]
    bounds: tuple[float, float]
    # The value in each person-level resample.
    replicates: Array | None = None
    # Draws of the error from having few members. Their squares sum to its variance.
    member_errors: Array | None = None
    bias: Array | float = 0.0

    def limits(self, alpha: float = ALPHA) -> Limits:
        low, high = score_interval(self.value, self.variance, self.size, self.edges, alpha)
        extra = 0 if self.member_errors is None else Z * np.linalg.norm(self.member_errors, axis=0)
        low = self.value - np.hypot(self.value - low, extra) - np.maximum(self.bias, 0)
        high = self.value + np.hypot(high - self.value, extra) - np.minimum(self.bias, 0)
        return self.value, np.clip(low, *self.bounds), np.clip(high, *self.bounds)


def mean_of_defined(table: Array) -> Array:
    """The mean over the first axis, of the entries that are not NaN."""
    return np.asarray(np.nansum(table, axis=0) / (~np.isnan(table)).sum(axis=0))


class Averager:
    """Averages per-row values over the rows that count: within each split, then over splits."""

    def __init__(self, panel: Panel, partition: Partition, counts: Array) -> None:
        self._panel, self._partition = panel, partition
        self._cells = panel.cells(partition)
        self._shape = (panel.splits, len(partition.groups) + 1)
        weight = panel.weight * counts
        totals = self._by_cell(weight)
        self._defined = totals > 0
        scale = np.where(self._defined, totals * self._defined.sum(axis=0), 1)
        # Each observation's share in its group's `all` figure, and each person's.
        self._share = weight / scale.ravel()[self._cells]
        self._person_share = self._by_person(self._share)
        self.people = partition.total(self._person_share > 0).astype(int)
        self.split_people = self._by_cell(weight > 0)[:, :-1].astype(int)
        self.size = 1 / partition.total(self._person_share**2)

    def _by_cell(self, values: Array) -> Array:
        return np.bincount(self._cells, values, math.prod(self._shape)).reshape(self._shape)

    def _by_person(self, values: Array) -> Array:
        return np.bincount(self._panel.person, values, len(self._panel.people))

    @cached_property
    def _cell_shares(self) -> sparse.csc_array:
        count = len(self._cells)
        return sparse.csc_array(
            (self._share, self._cells, np.arange(count + 1)), (math.prod(self._shape), count)
        )

    def estimate(
        self,
        values: Array,
        edges: tuple[float, float],
        bounds: tuple[float, float],
        *,
        resample: bool = False,
        member_errors: Array | None = None,
    ) -> Estimate:
        """`member_errors` has one column of per-row errors for each draw."""
        panel, partition = self._panel, self._partition
        parts = self._share * values
        splits = np.where(self._defined, self._by_cell(parts) * self._defined.sum(axis=0), np.nan)
        value = mean_of_defined(splits)
        # A person's pull on the figure, summed over the splits that test them.
        influence = (
            self._by_person(parts) - self._person_share * np.nan_to_num(value)[partition.codes]
        )
        replicates = None
        if resample:
            blocks = np.bincount(
                panel.block * len(value) + partition.codes,
                influence,
                len(panel.resamples) * len(value),
            )
            replicates = (value + (panel.resamples - 1).T @ blocks.reshape(-1, len(value)))[:, :-1]
        if member_errors is not None:
            by_cell = (self._cell_shares @ member_errors).reshape(*self._shape, -1)
            member_errors = by_cell.transpose(0, 2, 1).reshape(-1, len(value))[:, :-1]
        return Estimate(
            value=np.clip(value[:-1], *bounds),
            splits=np.clip(splits[:, :-1], *bounds),
            people=self.people,
            split_people=self.split_people,
            variance=partition.total(influence**2),
            size=self.size,
            edges=edges,
            bounds=bounds,
            replicates=replicates,
            member_errors=member_errors,
        )


def bootstrap_estimate(
    metric: Metric, rows: Sequence[Rows], panel: Panel, partition: Partition, counts: Array
) -> Estimate:
    """A statistic that is no mean of rows. Its variance comes from the panel's resamples."""
    table = np.column_stack([np.ones(len(panel.resamples)), panel.resamples])
    results = np.full((panel.splits, 1 + RESAMPLES, len(partition.groups)), np.nan)
    for split, part in enumerate(rows):
        observed = slice(*panel.bounds[split : split + 2])
        people = panel.person[observed]
        codes = np.where(counts[observed] > 0, partition.codes[people], -1)
        for group in range(len(partition.groups)):
            if len(at := np.flatnonzero(codes == group)):
                results[split, :, group] = _resampled(
                    metric, part, at, panel.block[people[at]], table
                )
    results[~np.isfinite(results)] = np.nan
    means = mean_of_defined(np.where(np.isnan(results[:, :1]), np.nan, results))
    value, replicates = means[0], means[1:]
    label = np.concatenate([part.label for part in rows])
    bases = [
        Averager(panel, partition, counts * mask)
        for mask in ((label, ~label) if metric.compares_labels else (1,))
    ]
    centre = mean_of_defined(replicates)
    return Estimate(
        value=value,
        splits=results[:, 0],
        people=np.min([basis.people for basis in bases], axis=0),
        split_people=np.min([basis.split_people for basis in bases], axis=0),
        variance=mean_of_defined((replicates - centre) ** 2),
        size=np.min([basis.size for basis in bases], axis=0),
        edges=metric.bounds,
        bounds=metric.bounds,
        replicates=replicates - centre + value,
        bias=BIAS_FACTOR * (centre - value),
    )


def _resampled(metric: Metric, rows: Rows, at: Array, blocks: Array, table: Array) -> Array:
    """The statistic of the rows `at`, under each column of the blocks' weights in `table`."""
    if metric.statistic:
        chosen = rows.take(at)
        weighted = (replace(chosen, weight=chosen.weight * column[blocks]) for column in table.T)
        return np.array([metric.statistic(each) for each in weighted], float)
    assert metric.from_totals
    chosen = replace(rows, members=rows.members[:0]).take(at)

    def totals(values: Array, by: Array, size: int) -> Array:
        sums = np.bincount(by * len(table) + blocks, values * chosen.weight, size * len(table))
        return sums.reshape(size, -1) @ table

    return metric.from_totals(chosen, totals)
