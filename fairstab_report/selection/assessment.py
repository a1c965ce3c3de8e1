"""Holds one candidate's figures against one criterion."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.intervals import ALPHA, z_of
from fairstab_report.measurement.measurements import (
    DRAWS,
    Measurements,
    SpannedEstimate,
    Uncertainty,
)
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
class _AssessedGroup:
    """One group's figure against a range. The arrays are as in `AssessedDraws`."""

    figure: Figure
    by_regression: bool
    unshrunk: bool
    uncertainty: Uncertainty
    status: Status
    slack: Array
    certain: Array
    refuted: Array

    @property
    def worst_first(self) -> tuple[bool, int, float]:
        return not self.refuted[0], WORST_FIRST[self.status], self.slack[0]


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
        record, allowed = self.candidate.record, Range.of(criterion, metric)
        figures = [
            self._unless_overturned(figure, allowed)
            for figure in record.select(criterion.metric, criterion.attributes, self.test_set)
        ]
        lacking = record.not_computed.get(metric.base)
        gaps = _gaps(criterion, figures, lacking) or self._lost(criterion)
        blank = Assessment(
            criterion=criterion.id,
            status=Status.UNDEFINED,
            splits_met=[False] * self.splits,
            not_assessed=[(f.attribute, f.group) for f in figures if not f.assessed],
        )
        groups = [self._assess_group(f, allowed) for f in figures if f.value is not None]
        worst = min(groups, key=lambda group: group.worst_first, default=None)
        no_slack, never = np.full(DRAWS, np.nan), np.zeros(DRAWS, bool)
        if worst is None or (gaps and worst.status is not Status.FAILED):
            return AssessedDraws(blank.model_copy(update=gaps), no_slack, never, never)
        left_out = None if self.excuses else _left_out(groups, allowed, metric)
        slack = np.min([group.slack for group in groups], axis=0)
        certain = never if left_out else np.all([group.certain for group in groups], axis=0)
        refuted = np.any([group.refuted for group in groups], axis=0)
        found = _told_by(worst) | {"inside": bool(slack[0] >= 0)}
        if worst.status is Status.MET:
            found |= {"marginal": not certain[0], "left_out": left_out}
        elif worst.status is Status.FAILED:
            found["marginal"] = not worst.refuted[0]
        else:
            found["more_people"] = _more_people(groups, allowed, self.people)
        if not gaps:
            found["splits_met"] = [_met_in_split(groups, at, allowed) for at in range(self.splits)]
            found["value_span"] = self._value_span(criterion)
        assessment = blank.model_copy(update=found)
        return AssessedDraws(assessment, no_slack if gaps else slack, certain, refuted)

    def _assess_group(self, weighted: Figure, allowed: Range) -> _AssessedGroup:
        # An estimate that shrinks a gap cannot alone put a figure in range.
        estimates = self._estimates(weighted)
        worst = int(allowed.slack(np.array([each.value for each in estimates])).argmin())
        figure = estimates[worst]
        uncertainty = self.candidate.uncertainty[figure.key(self.test_set)]
        draws = self.candidate.draws(weighted, self.test_set)
        draws += figure.value - draws[0]
        # In a resample, each interval is taken to move with its value. The move is worked out
        # first, so that in the audit's own draw it is exactly 0.
        moves = draws - draws[0]
        limits, strict, lenient = (
            np.array(ends)[:, None] + moves
            for ends in (figure.limits, uncertainty.strict, uncertainty.lenient)
        )
        return _AssessedGroup(
            figure=figure,
            by_regression=worst > 0,
            unshrunk=worst > 1,
            uncertainty=uncertainty,
            status=allowed.status(figure),
            slack=allowed.slack(draws),
            certain=allowed.holds(*limits) & allowed.holds(*strict),
            refuted=allowed.excludes(*limits) & allowed.excludes(*lenient),
        )

    def _value_span(self, criterion: Criterion) -> tuple[float, float]:
        """The least and the most of any group, by any of its estimates."""
        record = self.candidate.record
        figures = record.select(criterion.metric, criterion.attributes, self.test_set)
        estimates = (each for f in figures if f.value is not None for each in self._estimates(f))
        values = [each.value for each in estimates if each.value is not None]
        return min(values), max(values)

    def _lost(self, criterion: Criterion) -> dict[str, str]:
        lost = self.candidate.record.lost_segments.get(self.test_set, ())
        own = (name for name in lost if name.startswith(f"{criterion.within}="))
        return next(({"reason": f"it has no output in {name}"} for name in own), {})

    def _estimates(self, figure: Figure) -> list[Figure]:
        """Itself, and from probabilities those by regression: as it is, and with nothing shrunk."""
        other = self.candidate.record.regressed(figure, self.test_set)
        if other is None:
            return [figure]
        found = [figure, figure._replace(value=other.value, split_values=other.split_values)]
        plain, *unshrunk = self.candidate.uncertainty[other.key(self.test_set)].readings
        for each in unshrunk:
            move = each.value - plain.value
            splits = tuple(None if own is None else own + move for own in other.split_values)
            found.append(figure._replace(value=round(each.value, 10), split_values=splits))
        return found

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


