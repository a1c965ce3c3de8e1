"""Which metric stands for each of the four criteria in charts, and a candidate's figure for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairstab_report.records import OVERALL, Criterion, Figure, MetricInfo
from fairstab_report.report.charts import Range
from fairstab_report.report.formats import interval, number, where
from fairstab_report.result.model import Result

# The parity metrics that the heatmap and the subgroup tables always show.
MAIN_PARITY = (
    "impact_ratio",
    "accuracy_difference",
    "fpr_difference",
    "fnr_difference",
    "label_stability_ratio",
    "std_difference",
)
USUAL = {
    "C1": "accuracy",
    "C2": "fpr_difference",
    "C3": "label_stability",
    "C4": "label_stability_ratio",
}


@dataclass(frozen=True)
class View:
    """A metric on some attributes. A candidate is shown by its worst group there."""

    result: Result
    metric: MetricInfo
    attributes: Sequence[str]
    criterion: Criterion | None = None

    @property
    def title(self) -> str:
        if list(self.attributes) == [OVERALL]:
            return self.metric.label
        return (
            f"{self.metric.label} by {self.attributes[0]}"
            if len(self.attributes) == 1
            else f"{self.metric.label}, worst group"
        )

    @property
    def accepted(self) -> Range:
        return (self.criterion.min, self.criterion.max) if self.criterion else (None, None)

    def merit(self, value: float) -> float:
        """Higher is better."""
        if self.metric.direction == "equal":
            return -abs(value - (self.metric.ideal or 0))
        if self.metric.direction == "none":  # Only its criterion says which way is better.
            low, high = self.accepted
            return min(
                math.inf if low is None else value - low, math.inf if high is None else high - value
            )
        return -value if self.metric.direction == "lower" else value

    def figure(self, candidate: str) -> Figure | None:
        """The figure of the group that decides the criterion, or else of the worst one."""
        standing = self.result.standing(candidate)
        if self.criterion and standing:
            decided = next(a for a in standing.assessments if a.criterion == self.criterion.id)
            if decided.value is not None:
                return self.result.figure(
                    candidate, self.metric.name, decided.attribute or "", decided.group or ""
                )
        figures = [
            f
            for attribute in self.attributes
            for f in self.result.figures(candidate, self.metric.name, attribute)
        ]
        return min(
            (f for f in figures if f.value is not None),
            key=lambda f: self.merit(f.value or 0),
            default=None,
        )

    def describe(self, figure: Figure) -> str:
        group = f" ({where(figure)})" if where(figure) else ""
        return f"{self.metric.label}{group}: {number(figure.value)} ({interval(figure)})"


def metric_view(result: Result, name: str, attributes: Sequence[str] = ()) -> View:
    """A view of a metric, with the range of the criterion that is on it, if one is."""
    metric = result.metrics[name]
    everywhere = [attribute.name for attribute in result.data.attributes]
    attributes = list(attributes or (everywhere if metric.parity else [OVERALL]))
    matches = (
        c
        for c in result.selection.criteria
        if (c.metric, c.attributes) == (name, attributes) and not c.behind_best
    )
    return View(result, metric, attributes, next(matches, None))


def criterion_views(result: Result) -> list[View]:
    criteria = (criterion for criterion in result.selection.criteria if not criterion.behind_best)
    return [View(result, result.metrics[c.metric], c.attributes, c) for c in criteria]


def family_view(result: Result, family: str) -> View:
    for view in criterion_views(result):
        if view.criterion and view.criterion.family == family:
            return view
    return metric_view(
        result, "impact_ratio" if family == "C2" and not result.data.target else USUAL[family]
    )
