"""Reads one sheet of an Excel or OpenDocument workbook."""

import io
import zipfile

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from fairstab_report.data.columns import Table, as_text
from fairstab_report.data.header import HEAD_ROWS, Header, Wanted, check_shape
from fairstab_report.data.sheet_extents import ODS_CONTENT, checked_extents
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError, listing, suggest


def read_workbook(content: bytes, name: str, wanted: Wanted, title: str | None) -> Table:
    package = (
        zipfile.ZipFile(io.BytesIO(content)) if zipfile.is_zipfile(io.BytesIO(content)) else None
    )
    extents = checked_extents(package, name, title) if package else {}
    merges = not (package and ODS_CONTENT in package.namelist())  # The reader has none for those.
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    titles = _titles(book, name, title)
    sheets = [book.get_sheet_by_name(each, load_merged_cells=merges) for each in titles]
    sheet = _choose(sheets, name, wanted)
    header = Header(_head(sheet), wanted, name)
    rows = sheet.to_python(skip_empty_area=False)
    check_shape(len(rows) - header.row, 0, name)
    if not merges and (row := extents[sheet.name].last_merged) > header.row:
        raise AuditError(
            f"Row {row} of {name} has a cell that is merged with those below it. Save the file as "
            ".xlsx, where merged cells can be read."
        )
    # A cell that is merged down a column holds the value of each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        if header.row <= top < len(rows) and left < len(rows[top]):
            for cells in rows[top + 1 : bottom + 1]:
                cells[left] = rows[top][left]
    positions = [*header.kept, *range(len(header.names), len(rows[0]))]
    typed = pd.DataFrame(
        {at: [r[at] if isinstance(r[at], float) else str(r[at]) for r in rows] for at in positions},
        pd.RangeIndex(1, len(rows) + 1),
        dtype=object,
    )
    text = pd.DataFrame({at: as_text(typed[at].map(_text)) for at in positions})
    return Table(header.rows_under(text, typed), name, header.unread)


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _head(sheet: CalamineSheet) -> list[list[str]]:
    return [
        list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
    ]


def _titles(book: CalamineWorkbook, name: str, title: str | None) -> list[str]:
    titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    chosen = [each for each in titles if title is None or name_key(each) == name_key(title)]
    if not chosen:
        raise AuditError(f"data.sheet: {name} has no sheet {title!r}. {suggest(title, titles)}")
    return chosen


def _choose(sheets: list[CalamineSheet], name: str, wanted: Wanted) -> CalamineSheet:
    sheets = [sheet for sheet in sheets if sheet.height > 1]
    if not sheets:
        raise AuditError(f"{name} has no rows. Give a sheet with a header and rows.")
    found = [wanted.found_in([cell for row in _head(sheet) for cell in row]) for sheet in sheets]
    best = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
    if len(best) > 1:
        raise AuditError(
            f"The data in {name} could be on any of {listing(sheet.name for sheet in best)}. Name "
            "one as data.sheet."
        )
    return best[0]
