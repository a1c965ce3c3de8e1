"""The first screen: the verdict, and the leading candidate against each criterion."""

from typing import Any

from fairstab_report.records import CandidateResult
from fairstab_report.report.findings import all_findings
from fairstab_report.report.formats import accepted, where
from fairstab_report.report.svg import gauge
from fairstab_report.report.tables import assessment_cell
from fairstab_report.report.verdict import advice, make_verdict
from fairstab_report.result.model import Result


def build(result: Result) -> dict[str, Any]:
    lead, criteria = result.selection.ranking[0], result.selection.criteria
    return {
        "verdict": make_verdict(result),
        "lead": lead.candidate,
        "about": _about(result.candidate(lead.candidate)) if result.recommended else "",
        "defaults": any(criterion.default for criterion in criteria),
        "criteria": [
            {
                "criterion": criterion,
                "cell": assessment_cell(criterion, assessment),
                "accepted": accepted(criterion),
                "group": where(assessment),
                "gauge": gauge(criterion, assessment),
                "advice": advice(assessment),
            }
            for criterion, assessment in zip(criteria, lead.assessments, strict=True)
        ],
        "findings": all_findings(result),
    }


def _about(candidate: CandidateResult) -> str:
    """What the candidate's name stands for."""
    kind = f"Model type: {candidate.type.rpartition('.')[2].replace('_', ' ')}."
    if not candidate.level:
        return kind
    level = f", at level {candidate.level:g} on a scale of 0 to 1" * candidate.has_levels
    return f"{kind} Intervention: {candidate.intervention_label} by {candidate.attribute}{level}."
