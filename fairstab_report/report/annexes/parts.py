"""What every annex is made of."""

from dataclasses import dataclass

from fairstab_report.report.tables import Cell, PageTable, TableRow, headings
from fairstab_report.report.wording import number
from fairstab_report.result.selection import Status

FOUR_FIFTHS = 0.8
TRUE_HIGHEST = "Against the highest of all"


@dataclass(frozen=True)
class Annex:
    title: str
    citation: str
    items: PageTable
    tables: list[PageTable]


def item(asked: str, evidence: object, missing: str = "", link: str = "") -> TableRow:
    status = Cell(
        "",
        status=Status.MET if evidence else Status.UNDEFINED,
        word="in this report" if evidence else "missing",
        style="left",
    )
    return TableRow(
        Cell(asked), [status, Cell(str(evidence), link=link) if evidence else Cell(missing)]
    )


def checklist(*rows: TableRow) -> PageTable:
    return PageTable(
        "What is asked, and where it is",
        headings("Asked for", "Status", "Where, or what to add"),
        list(rows),
        "text",
    )


def exclusion_note(left_out: str) -> str:
    return (
        f"The highest rate is that of {left_out}, with under 2% of the people. The impact ratio "
        "leaves it out, and the next column does not. Leaving it out is the auditor's choice, to "
        "be stated and justified."
    )


def over_highest(rate: float | None, highest: float | None) -> str:
    return number(rate / highest if highest and rate is not None else None, [FOUR_FIFTHS])
