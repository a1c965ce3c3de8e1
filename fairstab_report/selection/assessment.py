"""Holds one candidate's figures against one criterion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.measurements import DRAWS, Measurements
from fairstab_report.result.figures import OVERALL, TOO_FEW, Figure, open_ended
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.selection import Assessment, Criterion, Status
from fairstab_report.selection.comparison import Comparison, paired_margin
from fairstab_report.selection.criteria import has_value

WORST_FIRST = {Status.FAILED: 0, Status.INCONCLUSIVE: 1, Status.MET: 2}


@dataclass(frozen=True)
class AssessedDraws:
    """An assessment, and for the ranking its `Contest.slack` and `Contest.certain` in each draw."""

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
        """Slack is in half-widths of the range, or in the distance from its one end to the ideal.

        That puts criteria on different scales on one footing.
        """
        low, high = open_ended(*criterion.accepted)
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
        low, high = figure.limits
        if self.low <= low and high <= self.high:
            return Status.MET
        return Status.FAILED if high < self.low or low > self.high else Status.INCONCLUSIVE

    def holds(self, figures: Sequence[Figure], draws: Array) -> Array:
        """In each draw, whether every figure's interval is inside, when moved with its value."""
        shifts = draws - draws[:, :1]
        lows, highs = np.transpose([figure.limits for figure in figures])
        inside = (lows[:, None] + shifts >= self.low) & (highs[:, None] + shifts <= self.high)
        return np.asarray(inside.all(axis=0))


@dataclass(frozen=True)
class Assessor:
    """Assesses a candidate on a test set that has this many `splits` and `people`."""

    candidate: Measurements
    test_set: str
    splits: int
    people: int
    rivals: Sequence[Measurements]
    comparison: Comparison

    def assess(self, criterion: Criterion, metric: MetricInfo) -> AssessedDraws:
        """The worst group decides. A group with no value leaves it undefined, unless one fails."""
        record = self.candidate.record
        figures = record.select(criterion.metric, criterion.attributes, self.test_set)
        defined = [figure for figure in figures if figure.value is not None]
        gaps = _gaps(criterion, figures, record.not_computed.get(metric.base))
        base = Assessment(
            criterion=criterion.id,
            status=Status.UNDEFINED,
            splits_met=[False] * self.splits,
            not_assessed=[(f.attribute, f.group) for f in figures if not f.assessed],
        )
        undefined = AssessedDraws(
            base.model_copy(update=gaps), np.full(DRAWS, np.nan), np.zeros(DRAWS, bool)
        )
        if not defined:
            return undefined
        draws = np.array([self.candidate.draws(figure, self.test_set) for figure in defined])
        if criterion.behind_best:
            figure, shortfall = self._behind_best(defined[0])
            defined, draws = [figure], shortfall[None]
        allowed = Range.of(criterion, metric)
        slack = allowed.slack(draws)
        statuses = [allowed.status(figure) for figure in defined]
        worst = min(range(len(defined)), key=lambda at: (WORST_FIRST[statuses[at]], slack[at, 0]))
        figure, status = defined[worst], statuses[worst]
        if gaps and status is not Status.FAILED:
            return undefined
        found: dict[str, object] = {
            "status": status,
            "inside": bool(slack[:, 0].min() >= 0),
            "attribute": figure.attribute,
            "group": figure.group,
            "value": figure.value,
            "low": figure.low,
            "high": figure.high,
        }
        if status is Status.INCONCLUSIVE:
            found["more_people"] = _more_people(figure, allowed, self.people)
        if not gaps:
            found["splits_met"] = [_met_in_split(defined, at, allowed) for at in range(self.splits)]
            found["value_span"] = (float(draws[:, 0].min()), float(draws[:, 0].max()))
        return AssessedDraws(
            base.model_copy(update=found),
            undefined.slack if gaps else slack.min(axis=0),
            allowed.holds(defined, draws),
        )

    def assess_deployed(
        self, criteria: Sequence[Criterion], metrics: Mapping[str, MetricInfo]
    ) -> list[AssessedDraws]:
        """Of the defaults, a recorded model gets just those that it would have on its own."""
        assessed, applies = [], False
        for criterion in criteria:
            metric, record = metrics[criterion.metric], self.candidate.record
            own = [a for a in criterion.attributes if has_value(record, criterion.metric, a)]
            if criterion.default and (criterion.behind_best or not own):
                assessed.append(_set_aside(self.assess(criterion, metric).assessment, criterion))
                continue
            if criterion.default:
                criterion = criterion.model_copy(update={"attributes": own})
            assessed.append(self.assess(criterion, metric))
            applies = True
        # With nothing left to meet, it must not pass.
        return assessed if applies else [self.assess(c, metrics[c.metric]) for c in criteria]

    def _behind_best(self, figure: Figure) -> tuple[Figure, Array]:
        """The accuracy lost against the best other candidate, with its paired interval."""
        accuracy = {each: self.comparison.overall(each, figure.metric) for each in self.rivals}
        own = accuracy.pop(self.candidate)
        # A rival that reads the label off a feature sets no standard for one that does not.
        others = [
            each
            for each, draws in accuracy.items()
            if not np.isnan(draws[0]) and each.record.leaks in ([], self.candidate.record.leaks)
        ]
        best = max(others, key=lambda each: accuracy[each][0], default=self.candidate)
        theirs = accuracy.get(best, own)
        gap, margin = np.round(theirs - own, 10), float(paired_margin(theirs, own))
        value, low, high = (_lost(float(gap[0]) + step) for step in (0, -margin, margin))
        key = figure.key(self.comparison.test_set)
        by_split = [
            (each.record.figure(key) or figure).split_values for each in (best, self.candidate)
        ]
        per_split = tuple(
            None if ahead is None or behind is None else _lost(ahead - behind)
            for ahead, behind in zip(*by_split, strict=True)
        )
        if len(per_split) != self.splits:  # It is judged on everyone at once.
            per_split = (value,)
        lost = figure._replace(value=value, low=low, high=high, split_values=per_split)
        return lost, np.maximum(gap, 0)


def _set_aside(assessment: Assessment, criterion: Criterion) -> AssessedDraws:
    kept = Assessment(
        criterion=criterion.id,
        status=Status.SET_ASIDE,
        value=assessment.value,
        low=assessment.low,
        high=assessment.high,
        reason="it depends on the other candidates" if criterion.behind_best else assessment.reason,
        splits_met=[False] * len(assessment.splits_met),
    )
    return AssessedDraws(kept, np.full(DRAWS, np.inf), np.ones(DRAWS, bool))


def _lost(gap: float) -> float:
    return round(max(0.0, gap), 10)


def _gaps(criterion: Criterion, figures: list[Figure], lacking: str | None) -> dict[str, str]:
    """Where and why the criterion cannot be told, if there is such a place."""
    if not figures:
        return {"reason": lacking or "there is no group to compare"}
    assessed = [figure for figure in figures if figure.assessed]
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
    low, high = figure.limits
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
