"""One candidate's rows on a panel, and the estimate of any metric from them."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fairstab_report.catalog.metrics import Metric, Need
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.metrics.estimates import Averager, Estimate, bootstrap_estimate
from fairstab_report.metrics.members import row_values
from fairstab_report.metrics.panel import Panel, Partition

ALL_ROWS = "all"


class Observed:
    """`correct` asks for the small-sample correction of `members: auto`."""

    def __init__(
        self, panel: Panel, rows: Sequence[Rows], has: Collection[Need], *, correct: bool
    ) -> None:
        self.panel, self.has = panel, has
        self._rows, self._correct = rows, correct
        self._scored = np.concatenate([part.scored for part in rows])
        self._score_rows = rows if self._scored.all() else [part.without_blanks() for part in rows]
        self._complete = self._scored.all() and (panel.labelled.all() or "labels" not in has)
        self._averagers: dict[tuple[str, str], Averager] = {}

    def estimates(
        self, metric: Metric, *, by_correctness: bool = False, resample: bool = False
    ) -> Iterator[tuple[str, Partition, Estimate]]:
        """The metric for each subset of rows and each attribute."""
        rows = self._score_rows if metric.reads_scores else self._rows
        per_row = row_values(metric, rows, correct=self._correct) if metric.per_row else None
        subsets = [ALL_ROWS]
        if by_correctness and "members" in metric.needs and "labels" in self.has:
            subsets += ["correct", "incorrect"]
        for subset in subsets:
            for partition in self.panel.partitions:
                if per_row is None:
                    counts = self._counts(metric, subset)
                    estimate = bootstrap_estimate(metric, rows, self.panel, partition, counts)
                else:
                    estimate = self._averager(metric, subset, partition).estimate(
                        per_row.values,
                        per_row.edges,
                        self._bounds(metric),
                        resample=resample and subset == ALL_ROWS,
                        member_errors=per_row.member_errors,
                    )
                yield subset, partition, estimate

    def _bounds(self, metric: Metric) -> tuple[float, float]:
        """Recorded scores may be on any scale, and so may their mean and spread."""
        if {"members", "scores"} <= set(metric.needs) and "probabilities" not in self.has:
            return 0 if metric.family == "stability" else -np.inf, np.inf
        return metric.bounds

    def _counts(self, metric: Metric, subset: str) -> Array:
        """How much each observation counts in the metric."""
        counts = np.ones(len(self.panel.person))
        if "labels" in metric.needs or subset != ALL_ROWS:
            counts *= self.panel.labelled
        if metric.reads_scores:
            counts *= self._scored
        if subset != ALL_ROWS:
            right = np.concatenate([rows.decision == rows.label for rows in self._rows])
            counts *= right == (subset == "correct")
        if metric.over:
            counts *= np.concatenate([metric.over(rows) for rows in self._rows])
        return counts

    def _averager(self, metric: Metric, subset: str, partition: Partition) -> Averager:
        """Metrics that count the same rows share one."""
        key = (partition.attribute, subset)
        shared = self._complete and not metric.over
        if shared and key in self._averagers:
            return self._averagers[key]
        averager = Averager(self.panel, partition, self._counts(metric, subset))
        if shared:
            self._averagers[key] = averager
        return averager
