"""When `members: auto` has enough members."""

from collections.abc import Iterator

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.estimates import Estimate
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.result.metrics import Roles

NEGLIGIBLE_ERROR = 0.001


@np.errstate(divide="ignore", invalid="ignore")
def has_enough_members(estimation: Estimation, roles: Roles, min_group_size: int) -> bool:
    """Whether the error from few members is under half the error from few people, everywhere."""
    # Each metric, and whether its ratio counts beside its difference. The spread's ratio divides
    # two tiny numbers, and would keep the stablest models training longest.
    watched = {roles.stability: "decisions" in estimation.has, roles.spread: False}
    for metric in (METRICS[name] for name in watched if not METRICS[name].lacking(estimation.has)):
        in_units = "amounts" in estimation.has and not metric.scale
        unit = float(np.std(estimation.rows[0].score)) if in_units else 1
        for _, partition, estimate in estimation.estimates(metric):
            assessed = estimate.people >= min_group_size
            reference = partition.reference
            usable = reference if reference is not None and assessed[reference] else None
            for member_errors, variance in _errors(estimate, usable, watched[metric.name]):
                allowed = np.maximum(np.sqrt(variance) / 2, NEGLIGIBLE_ERROR * (unit or 1))
                if (assessed & (np.linalg.norm(member_errors, axis=0) >= allowed)).any():
                    return False
    return True


def _errors(
    estimate: Estimate, reference: int | None, with_ratio: bool
) -> Iterator[tuple[Array, Array]]:
    """Member errors and sampling variance: of the figure, its difference and its ratio.

    The ratio's are to first order: a / b moves by (the move of a - ratio * the move of b) / b.
    """
    errors, variance = estimate.member_errors, estimate.variance
    assert errors is not None
    yield errors, variance
    if reference is not None:
        theirs, base = errors[:, [reference]], estimate.value[reference]
        yield errors - theirs, variance + variance[reference]
        if with_ratio:
            ratio = estimate.value / base
            yield (
                (errors - ratio * theirs) / base,
                (variance + ratio**2 * variance[reference]) / base**2,
            )
