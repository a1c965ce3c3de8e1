"""Every figure of one candidate on one test set."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from fairstab_report.catalog.metrics import METRICS, PARITIES, Metric
from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.annex import ANNEX_METRICS, annex_rates
from fairstab_report.metrics.estimates import Estimate
from fairstab_report.metrics.figures import Column, make_figures
from fairstab_report.metrics.gaps import gap_tests, with_p_values
from fairstab_report.metrics.observed import ALL_ROWS, Observed
from fairstab_report.metrics.panel import Partition
from fairstab_report.metrics.parity import compared, large_enough, over_highest, own_series
from fairstab_report.records import AnnexRate, Cell, Figure


@dataclass
class Measured:
    figures: list[Figure] = field(default_factory=list)
    replicates: dict[Cell, Array] = field(default_factory=dict)
    annex: list[AnnexRate] = field(default_factory=list)


@np.errstate(divide="ignore", invalid="ignore")
def measure(observed: Observed, min_group_size: int, resampled: Collection[str] = ()) -> Measured:
    """`resampled` names the metrics whose replicates are kept, for comparing candidates."""
    measured = Measured()
    tests: dict[Cell, float] = {}
    for metric in METRICS.values():
        if metric.over_highest or metric.lacking(observed.has):
            continue
        resample = any(name in resampled for name in _names_from(metric))
        for rows, partition, estimate in observed.estimates(
            metric, by_correctness=True, resample=resample
        ):
            for column in _columns(metric, rows, partition, estimate, min_group_size):
                measured.figures += make_figures(column, estimate, partition, min_group_size)
                if (
                    rows == ALL_ROWS
                    and column.metric in resampled
                    and column.series.replicates is not None
                ):
                    cells = (
                        (column.metric, partition.attribute, group) for group in partition.groups
                    )
                    measured.replicates.update(zip(cells, column.series.replicates.T, strict=True))
            if metric.gap_test == metric.name:
                tests |= gap_tests(metric.name, partition, estimate, min_group_size)
            if metric.name in ANNEX_METRICS and partition.reference is not None:
                measured.annex += annex_rates(metric.name, partition, estimate)
    measured.figures = with_p_values(measured.figures, tests)
    return measured


def _ratios_of(metric: Metric) -> list[Metric]:
    return [other for other in METRICS.values() if other.over_highest == metric.name]


def _names_from(metric: Metric) -> list[str]:
    """The metric, and every metric that is worked out from it."""
    parities = (f"{metric.name}_{parity}" for parity in PARITIES)
    return [metric.name, *parities, *(ratio.name for ratio in _ratios_of(metric))]


def _columns(
    metric: Metric, rows: str, partition: Partition, estimate: Estimate, min_group_size: int
) -> Iterator[Column]:
    undefined = metric.undefined if rows == ALL_ROWS else f"the group has no {rows} decisions"
    own = own_series(estimate)
    yield Column(metric.name, own, undefined, rows)
    if (reference := partition.reference) is None:
        return
    for parity in PARITIES.values():
        series = compared(own, reference, parity)
        yield Column(f"{metric.name}_{parity.name}", series, undefined, rows, reference)
    for ratio in _ratios_of(metric):
        eligible = large_enough(partition, min_group_size)
        series, highest = over_highest(estimate, eligible, PARITIES["ratio"])
        yield Column(ratio.name, series, ratio.undefined, rows, highest, against_highest=True)
