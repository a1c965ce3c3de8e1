"""What each metric name means, and which metric plays which role."""

from enum import StrEnum
from typing import TYPE_CHECKING, Literal, TypeVar

from fairstab_report.result.figures import open_ended
from fairstab_report.result.record import Record

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Direction = Literal["higher", "lower", "equal", "none"]
MetricFamily = Literal["error", "outcome", "stability", "uncertainty"]
# The lowest and the highest accepted value. None is an open end.
Accepted = tuple[float | None, float | None]
Values = TypeVar("Values", float, "NDArray[np.float64]")


class Family(StrEnum):
    """The four kinds of criterion."""

    ACCURACY = "C1"
    ERROR_PARITY = "C2"
    STABILITY = "C3"
    STABILITY_PARITY = "C4"

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


class MetricInfo(Record):
    name: str
    label: str
    meaning: str
    family: MetricFamily
    direction: Direction
    ideal: float | None
    base: str
    parity: bool
    custom: bool
    # Whether it depends on the config's costs.
    priced: bool = False

    def merit(self, value: Values, accepted: Accepted = (None, None)) -> Values:
        """The value on a scale where higher is better.

        Where neither more nor less is better, that is how far inside `accepted` it lies.
        """
        if self.direction == "higher":
            return value
        if self.direction == "lower":
            return -value
        if self.direction == "equal":
            return -abs(value - (self.ideal or 0))
        from numpy import minimum  # The commands that only read a result start sooner without it.

        low, high = open_ended(*accepted)
        return minimum(value - low, high - value)


class Roles(Record):
    """The metrics that selection, the report and the diff use. Each kind of outcome has its own.

    Attributes:
        headline: the metric that stands for each of C1 to C4 where no criterion names one.
        error_gaps: the parity metrics that tell whether errors fall on one group.
        recall: how many of the positives are found.
        denials: how often the favorable outcome is wrongly denied, where that is the positive
            class and where it is not.
        rate: what a group receives. The model under review has it, with or without labels.
        rate_gaps: compare what groups receive, where there are no labels. The first is tested.
        impact: compares what a group receives with what the best-treated group does.
        adjusted: the gap in what groups receive that is left at equal controls.
        ordering: how good the scores are, whatever the cut-off.
        churn: how much retraining changes what a person gets, free of any unit.
        spread: how much a person's score moves over retrainings.
        spread_gap: compares that between groups.
        complements: metrics whose gaps only mirror another's, and so get no sentence.
        overall: the columns that candidates are ranked on, metric by metric.
        parity: the parity metrics that tables always show.
        by_group: the metrics that are always shown for each group.
        group_errors: the metrics of accuracy for each group.
        by_share: the metrics that are followed as the share of positive decisions changes.
    """

    headline: dict[Family, str]
    error_gaps: list[str]
    recall: str | None
    denials: tuple[str, str]
    rate: str
    rate_gaps: list[str]
    impact: str
    adjusted: str
    ordering: str
    churn: str
    spread: str
    spread_gap: str
    complements: list[str]
    overall: list[str]
    parity: list[str]
    by_group: list[str]
    group_errors: list[str]
    by_share: list[str] = []

    @property
    def accuracy(self) -> str:
        return self.headline[Family.ACCURACY]

    @property
    def stability(self) -> str:
        return self.headline[Family.STABILITY]

    @property
    def stability_parity(self) -> str:
        return self.headline[Family.STABILITY_PARITY]
