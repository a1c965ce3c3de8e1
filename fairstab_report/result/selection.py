"""What is stored of the choice: the criteria, each candidate's statuses, and the ranking."""

from collections.abc import Iterable
from enum import IntEnum, StrEnum
from typing import Literal

from fairstab_report.result.figures import TEST, Figure
from fairstab_report.result.metrics import Accepted, Family
from fairstab_report.result.record import Record


class Status(StrEnum):
    """Where a figure's interval lies against a criterion's range.

    A default criterion that the deployed model could not have on its own is set aside for it.
    """

    MET = "met"
    INCONCLUSIVE = "inconclusive"
    FAILED = "failed"
    UNDEFINED = "undefined"
    SET_ASIDE = "set aside"


class Verdict(StrEnum):
    """Whether a candidate is shown to meet every criterion, is shown not to, or neither."""

    QUALIFIES = "qualifies"
    UNSETTLED = "unsettled"
    FAILS = "fails"


class Tier(IntEnum):
    """Whether a candidate meets every criterion: by its intervals, by its estimates, or not.

    Those intervals allow for the number of candidates.
    """

    MEETS = 1
    MEETS_BY_ESTIMATE = 2
    MISSES = 3


class Criterion(Record):
    """A range for a metric.

    One that holds `within` a column has, as its attributes, those of each of its segments.
    In format version 1, one that is `behind_best` is for the distance to the best other candidate.
    """

    id: str
    family: Family
    label: str
    metric: str
    attributes: list[str]
    min: float | None
    max: float | None
    default: bool = False
    behind_best: bool = False
    within: str | None = None

    @property
    def accepted(self) -> Accepted:
        return self.min, self.max


class Assessment(Record):
    """How one candidate stands on one criterion, told by the group that stands worst.

    A `marginal` one could be luck: it is met, but not once the number of candidates is allowed for,
    or failed, but not once the number of groups is. Or it is met only because a group under 2% is
    `left_out` of the ratios, for which the auditor has given no reason. For groups from
    probabilities the worst estimate counts, which may be that `by_regression`, and that may be
    `unshrunk`: with what controls, a segment or a label take from a gap put back.
    """

    criterion: str
    status: Status
    inside: bool = False
    marginal: bool = False
    left_out: tuple[str, str] | None = None
    by_regression: bool = False
    unshrunk: bool = False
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

    @property
    def applies(self) -> bool:
        return self.status is not Status.SET_ASIDE

    @property
    def refuted(self) -> bool:
        return self.status is Status.FAILED and not self.marginal


def verdict_of(
    tier: Tier,
    assessments: Iterable[Assessment],
    confirmations: Iterable[Iterable[Assessment]],
    *,
    constant: bool,
) -> Verdict:
    """On a further test set, an estimate outside its range unsettles, and only a failure fails."""
    further = [each for test_set in confirmations for each in test_set if each.applies]
    if constant or any(each.refuted for each in (*assessments, *further)):
        return Verdict.FAILS
    held = all(each.inside for each in further)
    return Verdict.QUALIFIES if tier is Tier.MEETS and held else Verdict.UNSETTLED


class Standing(Record):
    """A candidate's place in the ranking.

    Attributes:
        tied: whether it shares its rank.
        apart: whether its objective differs from the first candidate's beyond noise, if known.
    """

    candidate: str
    rank: int
    tier: Tier
    verdict: Verdict
    tied: bool
    apart: bool | None = None
    pareto: bool
    first_share: float
    objective: float | None
    assessments: list[Assessment]
    confirmations: dict[str, list[Assessment]]
    # The metric, attribute and group of each figure that its intervention moved beyond noise.
    moved: list[tuple[str, str, str]]

    @property
    def has_set_aside(self) -> bool:
        return not all(assessment.applies for assessment in self.assessments)


class ThresholdChange(Record):
    criterion: str
    side: Literal["min", "max"]
    old: float
    new: float


class NearestMiss(Record):
    candidate: str
    changes: list[ThresholdChange]


class Alternative(Record):
    """`accuracy_gain` is the change in the headline metric of C1."""

    candidate: str
    accuracy_gain: float
    disparity: float
    beyond_noise: bool


class Alternatives(Record):
    """Those under `at_another_share` would be among the `candidates`, but select fewer or more."""

    baseline: str
    metrics: list[str]
    disparity: float
    candidates: list[Alternative]
    at_another_share: list[str] = []


class Multiplicity(Record):
    candidates: list[str]
    figures: list[Figure]


class FunnelStep(Record):
    families: list[Family]
    counts: dict[str, int]


class Selection(Record):
    """`compared_on` is the test set on which candidates are set against one another.

    They are not `paired` there if no person has an output from all of them. `contenders` is the
    number of candidates that was allowed for.
    """

    objective: str
    tie_margin: float
    incumbent: str | None
    compared_on: str = TEST
    paired: bool = True
    contenders: int = 1
    criteria: list[Criterion]
    ranking: list[Standing]
    funnel: list[FunnelStep]
    nearest_miss: NearestMiss | None
    alternatives: Alternatives | None
    multiplicity: Multiplicity | None

    @property
    def subject(self) -> str:
        return self.incumbent or self.ranking[0].candidate

    def standing(self, name: str) -> Standing | None:
        return next((each for each in self.ranking if each.candidate == name), None)

    @property
    def verdict(self) -> Verdict:
        """That of the subject. Nothing is known of one that could not be trained."""
        standing = self.standing(self.subject)
        return standing.verdict if standing else Verdict.UNSETTLED
