"""The plain records that the stages fill in and results.json stores."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

OVERALL = "overall"
TEST = "test"
HOLDOUT = "holdout"
TOO_FEW = "too few people"
NOBODY_TO_COMPARE = "too few people to compare with"

# A metric, an attribute and a group.
Cell = tuple[str, str, str]
Status = Literal["met", "inconclusive", "failed", "undefined"]
Direction = Literal["higher", "lower", "equal", "none"]
Family = Literal["error", "outcome", "stability", "uncertainty"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Figure(NamedTuple):
    """One metric for one group: the `all` figure, its 95% interval, and each split's figure.

    An undefined value is None and has a reason. So is the open end of an unbounded interval.
    """

    attribute: str
    group: str
    rows: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None
    p_value: float | None
    split_values: tuple[float | None, ...]
    split_n: tuple[int, ...]

    @property
    def assessed(self) -> bool:
        """False where a small group is why it has no value. It then decides no criterion."""
        return self.reason not in (TOO_FEW, NOBODY_TO_COMPARE)


class MetricInfo(Record):
    name: str
    label: str
    meaning: str
    family: Family
    direction: Direction
    ideal: float | None
    base: str
    parity: bool
    custom: bool


class Finding(Record):
    """Something that a reader should know. `candidates` is empty when it concerns all."""

    kind: str
    level: Literal["warning", "note"]
    text: str
    candidates: list[str] = []


class GroupInfo(Record):
    name: str
    values: list[str]
    rows: int
    base_rate: float | None


class AttributeInfo(Record):
    name: str
    columns: list[str]
    reference: str | None
    groups: list[GroupInfo]
    unknown: int


class FeatureInfo(Record):
    name: str
    treatment: str
    missing: int


class DataInfo(Record):
    source: str
    sha256: str
    synthetic: bool
    rows_read: int
    rows_used: int
    left_out: dict[str, int]
    target: str | None
    positive: str
    favorable: str
    base_rate: float | None
    weight: str | None
    attributes: list[AttributeInfo]
    features: list[FeatureInfo]
    test_set_hashes: dict[str, str]


class RepairEffect(Record):
    """A numeric column's widest gap between group means, in standard deviations."""

    attribute: str
    level: float
    column: str
    before: float
    after: float


class AnnexRate(Record):
    """A Local Law 144 row. Unlike a Figure, it gives the rate of a group of any size."""

    attribute: str
    group: str
    metric: str
    people: int
    rate: float | None
    ratio: float | None
    under_two_percent: bool


class CandidateResult(Record):
    name: str
    model: str
    type: str
    intervention: str
    intervention_label: str
    level: float
    has_levels: bool
    attribute: str | None
    needs_attributes: list[str]
    error: str | None = None
    constant: bool = False
    members: int = 0
    tuned: list[dict[str, Any]] = []
    not_computed: dict[str, str] = {}
    figures: dict[str, list[Figure]] = {}
    annex: list[AnnexRate] = []


class Criterion(Record):
    """A range for a metric. With `behind_best`, for the distance to the best other candidate."""

    id: str
    family: Literal["C1", "C2", "C3", "C4"]
    label: str
    metric: str
    attributes: list[str]
    min: float | None
    max: float | None
    default: bool = False
    behind_best: bool = False


class Assessment(Record):
    """How one candidate stands on one criterion, told by the group that stands worst."""

    criterion: str
    status: Status
    inside: bool = False
    attribute: str | None = None
    group: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    splits_met: list[bool]
    more_people: int | None = None
    not_assessed: list[tuple[str, str]] = []
    value_span: tuple[float, float] | None = None


class Standing(Record):
    """A candidate's place. Tier 1 meets everything, tier 2 by its estimates only, tier 3 not."""

    candidate: str
    rank: int
    tier: int
    tied: bool
    pareto: bool
    first_share: float
    objective: float | None
    assessments: list[Assessment]
    confirmations: dict[str, list[Assessment]]
    # The figures that its intervention moved: their paired interval against the plain model lacks
    # 0.
    moved: list[Cell]


class ThresholdChange(Record):
    criterion: str
    side: Literal["min", "max"]
    old: float
    new: float


class NearestMiss(Record):
    candidate: str
    changes: list[ThresholdChange]


class Alternative(Record):
    candidate: str
    accuracy_gain: float
    disparity: float
    beyond_noise: bool


class Alternatives(Record):
    baseline: str
    metrics: list[str]
    disparity: float
    candidates: list[Alternative]


class Multiplicity(Record):
    candidates: list[str]
    figures: list[Figure]


class FunnelStep(Record):
    families: list[str]
    counts: dict[str, int]


class Selection(Record):
    objective: str
    tie_margin: float
    incumbent: str | None
    criteria: list[Criterion]
    ranking: list[Standing]
    funnel: list[FunnelStep]
    nearest_miss: NearestMiss | None
    alternatives: Alternatives | None
    multiplicity: Multiplicity | None
