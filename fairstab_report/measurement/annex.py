"""Rates and impact ratios for the Local Law 144 annex, which withholds no group."""

from collections.abc import Iterator

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.figures import DECIMALS, plain_numbers
from fairstab_report.measurement.parity import impact_ratios, under_least_share
from fairstab_report.measurement.population import Partition
from fairstab_report.result.candidates import AnnexRate


@np.errstate(divide="ignore", invalid="ignore")
def annex_rates(estimation: Estimation) -> list[AnnexRate]:
    return [
        rate
        for metric in METRICS.values()
        if metric.in_annex and not metric.lacking(estimation.has)
        for _, partition, estimate in estimation.estimates(metric)
        if partition.reference is not None
        for rate in _rates(metric.name, partition, estimate)
    ]


def _rates(metric: str, partition: Partition, estimate: Estimate) -> Iterator[AnnexRate]:
    against_highest, _ = impact_ratios(estimate, partition, min_group_size=1)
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
