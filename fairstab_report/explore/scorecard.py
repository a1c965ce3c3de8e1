"""Holds a trial to the audit's criteria, on the search's fewer people."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.intervals import ALPHA, z_of
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.result.figures import OVERALL, TEST, Figure
from fairstab_report.result.metrics import MetricInfo, Roles
from fairstab_report.result.rules import RuleKind
from fairstab_report.result.search import Fate
from fairstab_report.result.selection import Criterion, Tier
from fairstab_report.selection.assessment import Range
from fairstab_report.selection.comparison import Comparison

# A model is nearly constant if it gives its rarer decision under this share as often as it should.
NEARLY_CONSTANT = 0.1
# The less steady a fit, the more it gains from the audit's further rows: in ordering, about this
# share of its churn. Without that, the search would always take a model that is too simple.
GROWTH = 0.1


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Values that a trial lacks are NaN.

    Attributes:
        objective: its merit, and then the same in each resample.
        ordering: how well it is expected to put people in order in the audit.
        unsteadiness: its churn over that of coin tosses at its share, so that seldom giving one of
            the decisions does not lower it.
        misses: the ids of the criteria that its estimates miss.
        shortfall: how far it is expected to miss them all in the audit, in `Range.slack`'s units.
        gap: the figure that is most surely far from parity, on the criteria of error parity.
        even: whether it meets those with room.
        bar: why it can be no finalist.
    """

    measurements: Measurements
    objective: Array
    ordering: float
    churn: float
    unsteadiness: float
    tier: Tier
    misses: list[str]
    shortfall: float
    gap: Figure | None
    disparity: float
    even: bool
    bar: Fate | None


class _Room(NamedTuple):
    """Where one figure lies in its range. `reach` and `doubt` are in the metric's units."""

    figure: Figure
    slack: float
    reach: float
    doubt: float
    ample: bool
    shortfall: float


