"""Things that a reader should know of the data, the fits or the figures."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from fairstab_report.result.record import Record


class FindingKind(StrEnum):
    # Of the data
    PERSON = "person"
    CLASSES = "classes"
    UNLABELLED = "unlabelled"
    LEFT_OUT = "left_out"
    UNSCORED = "unscored"
    FITTED = "fitted"
    INVERTED = "inverted"
    LEAK = "leak"
    COPY = "copy"
    PROXY = "proxy"
    DUPLICATES = "duplicates"
    AMOUNTS = "amounts"
    SEGMENTS = "segments"
    CONTROLS = "controls"
    # Of the fits
    FAILURE = "failure"
    CONSTANT = "constant"
    ONE_CLASS = "one_class"
    CONVERGENCE = "convergence"
    SHARE = "share"
    SKIPPED = "skipped"
    PROTOCOL = "protocol"
    REPAIR = "repair"
    # Of the figures. The report derives these, so they are not stored.
    GAP = "gap"
    WITHHELD = "withheld"
    UNKNOWN = "unknown"


class Severity(StrEnum):
    WARNING = "warning"
    NOTE = "note"


class Finding(Record):
    """`candidates` is empty when it concerns all."""

    kind: FindingKind
    level: Severity
    text: str
    candidates: list[str] = []

    @classmethod
    def warning(cls, kind: FindingKind, text: str, candidates: Iterable[str] = ()) -> Self:
        return cls(kind=kind, level=Severity.WARNING, text=text, candidates=list(candidates))

    @classmethod
    def note(cls, kind: FindingKind, text: str, candidates: Iterable[str] = ()) -> Self:
        return cls(kind=kind, level=Severity.NOTE, text=text, candidates=list(candidates))
