"""One metric for every group of one attribute: its mean over splits, and how uncertain that is."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from fairstab_report.catalog.declarations import Metric
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.measurement.intervals import (
    ALPHA,
    Edges,
    Limits,
    score_interval,
    widened,
    z_of,
)
from fairstab_report.measurement.population import Partition, ScoredPopulation
from fairstab_report.measurement.refits import Refits
from fairstab_report.measurement.statistics import Cells

# Noise inflates a sum of absolute errors whose true value is 0. A resample has twice the variance,
# so it is inflated root 2 times as much: the bootstrap sees only root 2 - 1 of the real bias.
BIAS_FACTOR = 1 / (math.sqrt(2) - 1)


@dataclass(frozen=True)
class Estimate:
    """Arrays end in an axis of groups. Undefined values are NaN.

    Attributes:
        value: the mean over splits of the values in `splits`.
        people: how many the value rests on, and `split_people` how many in each split.
        variance: of the value, over samples of people.
        size: the number of equally weighted people that would carry as much information.
        edges: how far out the value of a person who was not sampled is taken to lie.
        bounds: the lowest and highest values that the metric can have.
        replicates: the value in each resample of the people.
        member_errors: draws of the error from few members. Their squares sum to its variance.
        bias: how far the value is thought to lie above the truth.
        influence: of a mean of rows, how much each pair of a person and a group moves it.
        refits: how much it differs between fits, if the deployed fit is not the tested one.
        others: further estimates that its interval spans: at each other median that the population
            may have, or with a regression's attenuation undone.
        overlapping: whether its groups share people, and so errors.
        regression: for groups from probabilities, the same by regression on them.
        furthest: how far from the value one who is withheld is known to lie, if that is further.
        squares: the estimate that it is the root of, and that its limits come from.
        span: limits that stand in for those of its interval.
    """

    value: Array
    splits: Array
    people: Array
    split_people: Array
    variance: Array
    size: Array
    edges: Edges
    bounds: tuple[float, float]
    replicates: Array | None = None
    member_errors: Array | None = None
    bias: Array | float = 0.0
    influence: Array | None = None
    refits: Refits | None = None
    others: Sequence["Estimate"] = ()
    overlapping: bool = False
    regression: "Estimate | None" = None
    furthest: float = 0
    squares: "Estimate | None" = None
    span: Limits | None = None
    _limits: dict[float, Limits] = field(default_factory=dict, init=False)

    @property
    def readings(self) -> list["Estimate"]:
        """Itself, and each estimate that its interval spans."""
        return [self, *self.others, *(self.regression.readings if self.regression else ())]

    @cached_property
    def correlation(self) -> Array:
        """Groups by groups: of their errors, which is 0 unless they share people."""
        size = len(self.value)
        if not self.overlapping or self.replicates is None:
            return np.zeros((size, size))
        return np.nan_to_num(np.corrcoef(self.replicates.T))

    def limits(self, alpha: float = ALPHA) -> Limits:
        """For the fits that were tested."""
        if self.span:
            return self.span
        if self.squares:
            low, high = np.sqrt(self.squares.limits(alpha)[1:])
            return self.value, np.fmin(low, self.value), np.fmax(high, self.value)
        if alpha not in self._limits:
            low, high = score_interval(self.value, self.variance, self.size, self.edges, alpha)
            if self.member_errors is not None:
                margin = z_of(alpha) * np.linalg.norm(self.member_errors, axis=0)
                low, high = widened((self.value, low, high), margin)
            low, high = low - np.maximum(self.bias, 0), high - np.minimum(self.bias, 0)
            self._limits[alpha] = self.value, low.clip(*self.bounds), high.clip(*self.bounds)
        return self._limits[alpha]

    def reaching(self, down: float, up: float) -> "Estimate":
        """With edges that lie so far from each group's value, and outside its own spread.

        No interval passes an edge, so one that is near would cut that of a group with an outlier.
        """
        value, spread = np.nan_to_num(self.value), 2 * np.sqrt(self.variance * self.size)
        low, high = value - np.fmax(down, spread), value + np.fmax(up, spread)
        return replace(self, edges=(np.fmax(low, self.bounds[0]), high))

    def with_anyone(self, more: Array) -> "Estimate":
        """Its limits are the furthest that so many `more` people could move each value."""
        share = np.nan_to_num(more / (more + self.people))
        if self.squares:
            low, high = np.sqrt(np.fmax(self.squares.with_anyone(more).limits()[1:], 0))
        else:
            edges = (
                np.fmin(self.edges[0], self.value - self.furthest),
                np.fmax(self.edges[1], self.value + self.furthest),
            )
            low, high = (self.value + np.nan_to_num(share * (edge - self.value)) for edge in edges)
        return replace(
            self, span=(self.value, low, high), refits=None, others=(), overlapping=False
        )


def mean_of_defined(table: Array) -> Array:
    """The mean over the first axis, of the entries that are not NaN."""
    return np.asarray(np.nansum(table, axis=0) / (~np.isnan(table)).sum(axis=0))


def variance_of(
    influence: Array, share: Array, total: Callable[[Array], Array], weighted: bool
) -> Array:
    """Of a mean over people, from each one's influence on it and share in it.

    Under weights it rests on the few heaviest, who may all happen to be typical. So it is then at
    least what it would be if they varied as much as everyone does.
    """
    variance = total(influence**2)
    if not weighted:
        return variance
    return np.fmax(variance, total(np.nan_to_num(influence**2 / share)) * total(share**2))


class Averager:
    """Averages per-row values over the rows that count: within each split, then over splits.

    That makes a group's figure a weighted sum, in which each entry has a fixed `share`: its weight
    over its cell's total, over the number of splits in which the group has any row that counts.

    Entries are not independent, since one person may have many. People are. So the variance is
    taken over people: a person's influence is the sum, over their entries, of share times
    (value - figure), and the variance is the sum of the squared influences. That is the
    cluster-robust variance of a weighted mean. Reweighting each person by w moves the figure by
    about the sum of (w - 1) times influence, which gives all resamples in one product.
    """

    def __init__(self, population: ScoredPopulation, partition: Partition, counts: Array) -> None:
        """`counts` says how much each observation counts in the metric."""
        self._resamples, self._partition = population.resamples, partition
        self._weighted = population.weighted
        self._shape = (population.splits, len(partition.groups))
        cells, pairs = math.prod(self._shape), len(partition.pair_group)
        weight = partition.weight * counts[partition.observation]
        totals = np.bincount(partition.cell, weight, cells).reshape(self._shape)
        self._defined = totals > 0
        scale = np.where(self._defined, totals * self._defined.sum(axis=0), 1)
        share = weight / scale.ravel()[partition.cell]
        # Multiplying per-observation values by these sums their shares in each cell and pair.
        self._by_cell = sparse.csc_array(
            (share, partition.cell, partition.starts), (cells, len(counts))
        )
        self._by_pair = sparse.csc_array(
            (share, partition.pair, partition.starts), (pairs, len(counts))
        )
        self._pair_share = np.bincount(partition.pair, share, pairs)
        self.people = partition.people_in(self._pair_share > 0)
        self.split_people = partition.people_by_cell(weight > 0)
        self.size = 1 / partition.total(self._pair_share**2)  # Kish's effective sample size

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
        partition, groups = self._partition, self._shape[1]
        parts = (self._by_cell @ values).reshape(self._shape)
        splits = np.where(self._defined, parts * self._defined.sum(axis=0), np.nan)
        value = mean_of_defined(splits)
        centre = np.nan_to_num(value)[partition.pair_group]
        influence = self._by_pair @ values - self._pair_share * centre
        replicates = None
        if resample or partition.overlapping:
            places = partition.pair_block * groups + partition.pair_group
            by_block = np.bincount(places, influence, len(self._resamples) * groups)
            replicates = value + (self._resamples - 1).T @ by_block.reshape(-1, groups)
        if member_errors is not None:
            # Each split has members of its own, so each split's draws count as separate ones.
            by_split = (self._by_cell @ member_errors).reshape(*self._shape, -1)
            member_errors = by_split.transpose(0, 2, 1).reshape(-1, groups)
        return Estimate(
            value=np.clip(value, *bounds),
            splits=np.clip(splits, *bounds),
            people=self.people,
            split_people=self.split_people,
            variance=variance_of(influence, self._pair_share, partition.total, self._weighted),
            size=self.size,
            edges=edges,
            bounds=bounds,
            replicates=replicates,
            member_errors=member_errors,
            influence=influence,
            overlapping=partition.overlapping,
        )


def mean_of_two(first: Estimate, second: Estimate, partition: Partition) -> Estimate:
    """It rests on as many people as the smaller does. Someone may have rows in both."""
    assert first.replicates is not None
    replicates = (first.replicates + second.replicates) / 2
    variance = replicates.var(axis=0)
    if first.influence is not None:
        variance = partition.total(((first.influence + second.influence) / 2) ** 2)
    return Estimate(
        value=(first.value + second.value) / 2,
        splits=(first.splits + second.splits) / 2,
        people=np.minimum(first.people, second.people),
        split_people=np.minimum(first.split_people, second.split_people),
        variance=variance,
        size=np.minimum(first.size, second.size),
        edges=first.edges,
        bounds=first.bounds,
        replicates=replicates,
        others=[
            mean_of_two(*pair, partition) for pair in zip(first.others, second.others, strict=False)
        ],
        overlapping=first.overlapping,
        regression=first.regression
        and second.regression
        and mean_of_two(first.regression, second.regression, partition),
        refits=first.refits and second.refits and first.refits.averaged_with(second.refits),
    )


def root_of(squares: Estimate) -> Estimate:
    """The root in each split, and the mean of those."""
    splits = np.sqrt(squares.splits)
    value, replicates = mean_of_defined(splits), squares.replicates
    slope = np.where(squares.value > 0, 0.5 / np.sqrt(squares.value), 0)
    return replace(
        squares,
        value=value,
        splits=splits,
        variance=squares.variance * slope**2,
        edges=(np.sqrt(np.fmax(squares.edges[0], 0)), np.sqrt(squares.edges[1])),
        replicates=None if replicates is None else value + slope * (replicates - squares.value),
        refits=squares.refits and squares.refits.mapped(lambda moves: slope * moves),
        others=[root_of(each) for each in squares.others],
        regression=squares.regression and root_of(squares.regression),
        squares=squares,
    )


def bootstrap_estimate(
    metric: Metric,
    rows: Sequence[Rows],
    population: ScoredPopulation,
    partition: Partition,
    counts: Array,
) -> Estimate:
    """A statistic that is no mean of rows. Its variance comes from the population's resamples."""
    table = np.column_stack([np.ones(len(population.resamples)), population.resamples])
    cells = Cells(population, partition, counts > 0)
    results = cells.statistic(metric, rows, table).transpose(0, 2, 1)
    means = mean_of_defined(np.where(np.isnan(results[:, :1]), np.nan, results))
    value, replicates = means[0], means[1:]
    # A comparison of the two labels rests on as many people as the rarer one has.
    label = np.concatenate([part.label for part in rows])
    sides = [counts * label, counts * ~label] if metric.compares_labels else [counts]
    bases = [Averager(population, partition, side) for side in sides]
    centre = mean_of_defined(replicates)
    bias = BIAS_FACTOR * (centre - value)
    if metric.inflation:
        bias = mean_of_defined(cells.inflation(metric, rows, table))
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
        bias=bias,
        overlapping=partition.overlapping,
    )
