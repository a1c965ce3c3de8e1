"""The one shape of table that templates lay out."""

from dataclasses import dataclass, field

from fairstab_report.records import TOO_FEW, Assessment, Criterion, Figure
from fairstab_report.report.formats import interval, is_significant, number, people, where

# More columns of figures than this do not fit on a printed page.
MOST_COLUMNS = 6


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    style: str = ""
    status: str = ""
    word: str = ""
    link: str = ""


@dataclass(frozen=True)
class Row:
    head: Cell
    cells: list[Cell]
    attribute: str = ""
    style: str = ""


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[Cell]
    rows: list[Row]
    style: str = ""
    notes: list[str] = field(default_factory=list)


def headings(*texts: str) -> list[Cell]:
    return [Cell(text) for text in texts]


def text_table(caption: str, columns: list[str], rows: list[list[str]]) -> Table:
    return Table(
        caption, headings(*columns), [Row(Cell(row[0]), headings(*row[1:])) for row in rows], "text"
    )


def figure_cell(figure: Figure | None, absent: str = "") -> Cell:
    if figure is None:
        return Cell(absent, style="quiet")
    if figure.reason == TOO_FEW:
        return Cell("not assessed", people(figure.n), "quiet")
    if figure.value is None:
        return Cell("undefined", figure.reason or "", "quiet")
    significant = is_significant(figure)
    return Cell(number(figure.value) + "*" * significant, interval(figure), "strong" * significant)


def status_word(assessment: Assessment) -> str:
    if assessment.status != "inconclusive":
        return assessment.status
    return "inconclusive, inside" if assessment.inside else "inconclusive, outside"


def assessment_cell(
    criterion: Criterion, assessment: Assessment, *, name_group: bool = False
) -> Cell:
    ends = (criterion.min, criterion.max)
    note = assessment.reason or interval(assessment, ends)
    if name_group and where(assessment):
        note += f" ({where(assessment)})"
    text = "" if assessment.value is None else number(assessment.value, ends)
    return Cell(text, note, status=assessment.status, word=status_word(assessment))


def in_parts(table: Table) -> list[Table]:
    """A wide table as several that each fit a page, all with the first column."""
    columns = len(table.columns) - 1
    parts = max(1, -(-columns // MOST_COLUMNS))
    step = max(1, -(-columns // parts))
    return [
        Table(
            table.caption + (", continued" if start else ""),
            [table.columns[0], *table.columns[1 + start : 1 + start + step]],
            [
                Row(row.head, row.cells[start : start + step], row.attribute, row.style)
                for row in table.rows
            ],
            "even",
            table.notes if start + step >= columns else [],
        )
        for start in range(0, max(columns, 1), step)
    ]
