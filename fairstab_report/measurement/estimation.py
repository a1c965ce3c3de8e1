"""Estimates any metric from one candidate's rows in one test set."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fairstab_report.catalog.declarations import Metric, Need
from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.catalog.scales import Scale, Spread
from fairstab_report.measurement.estimates import (
    Averager,
    Estimate,
    bootstrap_estimate,
    mean_of_two,
    root_of,
)
from fairstab_report.measurement.intervals import ALPHA, skewed_reach, z_of
from fairstab_report.measurement.members import RowValues, row_values
from fairstab_report.measurement.population import Partition, ScoredPopulation
from fairstab_report.measurement.refits import Refitter, with_common_move
from fairstab_report.measurement.regression import Terms, needs_regression
from fairstab_report.result.figures import ALL_ROWS, CORRECT, INCORRECT


class Estimation:
    """`rows` has one part per split. `few_members` asks for the correction of `members: auto`.

    With a `refitter`, the estimates are for another fit than those that gave the rows.
    """

    def __init__(
        self,
        population: ScoredPopulation,
        rows: Sequence[Rows],
        has: Collection[Need],
        *,
        few_members: bool,
        refitter: Refitter | None = None,
        furthest: float = 0,
    ) -> None:
        """`furthest` is how far from the mean amount that of someone who is withheld lies."""
        self._furthest = furthest
        self.population, self.rows, self.has = population, rows, has
        self.few_members, self._refitter = few_members, refitter
        self._scored = np.concatenate([part.scored for part in rows])
        self._complete = self._scored.all() and (population.labelled.all() or "labels" not in has)
        self._averagers: dict[tuple[str, str], Averager] = {}
        self._scales: dict[Scale, list[Spread]] = {}
        halves = (name for metric in METRICS.values() for name in metric.mean_of or ())
        self._halves: dict[str, list[tuple[str, Partition, Estimate]]] = {n: [] for n in halves}

    def estimates(
        self, metric: Metric, *, by_correctness: bool = False, resample: bool = False
    ) -> Iterable[tuple[str, Partition, Estimate]]:
        """The metric for each subset of rows and each attribute."""
        if metric.mean_of:
            halves = (self.estimates(METRICS[name]) for name in metric.mean_of)
            return [
                (subset, partition, mean_of_two(first, second, partition))
                for (subset, partition, first), (_, _, second) in zip(*halves, strict=True)
            ]
        if metric.name not in self._halves:
            return self._estimates(metric, by_correctness, resample)
        if not self._halves[metric.name]:
            self._halves[metric.name] += self._estimates(metric, False, True)
        return self._halves[metric.name]

    def _estimates(
        self, metric: Metric, by_correctness: bool, resample: bool
    ) -> Iterator[tuple[str, Partition, Estimate]]:
        if "costs" in metric.needs:
            metric = replace(metric, bounds=(0, max(self.rows[0].costs)))
        per_row = self._row_values(metric) if metric.per_row else None
        subsets = [ALL_ROWS]
        if by_correctness and "members" in metric.needs and {"labels", "decisions"} <= {*self.has}:
            subsets += [CORRECT, INCORRECT]
        others = self._at_other_medians(metric, per_row)
        reaches = self._reaches(metric, per_row.values) if per_row else None
        refitter = None if "members" in metric.needs else self._refitter
        refits = refitter.refits(metric) if refitter else None
        for subset in subsets:
            for at, partition in enumerate(self.population.partitions):
                if partition.estimated and subset != ALL_ROWS:
                    continue
                if per_row is None:
                    # Weighting alone would shrink its gaps, and it is no mean to regress.
                    counts = self._counts(metric, subset) * (not partition.estimated)
                    estimate = bootstrap_estimate(
                        metric, self.rows, self.population, partition, counts
                    )
                else:
                    averager = self._averager(metric, subset, partition)
                    mean = partial(
                        averager.estimate, edges=per_row.edges, bounds=self._bounds(metric)
                    )
                    estimate = mean(
                        per_row.values,
                        resample=resample and subset == ALL_ROWS,
                        member_errors=per_row.member_errors,
                    )
                    estimate = replace(estimate, others=list(map(mean, others)))
                estimate = replace(estimate, refits=refits[at] if refits else None)
                if reaches:
                    estimate = self._of_amounts(metric, estimate.reaching(*reaches))
                if per_row and needs_regression(metric, partition):
                    terms = Terms(self.population, partition, self._counts(metric, subset))
                    estimate = terms.regressed(
                        metric, per_row.values, estimate, amounts=bool(reaches)
                    )
                yield subset, partition, root_of(estimate) if metric.root else estimate

    def _reaches(self, metric: Metric, values: Array) -> tuple[float, float] | None:
        """For amounts, how far below and above a group's mean its unseen people may lie."""
        if "amounts" not in self.has:
            return None
        counted = values[self._counts(metric, ALL_ROWS) > 0]
        deviations = counted - counted.mean() if len(counted) else counted
        # Squares are so skewed that nothing short of the largest will do.
        up = deviations.max(initial=0) if metric.root else skewed_reach(deviations)
        return skewed_reach(-deviations), up

    def _of_amounts(self, metric: Metric, estimate: Estimate) -> Estimate:
        """With the error of its scale, and how far out those who are withheld lie."""
        furthest = 0 if "members" in metric.needs else self._furthest
        if not metric.scale:
            return replace(estimate, furthest=furthest**2 if metric.root else furthest)
        spreads = self._spreads(metric.scale)
        influence = np.concatenate([each.influence for each in spreads]) / len(spreads)
        error = np.linalg.norm(np.bincount(self.population.person, influence))
        refits = with_common_move(estimate.refits, estimate.value * error)
        return replace(estimate, refits=refits, furthest=furthest / (spreads[0].size or 1))

    def _spreads(self, scale: Scale) -> list[Spread]:
        if scale not in self._scales:
            self._scales[scale] = [scale.spread(part) for part in self.rows]
        return self._scales[scale]

    def _at_other_medians(self, metric: Metric, per_row: RowValues | None) -> list[Array]:
        """The per-row values at each end of the median's own interval, where they differ."""
        if not (metric.at_other_median and per_row):
            return []
        weight, everyone = self.population.weight, self.population.partitions[0]
        people = everyone.split_sizes.mean() * weight.mean() ** 2 / (weight**2).mean()
        reach = z_of(ALPHA) * 0.5 / np.sqrt(people * max(self._scored.mean(), 1 / people))
        moved = map(metric.at_other_median, (-reach, reach))
        found = (self._row_values(replace(metric, per_row=each)).values for each in moved)
        return [values for values in found if (values != per_row.values).any()]

    def _row_values(self, metric: Metric) -> RowValues:
        if self._scored.all() or not metric.reads_scores:
            return row_values(metric, self.rows, few_members=self.few_members)
        # A recorded model may lack some scores. Those rows do not count, so any value will do.
        values = np.zeros(len(self._scored))
        if not self._scored.any():
            return RowValues(values, metric.bounds)
        scored = [part.take(part.scored) for part in self.rows]
        found = row_values(metric, scored, few_members=False)
        values[self._scored] = found.values
        return RowValues(values, found.edges)

    def _bounds(self, metric: Metric) -> tuple[float, float]:
        """Recorded scores may be on any scale, and so may their mean and spread."""
        if {"members", "scores"} <= set(metric.needs) and "probabilities" not in self.has:
            return 0 if metric.family == "stability" else -np.inf, np.inf
        return metric.bounds

    def _counts(self, metric: Metric, subset: str) -> Array:
        """How much each observation counts in the metric."""
        counts = np.ones(len(self._scored))
        if "labels" in metric.needs or subset != ALL_ROWS:
            counts *= self.population.labelled
        if metric.reads_scores:
            counts *= self._scored
        if subset != ALL_ROWS:
            right = np.concatenate([part.decision == part.label for part in self.rows])
            counts *= right if subset == CORRECT else ~right
        if "controls" in metric.needs and self.population.controls:
            counts *= self.population.controls.known
        if metric.scale:
            varies = [each.size > 0 for each in self._spreads(metric.scale)]
            counts *= np.repeat(varies, np.diff(self.population.bounds))
        if metric.over:
            counts *= np.concatenate([metric.over(part) for part in self.rows])
        return counts

    def _averager(self, metric: Metric, subset: str, partition: Partition) -> Averager:
        """Metrics that count the same rows share one."""
        key = (partition.attribute, subset)
        flat = metric.scale and not all(each.size for each in self._spreads(metric.scale))
        shared = self._complete and not (metric.over or flat or "controls" in metric.needs)
        if shared and key in self._averagers:
            return self._averagers[key]
        averager = Averager(self.population, partition, self._counts(metric, subset))
        if shared:
            self._averagers[key] = averager
        return averager