@dataclass(frozen=True)
class Judge:
    """`gaps` are the criteria that disparity is measured by.

    Attributes:
        where: the attributes of the objective.
        rarer: the share of the rows that have the rarer label. None for amounts.
        narrowing: how wide the audit's intervals will be, over those of the search.
        steadying: the same for how far a figure of stability lies from its ideal.
    """

    metrics: Mapping[str, MetricInfo]
    roles: Roles
    criteria: Sequence[Criterion]
    gaps: Sequence[Criterion]
    objective: MetricInfo
    where: Sequence[str]
    tie_margin: float
    rarer: float | None
    narrowing: float
    steadying: float

    @cached_property
    def wanted(self) -> dict[str, set[str]]:
        """The attributes that each metric is needed on."""
        wanted = {name: {OVERALL} for name in (self.roles.ordering, self.roles.churn)}
        wanted.setdefault(self.objective.name, set()).update(self.where)
        for criterion in (*self.criteria, *self.gaps):
            wanted.setdefault(criterion.metric, set()).update(criterion.attributes)
        return wanted

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self.objective, TEST, self.tie_margin)

    def merit(self, measured: Measurements) -> Array:
        return self._comparison.merit(measured, self.objective, self.where)

    def distance(self, metric: str, value: float) -> float:
        """From parity. A ratio to the highest group has none above 1."""
        info = self.metrics[metric]
        return max(info.merit(float(info.ideal or 0)) - info.merit(value), 0)

    def card(self, measured: Measurements, usual: float | None = None) -> Scorecard:
        """`usual` is how often the config's models give their rarer decision, at most."""
        rooms = {each.id: self._rooms(measured, each) for each in self.criteria}
        misses = [
            name
            for name, found in rooms.items()
            if found is None or any(room.slack < 0 for room in found)
        ]
        shortfall = sum(
            math.inf if found is None else max((room.shortfall for room in found), default=0)
            for found in rooms.values()
        )
        ample = all(room.ample for found in rooms.values() for room in found or ())
        gaps = [room for each in self.gaps for room in self._rooms(measured, each) or ()]
        distances = np.array([self.distance(r.figure.metric, r.figure.value or 0) for r in gaps])
        surely = distances - [room.reach for room in gaps]
        likely = distances - [room.doubt for room in gaps]
        ordering, churn = (
            float(self._comparison.overall(measured, name)[0])
            for name in (self.roles.ordering, self.roles.churn)
        )
        share = rarer_share(measured)
        return Scorecard(
            measurements=measured,
            objective=self.merit(measured),
            ordering=self.metrics[self.roles.ordering].merit(ordering) + GROWTH * churn,
            churn=churn,
            unsteadiness=churn / (2 * share * (1 - share)) if share else churn,
            tier=Tier.MISSES if misses else Tier.MEETS if ample else Tier.MEETS_BY_ESTIMATE,
            misses=misses,
            shortfall=shortfall,
            gap=gaps[np.argmax(surely)].figure if gaps else None,
            disparity=float(likely.max(initial=0)) if gaps else math.nan,
            even=all(room.ample for room in gaps),
            bar=self.bar(measured, usual),
        )

    def bar(self, measured: Measurements, usual: float | None) -> Fate | None:
        """A threshold may ask for a rare decision. Then it is held to the config's models."""
        rule, expected = measured.record.rule, self.rarer
        assert rule  # A trial that failed is never judged.
        if expected is None:  # An amount's churn is relative already, and undefined if it is flat.
            churn = measured.record.select(self.roles.churn, [OVERALL], TEST)
            return Fate.NEARLY_CONSTANT if churn and churn[0].value is None else None
        if rule.wanted is not None:
            expected = min(rule.wanted, 1 - rule.wanted)
        elif rule.kind is not RuleKind.OWN and usual:
            expected = min(expected, usual)
        if rarer_share(measured) <= NEARLY_CONSTANT * expected:
            return Fate.NEARLY_CONSTANT
        return Fate.OTHER_SHARE if rule.missed else None

    def _rooms(self, measured: Measurements, criterion: Criterion) -> list[_Room] | None:
        """None if the trial is of a kind that has no such metric.

        A group whose interval is wider than the range would steer the search by luck. So it gets
        the benefit of the doubt, in full at twice that width, and is not asked for room.
        """
        figures = measured.record.select(criterion.metric, criterion.attributes, TEST)
        # Of groups from probabilities, it goes by the estimate that does not shrink their gaps.
        figures = [measured.record.regressed(figure, TEST) or figure for figure in figures]
        metric, rooms = self.metrics[criterion.metric], []
        allowed, ideal = Range.of(criterion, metric), metric.ideal or 0
        scale = self.steadying if metric.family == "stability" else 1
        for figure in figures:
            if figure.value is not None:
                value = ideal + scale * (figure.value - ideal)
                reach = scale * (figure.limits[1] - figure.limits[0]) / 2
                doubt = min(2 * max(reach - allowed.scale, 0), reach)
                slack = float(allowed.slack(np.array(value))) + doubt / allowed.scale
                needed = 0 if doubt else self.narrowing * reach / allowed.scale
                error = min(reach / allowed.scale, 1) / z_of(ALPHA)
                shortfall = _expected_miss(slack, error)
                rooms.append(_Room(figure, slack, reach, doubt, slack >= needed, shortfall))
        return rooms if figures else None


def _expected_miss(slack: float, error: float) -> float:
    """The mean distance outside the range, if the slack has this standard error."""
    if not (error and math.isfinite(slack)):
        return max(-slack, 0)
    normal, z = NormalDist(), slack / error
    return error * normal.pdf(z) - slack * normal.cdf(-z)


def rarer_share(measured: Measurements) -> float:
    """How often it gives the decision that it gives less often."""
    share = (measured.record.rule and measured.record.rule.share) or 0
    return min(share, 1 - share)
