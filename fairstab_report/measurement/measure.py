"""Every figure of one candidate on one test set."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fairstab_report.catalog.metrics import METRICS, PARITIES, Metric
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.bands import rates_by_band
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.figures import Derivation, make_figures
from fairstab_report.measurement.parity import compared, impact_ratios, own_values
from fairstab_report.measurement.population import Partition
from fairstab_report.measurement.shares import ShareSweep
from fairstab_report.measurement.significance import gap_tests, with_p_values
from fairstab_report.result.curves import Curves, least_people
from fairstab_report.result.figures import ALL_ROWS, Figure, FigureKey
from fairstab_report.result.metrics import MetricInfo


@np.errstate(divide="ignore", invalid="ignore")
def measure(
    estimation: Estimation, test_set: str, min_group_size: int, resampled: Collection[str] = ()
) -> tuple[list[Figure], dict[FigureKey, Array]]:
    """The figures, and the replicates of the metrics in `resampled`, for comparing candidates."""
    figures: list[Figure] = []
    replicates: dict[FigureKey, Array] = {}
    tests: dict[FigureKey, float] = {}
    for metric in METRICS.values():
        if metric.over_highest or metric.lacking(estimation.has):
            continue
        resample = any(name in resampled for name in _names_from(metric))
        for rows, partition, estimate in estimation.estimates(
            metric, by_correctness=True, resample=resample
        ):
            for each in _derivations(metric, rows, partition, estimate, min_group_size):
                figures += make_figures(each, estimate, partition, min_group_size)
                if each.metric in resampled and each.values.replicates is not None:
                    for group, draws in zip(
                        partition.groups, each.values.replicates.T, strict=True
                    ):
                        key = FigureKey(each.metric, partition.attribute, group, rows, test_set)
                        replicates[key] = draws
            if metric.gap_test == metric.name:
                tests |= gap_tests(metric.name, partition, estimate, min_group_size)
    return with_p_values(figures, tests), replicates


@np.errstate(divide="ignore", invalid="ignore")
def measure_curves(
    estimation: Estimation, metrics: Sequence[MetricInfo], min_group_size: int
) -> Curves | None:
    """None if the scores cannot be cut in more than one place, or there are too few."""
    sweep = ShareSweep(estimation, min_group_size)
    if len(sweep.shares) < 2 or estimation.population.people < least_people(min_group_size):
        return None
    return Curves(
        shares=sweep.shares.tolist(),
        lines=list(sweep.lines(metrics)),
        rates=rates_by_band(estimation, min_group_size),
        unscored=sum(int((~rows.scored).sum()) for rows in estimation.rows),
    )


def _ratios_of(metric: Metric) -> list[Metric]:
    return [other for other in METRICS.values() if other.over_highest == metric.name]


def _names_from(metric: Metric) -> list[str]:
    """The metric, and every metric that is worked out from it."""
    parities = (f"{metric.name}_{parity}" for parity in PARITIES)
    return [metric.name, *parities, *(ratio.name for ratio in _ratios_of(metric))]


def _derivations(
    metric: Metric, rows: str, partition: Partition, estimate: Estimate, min_group_size: int
) -> Iterator[Derivation]:
    undefined = metric.undefined if rows == ALL_ROWS else f"the group has no {rows} decisions"
    own = own_values(estimate)
    yield Derivation(metric.name, own, undefined, rows)
    if (reference := partition.reference) is None:
        return
    for parity in PARITIES.values():
        values = compared(own, reference, parity)
        yield Derivation(f"{metric.name}_{parity.name}", values, undefined, rows, reference)
    for ratio in _ratios_of(metric):
        values, highest = impact_ratios(estimate, partition, min_group_size)
        yield Derivation(ratio.name, values, ratio.undefined, rows, highest, against_highest=True)