def _told_by(worst: _AssessedGroup) -> dict[str, object]:
    """The fields of an `Assessment` that are those of its worst group."""
    figure = worst.figure
    return {
        "status": worst.status,
        "by_regression": worst.by_regression,
        "unshrunk": worst.unshrunk,
        "attribute": figure.attribute,
        "group": figure.group,
        "value": figure.value,
        "low": figure.low,
        "high": figure.high,
    }


def _left_out(
    groups: Sequence[_AssessedGroup], allowed: Range, metric: MetricInfo
) -> tuple[str, str] | None:
    """A group under 2% that is so clearly the highest that some ratio against it would fail."""
    if not (metric.parity and metric.direction == "higher"):
        return None
    figures = [group.figure for group in groups]
    for group in groups:
        figure, least = group.figure, group.uncertainty.lenient[0]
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


def _met_in_split(groups: Sequence[_AssessedGroup], split: int, allowed: Range) -> bool:
    values = [value for each in groups if (value := each.figure.split_values[split]) is not None]
    return bool(values) and allowed.low <= min(values) and max(values) <= allowed.high


def _more_people(groups: Sequence[_AssessedGroup], allowed: Range, people: int) -> int | None:
    """How many more would settle the criterion if the estimates stayed put, if that is practical.

    Meeting it takes every group. Failing it takes just one of those that are outside.
    """
    to_meet: list[float] = []
    to_fail: list[float] = []
    for group in (each for each in groups if each.status is Status.INCONCLUSIVE):
        readings = group.uncertainty.readings
        values = [each.value for each in readings]
        ends = np.array(min(values)), np.array(max(values))
        growth = max(_settling(each, allowed, group.figure.n) for each in readings)
        if allowed.excludes(*ends):
            to_fail.append(growth)
        else:  # More people bring no two estimates together.
            to_meet.append(growth if allowed.holds(*ends) else math.inf)
    needed = min(to_fail, default=max(to_meet, default=math.inf))
    if needed > MOST_GROWTH:
        return None
    more = max(people * (needed - 1), 10)
    step = 10 ** int(math.log10(more) - 1)
    return int(math.ceil(more / step) * step)


def _settling(reading: SpannedEstimate, allowed: Range, people: int) -> float:
    """How many times its people would put its interval on its own side of the range's ends."""
    value, low, high, lasting = reading
    down, up = value - allowed.low, allowed.high - value
    if min(down, up) >= 0:
        sides = [(value - low, down), (high - value, up)]
    else:
        sides = [(high - value, -down) if down < 0 else (value - low, -up)]
    # A lopsided interval evens out as it narrows, so its short side gains less. And on few people
    # a score interval is narrower than their number accounts for.
    few = 1 + z_of(ALPHA) ** 2 / max(people, 1)
    return max(
        (
            few * _growth(max(reach, (high - low) / 2), room, lasting)
            for reach, room in sides
            if reach >= room and reach > 0
        ),
        default=1,
    )


def _growth(reach: float, room: float, lasting: float) -> float:
    """But for its `lasting` part, an interval narrows with the root of the sample."""
    return (reach**2 - lasting**2) / (room**2 - lasting**2) if room > lasting else math.inf
