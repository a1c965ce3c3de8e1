"""The one shape of table that templates lay out."""

import math
from dataclasses import dataclass, field, replace

from fairstab_report.report.wording import interval, is_significant, number, people, percent, where
from fairstab_report.result.figures import TOO_FEW, Figure
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment, Criterion, Status

# More columns of figures than this do not fit on a printed page.
MOST_COLUMNS = 7


@dataclass(frozen=True)
class Cell:
    """`value` is the number that `text` rounds. A table is sorted by it."""

    text: str
    note: str = ""
    style: str = ""
    status: Status | None = None
    word: str = ""
    link: str = ""
    value: float | None = None


@dataclass(frozen=True)
class TableRow:
    head: Cell
    cells: list[Cell]
    attribute: str = ""
    style: str = ""


@dataclass(frozen=True)
class PageTable:
    caption: str
    columns: list[Cell]
    rows: list[TableRow]
    style: str = ""
    notes: list[str] = field(default_factory=list)

    def without(self, heading: str) -> "PageTable":
        """The table less one of the columns after its first."""
        at = [column.text for column in self.columns].index(heading, 1)
        rows = [replace(row, cells=row.cells[: at - 1] + row.cells[at:]) for row in self.rows]
        return replace(self, columns=self.columns[:at] + self.columns[at + 1 :], rows=rows)


def headings(*texts: str) -> list[Cell]:
    return [Cell(text) for text in texts]


def text_table(caption: str, columns: list[str], rows: list[list[str]]) -> PageTable:
    return PageTable(
        caption,
        headings(*columns),
        [TableRow(Cell(row[0]), headings(*row[1:])) for row in rows],
        "text",
    )


def number_cell(value: float | None, note: str = "") -> Cell:
    return Cell(number(value), note, value=value)


def percent_cell(share: float | None, digits: int = 1) -> Cell:
    return Cell(percent(share, digits), value=share)


def figure_cell(figure: Figure | None, absent: str = "") -> Cell:
    if figure is None:
        return Cell(absent, style="quiet")
    if figure.reason == TOO_FEW:
        return Cell("not assessed", people(figure.n), "quiet")
    if figure.value is None:
        return Cell("undefined", figure.reason or "", "quiet")
    if is_significant(figure):
        return Cell(f"{number(figure.value)}*", interval(figure), "strong", value=figure.value)
    return number_cell(figure.value, interval(figure))


def status_word(assessment: Assessment) -> str:
    if assessment.left_out:
        return "met, with a group left out"
    if assessment.status is not Status.INCONCLUSIVE:
        return f"{assessment.status}, narrowly" if assessment.marginal else assessment.status
    return "inconclusive, inside" if assessment.inside else "inconclusive, outside"


def assessment_cell(
    result: Result, criterion: Criterion, assessment: Assessment, *, name_group: bool = False
) -> Cell:
    ends = criterion.accepted
    note = assessment.reason or interval(assessment, ends)
    if name_group and where(result, assessment):
        note += f" for {where(result, assessment)}"
    text = "" if assessment.value is None else number(assessment.value, ends)
    word = status_word(assessment)
    return Cell(text, note, status=assessment.status, word=word, value=assessment.value)


def in_parts(table: PageTable) -> list[PageTable]:
    """A wide table as several that each fit a page, all with the first column."""
    columns = len(table.columns) - 1
    parts = max(1, math.ceil(columns / MOST_COLUMNS))
    step = max(1, math.ceil(columns / parts))
    return [
        PageTable(
            table.caption + (", continued" if start else ""),
            [table.columns[0], *table.columns[1 + start : 1 + start + step]],
            [
                TableRow(row.head, row.cells[start : start + step], row.attribute, row.style)
                for row in table.rows
            ],
            "even",
            table.notes if start + step >= columns else [],
        )
        for start in range(0, max(columns, 1), step)
    ]
