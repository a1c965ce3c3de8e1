"""What is stored of the data: its source, its groups and its columns."""

from fairstab_report.result.record import Record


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
