"""Review annexes: what a rule asks for, where this report has it, and what it lacks."""

from collections.abc import Callable
from dataclasses import dataclass

from fairstab_report.report.tables import Cell, PageTable, TableRow, figure_cell, headings
from fairstab_report.report.wording import SIGNIFICANCE, join, number, people, where
from fairstab_report.result.candidates import AnnexRate
from fairstab_report.result.data import AttributeInfo
from fairstab_report.result.figures import Figure
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Status

FOUR_FIFTHS = 0.8
SEX_WORDS, RACE_WORDS = ("sex", "gender", "male"), ("race", "rac1p", "ethnic")


@dataclass(frozen=True)
class Annex:
    title: str
    citation: str
    items: PageTable
    tables: list[PageTable]


@dataclass(frozen=True)
class AnnexesSection:
    subject: str
    annexes: list[Annex]


def build(result: Result) -> AnnexesSection | None:
    if not result.profiles:
        return None
    name = (
        result.subject if result.standing(result.subject) else result.selection.ranking[0].candidate
    )
    return AnnexesSection(name, [PROFILES[key](result, name) for key in result.profiles])


def _item(asked: str, evidence: object, missing: str = "", link: str = "") -> TableRow:
    status = Cell(
        "",
        status=Status.MET if evidence else Status.UNDEFINED,
        word="in this report" if evidence else "missing",
        style="left",
    )
    return TableRow(
        Cell(asked), [status, Cell(str(evidence), link=link) if evidence else Cell(missing)]
    )


def _items(*rows: TableRow) -> PageTable:
    return PageTable(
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

    add = "Add one, with no privileged side."
    about = result.about
    items = _items(
        _item(
            "Rates and impact ratios by sex",
            covering(SEX_WORDS),
            f"No attribute named like sex has a group per category. {add}",
        ),
        _item(
            "The same by race / ethnicity",
            covering(RACE_WORDS),
            f"No attribute named like race has a group per category. {add}",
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
        [_rate_table(result, name, each) for each in rates.values()],
    )


def _rate_table(result: Result, name: str, rates: list[AnnexRate]) -> PageTable:
    label, record = result.metrics[rates[0].metric].label, result.candidate(name)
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
            ),
        )
        for rate in rates
    ]
    unknown = record.unknown[rates[0].attribute]
    notes = [f"Unknown category: {people(unknown)}."]
    if any(rate.under_two_percent for rate in rates):
        notes.append(
            "A category under 2% does not set the highest rate, since its own rate rests on few "
            "people."
        )
    selected = result.candidate(result.subject).decides and rates[0].metric == result.roles.rate
    side = "Above" if result.data.favorable == result.data.positive else "Below"
    favored = "Selected" if selected else f"{side} the median"
    columns = headings("Category", "People", favored, label, "Impact ratio")
    table = PageTable(f"{label}s by {rates[0].attribute}", columns, rows, notes=notes)
    # With weights, several splits or several rows to a person, a rate is no count of people.
    data = result.data
    counted = (
        len(result.seeds(record, record.judged_on)) == 1
        and not data.weight
        and data.people == data.rows_used
    )
    return table if counted else table.without(favored)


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
    rows, roles = [], result.roles
    for attribute in result.data.attributes:
        for ratio in result.figures(name, roles.impact, attribute.name):
            gap = result.figure(name, roles.rate_gaps[0], ratio.attribute, ratio.group)
            p_value = gap.p_value if gap else None
            test = Cell("" if gap else "reference", style="quiet")
            if p_value is not None:
                test = Cell(
                    "yes" if p_value < SIGNIFICANCE else "no",
                    f"p = {p_value:.2g}" if p_value >= 0.001 else "p < 0.001",
                )
            rate = figure_cell(result.figure(name, roles.rate, ratio.attribute, ratio.group))
            rows.append(
                TableRow(
                    Cell(where(result, ratio)),
                    [Cell(f"{ratio.n:,}"), rate, figure_cell(ratio), Cell(_reading(ratio)), test],
                )
            )
    columns = headings(
        "Group",
        "People",
        result.metrics[roles.rate].label,
        result.metrics[roles.impact].label,
        "Against 0.8",
        "Significant gap to the reference",
    )
    items = _items(
        _item(
            "Each group's selection rate against the highest, §\u00a01607.4(D)",
            "The table below" if result.candidate(name).decides else "",
            "The score selects nobody, so the table below has scoring rates. Give it a threshold.",
        ),
        _item(
            "Whether a gap is significant, or rests on small numbers, §\u00a01607.4(D)",
            "The intervals and tests below",
        ),
        _item(
            "Equally valid alternatives with less impact, §\u00a01607.3(B)",
            "Alternatives, under the ranking" if result.selection.alternatives else "",
            "Audit other candidates beside this one, with true labels, outputs for every group and "
            "no leak.",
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
        "The US four-fifths rule", citation, items, [PageTable("Impact ratios", columns, rows)]
    )


def _eu_ai_act(result: Result, name: str) -> Annex:
    labelled, several = bool(result.data.target), len(result.selection.ranking) > 1
    items = _items(
        _item(
            "Trade-off decisions, point 2(b)",
            "The ranking" if several else "",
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
            "The table below" if labelled else "",
            "The data has no true labels.",
        ),
        _item("What the metrics measure, point 4", "The glossary", link="#method"),
        _item(
            "Why they suit this system's purpose, point 4",
            "",
            "That is the provider's judgement. Add it to the file.",
        ),
    )
    names = result.roles.group_errors
    rows = [
        TableRow(
            Cell(where(result, figure)),
            [
                figure_cell(result.figure(name, metric, figure.attribute, figure.group))
                for metric in names
            ],
        )
        for attribute in result.data.attributes
        for figure in result.figures(name, result.roles.accuracy, attribute.name)
    ]
    table = PageTable(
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
