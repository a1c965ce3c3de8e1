"""What is stored of the search for a better model."""

from enum import StrEnum

from pydantic import JsonValue

from fairstab_report.result.record import Record


class Fate(StrEnum):
    """How far a trial got."""

    FAILED = "failed"
    NEARLY_CONSTANT = "nearly constant"
    OTHER_SHARE = "at another share"
    DROPPED = "dropped early"
    SHORTLISTED = "shortlisted"
    FINALIST = "finalist"


class Reason(StrEnum):
    """Why a trial is a finalist."""

    BEST = "best"
    NEAREST = "nearest"
    STEADIEST = "steadiest"
    LEAST_DISPARATE = "least disparate"


class GroupValue(Record):
    metric: str
    attribute: str
    group: str
    value: float


class Showing(Record):
    """How a model did on the search's rows.

    Attributes:
        objective: the worst group's value, or for a parity metric its distance from parity.
        disparity: the furthest that any group is from parity, less the allowance for a small one.
        gap: the figure that is most surely far from parity.
        misses: the ids of the criteria that it misses.
    """

    objective: float | None
    disparity: float | None
    gap: GroupValue | None
    churn: float | None
    share: float | None
    misses: list[str]


class TrialRecord(Record):
    """`settings` are the parameters that the search set. `attribute` is what it is reweighed by."""

    number: int
    model: str
    settings: dict[str, JsonValue]
    dropped: list[str]
    attribute: str | None
    level: float
    fate: Fate
    showing: Showing | None


class Change(Record):
    """A paired difference, and its 95% interval."""

    value: float
    low: float
    high: float


class Effect(StrEnum):
    GAIN = "gain"
    COST = "cost"
    UNCLEAR = "within noise"


class Contrast(Record):
    """A finalist against the baseline on one metric, each by its worst group.

    For a metric that should equal its ideal, `change` is in the distance from that. There is no
    `effect` where neither more nor less is better, and nothing to compare without a `before`.
    """

    attributes: list[str]
    before: GroupValue | None
    after: GroupValue
    change: Change | None
    effect: Effect | None


class Finalist(Record):
    """`config` is the YAML that makes it a candidate of any audit.

    It is `better` if it ranks above the baseline, meets the criteria by its estimates, and gains on
    the objective or on a criterion that the baseline is not shown to meet.
    """

    candidate: str
    trial: int
    reasons: list[Reason]
    config: str
    contrasts: list[Contrast] = []
    better: bool = False


class LeftOut(Record):
    """What the model does without one feature. `gap` is the value that is left."""

    feature: str
    gap: float
    gap_change: Change
    objective_change: Change | None
    nearly_constant: bool


class Carriers(Record):
    """The features that carry a model's worst gap, from the one whose absence narrows it most.

    `untried` counts those that go least with the gap's attribute, and were passed over.
    """

    model: str
    gap: GroupValue
    features: list[LeftOut]
    untried: int


class Search(Record):
    """Trials and references are measured on the search's own people, finalists on the test rows.

    Attributes:
        references: the config's models, as they are.
        never_used: the features that no trial has, being protected attributes or leaks.
        failure: the kind of error of the first trial that had one.
        gaps: the metrics that disparity is measured in.
        baseline: the deployed model, or else the highest ranked of the config's plain ones.
    """

    people: int
    rows: int
    folds: int
    fits: int
    never_used: list[str]
    failure: str | None
    gaps: list[str]
    references: dict[str, Showing]
    trials: list[TrialRecord]
    carriers: Carriers | None
    finalists: list[Finalist]
    baseline: str | None = None

    def finalist(self, name: str) -> Finalist | None:
        return next((each for each in self.finalists if each.candidate == name), None)
