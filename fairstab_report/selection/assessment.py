"""Holds one candidate's figures against one criterion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.panel import RESAMPLES
from fairstab_report.records import (
    OVERALL,
    TOO_FEW,
    Assessment,
    Criterion,
    Figure,
    MetricInfo,
    Status,
)
from fairstab_report.selection.evidence import Evidence, paired_margin


@dataclass(frozen=True)
class Judged:
    """An assessment, and for ranking its slack in the audit and then in each resample."""

    assessment: Assessment
    slack: Array
    certain: Array


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    scale: float

    @classmethod
    def of(cls, criterion: Criterion, metric: MetricInfo) -> "Range":
        """Slack is measured in half-widths of the range, or in the distance from its one end to the
        ideal.
        """
        low = -math.inf if criterion.min is None else criterion.min
        high = math.inf if criterion.max is None else criterion.max
        if not (metric.parity or criterion.behind_best or metric.ideal is None):
            # An end that no value can pass, like an accuracy of 1, is no edge to keep away from.
            if metric.direction == "higher" and high >= metric.ideal and criterion.min is not None:
                high = math.inf
            if metric.direction == "lower" and low <= metric.ideal and criterion.max is not None:
                low = -math.inf
        end = high if math.isfinite(high) else low
        ideal = 0 if criterion.behind_best else metric.ideal or 0
        scale = (high - low) / 2 if math.isfinite(high - low) else abs(ideal - end)
        return cls(low, high, scale if scale > 1e-9 else abs(end) or 1)

    def slack(self, values: Array) -> Array:
        """How far inside the range the values lie. Outside it, that is negative."""
        return np.asarray(np.minimum(values - self.low, self.high - values) / self.scale)

    def status(self, figure: Figure) -> Status:
        low, high = _limits(figure)
        if self.low <= low and high <= self.high:
            return "met"
        return "failed" if high < self.low or low > self.high else "inconclusive"


def _limits(figure: Figure) -> tuple[float, float]:
    return (
        -math.inf if figure.low is None else figure.low,
        math.inf if figure.high is None else figure.high,
    )


def judge(
    criterion: Criterion,
    metric: MetricInfo,
    candidate: Evidence,
    rivals: Sequence[Evidence],
    splits: int,
    people: int,
) -> Judged:
    figures = candidate.select(criterion.metric, criterion.attributes)
    assessed = [figure for figure in figures if figure.assessed]
    defined = [figure for figure in assessed if figure.value is not None]
    gaps = _gaps(criterion, figures, assessed, candidate.not_computed.get(metric.base))
    skipped = [(figure.attribute, figure.group) for figure in figures if not figure.assessed]
    base = Assessment(
        criterion=criterion.id,
        status="undefined",
        splits_met=[False] * splits,
        not_assessed=skipped,
    )
    unknown = Judged(
        base.model_copy(update=gaps), np.full(1 + RESAMPLES, np.nan), np.zeros(1 + RESAMPLES, bool)
    )
    if not defined:
        return unknown
    draws = np.array([candidate.draws(figure) for figure in defined])
    if criterion.behind_best:
        figure, shortfall = _behind_best(defined[0], candidate, rivals)
        defined, draws = [figure], shortfall[None]
    allowed = Range.of(criterion, metric)
    slack = allowed.slack(draws)
    statuses = [allowed.status(figure) for figure in defined]
    worst = min(
        range(len(defined)),
        key=lambda at: (statuses[at] != "failed", statuses[at] == "met", slack[at, 0]),
    )
    if gaps and statuses[worst] != "failed":
        return unknown
    shifts = draws - draws[:, :1]
    lows, highs = np.transpose([_limits(figure) for figure in defined])
    certain = (
        (lows[:, None] + shifts >= allowed.low) & (highs[:, None] + shifts <= allowed.high)
    ).all(axis=0)
    figure = defined[worst]
    assessment = {
        "status": statuses[worst],
        "inside": bool(slack[:, 0].min() >= 0),
        "attribute": figure.attribute,
        "group": figure.group,
        "value": figure.value,
        "low": figure.low,
        "high": figure.high,
        "splits_met": [not gaps and _met_in_split(defined, at, allowed) for at in range(splits)],
        "more_people": _more_people(figure, allowed, people)
        if statuses[worst] == "inconclusive"
        else None,
        "value_span": None if gaps else (float(draws[:, 0].min()), float(draws[:, 0].max())),
    }
    return Judged(
        base.model_copy(update=assessment), unknown.slack if gaps else slack.min(axis=0), certain
    )


def _gaps(
    criterion: Criterion, figures: list[Figure], assessed: list[Figure], lacking: str | None
) -> dict[str, str]:
    """Where and why the criterion cannot be told, if there is such a place."""
    if not figures:
        return {"reason": lacking or "there is no group to compare"}
    for figure in assessed:
        if figure.value is None:
            return {
                "attribute": figure.attribute,
                "group": figure.group,
                "reason": str(figure.reason),
            }
    if not assessed:
        return {
            "reason": TOO_FEW if criterion.attributes == [OVERALL] else f"the groups have {TOO_FEW}"
        }
    return {}


def _met_in_split(figures: Sequence[Figure], split: int, allowed: Range) -> bool:
    values = [value for figure in figures if (value := figure.split_values[split]) is not None]
    return bool(values) and allowed.low <= min(values) and max(values) <= allowed.high


def _more_people(figure: Figure, allowed: Range, people: int) -> int | None:
    """Intervals narrow with the root of the sample, so this many more would clear the threshold."""
    assert figure.value is not None
    low, high = _limits(figure)
    value = figure.value
    if allowed.low <= value <= allowed.high:
        pairs = [(value - low, value - allowed.low), (high - value, allowed.high - value)]
    else:
        pairs = [
            (high - value, allowed.low - value)
            if value < allowed.low
            else (value - low, value - allowed.high)
        ]
    factor = max(reach / room if room > 0 else math.inf for reach, room in pairs if reach > room)
    more = people * (factor**2 - 1)
    return max(10, int(float(f"{more:.2g}"))) if more < 1e9 else None


def _behind_best(
    figure: Figure, candidate: Evidence, rivals: Sequence[Evidence]
) -> tuple[Figure, Array]:
    """The accuracy lost against the best other candidate, with its paired interval."""
    others = [
        rival for rival in rivals if rival is not candidate and not np.isnan(rival.accuracy[0])
    ] or [candidate]
    best = max(others, key=lambda rival: rival.accuracy[0])
    gap = np.round(best.accuracy - candidate.accuracy, 10)
    margin = float(paired_margin(best.accuracy, candidate.accuracy))
    value, low, high = (round(max(0.0, float(gap[0]) + step), 10) for step in (0, -margin, margin))
    theirs = best.select("accuracy", [OVERALL])[0].split_values
    per_split = tuple(
        None if own is None or other is None else round(max(0.0, other - own), 10)
        for own, other in zip(figure.split_values, theirs, strict=True)
    )
    return figure._replace(value=value, low=low, high=high, split_values=per_split), np.maximum(
        gap, 0
    )
