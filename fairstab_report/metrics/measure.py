"""Every figure of one candidate on one test set."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fairstab_report.catalog.metrics import METRICS, PARITIES, Metric, Need
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.metrics.estimates import Averager, Estimate, bootstrap_estimate
from fairstab_report.metrics.figures import DECIMALS, make_figures
from fairstab_report.metrics.intervals import gap_p_value, holm
from fairstab_report.metrics.members import row_values
from fairstab_report.metrics.panel import Panel, Partition
from fairstab_report.metrics.parity import (
    LEAST_SHARE,
    Series,
    compared,
    large_enough,
    over_highest,
    own_series,
)
from fairstab_report.records import NOBODY_TO_COMPARE, AnnexRate, Figure

# Metric, attribute and group.
Cell = tuple[str, str, str]
STOPPING_METRICS = ("label_stability", "std")
NEGLIGIBLE_ERROR = 0.001


@dataclass
class Measured:
    figures: list[Figure] = field(default_factory=list)
    replicates: dict[Cell, Array] = field(default_factory=dict)
    annex: list[AnnexRate] = field(default_factory=list)


class Measurer:
    """`correct` asks for the small-sample correction of `members: auto`."""

    def __init__(
        self,
        panel: Panel,
        rows: Sequence[Rows],
        has: Collection[Need],
        min_group_size: int,
        *,
        correct: bool,
    ) -> None:
        self._panel, self._rows, self._has = panel, rows, has
        self._min_group_size, self._correct = min_group_size, correct
        self._averagers: dict[tuple[str, str, bool], Averager] = {}
        self._scored = np.concatenate([part.scored for part in rows])
        self._score_rows = rows if self._scored.all() else [part.without_blanks() for part in rows]

    def measure(self, resampled: Collection[str]) -> Measured:
        """`resampled` names the metrics whose replicates are kept, for comparing candidates."""
        measured = Measured()
        tests: dict[Cell, float] = {}
        bases = {name for name in METRICS for wanted in resampled if wanted.startswith(name)}
        bases |= {METRICS[name].over_highest or name for name in bases}
        with np.errstate(divide="ignore", invalid="ignore"):
            for metric in METRICS.values():
                if metric.over_highest or metric.lacking(self._has):
                    continue
                for rows, partition, estimate in self._estimates(
                    metric, self._subsets(metric), metric.name in bases
                ):
                    for figures, series in self._figures(metric, rows, partition, estimate):
                        measured.figures += figures
                        if (
                            rows == "all"
                            and series.replicates is not None
                            and figures
                            and figures[0].metric in resampled
                        ):
                            by_group = dict(zip(partition.groups, series.replicates.T, strict=True))
                            measured.replicates |= {
                                (f.metric, f.attribute, f.group): by_group[f.group] for f in figures
                            }
                    if metric.gap_test == metric.name:
                        tests |= self._gap_tests(metric, partition, estimate)
                    if (
                        metric.family == "outcome"
                        and metric.gap_test
                        and partition.reference is not None
                    ):
                        measured.annex += self._annex(metric, partition, estimate)
        measured.figures = _with_p_values(measured.figures, tests)
        return measured

    def has_enough_members(self) -> bool:
        """Whether the error from few members is small beside the error from few people."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return all(
                self._settled(partition, estimate)
                for name in STOPPING_METRICS
                if not METRICS[name].lacking(self._has)
                for _, partition, estimate in self._estimates(
                    METRICS[name], ["all"], resample=False
                )
            )

    def _settled(self, partition: Partition, estimate: Estimate) -> bool:
        assert estimate.member_errors is not None
        value, errors, variance = estimate.value, estimate.member_errors, estimate.variance
        checks = [(errors, variance)]
        if (at := partition.reference) is not None and estimate.people[at] >= self._min_group_size:
            ratio = value / value[at]
            checks.append((errors - errors[:, [at]], variance + variance[at]))
            checks.append(
                (
                    (errors - ratio * errors[:, [at]]) / value[at],
                    (variance + ratio**2 * variance[at]) / value[at] ** 2,
                )
            )
        assessed = estimate.people >= self._min_group_size
        return not any(
            (np.linalg.norm(errors, axis=0) >= np.maximum(np.sqrt(variance) / 2, NEGLIGIBLE_ERROR))[
                assessed
            ].any()
            for errors, variance in checks
        )

    def _subsets(self, metric: Metric) -> list[str]:
        return (
            ["all", "correct", "incorrect"]
            if "members" in metric.needs and "labels" in self._has
            else ["all"]
        )

    def _counts(self, metric: Metric, subset: str) -> Array:
        """How much each observation counts in the metric."""
        counts = (
            self._panel.labelled
            if "labels" in metric.needs or subset != "all"
            else np.ones(len(self._panel.person))
        )
        if metric.reads_scores:
            counts = np.logical_and(counts, self._scored)
        if subset != "all":
            counts = counts & np.concatenate(
                [(r.decision == r.label) == (subset == "correct") for r in self._rows]
            )
        return (
            counts * np.concatenate([metric.over(rows) for rows in self._rows])
            if metric.over
            else counts
        )

    def _averager(self, metric: Metric, subset: str, partition: Partition) -> Averager:
        if metric.over or (metric.reads_scores and self._score_rows is not self._rows):
            return Averager(self._panel, partition, self._counts(metric, subset))
        key = (
            partition.attribute,
            subset,
            "labels" in metric.needs and subset == "all" and not self._panel.labelled.all(),
        )
        if key not in self._averagers:
            self._averagers[key] = Averager(self._panel, partition, self._counts(metric, subset))
        return self._averagers[key]

    def _estimates(
        self, metric: Metric, subsets: Sequence[str], resample: bool
    ) -> Iterator[tuple[str, Partition, Estimate]]:
        rows = self._score_rows if metric.reads_scores else self._rows
        per_row = row_values(metric, rows, correct=self._correct) if metric.per_row else None
        # Recorded scores may be on any scale, and so may their mean and spread.
        unscaled = {"members", "scores"} <= set(metric.needs) and "probabilities" not in self._has
        bounds = (
            (0 if metric.family == "stability" else -np.inf, np.inf) if unscaled else metric.bounds
        )
        for subset in subsets:
            for partition in self._panel.partitions:
                if per_row is None:
                    estimate = bootstrap_estimate(
                        metric, rows, self._panel, partition, self._counts(metric, subset)
                    )
                else:
                    estimate = self._averager(metric, subset, partition).estimate(
                        per_row.values,
                        per_row.edges,
                        bounds,
                        resample=resample and subset == "all",
                        member_errors=per_row.member_errors,
                    )
                yield subset, partition, estimate

    def _figures(
        self, metric: Metric, rows: str, partition: Partition, estimate: Estimate
    ) -> Iterator[tuple[list[Figure], Series]]:
        make = partial(
            make_figures,
            estimate=estimate,
            partition=partition,
            rows=rows,
            min_group_size=self._min_group_size,
        )
        undefined = metric.undefined if rows == "all" else f"the group has no {rows} decisions"
        everyone = range(len(partition.groups))
        own = own_series(estimate)
        yield list(make(own, groups=everyone, metric=metric.name, undefined=undefined)), own
        if (reference := partition.reference) is None:
            return
        others = [at for at in everyone if at != reference]
        for parity in PARITIES.values():
            series = compared(own, reference, parity)
            name = f"{metric.name}_{parity.name}"
            yield (
                list(
                    make(
                        series, groups=others, metric=name, undefined=undefined, reference=reference
                    )
                ),
                series,
            )
        for ratio in (other for other in METRICS.values() if other.over_highest == metric.name):
            eligible = large_enough(partition.sizes, len(self._panel.people), self._min_group_size)
            series, highest = over_highest(estimate, eligible, PARITIES["ratio"])
            figures = list(
                make(
                    series,
                    groups=everyone,
                    metric=ratio.name,
                    undefined=ratio.undefined,
                    reference=highest,
                )
            )
            if (
                partition.sizes >= self._min_group_size
            ).sum() < 2:  # A group alone is not on a par with anyone.
                figures = [_withheld(figure, NOBODY_TO_COMPARE) for figure in figures]
            yield (
                [
                    f._replace(reason=ratio.undefined)
                    if f.reason and f.reason.endswith("is 0")
                    else f
                    for f in figures
                ],
                series,
            )

    def _gap_tests(
        self, metric: Metric, partition: Partition, estimate: Estimate
    ) -> dict[Cell, float]:
        reference = partition.reference
        assessed = estimate.people >= self._min_group_size
        if reference is None or not assessed[reference]:
            return {}
        # Weights that go with the outcome can leave less information than the count of people
        # suggests.
        sizes = np.fmin(
            estimate.size,
            np.where(
                estimate.variance > 1e-20,
                estimate.value * (1 - estimate.value) / estimate.variance,
                np.inf,
            ),
        )
        return {
            (metric.name, partition.attribute, partition.groups[at]): gap_p_value(
                estimate.value[[at, reference]], sizes[[at, reference]]
            )
            for at in np.flatnonzero(assessed).tolist()
            if at != reference
        }

    def _annex(self, metric: Metric, partition: Partition, estimate: Estimate) -> list[AnnexRate]:
        everyone = len(self._panel.people)
        highest = np.max(estimate.value[large_enough(partition.sizes, everyone, 1)], initial=0)
        return [
            AnnexRate(
                attribute=partition.attribute,
                group=group,
                metric=metric.name,
                people=people,
                rate=round(rate, DECIMALS) if people else None,
                ratio=round(rate / highest, DECIMALS) if people and highest else None,
                under_two_percent=people < LEAST_SHARE * everyone,
            )
            for group, people, rate in zip(
                partition.groups, estimate.people.tolist(), estimate.value.tolist(), strict=True
            )
        ]


def _withheld(figure: Figure, reason: str) -> Figure:
    blank = (None,) * len(figure.split_values)
    return figure._replace(
        value=None, low=None, high=None, split_values=blank, reason=figure.reason or reason
    )


def _with_p_values(figures: list[Figure], tests: dict[Cell, float]) -> list[Figure]:
    """Put each test's p-value, corrected over all of the candidate's tests, on its rates'
    differences.
    """
    adjusted = dict(zip(tests, holm(np.array(list(tests.values()))).tolist(), strict=True))
    tested = {
        f"{metric.name}_difference": metric.gap_test
        for metric in METRICS.values()
        if metric.gap_test
    }
    return [
        figure._replace(p_value=float(f"{adjusted[cell]:.6g}"))
        if (cell := (tested.get(figure.metric, ""), figure.attribute, figure.group)) in adjusted
        else figure
        for figure in figures
    ]
