"""Sets each finalist against the deployed or plain model, on the audit's test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.measurement.intervals import ALPHA
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.result.figures import OVERALL, Figure
from fairstab_report.result.metrics import Accepted, MetricInfo, Roles
from fairstab_report.result.search import Change, Contrast, Effect, Finalist, GroupValue, Search
from fairstab_report.result.selection import Selection, Status, Tier, Verdict
from fairstab_report.selection.comparison import NEGLIGIBLE, paired_margin
from fairstab_report.selection.criteria import attributes_for, search_metrics

# A metric, and the attributes that it is taken on.
Measure = tuple[str, tuple[str, ...]]


def group_value(figure: Figure) -> GroupValue:
    assert figure.value is not None
    return GroupValue(
        metric=figure.metric, attribute=figure.attribute, group=figure.group, value=figure.value
    )


def change_in(after: Array, before: Array) -> Change | None:
    """From two series of draws."""
    value, margin = float(after[0] - before[0]), float(paired_margin(after, before))
    if np.isnan(value):
        return None
    value, low, high = (round(each, 10) + 0.0 for each in (value, value - margin, value + margin))
    return Change(value=value, low=low, high=high)


def in_own_units(metric: MetricInfo, merit: Array) -> Array:
    return merit if metric.direction == "higher" else -merit


@dataclass(frozen=True)
class Contraster:
    config: Config
    metrics: Mapping[str, MetricInfo]
    roles: Roles
    selection: Selection
    measured: Mapping[str, Measurements]

    def completed(self, search: Search) -> Search:
        """The record, with what the audit made of its finalists."""
        ranked = [standing.candidate for standing in self.selection.ranking]
        plain = [self.config.incumbent] if self.config.incumbent else self.config.models
        baseline = next((name for name in ranked if name in plain), None)
        if baseline is None:
            return search
        finalists = [
            self._judged(each, baseline) if each.candidate in ranked else each
            for each in search.finalists
        ]
        return search.model_copy(update={"baseline": baseline, "finalists": finalists})

    @property
    def _objective(self) -> Measure:
        name = self.selection.objective
        return name, tuple(attributes_for(self.metrics[name], None, self.config))

    def _judged(self, finalist: Finalist, baseline: str) -> Finalist:
        """Every candidate and every measure is one more chance of a gain by luck.

        The objective has half of the 5%, as it has in the ranking, and the others share the rest.
        """
        criteria, selection = self.selection.criteria, self.selection
        measures: dict[Measure, Accepted] = {self._objective: (None, None)}
        measures |= {(c.metric, tuple(c.attributes)): c.accepted for c in criteria}
        for name in search_metrics(self.roles):
            measures.setdefault((name, (OVERALL,)), (None, None))
        pair, contrasts = (self.measured[baseline], self.measured[finalist.candidate]), {}
        for measure, accepted in measures.items() if selection.paired else ():
            chances = selection.contenders * (1 if measure == self._objective else len(measures))
            if contrast := self._contrast(pair, measure, accepted, ALPHA / chances):
                contrasts[measure] = contrast
        gains = [measure for measure, each in contrasts.items() if each.effect is Effect.GAIN]
        better = self._is_better(finalist.candidate, baseline, gains)
        return finalist.model_copy(update={"contrasts": [*contrasts.values()], "better": better})

    def _is_better(self, name: str, baseline: str, gains: Sequence[Measure]) -> bool:
        own, theirs = self.selection.standing(name), self.selection.standing(baseline)
        assert own
        assert theirs
        unfit = theirs.verdict is Verdict.FAILS or self.measured[baseline].record.barred
        if own.verdict is Verdict.QUALIFIES and unfit:
            return True
        wanting = [
            (criterion.metric, tuple(criterion.attributes))
            for criterion, found in zip(self.selection.criteria, theirs.assessments, strict=True)
            if found.status is not Status.MET
        ]
        sound = own.tier is not Tier.MISSES and own.verdict is not Verdict.FAILS
        return (
            sound and own.rank < theirs.rank and not {self._objective, *wanting}.isdisjoint(gains)
        )

    def _contrast(
        self, pair: Sequence[Measurements], measure: Measure, accepted: Accepted, alpha: float
    ) -> Contrast | None:
        """On the groups for which both have a value, unless the baseline has none at all."""
        metric, test_set = self.metrics[measure[0]], self.selection.compared_on
        old, new = (
            {figure.key(test_set): figure for figure in each.record.estimates(*measure, test_set)}
            for each in pair
        )
        groups = [group for group in new if group in old or not old]
        if not groups:
            return None
        directed = metric.direction != "none" or accepted != (None, None)

        def worst(side: Measurements, figures: Sequence[Figure]) -> tuple[GroupValue, Array]:
            draws = np.array([side.draws(figure, test_set) for figure in figures])
            merits = metric.merit(draws, accepted) if directed else draws
            return group_value(figures[int(merits[:, 0].argmin())]), merits.min(axis=0)

        after, ours = worst(pair[1], [new[group] for group in groups])
        found = Contrast(
            attributes=[*measure[1]], before=None, after=after, change=None, effect=None
        )
        if not old:
            return found
        before, theirs = worst(pair[0], [old[group] for group in groups])
        gain, effect = ours[0] - theirs[0], Effect.UNCLEAR
        if gain > paired_margin(ours, theirs, alpha) + NEGLIGIBLE:
            effect = Effect.GAIN
        elif -gain > paired_margin(ours, theirs) + NEGLIGIBLE:
            effect = Effect.COST
        if metric.direction != "none":
            ours, theirs = in_own_units(metric, ours), in_own_units(metric, theirs)
        update = {"before": before, "change": change_in(ours, theirs)}
        return found.model_copy(update=update | {"effect": effect if directed else None})
