"""Turns estimates into figures: rounded, with small groups withheld and every gap explained."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.estimates import Estimate
from fairstab_report.metrics.panel import Partition
from fairstab_report.metrics.parity import Series
from fairstab_report.records import NOBODY_TO_COMPARE, TOO_FEW, Figure

DECIMALS = 10
LIMIT_DECIMALS = 6


def _plain(values: Array) -> list[float | None]:
    return [value + 0.0 if math.isfinite(value) else None for value in values.ravel().tolist()]


def make_figures(
    series: Series,
    estimate: Estimate,
    partition: Partition,
    groups: Iterable[int],
    *,
    metric: str,
    rows: str,
    undefined: str,
    min_group_size: int,
    reference: int | None = None,
) -> Iterator[Figure]:
    """The figures of some groups. With a `reference`, they rest on that group's people as well."""
    people, split_people = estimate.people, estimate.split_people
    few = (partition.sizes < min_group_size) | ((people > 0) & (people < min_group_size))
    hidden = split_people < min_group_size
    if reference is not None:
        hidden = hidden | hidden[:, [reference]]
    values = np.round(series.value, DECIMALS)
    scale = 10**LIMIT_DECIMALS
    # Limits are rounded outwards, so that rounding never settles a criterion.
    lows = _plain(np.floor(np.round(series.low * scale, 4)) / scale)
    highs = _plain(np.ceil(np.round(series.high * scale, 4)) / scale)
    splits = np.where(hidden, np.nan, np.round(series.splits, DECIMALS))
    for at in groups:
        reason = None
        if few[at]:
            reason = TOO_FEW
        elif np.isnan(estimate.value[at]):
            reason = undefined
        elif reference is not None and few[reference]:
            reason = NOBODY_TO_COMPARE
        elif reference is not None and np.isnan(estimate.value[reference]):
            reason = f"in the reference group: {undefined}"
        elif np.isnan(values[at]):
            reason = (
                "the reference group's value is 0"
                if estimate.value[reference or 0] == 0
                else undefined
            )
        yield Figure(
            attribute=partition.attribute,
            group=partition.groups[at],
            rows=rows,
            metric=metric,
            value=None if reason else float(values[at]) + 0.0,
            low=None if reason else lows[at],
            high=None if reason else highs[at],
            n=int(people[at]),
            reason=reason,
            p_value=None,
            split_values=(None,) * len(splits) if reason else tuple(_plain(splits[:, at])),
            split_n=tuple(split_people[:, at].tolist()),
        )
