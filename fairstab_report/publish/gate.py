"""The CI gate: does the model in question meet the criteria?"""

from collections.abc import Iterator
from dataclasses import dataclass

from fairstab_report.publish.baseline import against_baseline
from fairstab_report.publish.checks import Check
from fairstab_report.report.facts import too_small, withheld
from fairstab_report.report.standings import advice, named, needs_note, state
from fairstab_report.report.tables import status_word
from fairstab_report.report.wording import (
    accepted,
    count,
    interval,
    join,
    notes,
    number,
    people,
    where,
)
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment, Criterion, Status


@dataclass(frozen=True)
class Gate:
    title: str
    candidate: str
    role: str
    checks: list[Check]
    # Whatever was not assessed or not trained.
    notes: list[str]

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
        failure = Check("Training", False, "not trained", candidate.error or "")
        return Gate(result.title, candidate.name, role, [failure], list(_notes(result, candidate)))
    checks = [
        _check(result, c, a, strict)
        for c, a in zip(result.selection.criteria, standing.assessments, strict=True)
    ]
    if not checks:
        checks.append(Check("Criteria", False, "undefined", "No criterion could be computed."))
    if candidate.constant:
        checks.append(Check("Decisions", False, "constant", f"It {state(result, standing)}."))
    if candidate.leaks:
        checks.append(Check("Features", False, "leak", f"It {state(result, standing)}."))
    for test_set, assessments in standing.confirmations.items():
        pairs = zip(result.selection.criteria, assessments, strict=True)
        checks += [
            _further_check(result, c, a, test_set, strict)
            for c, a in pairs
            if a.value is not None or (strict and a.applies)
        ]
    if baseline:
        checks += against_baseline(result, candidate.name, baseline, named=bool(model))
    return Gate(result.title, candidate.name, role, checks, list(_notes(result, candidate)))


def _notes(result: Result, candidate: CandidateRecord) -> Iterator[str]:
    standing = result.standing(candidate.name)
    for test_set in [candidate.judged_on, *standing.confirmations] if standing else ():
        if small := too_small(result, candidate.name, test_set):
            place = "" if test_set == candidate.judged_on else f" on {test_set}"
            least = people(result.method.min_group_size)
            yield f"Not assessed{place}, with fewer than {least}: {join(small, len(small) + 1)}."
    for test_set, assessments in standing.confirmations.items() if standing else ():
        if undefined := [each for each in assessments if each.status is Status.UNDEFINED]:
            yield f"Not assessed on {test_set}: {named(result, undefined)}."
    if result.data.withheld:
        yield withheld(result)
    checked = {
        result.scope(name)[0]
        for criterion in result.selection.criteria
        for name in criterion.attributes
    }
    if unchecked := [name for name in result.attribute_names if name not in checked]:
        yield f"Not assessed, as no criterion is on it: {join(unchecked, len(unchecked) + 1)}."
    yield from (f"Not trained: {c.name} ({c.error})." for c in result.candidates if c.error)


def _further_check(
    result: Result, criterion: Criterion, assessment: Assessment, test_set: str, strict: bool
) -> Check:
    """It only confirms the choice, and is often small. So a miss within noise fails if `strict`."""
    check = _check(result, criterion, assessment, strict=False)
    passed = assessment.inside if strict else not assessment.refuted
    return Check(f"{check.name}, on {test_set}", passed, check.kind, check.detail)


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
        return Check(name, False, f"{status_word(assessment)} (strict)", detail)
    if assessment.status is not Status.INCONCLUSIVE:
        return Check(name, assessment.status is Status.MET, status_word(assessment), detail)
    kind = f"inconclusive, estimate {'inside' if assessment.inside else 'outside'} the range"
    if strict and assessment.inside:
        return Check(name, False, f"{kind} (strict)", detail)
    return Check(name, assessment.inside, kind, detail)
