"""What candidates are held against in a chart or a diff: a metric, where, and its criterion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairstab_report.report.charts import Axis, Chart, Series, Size, make_chart
from fairstab_report.report.wording import interval, join, number, where
from fairstab_report.result.figures import OVERALL, REGRESSION, Figure, open_ended
from fairstab_report.result.metrics import Accepted, Family, MetricInfo
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Criterion, Status


def title_of(metric: MetricInfo, attributes: Sequence[str]) -> str:
    if list(attributes) == [OVERALL]:
        return metric.label
    if len(attributes) == 1:
        return f"{metric.label} by {attributes[0]}"
    return f"{metric.label}, worst group"


def objective_title(objective: MetricInfo) -> str:
    if objective.direction == "equal":
        return f"{objective.label}, worst distance from parity"
    return f"{objective.label}, worst group" if objective.parity else objective.label


@dataclass(frozen=True)
class Yardstick:
    """A metric on some attributes. A candidate is shown by its worst group there.

    Without a `test_set`, that is on the rows that the candidate is judged on.
    """

    result: Result
    metric: MetricInfo
    attributes: Sequence[str]
    criterion: Criterion | None = None
    test_set: str | None = None

    @property
    def title(self) -> str:
        if self.criterion and self.criterion.within:
            return self.criterion.label
        return title_of(self.metric, self.attributes)

    @property
    def accepted(self) -> Accepted:
        return self.criterion.accepted if self.criterion else (None, None)

    @property
    def covering(self) -> list[Criterion]:
        """The criteria on its metric that cover its attributes, perhaps among others."""
        return [
            c
            for c in self.result.selection.criteria
            if c.metric == self.metric.name
            and {*self.attributes} <= {*c.attributes}
            and not c.behind_best
        ]

    @property
    def shaded(self) -> Accepted:
        """What all of those accept."""
        lows = (c.min for c in self.covering if c.min is not None)
        highs = (c.max for c in self.covering if c.max is not None)
        return max(lows, default=None), min(highs, default=None)

    def merit(self, value: float) -> float:
        return self.metric.merit(value, self.accepted)

    def figures(self, candidate: str) -> list[Figure]:
        """Those of every group that has a value."""
        figures = self.result.candidate(candidate).select(
            self.metric.name, self.attributes, self.test_set
        )
        return [figure for figure in figures if figure.value is not None]

    def worst(self, candidate: str) -> Figure | None:
        """By the estimates alone. Of a group from probabilities, both estimates count."""
        return min(self.estimates(candidate), key=lambda f: self.merit(f.value or 0), default=None)

    def figure(self, candidate: str) -> Figure | None:
        """Its mark: the group that is furthest outside what is shaded, or else the worst one."""
        low, high = open_ended(*self.shaded)

        def excess(figure: Figure) -> float:
            return max(low - (figure.value or 0), (figure.value or 0) - high)

        outside = [figure for figure in self.estimates(candidate) if excess(figure) > 0]
        return max(outside, key=excess) if outside else self.worst(candidate)

    def estimates(self, candidate: str) -> Iterator[Figure]:
        """Its figures, each followed by any estimate by regression in the interval of both."""
        record = self.result.candidate(candidate)
        for figure in self.figures(candidate):
            yield figure
            if other := record.regressed(figure, self.test_set or record.judged_on):
                yield figure._replace(value=other.value, rows=REGRESSION)

    def undefined(self, candidates: Sequence[str]) -> Iterator[str]:
        """Sentences on those whose other groups give them a mark, though they cannot be judged."""
        for criterion in self.covering:
            at = self.result.selection.criteria.index(criterion)
            names = [
                standing.candidate
                for standing in self.result.selection.ranking
                if standing.candidate in candidates
                and standing.assessments[at].status is Status.UNDEFINED
            ]
            if names:
                yield f"{criterion.id} is undefined for {join(names, len(names))}, wherever drawn."

    def describe(self, figure: Figure) -> str:
        group = f" ({where(self.result, figure)})" if where(self.result, figure) else ""
        how = " by regression" if figure.rows == REGRESSION else ""
        return f"{self.metric.label}{group}: {number(figure.value)}{how} ({interval(figure)})"


def metric_yardstick(result: Result, name: str, attributes: Sequence[str] = ()) -> Yardstick:
    """With the range of the criterion that is on this metric and these attributes, if one is."""
    metric = result.metrics[name]
    attributes = list(attributes or (result.attribute_names if metric.parity else [OVERALL]))
    for yardstick in criterion_yardsticks(result):
        if (yardstick.metric, yardstick.attributes) == (metric, attributes):
            return yardstick
    return Yardstick(result, metric, attributes)


def chart_against(
    title: str,
    series: Sequence[Series],
    x: Yardstick | Axis,
    y: Yardstick | Axis,
    *,
    caption: str = "",
    size: Size = "third",
) -> Chart | None:
    """A chart that shades what the criteria on its yardsticks accept.

    With one yardstick, the title is taken to name it.
    """
    yardsticks = [each for each in (y, x) if isinstance(each, Yardstick)]

    def axis(given: Yardstick | Axis) -> str | Axis:
        if isinstance(given, Axis):
            return given
        return given.title if len(yardsticks) > 1 else ""

    return make_chart(
        title,
        series,
        axis(x),
        axis(y),
        caption=caption,
        x_range=x.shaded if isinstance(x, Yardstick) else (None, None),
        y_range=y.shaded if isinstance(y, Yardstick) else (None, None),
        criteria=list(dict.fromkeys(c.id for each in yardsticks for c in each.covering)),
        size=size,
    )


def caveats(result: Result, drawn: Sequence[str], *yardsticks: Yardstick) -> str:
    """The caption of a chart that has a mark for each of the candidates that are `drawn`."""
    lacking = [c.name for c in result.candidates if c.name not in drawn]
    said = [f"No value: {join(lacking, len(lacking))}."] if lacking else []
    return " ".join([*said, *(text for each in yardsticks for text in each.undefined(drawn))])


def criterion_yardsticks(result: Result) -> list[Yardstick]:
    criteria = (criterion for criterion in result.selection.criteria if not criterion.behind_best)
    return [Yardstick(result, result.metrics[c.metric], c.attributes, c) for c in criteria]


def family_yardstick(result: Result, family: Family) -> Yardstick:
    """The family's first criterion, or else the outcome's headline metric for it."""
    for yardstick in criterion_yardsticks(result):
        if yardstick.criterion and yardstick.criterion.family is family:
            return yardstick
    return metric_yardstick(result, result.roles.headline[family])
