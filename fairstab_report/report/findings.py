"""The findings that follow from the figures, beside those that the audit stored."""

from collections.abc import Iterator

from fairstab_report.report.facts import by_weighting
from fairstab_report.report.wording import (
    count,
    is_significant,
    join,
    lower_first,
    number,
    people,
    where,
)
from fairstab_report.result.data import AttributeInfo, some_of
from fairstab_report.result.findings import Finding, FindingKind, Severity
from fairstab_report.result.model import Result


def all_findings(result: Result) -> list[Finding]:
    """Warnings first: the stored findings, and those that follow from the figures."""
    findings = [
        *_gap_findings(result),
        *result.findings,
        *_withheld_findings(result),
        *_unknown_findings(result),
    ]
    return sorted(findings, key=lambda finding: finding.level is not Severity.WARNING)


def _gap_findings(result: Result) -> Iterator[Finding]:
    for name in dict.fromkeys([result.selection.ranking[0].candidate, result.subject]):
        gaps: dict[str, list[str]] = {}
        record = result.candidate(name)
        significant = filter(is_significant, record.figures.get(record.judged_on, ()))
        for figure in sorted(
            significant, key=lambda f: (bool(result.scope(f.attribute)[1]), -abs(f.value or 0))
        ):
            base, how = result.metrics[figure.metric].base, by_weighting(result, name, figure)
            if base == figure.metric:  # It is a gap itself.
                label = lower_first(result.metrics[base].label)
                gaps.setdefault(where(result, figure), []).append(
                    f"the {label} is {number(figure.value)}{how}"
                )
            elif base not in result.roles.complements:
                size = (
                    f"the {lower_first(result.metrics[base].label)} is "
                    f"{number(abs(figure.value or 0))}"
                )
                gaps.setdefault(where(result, figure), []).append(
                    f"{size} {'higher' if (figure.value or 0) > 0 else 'lower'}{how}"
                )
        if gaps:
            groups = [f"For {group}, {join(sizes[:3])}." for group, sizes in gaps.items()]
            more = (
                f" The tables star {count(len(groups) - 3, 'more group')}."
                if len(groups) > 3
                else ""
            )
            text = (
                f"With {name}, some groups differ from their reference by more than chance "
                f"explains. {' '.join(groups[:3])}{more}"
            )
            yield Finding.warning(FindingKind.GAP, text, [name])


def _withheld_findings(result: Result) -> Iterator[Finding]:
    record, said = result.candidate(result.subject), []
    if result.data.withheld:
        said.append(f"In no figure: {people(result.data.withheld)}.")
    for name, withheld in record.withheld.items():
        place = f"some splits of {name}" if len(result.seeds(record, name)) > 1 else name
        said.append(f"Left out of {record.name}'s figures on {place}: {people(withheld)}.")
    if said:
        text = (
            f"{' '.join(said)} They are in groups of under {result.method.min_group_size}, and "
            "subtracting the published totals would give them away. To count them, merge those "
            "groups."
        )
        yield Finding.warning(FindingKind.WITHHELD, text)


def _unknown_findings(result: Result) -> Iterator[Finding]:
    if unknown := [
        _unknown(attribute) for attribute in result.data.attributes if attribute.unknown
    ]:
        text = (
            f"Values are unknown: {join(unknown)}. They count overall, and in none of that "
            "attribute's groups."
        )
        yield Finding.note(FindingKind.UNKNOWN, text)


def _unknown(attribute: AttributeInfo) -> str:
    values = f" (counting {some_of(attribute.unknown_values)})" if attribute.unknown_values else ""
    return f"{attribute.name} for {people(attribute.unknown)}{values}"
