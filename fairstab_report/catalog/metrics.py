"""The metrics and parity operations that audits use: the built-in ones, and the user's."""

import math
import re

import numpy as np

from fairstab_report.catalog.built_in import BUILT_IN, COST
from fairstab_report.catalog.declarations import Metric, Parity
from fairstab_report.errors import AuditError
from fairstab_report.result.metrics import MetricInfo

METRICS: dict[str, Metric] = {metric.name: metric for metric in BUILT_IN}
PARITIES: dict[str, Parity] = {
    "difference": Parity(
        "difference", "difference", "The group minus the reference.", np.subtract, 0
    ),
    "ratio": Parity("ratio", "ratio", "The group over the reference.", np.divide, 1),
}
_BUILT_IN_METRICS, _BUILT_IN_PARITIES = dict(METRICS), frozenset(PARITIES)


def register_metric(metric: Metric) -> None:
    """Add a metric to every later audit in this process, or replace one that you added."""
    if (metric.per_row is None) == (metric.statistic is None):
        raise AuditError(f"Metric {metric.name!r} needs exactly one of per_row and statistic.")
    if metric.name != COST:
        _check_name(metric.name)
    METRICS[metric.name] = metric


def register_parity(parity: Parity) -> None:
    """Add a parity operation to later audits in this process, or replace one that you added."""
    _check_name(parity.name)
    PARITIES[parity.name] = parity


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise AuditError(f"{name!r} cannot be a name. Use lower-case letters, digits and _.")
    known = describe_metrics().get(name)
    if name in _BUILT_IN_PARITIES or (known and (known.parity or not known.custom)):
        raise AuditError(f"The name {name!r} is taken. Choose another.")


def describe_metrics(*, amounts: bool | None = None) -> dict[str, MetricInfo]:
    """Every name that a criterion or a table may use, parity metrics included.

    With `amounts`, only those of that kind of outcome.
    """
    described = {}
    for metric in METRICS.values():
        if amounts is not None and not metric.applies(amounts=amounts):
            continue
        best = {"lower": metric.bounds[0], "higher": metric.bounds[1]}.get(
            metric.direction, math.nan
        )
        described[metric.name] = info = MetricInfo(
            name=metric.name,
            label=metric.label,
            meaning=metric.meaning,
            family=metric.family,
            direction="equal" if metric.is_gap else metric.direction,
            ideal=0.0 if metric.is_gap else best if math.isfinite(best) else None,
            base=metric.name,
            parity=metric.is_gap or metric.over_highest is not None,
            custom=metric is not _BUILT_IN_METRICS.get(metric.name),
            priced="costs" in metric.needs,
        )
        for parity in () if info.parity else PARITIES.values():
            name = f"{metric.name}_{parity.name}"
            described[name] = info.model_copy(
                update={
                    "name": name,
                    "label": f"{metric.label} {parity.label}",
                    "meaning": parity.meaning,
                    "direction": "equal",
                    "ideal": float(parity.ideal),
                    "parity": True,
                    "custom": info.custom or parity.name not in _BUILT_IN_PARITIES,
                }
            )
    return described
