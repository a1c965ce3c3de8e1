"""The CI gate: does the model in question meet the criteria?"""

from collections.abc import Iterator
from dataclasses import dataclass

from fairstab_report.errors import AuditError
from fairstab_report.publish.changes import beyond_noise, changed_references, pair_figures, repriced
from fairstab_report.report.standings import advice, needs_note, state
from fairstab_report.report.wording import accepted, count, interval, join, notes, number, where
from fairstab_report.report.yardsticks import criterion_yardsticks
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment, Criterion, Status


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    kind: str
    detail: str


@dataclass(frozen=True)
class Gate:
    title: str
    candidate: str
    role: str
    checks: list[Check]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def headline(self) -> str:
        failures = sum(not check.passed for check in self.checks)
        outcome = f"fails {failures} of" if failures else "passes"
        aside = sum(check.kind == Status.SET_ASIDE for check in self.checks)
        made = count(len(self.checks) - aside, "check") + (
            f", with {aside} set aside" if aside else ""
        )
        return f"{'FAIL' if failures else 'PASS'}: {self.candidate} ({self.role}) {outcome} {made}."


def run_gate(
    result: Result,
    model: str | None = None,
    *,
    strict: bool = False,
    baseline: Result | None = None,
) -> Gate:
    candidate = result.candidate(model or result.subject)
    if model:
        role = "named with --model"
    elif result.selection.incumbent:
        role = "the deployed model"
    else:
        settled = result.recommended and result.recommended.settled
        role = "the recommended candidate" if settled else "the first in the ranking"
    role = notes(role, needs_note(result, candidate.name))
    standing = result.standing(candidate.name)
    if standing is None:
        return Gate(
            result.title,
            candidate.name,
            role,
            [Check("Training", False, "not trained", candidate.error or "")],
        )
    checks = [
        _check(result, c, a, strict)
        for c, a in zip(result.selection.criteria, standing.assessments, strict=True)
    ]
    if not checks:
        checks.append(Check("Criteria", False, "undefined", "No criterion could be computed."))
    if candidate.constant:
        checks.append(Check("Decisions", False, "constant", "It gives everyone the same decision."))
    if candidate.leaks:
        checks.append(Check("Features", False, "leak", f"It {state(result, standing)}."))
    if baseline:
        checks += _against_baseline(result, candidate.name, baseline, named=bool(model))
    return Gate(result.title, candidate.name, role, checks)


def _check(result: Result, criterion: Criterion, assessment: Assessment, strict: bool) -> Check:
    name = f"{criterion.id} {criterion.label}"
    group = f" for {where(result, assessment)}" if where(result, assessment) else ""
    if assessment.status is Status.SET_ASIDE:
        return Check(name, True, assessment.status, f"It is a default, and {assessment.reason}.")
    if assessment.value is None:
        hint = (
            " It is a default; the config's criteria can replace it." if criterion.default else ""
        )
        return Check(name, False, "undefined", f"No value{group}: {assessment.reason}.{hint}")
    ends = criterion.accepted
    detail = (
        f"{number(assessment.value, ends)} ({interval(assessment, ends)}){group}; accepted: "
        f"{accepted(criterion)}"
    )
    detail = notes(detail, advice(result, assessment)) + "."
    if strict and assessment.marginal and assessment.inside:
        return Check(name, False, "met, but perhaps by luck (strict)", detail)
    if assessment.status is not Status.INCONCLUSIVE:
        return Check(name, assessment.status is Status.MET, assessment.status, detail)
    kind = f"inconclusive, estimate {'inside' if assessment.inside else 'outside'} the range"
    if strict and assessment.inside:
        return Check(name, False, f"{kind} (strict)", detail)
    return Check(name, assessment.inside, kind, detail)


def _against_baseline(
    result: Result, name: str, baseline: Result, *, named: bool
) -> Iterator[Check]:
    """A named model is compared with itself; otherwise, with what the baseline had under review."""
    before = name if named and baseline.standing(name) else baseline.subject
    yardsticks = criterion_yardsticks(result)
    pairs = pair_figures(baseline, before, name, yardsticks)
    moved = changed_references(baseline, result)
    relative = [
        a
        for yardstick in yardsticks
        if yardstick.metric.direction == "equal"
        for a in yardstick.attributes
    ]
    for attribute in (attribute for attribute in moved if attribute in relative):
        old, new = moved[attribute]
        detail = (
            f"The reference was {old} and is now {new}. Set groups.{attribute}.reference, so "
            "that audits compare."
        )
        yield Check(f"Baseline: {attribute}", False, "not comparable", detail)
    if new_costs := any(repriced(baseline, yardstick) for yardstick in yardsticks):
        detail = "The costs differ from the baseline's. Audit that again at these costs."
        yield Check("Baseline: costs", False, "not comparable", detail)
    compared = {(pair.new.attribute, pair.new.group) for pair in pairs}
    unmatched = {
        where(result, figure): None
        for yardstick in yardsticks
        for figure in yardstick.figures(name)
        if where(result, figure) and (figure.attribute, figure.group) not in compared
    }
    skipped = f" The baseline has no figure for {join(unmatched)}." if unmatched else ""
    if not (pairs or moved or new_costs):
        raise AuditError(
            "The baseline has none of the figures that the criteria use. Give an audit of the "
            "same kind."
        )
    worse = [
        f"{pair.name}, {pair.change}" for pair in beyond_noise(pairs) if pair.verdict == "worsened"
    ]
    if worse:
        yield Check(
            "Baseline",
            False,
            "worsened beyond noise",
            f"Against {before} in the baseline: {join(worse, 20)}.",
        )
    elif pairs:
        yield Check(
            "Baseline",
            True,
            "no worsening",
            f"{count(len(pairs), 'figure')} compared with {before} in the baseline.{skipped}",
        )
