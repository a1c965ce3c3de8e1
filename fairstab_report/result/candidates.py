"""What is stored of each candidate."""

from collections.abc import Iterable
from functools import cached_property

from pydantic import JsonValue

from fairstab_report.result.figures import ALL_ROWS, ONE_SIDED, REGRESSION, TEST, Figure, FigureKey
from fairstab_report.result.record import Record
from fairstab_report.result.rules import DecisionRule, RuleKind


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


class PairTest(Record):
    """A group's rate against the one that its impact ratio divides by."""

    attribute: str
    group: str
    metric: str
    against: str
    p_value: float | None


class Confusion(Record):
    """A group's rows by label and decision, unweighted. With several splits, their mean."""

    attribute: str
    group: str
    true_positive: float
    false_positive: float
    false_negative: float
    true_negative: float


class CandidateRecord(Record):
    """What is stored of a candidate.

    Attributes:
        leaks: its features that nearly give the label away. With any, it cannot qualify.
        dropped: the features that it does without, and others have.
        found: whether it is a finalist of the search.
        rule: how it decides. A result of format version 1 does not say.
        judged_on: the test set whose figures decide its criteria and fill its tables.
        people: how many it was measured on, in each test set.
        withheld: how many more each has, whom some split leaves out so as not to give them away.
        unmeasured: how many more each has on whom it is not measured at all, by the reason.
        lost_segments: the segments of each that have people, but none whom it is measured on.
        unknown: how many of those that it is judged on have no group, for each attribute.
    """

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
    leaks: list[str] = []
    dropped: list[str] = []
    found: bool = False
    rule: DecisionRule | None = None
    judged_on: str = TEST
    people: dict[str, int] = {}
    withheld: dict[str, int] = {}
    unmeasured: dict[str, dict[str, int]] = {}
    lost_segments: dict[str, list[str]] = {}
    unknown: dict[str, int] = {}
    members: int = 0
    tuned: list[dict[str, JsonValue]] = []
    not_computed: dict[str, str] = {}
    figures: dict[str, list[Figure]] = {}
    confusion: list[Confusion] = []
    annex: list[AnnexRate] = []
    pair_tests: list[PairTest] = []

    @property
    def intervention_by(self) -> str:
        """The intervention and its attribute. Its label may name that already."""
        by = f" by {self.attribute}" if self.attribute else ""
        return self.intervention_label.removesuffix(by) + by

    @property
    def decides(self) -> bool:
        return self.rule is None or self.rule.kind not in (RuleKind.NONE, RuleKind.AMOUNT)

    @property
    def has_scores(self) -> bool:
        return "scoring_rate" not in self.not_computed

    @property
    def chose_labels(self) -> bool:
        """Whether hardly anyone has a label but those who got one of its decisions."""
        return any(figure.reason == ONE_SIDED for figure in self.figures.get(self.judged_on, ()))

    @property
    def barred(self) -> bool:
        """Whether it cannot qualify, whatever its figures."""
        return self.constant or bool(self.leaks)

    def figure(self, key: FigureKey) -> Figure | None:
        return self._by_place.get((key.test_set, key.rows, key.metric, key.attribute), {}).get(
            key.group
        )

    def regressed(self, figure: Figure, test_set: str) -> Figure | None:
        """The estimate by regression that goes with a figure, if its groups have probabilities."""
        found = self.figure(figure.key(test_set)._replace(rows=REGRESSION))
        return found if found and found.value is not None else None

    def select(
        self, metric: str, attributes: Iterable[str], test_set: str | None = None
    ) -> list[Figure]:
        """A metric's figures for every group of the attributes, by default where it is judged."""
        places = (
            (test_set or self.judged_on, ALL_ROWS, metric, attribute) for attribute in attributes
        )
        return [figure for place in places for figure in self._by_place.get(place, {}).values()]

    def estimates(
        self, metric: str, attributes: Iterable[str], test_set: str | None = None
    ) -> list[Figure]:
        """Those of them that have a value, each followed by any estimate by regression."""
        defined = (f for f in self.select(metric, attributes, test_set) if f.value is not None)
        pairs = ((f, self.regressed(f, test_set or self.judged_on)) for f in defined)
        return [figure for pair in pairs for figure in pair if figure]

    @cached_property
    def _by_place(self) -> dict[tuple[str, str, str, str], dict[str, Figure]]:
        found: dict[tuple[str, str, str, str], dict[str, Figure]] = {}
        for test_set, figures in self.figures.items():
            for f in figures:
                found.setdefault((test_set, f.rows, f.metric, f.attribute), {})[f.group] = f
        return found
