"""Holds one candidate's figures against one criterion."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.intervals import ALPHA, z_of
from fairstab_report.measurement.measurements import DRAWS, Measurements, Uncertainty
from fairstab_report.result.figures import OVERALL, TOO_FEW, Figure, open_ended, within
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.selection import Assessment, Criterion, Status

WORST_FIRST = {Status.FAILED: 0, Status.INCONCLUSIVE: 1, Status.MET: 2}
# Asking for more than so many times the people who were tested is no advice.
MOST_GROWTH = 10


@dataclass(frozen=True)
class AssessedDraws:
    """An assessment, and what `Contest` holds of it in each draw."""

    assessment: Assessment
    slack: Array
    certain: Array
    refuted: Array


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
        if not (metric.parity or metric.ideal is None):
            # An end that no value can pass, like an accuracy of 1, is no edge to keep away from.
            if metric.direction == "higher" and high >= metric.ideal and criterion.min is not None:
                high = math.inf
            if metric.direction == "lower" and low <= metric.ideal and criterion.max is not None:
                low = -math.inf
        end = high if math.isfinite(high) else low
        ideal = metric.ideal or 0
        scale = (high - low) / 2 if math.isfinite(high - low) else abs(ideal - end)
        return cls(low, high, scale if scale > 1e-9 else abs(end) or 1)

    def slack(self, values: Array) -> Array:
        """How far inside the range the values lie. Outside it, that is negative."""
        return np.asarray(np.minimum(values - self.low, self.high - values) / self.scale)

    def status(self, figure: Figure) -> Status:
        limits = np.array(figure.limits)
        if self.holds(*limits):
            return Status.MET
        return Status.FAILED if self.excludes(*limits) else Status.INCONCLUSIVE

    def holds(self, lows: Array, highs: Array) -> Array:
        return np.asarray((lows >= self.low) & (highs <= self.high))

    def excludes(self, lows: Array, highs: Array) -> Array:
        return np.asarray((highs < self.low) | (lows > self.high))


@dataclass(frozen=True)
class Assessor:
    """Assesses a candidate on a test set that has this many `splits` and `people`."""

    candidate: Measurements
    test_set: str
    splits: int
    people: int
    # Whether the auditor has said why groups under 2% are left out of impact ratios.
    excuses: bool

    def assess(self, criterion: Criterion, metric: MetricInfo) -> AssessedDraws:
        """The worst group decides. A group with no value leaves it undefined, unless one fails."""
        record = self.candidate.record
        figures = record.select(criterion.metric, criterion.attributes, self.test_set)
        allowed = Range.of(criterion, metric)
        figures = [self._unless_overturned(figure, allowed) for figure in figures]
        defined = [figure for figure in figures if figure.value is not None]
        gaps = _gaps(criterion, figures, record.not_computed.get(metric.base)) or self._lost(
            criterion
        )
        base = Assessment(
            criterion=criterion.id,
            status=Status.UNDEFINED,
            splits_met=[False] * self.splits,
            not_assessed=[(f.attribute, f.group) for f in figures if not f.assessed],
        )
        never = np.zeros(DRAWS, bool)
        undefined = AssessedDraws(
            base.model_copy(update=gaps), np.full(DRAWS, np.nan), never, never
        )
        if not defined:
            return undefined
        draws = np.array([self.candidate.draws(figure, self.test_set) for figure in defined])
        weighted, defined = defined, [self._worse_estimate(figure, allowed) for figure in defined]
        draws += np.array([[figure.value] for figure in defined]) - draws[:, :1]
        slack = allowed.slack(draws)
        statuses = [allowed.status(figure) for figure in defined]
        known = [self.candidate.uncertainty[each.key(self.test_set)] for each in defined]
        # In a resample, each interval is taken to move with its value.
        limits, strict, lenient = (
            np.transpose(ends)[..., None] + draws - draws[:, :1]
            for ends in (
                [each.limits for each in defined],
                [each.strict for each in known],
                [each.lenient for each in known],
            )
        )
        certain = np.asarray((allowed.holds(*limits) & allowed.holds(*strict)).all(axis=0))
        left_out = None if self.excuses else _left_out(defined, known, allowed, metric)
        certain &= left_out is None
        refuted = allowed.excludes(*limits) & allowed.excludes(*lenient)
        worst = min(
            range(len(defined)),
            key=lambda at: (not refuted[at, 0], WORST_FIRST[statuses[at]], slack[at, 0]),
        )
        figure, status = defined[worst], statuses[worst]
        if gaps and status is not Status.FAILED:
            return undefined
        firm = {Status.MET: certain[0], Status.FAILED: refuted[worst, 0]}
        found: dict[str, object] = {
            "status": status,
            "marginal": not firm.get(status, True),
            "left_out": left_out if status is Status.MET else None,
            "by_regression": figure is not weighted[worst],
            "inside": bool(slack[:, 0].min() >= 0),
            "attribute": figure.attribute,
            "group": figure.group,
            "value": figure.value,
            "low": figure.low,
            "high": figure.high,
        }
        if status is Status.INCONCLUSIVE:
            unsettled = [
                (each, uncertainty.lasting)
                for each, uncertainty, own in zip(defined, known, statuses, strict=True)
                if own is Status.INCONCLUSIVE
            ]
            found["more_people"] = _more_people(unsettled, allowed, self.people)
        if not gaps:
            found["splits_met"] = [_met_in_split(defined, at, allowed) for at in range(self.splits)]
            both = record.estimates(criterion.metric, criterion.attributes, self.test_set)
            values = [each.value for each in both if each.value is not None]
            found["value_span"] = (min(values), max(values))
        return AssessedDraws(
            base.model_copy(update=found),
            undefined.slack if gaps else slack.min(axis=0),
            certain,
            np.asarray(refuted.any(axis=0)),
        )

    def _lost(self, criterion: Criterion) -> dict[str, str]:
        lost = self.candidate.record.lost_segments.get(self.test_set, ())
        own = (name for name in lost if name.startswith(f"{criterion.within}="))
        return next(({"reason": f"it has no output in {name}"} for name in own), {})

    def _worse_estimate(self, figure: Figure, allowed: Range) -> Figure:
        """Weighting by probabilities shrinks a gap, so it cannot alone put a figure in range."""
        other = self.candidate.record.regressed(figure, self.test_set)
        if other is None or allowed.slack(np.array([other.value, figure.value])).argmin():
            return figure
        return figure._replace(value=other.value, split_values=other.split_values)

    def _unless_overturned(self, figure: Figure, allowed: Range) -> Figure:
        """It has no value to go by, if those who are withheld could take it past a threshold."""
        if figure.value is None:
            return figure
        low, high = np.round(self.candidate.uncertainty[figure.key(self.test_set)].span, 10)
        if allowed.holds(low, high) or allowed.excludes(low, high):
            return figure
        return figure._replace(value=None, reason="the people who are withheld could overturn it")

    def assess_deployed(self, criterion: Criterion, metric: MetricInfo) -> AssessedDraws:
        """A default is set aside where a model of its kind has no such metric."""
        lacking = self.candidate.record.not_computed.get(metric.base)
        if not (criterion.default and lacking):
            return self.assess(criterion, metric)
        aside = Assessment(
            criterion=criterion.id,
            status=Status.SET_ASIDE,
            reason=lacking,
            splits_met=[False] * self.splits,
        )
        always = np.ones(DRAWS, bool)
        return AssessedDraws(aside, np.full(DRAWS, np.inf), always, ~always)


def _left_out(
    figures: Sequence[Figure], known: Sequence[Uncertainty], allowed: Range, metric: MetricInfo
) -> tuple[str, str] | None:
    """A group under 2% that is so clearly the highest that some ratio against it would fail."""
    if not (metric.parity and metric.direction == "higher"):
        return None
    for figure, uncertainty in zip(figures, known, strict=True):
        least = uncertainty.lenient[0]
        others = (f for f in figures if f.attribute == figure.attribute and f is not figure)
        if least > 1 and any(other.limits[1] / least < allowed.low for other in others):
            return figure.attribute, figure.group
    return None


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
    covered = {figure.attribute for figure in assessed}
    if criterion.within:
        return _segment_gaps(criterion, covered)
    for attribute in (name for name in criterion.attributes if name not in covered):
        return {
            "reason": f"there are {TOO_FEW}"
            if attribute == OVERALL
            else f"the groups of {attribute} have {TOO_FEW}"
        }
    return {}


def _segment_gaps(criterion: Criterion, covered: Collection[str]) -> dict[str, str]:
    """A segment with nobody to compare is like a small group, but not all may be so."""

    def attributes(names: Collection[str]) -> set[str]:
        return {name.partition(within("", f"{criterion.within}="))[0] for name in names}

    for attribute in sorted(attributes(criterion.attributes) - attributes(covered)):
        return {"reason": f"in every segment, {attribute} has {TOO_FEW}"}
    return {}


def _met_in_split(figures: Sequence[Figure], split: int, allowed: Range) -> bool:
    values = [value for figure in figures if (value := figure.split_values[split]) is not None]
    return bool(values) and allowed.low <= min(values) and max(values) <= allowed.high


def _more_people(
    unsettled: Sequence[tuple[Figure, float]], allowed: Range, people: int
) -> int | None:
    """How many more would settle the criterion if the estimates stayed put, if that is practical.

    Meeting it takes every group. Failing it takes just one of those that are outside.
    """
    growth: dict[bool, list[float]] = {True: [], False: []}
    for figure, lasting in unsettled:
        assert figure.value is not None
        (low, high), value = figure.limits, figure.value
        down, up = value - allowed.low, allowed.high - value
        if inside := min(down, up) >= 0:
            sides = [(value - low, down), (high - value, up)]
        else:
            sides = [(high - value, -down) if down < 0 else (value - low, -up)]
        # A lopsided interval evens out as it narrows, so its short side gains less. And on few
        # people a score interval is narrower than their number accounts for.
        few = 1 + z_of(ALPHA) ** 2 / max(figure.n, 1)
        growth[inside] += [
            few * _growth(max(reach, (high - low) / 2), room, lasting)
            for reach, room in sides
            if reach >= room and reach > 0
        ]
    needed = min(growth[False]) if growth[False] else max(growth[True], default=math.inf)
    if needed > MOST_GROWTH:
        return None
    more = max(people * (needed - 1), 10)
    step = 10 ** int(math.log10(more) - 1)
    return int(math.ceil(more / step) * step)


def _growth(reach: float, room: float, lasting: float) -> float:
    """But for its `lasting` part, an interval narrows with the root of the sample."""
    return (reach**2 - lasting**2) / (room**2 - lasting**2) if room > lasting else math.inf
