"""Rates and impact ratios for the Local Law 144 annex, which withholds no group."""

import numpy as np

from fairstab_report.metrics.estimates import Estimate
from fairstab_report.metrics.figures import DECIMALS
from fairstab_report.metrics.panel import Partition
from fairstab_report.metrics.parity import LEAST_SHARE, large_enough
from fairstab_report.records import AnnexRate

ANNEX_METRICS = ("selection_rate", "scoring_rate")


def annex_rates(metric: str, partition: Partition, estimate: Estimate) -> list[AnnexRate]:
    eligible = large_enough(partition, min_group_size=1)
    highest = np.max(np.nan_to_num(estimate.value[eligible]), initial=0)
    rates = zip(partition.groups, estimate.people.tolist(), estimate.value.tolist(), strict=True)
    return [
        AnnexRate(
            attribute=partition.attribute,
            group=group,
            metric=metric,
            people=people,
            rate=round(rate, DECIMALS) if people else None,
            ratio=round(rate / highest, DECIMALS) if people and highest else None,
            under_two_percent=bool(size < LEAST_SHARE * len(partition.codes)),
        )
        for (group, people, rate), size in zip(rates, partition.sizes, strict=True)
    ]
