"""The first screen: the verdict, and the candidate under review against each criterion."""

from dataclasses import dataclass

from fairstab_report.report.findings import all_findings
from fairstab_report.report.standings import advice, rows_note
from fairstab_report.report.svg import Gauge, gauge
from fairstab_report.report.tables import Cell, assessment_cell
from fairstab_report.report.verdict import VerdictText, make_verdict
from fairstab_report.report.wording import accepted, join, where
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.findings import Finding
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Criterion


@dataclass(frozen=True)
class CriterionLine:
    criterion: Criterion
    cell: Cell
    accepted: str
    group: str
    gauge: Gauge | None
    advice: str


@dataclass(frozen=True)
class FirstScreen:
    verdict: VerdictText
    subject: str
    rows: str
    about: str
    defaults: bool
    criteria: list[CriterionLine]
    findings: list[Finding]


def build(result: Result) -> FirstScreen:
    subject, criteria = result.subject, result.selection.criteria
    standing = result.standing(subject)
    assessed = zip(criteria, standing.assessments, strict=True) if standing else ()
    return FirstScreen(
        verdict=make_verdict(result),
        subject=subject,
        rows=rows_note(result, subject),
        about=_about(result.candidate(subject)),
        defaults=any(criterion.default for criterion in criteria),
        criteria=[
            CriterionLine(
                c,
                assessment_cell(result, c, a),
                accepted(c),
                where(result, a),
                gauge(c, a),
                advice(result, a),
            )
            for c, a in assessed
        ],
        findings=all_findings(result),
    )


def _about(candidate: CandidateRecord) -> str:
    """What the candidate's name stands for."""
    kind = f"Model type: {candidate.type.rpartition('.')[2].replace('_', ' ')}."
    if candidate.dropped:
        kind += f" It does without {join(candidate.dropped)}."
    if not candidate.level:
        return kind
    level = (
        f", at level {candidate.level:g}, where 0 is none and 1 the full method"
        if candidate.has_levels
        else ""
    )
    return f"{kind} Intervention: {candidate.intervention_by}{level}."
