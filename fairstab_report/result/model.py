"""The content of results.json."""

import hashlib
from functools import cached_property
from typing import Any, Literal

from fairstab_report.errors import AuditError, suggest
from fairstab_report.records import (
    TEST,
    CandidateResult,
    Criterion,
    DataInfo,
    Figure,
    Finding,
    MetricInfo,
    Record,
    RepairEffect,
    Selection,
    Standing,
)

FORMAT_VERSION = 1


class Recommended(Record):
    name: str
    model: str
    intervention: str
    level: float


class Method(Record):
    """`people` counts the distinct people scored in each test set."""

    seeds: list[int]
    people: dict[str, int]
    trained: bool
    test_fraction: float | None
    members: int | Literal["auto"]
    bootstrap_fraction: float
    predictor: str
    min_group_size: int
    seed: int
    resamples: int


class Provenance(Record):
    created: str
    versions: dict[str, str]
    config: dict[str, Any]
    config_sha256: str


class Result(Record):
    format_version: Literal[1]
    title: str
    about: dict[str, str]
    organization: str | None
    logo: str | None
    profiles: list[str]
    recommended: Recommended | None
    selection: Selection
    findings: list[Finding]
    data: DataInfo
    repair_effects: list[RepairEffect]
    method: Method
    provenance: Provenance
    metrics: dict[str, MetricInfo]
    candidates: list[CandidateResult]

    def candidate(self, name: str) -> CandidateResult:
        if name not in self._candidates:
            raise AuditError(
                f"The audit has no candidate {name!r}. {suggest(name, self._candidates)}"
            )
        return self._candidates[name]

    def standing(self, name: str) -> Standing | None:
        """A candidate's place. One that could not be trained has none."""
        return next(
            (standing for standing in self.selection.ranking if standing.candidate == name), None
        )

    def criterion(self, criterion_id: str) -> Criterion:
        return next(
            criterion for criterion in self.selection.criteria if criterion.id == criterion_id
        )

    def figure(
        self, candidate: str, metric: str, attribute: str, group: str, rows: str = "all"
    ) -> Figure | None:
        return self._figures[candidate].get((metric, attribute, group, rows))

    def figures(
        self, candidate: str, metric: str, attribute: str, rows: str = "all"
    ) -> list[Figure]:
        """A metric's figures for the groups of an attribute that have one."""
        groups = [
            group.name
            for info in self.data.attributes
            if info.name == attribute
            for group in info.groups
        ]
        found = (
            self.figure(candidate, metric, attribute, group, rows)
            for group in groups or [attribute]
        )
        return [figure for figure in found if figure]

    def unknown(self, attribute: str) -> int:
        """How many of the people tested have no value for the attribute."""
        known = self.figures(self.selection.ranking[0].candidate, "selection_rate", attribute)
        return self.method.people[TEST] - sum(figure.n for figure in known)

    @property
    def subject(self) -> str:
        """The candidate under review: the deployed one, or else the first in the ranking."""
        return self.selection.incumbent or self.selection.ranking[0].candidate

    @cached_property
    def audit_id(self) -> str:
        """The same for two runs that differ only in their date."""
        return hashlib.sha256(
            self.model_dump_json(exclude={"provenance": {"created"}}).encode()
        ).hexdigest()

    @cached_property
    def _candidates(self) -> dict[str, CandidateResult]:
        return {candidate.name: candidate for candidate in self.candidates}

    @cached_property
    def _figures(self) -> dict[str, dict[tuple[str, str, str, str], Figure]]:
        return {
            candidate.name: {
                (f.metric, f.attribute, f.group, f.rows): f for f in candidate.figures.get(TEST, ())
            }
            for candidate in self.candidates
        }
