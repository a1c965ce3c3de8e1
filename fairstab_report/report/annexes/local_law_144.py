"""New York City Local Law 144."""

import re

from fairstab_report.report.annexes.parts import (
    FOUR_FIFTHS,
    TRUE_HIGHEST,
    Annex,
    checklist,
    exclusion_note,
    item,
    over_highest,
)
from fairstab_report.report.tables import Cell, PageTable, TableRow, headings
from fairstab_report.report.wording import join, number, people
from fairstab_report.result.candidates import AnnexRate
from fairstab_report.result.data import AttributeInfo
from fairstab_report.result.model import Result
from fairstab_report.result.rules import FOUND

SEX, RACE = "sex", "race"
WORDS = {
    SEX: {"sex", "gender", "male", "female"},
    RACE: {"race", "racial", "rac1p", "ethnicity", "ethnic", "raceethnicity", "hispanic"},
}
# The other words that such a column's name may have. `race_time` and `gender_pay_gap` are not one.
FILLERS = {
    *("applicant", "candidate", "employee", "person", "derived", "self", "reported", "identified"),
    *("category", "group", "code", "id", "name", "desc", "description", "label", "cat", "cd"),
    *("is", "or", "and", "at", "birth", "legal", "identity", "origin", "latino", "primary", "eeo"),
}


def named_kinds(name: str) -> set[str]:
    """Which of sex and race a name stands for."""
    words = {word.lower() for word in re.findall(r"(?i:rac1p)|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}
    if words - FILLERS - WORDS[SEX] - WORDS[RACE]:
        return set()
    return {kind for kind, own in WORDS.items() if words & own}


def _kinds(result: Result, attribute: AttributeInfo) -> set[str]:
    """What it groups people by. None, if it has sides, or any column that is about other things."""
    kinds: set[str] = set()
    for column in attribute.columns:
        alone = [each.name for each in result.data.attributes if each.columns == [column]]
        names = [attribute.name] if len(attribute.columns) == 1 else alone
        if not (own := set().union(*map(named_kinds, [column, *names]))):
            return set()
        kinds |= own
    return set() if any(group.values for group in attribute.groups) else kinds


def build(result: Result, name: str) -> Annex:
    rates: dict[tuple[str, str], list[AnnexRate]] = {}
    for rate in result.candidate(name).annex:
        rates.setdefault((rate.metric, rate.attribute), []).append(rate)
    compared = {key[1] for key, each in rates.items() if sum(r.ratio is not None for r in each) > 1}

    def covering(*kinds: str) -> str:
        found = [
            attribute.name
            for attribute in result.data.attributes
            if attribute.name in compared and _kinds(result, attribute) == set(kinds)
        ]
        return f"The table below for {join(found)}" if found else ""

    add = "Add one, with no privileged side, or rename yours."
    about, record = result.about, result.candidate(name)
    justified = item(
        "Why a category under 2% is left out of the ratios",
        about.get("exclusions"),
        "Add about.exclusions, or use the ratios against the highest of all.",
    )
    # A cut-off that the audit finds is not the one that people were selected by.
    real = record.type == "recorded" and not (record.rule and record.rule.kind in FOUND)
    items = checklist(
        item(
            "Rates and impact ratios by sex",
            covering(SEX),
            f"No attribute named like sex has a group per category. {add}",
        ),
        item(
            "The same by race / ethnicity",
            covering(RACE),
            f"No attribute named like race has a group per category. {add}",
        ),
        item(
            "The same for their intersection",
            covering(SEX, RACE),
            "Add the pair under intersections.",
        ),
        item("The number of people of unknown category", "Below each table"),
        *([justified] if any(map(_excluded, rates.values())) else []),
        item("The date of the audit", result.provenance.created[:10], link="#provenance"),
        item(
            "The date the tool came into use", about.get("in_use_since"), "Add about.in_use_since."
        ),
        item("The source of the data", about.get("data_source"), "Add about.data_source.", "#data"),
        item(
            "Historical data, or why test data was used",
            "Recorded output of the tool" if real and not result.data.synthetic else "",
            "These figures are not from the tool's real use. Explain why.",
        ),
        item("The auditor's name", about.get("auditor"), "Add about.auditor."),
        item(
            "The auditor's independence, and a public summary",
            "",
            "Neither can be shown by this report.",
        ),
    )
    citation = (
        "New York City Local Law 144 of 2021, and 6 RCNY §§ 5-301 to 5-303 as adopted in April "
        "2023. An audit lasts a year. The rule sets no pass mark."
    )
    return Annex(
        "New York City Local Law 144",
        citation,
        items,
        [_rate_table(result, name, each) for each in rates.values()],
    )


def _excluded(rates: list[AnnexRate]) -> AnnexRate | None:
    """The category with the highest rate, if the impact ratios do not divide by it."""
    top = max(rates, key=lambda rate: (rate.rate or 0, not rate.under_two_percent))
    return top if top.rate and top.under_two_percent and top.ratio != 1 else None


def _rate_table(result: Result, name: str, rates: list[AnnexRate]) -> PageTable:
    label, record = result.metrics[rates[0].metric].label, result.candidate(name)
    top = _excluded(rates)
    rows = [
        TableRow(
            Cell(
                result.group_label(rate.attribute, rate.group),
                "under 2% of the people" if rate.under_two_percent else "",
            ),
            headings(
                f"{rate.people:,}",
                f"{round((rate.rate or 0) * rate.people):,}",
                number(rate.rate),
                number(rate.ratio, [FOUR_FIFTHS]),
                over_highest(rate.rate, top.rate if top else None),
            ),
        )
        for rate in rates
    ]
    unknown = record.unknown[rates[0].attribute]
    notes = [f"Unknown category: {people(unknown)}."]
    if top:
        notes.append(exclusion_note(result.group_label(top.attribute, top.group)))
    selected = result.candidate(result.subject).decides and rates[0].metric == result.roles.rate
    side = "Above" if result.data.favorable == result.data.positive else "Below"
    favored = "Selected" if selected else f"{side} the median"
    columns = headings("Category", "People", favored, label, "Impact ratio", TRUE_HIGHEST)
    table = PageTable(f"{label}s by {rates[0].attribute}", columns, rows, notes=notes)
    table = table if top else table.without(TRUE_HIGHEST)
    # With weights, several splits or several rows to a person, a rate is no count of people.
    data = result.data
    counted = (
        len(result.seeds(record, record.judged_on)) == 1
        and not data.weight
        and data.people == data.rows_used
    )
    return table if counted else table.without(favored)
