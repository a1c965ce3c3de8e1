"""What is stored of the data: its source, its groups and its columns."""

from collections.abc import Sequence

from fairstab_report.result.record import Record

LABELLED_VALUES = 3
# Stands for the values that too few people have for them to be published.
RARE = "rare values"


def some_of(values: Sequence[str]) -> str:
    shown = ", ".join(values[:LABELLED_VALUES])
    return f"{shown} and others" if len(values) > LABELLED_VALUES else shown


def group_label(name: str, values: Sequence[str]) -> str:
    """Like `privileged (White)`. A group that is named by its one value needs no more."""
    return name if list(values) in ([], [name]) else f"{name} ({some_of(values)})"


class GroupInfo(Record):
    """`values` are those of a side. `label` is how the report names the group."""

    name: str
    label: str
    values: list[str]
    rows: int
    people: int
    base_rate: float | None


class AttributeInfo(Record):
    """`unknown` counts the people who have a row in no group: a blank, or an `unknown_values`.

    Groups that are `estimated` come from probabilities, and their counts are expected ones.
    """

    name: str
    columns: list[str]
    reference: str | None
    groups: list[GroupInfo]
    unknown: int
    unknown_values: list[str] = []
    overlapping: bool = False
    estimated: bool = False


class FeatureInfo(Record):
    name: str
    treatment: str
    missing: int


class SegmentInfo(Record):
    """`name` is like `product=FHA`."""

    name: str
    column: str
    people: int


class ControlInfo(Record):
    """`proxy_for` has its association with each attribute that it can stand in for."""

    name: str
    categories: int | None
    missing: int
    proxy_for: dict[str, float]


class DataInfo(Record):
    """`person` is the column that tells `people` apart. Without one, each row is a person.

    The `withheld` people are in the counts here, and in no figure. With `amounts`, a base rate is
    the mean true amount, and `favorable` is empty if the config does not say.
    """

    source: str
    sha256: str
    synthetic: bool
    rows_read: int
    rows_used: int
    people: int
    person: str | None = None
    withheld: int = 0
    left_out: dict[str, int]
    target: str | None
    amounts: bool = False
    positive: str
    favorable: str
    base_rate: float | None
    weight: str | None
    attributes: list[AttributeInfo]
    features: list[FeatureInfo]
    segments: list[SegmentInfo] = []
    controls: list[ControlInfo] = []
    test_set_hashes: dict[str, str]
