"""Annex IV of the EU AI Act."""

from fairstab_report.report.annexes.parts import (
    Annex,
    checklist,
    item,
)
from fairstab_report.report.tables import Cell, PageTable, TableRow, figure_cell, headings
from fairstab_report.report.wording import where
from fairstab_report.result.model import Result


def build(result: Result, name: str) -> Annex:
    roles, several = result.roles, len(result.selection.ranking) > 1

    def measured(metric: str) -> bool:
        return any(
            f.value is not None for f in result.figures(name, metric, *result.attribute_names)
        )

    items = checklist(
        item(
            "Trade-off decisions, point 2(b)",
            "The ranking" if several else "",
            "Only one candidate was audited.",
            "#ranking",
        ),
        item(
            "Provenance of the data, point 2(d)",
            result.about.get("data_source"),
            "Add about.data_source.",
            "#data",
        ),
        item(
            "Measures of discriminatory impact, point 2(g)",
            "The subgroup tables" if measured(roles.impact) else "",
            "No group could be compared with another.",
            link="#subgroups",
        ),
        item("A dated test report, point 2(g)", result.provenance.created[:10], link="#provenance"),
        item(
            "Signatures of those responsible, point 2(g)",
            "",
            "Sign the lines under Provenance and sign-off.",
        ),
        item(
            "Accuracy for specific groups, point 3",
            "The table below" if measured(roles.accuracy) else "",
            "No group has enough people with true labels.",
        ),
        item("What the metrics measure, point 4", "The glossary", link="#method"),
        item(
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
        "audit. Article 10 covers bias in the data, and Article 15 accuracy. According to "
        "secondary sources, Regulation (EU) 2026/1744 moves the duties for Annex III systems to "
        "2 December 2027."
    )
    return Annex("The EU AI Act", citation, items, [table] if rows else [])
