"""The content of results.json."""

import hashlib
from functools import cached_property
from itertools import product
from typing import Final, Literal

from pydantic import JsonValue

from fairstab_report.errors import AuditError, suggest
from fairstab_report.result.candidates import CandidateRecord, RepairEffect
from fairstab_report.result.curves import Curves
from fairstab_report.result.data import DataInfo
from fairstab_report.result.figures import ALL_ROWS, EVERYONE, OVERALL, Figure, FigureKey, within
from fairstab_report.result.findings import Finding
from fairstab_report.result.metrics import MetricInfo, Roles
from fairstab_report.result.record import Record
from fairstab_report.result.search import Search
from fairstab_report.result.selection import Criterion, Selection, Standing, Verdict

FORMAT_VERSION: Final = 2


class Recommended(Record):
    """The first in the ranking, if its estimates meet every criterion. `settled`: it qualifies."""

    name: str
    model: str
    intervention: str
    level: float
    settled: bool


class Method(Record):
    """`people` counts the distinct people in each test set.

    With `refits`, the intervals of trained candidates allow for how one fit differs from another.
    """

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
    refits: bool = False
    costs: dict[str, float] = {}


class Provenance(Record):
    created: str
    versions: dict[str, str]
    config: dict[str, JsonValue]
    config_sha256: str
    # The id that a result of an earlier format had, so that a database still knows it.
    original_id: str | None = None


class Result(Record):
    format_version: Literal[2]
    title: str
    about: dict[str, str]
    organization: str | None
    logo: str | None
    profiles: list[str]
    # For the candidate under review.
    verdict: Verdict
    recommended: Recommended | None
    selection: Selection
    findings: list[Finding]
    data: DataInfo
    repair_effects: list[RepairEffect]
    method: Method
    provenance: Provenance
    metrics: dict[str, MetricInfo]
    roles: Roles
    candidates: list[CandidateRecord]
    # Those of the candidate under review, if it has scores.
    curves: Curves | None = None
    search: Search | None = None

    def candidate(self, name: str) -> CandidateRecord:
        if name not in self._candidates:
            raise AuditError(
                f"The audit has no candidate {name!r}. {suggest(name, self._candidates)}"
            )
        return self._candidates[name]

    def standing(self, name: str) -> Standing | None:
        """A candidate's place. One that could not be trained has none."""
        return self.selection.standing(name)

    def criterion(self, criterion_id: str) -> Criterion:
        return next(
            criterion for criterion in self.selection.criteria if criterion.id == criterion_id
        )

    def figure(
        self, candidate: str, metric: str, attribute: str, group: str, rows: str = ALL_ROWS
    ) -> Figure | None:
        """A figure on the rows that the candidate is judged on."""
        record = self.candidate(candidate)
        return record.figure(FigureKey(metric, attribute, group, rows, record.judged_on))

    def figures(self, candidate: str, metric: str, *attributes: str) -> list[Figure]:
        """A metric's figures for every group of the attributes."""
        return self.candidate(candidate).select(metric, attributes)

    def group_label(self, attribute: str, group: str) -> str:
        return self._group_labels.get((self.scope(attribute)[0], group), group)

    def scope(self, attribute: str) -> tuple[str, str]:
        """A figure's attribute, as the config's attribute and the segment, if it is in one."""
        return self._scopes.get(attribute, (attribute, ""))

    def is_estimated(self, attribute: str) -> bool:
        """Whether its groups come from probabilities."""
        name = self.scope(attribute)[0]
        return any(each.estimated for each in self.data.attributes if each.name == name)

    def seeds(self, candidate: CandidateRecord, test_set: str) -> list[int]:
        """Those of the splits in which the candidate was measured there."""
        at_once = test_set == candidate.judged_on == EVERYONE
        return [self.method.seed] if at_once else self.method.seeds

    @property
    def attribute_names(self) -> list[str]:
        return [attribute.name for attribute in self.data.attributes]

    @property
    def subject(self) -> str:
        """The candidate under review: the deployed one, or else the first in the ranking."""
        return self.selection.subject

    @cached_property
    def audit_id(self) -> str:
        """The same for two runs that differ only in their date."""
        undated = self.model_dump_json(exclude={"provenance": {"created"}})
        return self.provenance.original_id or hashlib.sha256(undated.encode()).hexdigest()

    @cached_property
    def _candidates(self) -> dict[str, CandidateRecord]:
        return {candidate.name: candidate for candidate in self.candidates}

    @cached_property
    def _scopes(self) -> dict[str, tuple[str, str]]:
        scopes = product([OVERALL, *self.attribute_names], (s.name for s in self.data.segments))
        return {within(*scope): scope for scope in scopes}

    @cached_property
    def _group_labels(self) -> dict[tuple[str, str], str]:
        return {(a.name, g.name): g.label for a in self.data.attributes for g in a.groups}
