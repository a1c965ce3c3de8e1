"""What only the annexes show: rates of groups of any size, and tests against the highest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.figures import DECIMALS, plain_numbers
from fairstab_report.measurement.parity import (
    highest_group,
    impact_ratios,
    may_be_highest,
    under_least_share,
)
from fairstab_report.measurement.population import Partition
from fairstab_report.measurement.significance import tests_against
from fairstab_report.result.candidates import AnnexRate, PairTest


class GroupRates(NamedTuple):
    """One of the annexes' metrics, for the groups of one attribute."""

    metric: str
    partition: Partition
    estimate: Estimate


@np.errstate(divide="ignore", invalid="ignore")
def estimate_rates(estimation: Estimation) -> list[GroupRates]:
    return [
        GroupRates(metric.name, partition, estimate)
        for metric in METRICS.values()
        if metric.in_annex and not metric.lacking(estimation.has)
        for _, partition, estimate in estimation.estimates(metric)
        if partition.reference is not None
    ]


@np.errstate(divide="ignore", invalid="ignore")
def annex_rates(rates: Sequence[GroupRates]) -> list[AnnexRate]:
    return [rate for each in rates for rate in _rates(*each)]


@np.errstate(divide="ignore", invalid="ignore")
def pair_tests(rates: Sequence[GroupRates], min_group_size: int) -> list[PairTest]:
    """Any of the rivals could have come out highest, and Bonferroni's correction allows for it."""
    tests = []
    for metric, partition, estimate in rates:
        highest = highest_group(estimate, partition, min_group_size)
        rivals = max(int(may_be_highest(partition, min_group_size).sum()) - 1, 1)
        tests += [
            PairTest(
                attribute=partition.attribute,
                group=group,
                metric=metric,
                against=partition.groups[highest],
                p_value=float(f"{min(rivals * p_value, 1):.6g}"),
            )
            for group, p_value in tests_against(
                highest, METRICS[metric], partition, estimate, min_group_size
            ).items()
        ]
    return tests


def _rates(metric: str, partition: Partition, estimate: Estimate) -> Iterator[AnnexRate]:
    against_highest = impact_ratios(estimate, partition, min_group_size=1)
    rates = plain_numbers(estimate.value.round(DECIMALS))
    ratios = plain_numbers(against_highest.value.round(DECIMALS))
    small = under_least_share(partition)
    for at, group in enumerate(partition.groups):
        yield AnnexRate(
            attribute=partition.attribute,
            group=group,
            metric=metric,
            people=int(estimate.people[at]),
            rate=rates[at],
            ratio=ratios[at],
            under_two_percent=bool(small[at]),
        )
