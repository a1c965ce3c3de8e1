"""Per-row values from a few members, corrected to stand for the paper's 200."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairstab_report.catalog.metrics import Metric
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


def row_values(metric: Metric, rows: Sequence[Rows], *, correct: bool) -> RowValues:
    values = np.concatenate([_per_row(metric, part) for part in rows])
    edges = _edges(metric, values)
    count = len(rows[0].members)
    if not correct or "members" not in metric.needs or count >= FULL_MEMBERS:
        return RowValues(values, edges)
    halvings = min(max(math.ceil(HALVINGS / len(rows)), FEWEST), MOST)
    orders = np.random.default_rng(count).permuted(np.tile(np.arange(count), (halvings, 1)), axis=1)
    remaining = 1 - count / FULL_MEMBERS
    errors, mean_of_halves = np.empty((len(values), halvings)), np.zeros(len(values))
    fields: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in rows])
        for name in ("label", "decision", "score", "weight")
    }
    joined = replace(rows[0], **fields)
    for at, order in enumerate(orders):
        first, second = (
            _per_row(
                metric, replace(joined, members=np.hstack([part.members[half] for part in rows]))
            )
            for half in np.split(order, 2)
        )
        # Half the gap between two halves varies as much as the figure from all members does.
        errors[:, at] = (first - second) / 2 * math.sqrt(remaining / halvings)
        mean_of_halves += (first + second) / (2 * halvings)
    if metric.biased:  # Halving the members doubles a bias of c/m, which gives c away.
        values = values - (mean_of_halves - values) * remaining
    return RowValues(values, edges, errors)


def _per_row(metric: Metric, rows: Rows) -> Array:
    assert metric.per_row
    values = np.asarray(metric.per_row(rows), float)
    if values.shape != rows.decision.shape or not np.isfinite(values).all():
        raise AuditError(
            f"Metric {metric.name!r} must give one finite number per row. Use `over` to leave "
            "rows out."
        )
    return values


def _edges(metric: Metric, values: Array) -> tuple[float, float]:
    """How far out an unseen person's value is taken to lie.

    A decision can always go the other way, so metrics of decisions use their bounds. Scores vary
    smoothly, and their metrics use the range seen in the whole test set.
    """
    low, high = float(values.min()), float(values.max())
    if "scores" in metric.needs and not metric.gap_test and low < high:
        return low, high
    if "scores" in metric.needs and not metric.bounds[0] <= low <= high <= metric.bounds[1]:
        return -math.inf, math.inf
    first, last = metric.bounds
    return (
        first if math.isfinite(first) or low == high else low,
        last if math.isfinite(last) or low == high else high,
    )
