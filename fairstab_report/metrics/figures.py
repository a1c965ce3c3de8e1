"""Turns estimates into figures: rounded, with small groups withheld and every gap explained."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.estimates import Estimate
from fairstab_report.metrics.panel import Partition
from fairstab_report.metrics.parity import Series
from fairstab_report.records import NOBODY_TO_COMPARE, TOO_FEW, Figure

DECIMALS = 10
LIMIT_DECIMALS = 6


@dataclass(frozen=True)
class Column:
    """One metric for an attribute's groups. With a `reference`, it rests on that group as well."""

    metric: str
    series: Series
    undefined: str
    rows: str = "all"
    reference: int | None = None
    against_highest: bool = False


def _plain(values: Array) -> list[float | None]:
    return [value + 0.0 if math.isfinite(value) else None for value in values.ravel().tolist()]


def make_figures(
    column: Column, estimate: Estimate, partition: Partition, min_group_size: int
) -> Iterator[Figure]:
    series, reference = column.series, column.reference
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
    for at in range(len(partition.groups)):
        if at == reference and not column.against_highest:
            continue
        reason = _reason(column, estimate, few, at)
        yield Figure(
            attribute=partition.attribute,
            group=partition.groups[at],
            rows=column.rows,
            metric=column.metric,
            value=None if reason else float(values[at]) + 0.0,
            low=None if reason else lows[at],
            high=None if reason else highs[at],
            n=int(people[at]),
            reason=reason,
            p_value=None,
            split_values=(None,) * len(splits) if reason else tuple(_plain(splits[:, at])),
            split_n=tuple(split_people[:, at].tolist()),
        )


def _reason(column: Column, estimate: Estimate, few: Array, at: int) -> str | None:
    """Why the group has no value, if it has none."""
    if few[at]:
        return TOO_FEW
    if np.isnan(estimate.value[at]):
        return column.undefined
    if (reference := column.reference) is None:
        return None
    if few[reference] or (~few).sum() < 2:  # A group alone is not on a par with anyone.
        return NOBODY_TO_COMPARE
    if np.isnan(estimate.value[reference]):
        return f"in the reference group: {column.undefined}"
    if not np.isnan(column.series.value[at]):
        return None
    at_zero = estimate.value[reference] == 0 and not column.against_highest
    return "the reference group's value is 0" if at_zero else column.undefined
