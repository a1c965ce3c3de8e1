"""Turns estimates into figures: rounded, with small groups withheld and every gap explained."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.parity import GroupValues
from fairstab_report.measurement.population import Partition
from fairstab_report.result.figures import (
    ALL_ROWS,
    NO_OUTPUT,
    NOBODY_TO_COMPARE,
    TOO_FEW,
    WITHHELD,
    Figure,
)

DECIMALS = 10
LIMIT_DECIMALS = 6


@dataclass(frozen=True)
class Derivation:
    """A metric that follows from an estimate. With a `reference`, it rests on that group too."""

    metric: str
    values: GroupValues
    undefined: str
    rows: str = ALL_ROWS
    reference: int | None = None
    against_highest: bool = False


def plain_numbers(values: Array) -> list[float | None]:
    """As JSON holds them. Adding 0 turns a negative zero into a plain one."""
    return [value + 0.0 if math.isfinite(value) else None for value in values.ravel().tolist()]


def make_figures(
    derived: Derivation, estimate: Estimate, partition: Partition, min_group_size: int
) -> Iterator[Figure]:
    found, reference = derived.values, derived.reference
    few, hidden = partition.sizes < min_group_size, partition.split_sizes < min_group_size
    # A count of the people with some label or decision would tell those of a small group.
    heads = partition.usable_sizes
    people = np.where(few, heads, estimate.people)
    split_people = np.where(
        few, heads, np.where(hidden, partition.split_sizes, estimate.split_people)
    )
    lost = _lost(partition, min_group_size)
    if reference is not None:
        hidden = hidden | hidden[:, [reference]]
    values = plain_numbers(np.round(found.value, DECIMALS))
    scale = 10**LIMIT_DECIMALS
    # Limits are rounded outwards, so that rounding never settles a criterion.
    lows = plain_numbers(np.floor(np.round(found.low * scale, 4)) / scale)
    highs = plain_numbers(np.ceil(np.round(found.high * scale, 4)) / scale)
    splits = np.where(hidden, np.nan, np.round(found.splits, DECIMALS))
    for at in range(len(partition.groups)):
        if at == reference and not derived.against_highest:
            continue
        reason = _reason(derived, estimate, few, lost, at)
        yield Figure(
            attribute=partition.attribute,
            group=partition.groups[at],
            rows=derived.rows,
            metric=derived.metric,
            value=None if reason else values[at],
            low=None if reason else lows[at],
            high=None if reason else highs[at],
            n=int(people[at]),
            reason=reason,
            p_value=None,
            split_values=(None,) * len(splits) if reason else tuple(plain_numbers(splits[:, at])),
            split_n=tuple(split_people[:, at].tolist()),
        )


def _lost(partition: Partition, min_group_size: int) -> dict[int, str]:
    """The groups that are not small, but too few of whom are measured. That is missing evidence."""
    if (intended := partition.intended) is None:
        return {}
    lost = (partition.sizes < min_group_size) & (intended.every >= min_group_size)
    return {
        at: WITHHELD if intended.usable[at] >= min_group_size else NO_OUTPUT
        for at in np.flatnonzero(lost).tolist()
    }


def _reason(
    derived: Derivation, estimate: Estimate, few: Array, lost: dict[int, str], at: int
) -> str | None:
    """Why the group has no value, if it has none."""
    if few[at]:
        return lost.get(at, TOO_FEW)
    if np.isnan(estimate.value[at]):
        return derived.undefined
    if (reference := derived.reference) is None:
        return None
    if reference in lost:
        return f"in the reference group: {lost[reference]}"
    if (~few).sum() < 2:  # A group alone is not on a par with anyone.
        return NOBODY_TO_COMPARE
    if few[reference]:
        return f"in the reference group: {TOO_FEW}"
    if np.isnan(estimate.value[reference]):
        return f"in the reference group: {derived.undefined}"
    if not np.isnan(derived.values.value[at]):
        return None
    at_zero = estimate.value[reference] == 0 and not derived.against_highest
    return "the reference group's value is 0" if at_zero else derived.undefined
