"""Review annexes: what a rule asks for, where this report has it, and what it lacks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fairstab_report.records import AnnexRate, AttributeInfo, Figure
from fairstab_report.report.formats import SIGNIFICANCE, join, number, people, where
from fairstab_report.report.tables import Cell, Row, Table, figure_cell, headings
from fairstab_report.result.model import Result

FOUR_FIFTHS = 0.8
SEX_WORDS, RACE_WORDS = ("sex", "gender", "male"), ("race", "rac1p", "ethnic")


@dataclass(frozen=True)
class Annex:
    title: str
    citation: str
    items: Table
    tables: list[Table]


def build(result: Result) -> dict[str, Any] | None:
    name = (
        result.subject if result.standing(result.subject) else result.selection.ranking[0].candidate
    )
    return (
        {"subject": name, "annexes": [PROFILES[key](result, name) for key in result.profiles]}
        if result.profiles
        else None
    )


def _item(asked: str, evidence: object, missing: str = "", link: str = "") -> Row:
    status = Cell(
        "",
        status="met" if evidence else "undefined",
        word="in this report" if evidence else "missing",
        style="left",
    )
    return Row(Cell(asked), [status, Cell(str(evidence), link=link) if evidence else Cell(missing)])


def _items(*rows: Row) -> Table:
    return Table(
        "What is asked, and where it is",
        headings("Asked for", "Status", "Where, or what to add"),
        list(rows),
        "text",
    )


def _is_about(attribute: AttributeInfo, words: tuple[str, ...]) -> bool:
    return any(
        word in text.casefold() for text in (attribute.name, *attribute.columns) for word in words
    )


def _local_law_144(result: Result, name: str) -> Annex:
    by_value = [a for a in result.data.attributes if not a.groups[0].values]

    def covering(*kinds: tuple[str, ...]) -> str:
        found = [
            a.name
            for a in by_value
            if len(a.columns) == len(kinds) and all(_is_about(a, words) for words in kinds)
        ]
        return f"The table below for {join(found)}" if found else ""

    add = "Add it, with a group per category and no privileged side."
    about = result.about
    items = _items(
        _item(
            "Rates and impact ratios by sex",
            covering(SEX_WORDS),
            f"No attribute is named like sex. {add}",
        ),
        _item(
            "The same by race / ethnicity",
            covering(RACE_WORDS),
            f"No attribute is named like race. {add}",
        ),
        _item(
            "The same for their intersection",
            covering(SEX_WORDS, RACE_WORDS),
            "Add the pair under intersections.",
        ),
        _item("The number of people of unknown category", "Below each table"),
        _item("The date of the audit", result.provenance.created[:10], link="#provenance"),
        _item(
            "The date the tool came into use", about.get("in_use_since"), "Add about.in_use_since."
        ),
        _item(
            "The source of the data", about.get("data_source"), "Add about.data_source.", "#data"
        ),
        _item(
            "Historical data, or why test data was used",
            "Recorded output of the tool"
            if result.candidate(name).type == "recorded" and not result.data.synthetic
            else "",
            "These figures are not from the tool's real use. Explain why.",
        ),
        _item("The auditor's name", about.get("auditor"), "Add about.auditor."),
        _item(
            "The auditor's independence, and a public summary",
            "",
            "Neither can be shown by this report.",
        ),
    )
    rates: dict[tuple[str, str], list[AnnexRate]] = {}
    for rate in result.candidate(name).annex:
        rates.setdefault((rate.metric, rate.attribute), []).append(rate)
    citation = (
        "New York City Local Law 144 of 2021, and 6 RCNY §§ 5-301 to 5-303 as adopted in April "
        "2023. An audit lasts a year. The rule sets no pass mark."
    )
    return Annex(
        "New York City Local Law 144",
        citation,
        items,
        [_rate_table(result, each) for each in rates.values()],
    )


def _rate_table(result: Result, rates: list[AnnexRate]) -> Table:
    label = result.metrics[rates[0].metric].label
    # With weights or several splits, a rate is no count of people.
    counted = len(result.method.seeds) == 1 and not result.data.weight
    rows = [
        Row(
            Cell(rate.group, "under 2% of the people" * rate.under_two_percent),
            headings(
                f"{rate.people:,}",
                *[f"{round((rate.rate or 0) * rate.people):,}"] * counted,
                number(rate.rate),
                number(rate.ratio, [FOUR_FIFTHS]),
            ),
        )
        for rate in rates
    ]
    unknown = result.unknown(rates[0].attribute)
    notes = [f"Unknown category: {people(unknown)}."]
    if any(rate.under_two_percent for rate in rates):
        notes.append(
            "A category under 2% does not set the highest rate, since its own rate rests on few "
            "people."
        )
    favored = "Selected" if rates[0].metric == "selection_rate" else "Above the median"
    return Table(
        f"{label}s by {rates[0].attribute}",
        headings("Category", "People", *[favored] * counted, label, "Impact ratio"),
        rows,
        notes=notes,
    )


def _reading(ratio: Figure) -> str:
    if ratio.value is None:
        return ""
    if ratio.value < FOUR_FIFTHS:
        return (
            "below"
            if ratio.high is not None and ratio.high < FOUR_FIFTHS
            else "below, within noise"
        )
    return "not below" if (ratio.low or 0) >= FOUR_FIFTHS else "not below, within noise"


def _four_fifths(result: Result, name: str) -> Annex:
    rows = []
    for attribute in result.data.attributes:
        for ratio in result.figures(name, "impact_ratio", attribute.name):
            gap = result.figure(name, "selection_rate_difference", ratio.attribute, ratio.group)
            p_value = gap.p_value if gap else None
            test = Cell("reference" * (gap is None), style="quiet")
            if p_value is not None:
                test = Cell(
                    "yes" if p_value < SIGNIFICANCE else "no",
                    f"p = {p_value:.2g}" if p_value >= 0.001 else "p < 0.001",
                )
            rate = figure_cell(result.figure(name, "selection_rate", ratio.attribute, ratio.group))
            rows.append(
                Row(
                    Cell(where(ratio)),
                    [Cell(f"{ratio.n:,}"), rate, figure_cell(ratio), Cell(_reading(ratio)), test],
                )
            )
    columns = headings(
        "Group",
        "People",
        "Selection rate",
        "Impact ratio",
        "Against 0.8",
        "Significant gap to the reference",
    )
    items = _items(
        _item(
            "Each group's selection rate against the highest, §\u00a01607.4(D)", "The table below"
        ),
        _item(
            "Whether a gap is significant, or rests on small numbers, §\u00a01607.4(D)",
            "The intervals and tests below",
        ),
        _item(
            "Equally valid alternatives with less impact, §\u00a01607.3(B)",
            "Alternatives, under the ranking" if result.selection.alternatives else "",
            "Audit other candidates beside this one, with true labels.",
            "#ranking",
        ),
        _item(
            "A study of the procedure's validity",
            "",
            "Accuracy on the labels is no validity study. Supply one.",
        ),
    )
    citation = (
        "Uniform Guidelines on Employee Selection Procedures, 29 CFR §§\u00a01607.3(B) and "
        "1607.4(D), of 1978. A ratio under 0.8 is generally evidence of adverse impact; a "
        "smaller gap can count if significant, and a larger one may not if the numbers are "
        "small. A rescission was pending in 2026: check whether the text is in force."
    )
    return Annex(
        "The US four-fifths rule", citation, items, [Table("Impact ratios", columns, rows)]
    )


def _eu_ai_act(result: Result, name: str) -> Annex:
    labelled, several = bool(result.data.target), len(result.selection.ranking) > 1
    items = _items(
        _item(
            "Trade-off decisions, point 2(b)",
            "The ranking" * several,
            "Only one candidate was audited.",
            "#ranking",
        ),
        _item(
            "Provenance of the data, point 2(d)",
            result.about.get("data_source"),
            "Add about.data_source.",
            "#data",
        ),
        _item(
            "Measures of discriminatory impact, point 2(g)",
            "The subgroup tables",
            link="#subgroups",
        ),
        _item(
            "A dated test report, point 2(g)", result.provenance.created[:10], link="#provenance"
        ),
        _item(
            "Signatures of those responsible, point 2(g)",
            "",
            "Sign the lines under Provenance and sign-off.",
        ),
        _item(
            "Accuracy for specific groups, point 3",
            "The table below" * labelled,
            "The data has no true labels.",
        ),
        _item("What the metrics measure, point 4", "The glossary", link="#method"),
        _item(
            "Why they suit this system's purpose, point 4",
            "",
            "That is the provider's judgement. Add it to the file.",
        ),
    )
    names = ("accuracy", "fpr", "fnr", "ppv")
    rows = [
        Row(
            Cell(where(figure)),
            [
                figure_cell(result.figure(name, metric, figure.attribute, figure.group))
                for metric in names
            ],
        )
        for attribute in result.data.attributes
        for figure in result.figures(name, "accuracy", attribute.name)
    ]
    table = Table(
        "Accuracy for specific groups",
        headings("Group", *(result.metrics[metric].label for metric in names)),
        rows,
    )
    citation = (
        "Regulation (EU) 2024/1689 of 13 June 2024, Annex IV. Its other points lie outside this "
        "audit."
    )
    return Annex("The EU AI Act", citation, items, [table] if rows else [])


PROFILES: dict[str, Callable[[Result, str], Annex]] = {
    "nyc_ll144": _local_law_144,
    "us_four_fifths": _four_fifths,
    "eu_ai_act": _eu_ai_act,
}
