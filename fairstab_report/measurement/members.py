"""Per-row values from a few members, corrected to stand for the paper's 200."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.declarations import UNBOUNDED, Metric
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.errors import AuditError

FULL_MEMBERS = 200
# Halvings of the members: in all splits together, and the least and most in one.
HALVINGS, FEWEST, MOST = 24, 4, 16


@dataclass(frozen=True)
class RowValues:
    """A metric for each observation, the edges for its interval, and its member error."""

    values: Array
    edges: tuple[float, float]
    member_errors: Array | None = None


def row_values(metric: Metric, rows: Sequence[Rows], *, few_members: bool) -> RowValues:
    """With `few_members`, the members are split at random into halves, several times.

    The halves are independent and each has twice the variance of the whole, so half the gap
    between them varies as much as the whole does: each halving is one draw of the members' error.

    Some metrics are biased by about c/m with m members. A half has the bias 2c/m, so the halves'
    mean less the whole gives c/m away.

    The target is the figure of 200 members, of which these m are a part. So only the share
    1 - m/200 of that bias, and of that variance, is left to allow for.
    """
    rows = [part for part in rows if len(part.decision)]
    values = np.concatenate([_per_row(metric, part) for part in rows])
    edges = _edges(metric, values)
    count = len(rows[0].members)
    if not few_members or "members" not in metric.needs or count >= FULL_MEMBERS:
        return RowValues(values, edges)
    halvings = min(max(math.ceil(HALVINGS / len(rows)), FEWEST), MOST)
    orders = np.random.default_rng(count).permuted(np.tile(np.arange(count), (halvings, 1)), axis=1)
    remaining = 1 - count / FULL_MEMBERS
    errors, mean_of_halves = np.empty((len(values), halvings)), np.zeros(len(values))
    for at, order in enumerate(orders):
        first, second = (
            np.concatenate([_per_row(metric, part.of_members(half)) for part in rows])
            for half in np.split(order, 2)
        )
        errors[:, at] = (first - second) / 2 * math.sqrt(remaining / halvings)
        mean_of_halves += (first + second) / (2 * halvings)
    if metric.biased:
        values = unbiased(values, mean_of_halves, count)
    return RowValues(values, edges, errors)


def unbiased(whole: Array, mean_of_halves: Array, count: int) -> Array:
    """What `count` members' value would be with 200, as `row_values` explains."""
    return whole - (mean_of_halves - whole) * (1 - count / FULL_MEMBERS)


def _per_row(metric: Metric, rows: Rows) -> Array:
    values = metric.row_values(rows)
    if values.shape != rows.decision.shape or not np.isfinite(values).all():
        raise AuditError(
            f"Metric {metric.name!r} must give one finite number per row. Use `over` to leave "
            "rows out."
        )
    return values


def _edges(metric: Metric, values: Array) -> tuple[float, float]:
    """How far out an unseen person's value is taken to lie. The interval reaches towards these.

    A decision can always go the other way, so a metric of decisions uses its bounds: twenty people
    who are all decided rightly do not show that everyone is. Scores vary smoothly, and a bound far
    from every score, like a Std of 1, would make an interval needlessly wide. So their metrics use
    the range seen in the whole test set, as does any metric on a side where it has no bound.

    Where every value is the same, there is no range to use, and the bounds stand. An infinite edge
    gives the plain normal interval.
    """
    seen = float(values.min()), float(values.max())
    lowest, highest = metric.bounds
    of_scores = "scores" in metric.needs and not metric.is_rate
    if seen[0] == seen[1]:
        # Recorded scores may be on a scale that the metric's bounds do not describe.
        return metric.bounds if lowest <= seen[0] <= highest or not of_scores else UNBOUNDED
    if of_scores:
        return seen
    return (
        lowest if math.isfinite(lowest) else seen[0],
        highest if math.isfinite(highest) else seen[1],
    )
