"""Reads one sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from fairstab_report import limits
from fairstab_report.data.columns import Table, as_text
from fairstab_report.data.header import HEAD_ROWS, SHRINK, Header, Wanted, check_shape
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError, listing, suggest

# A cell with a value, and not only a style, in a sheet's XML.
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
ODS_CONTENT = "content.xml"
# In OpenDocument: a row with how often it repeats, and a cell likewise.
ODS_ROW = re.compile(rb"<table:table-row\b([^>]*?)(?:/>|>(.*?)</table:table-row>)", re.DOTALL)
ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")


def read_workbook(content: bytes, name: str, wanted: Wanted, title: str | None) -> Table:
    merges = True
    if zipfile.is_zipfile(io.BytesIO(content)):
        package = zipfile.ZipFile(io.BytesIO(content))
        _check_package(package, name)
        merges = ODS_CONTENT not in package.namelist()  # The reader cannot give them there.
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    titles = _titles(book, name, title)
    sheet = _choose(
        [book.get_sheet_by_name(t, load_merged_cells=merges) for t in titles], name, wanted
    )
    header = Header(_head(sheet), wanted, name)
    rows = sheet.to_python(skip_empty_area=False)
    check_shape(len(rows) - header.row, 0, name)
    # A cell that is merged down a column holds the value of each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        if header.row <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    positions = [*header.kept, *range(len(header.names), len(rows[0]))]
    columns = {at: as_text(pd.Series([_text(row[at]) for row in rows])) for at in positions}
    grid = pd.DataFrame(columns).set_axis(pd.RangeIndex(1, len(rows) + 1))
    return Table(header.rows_under(grid), name, header.unread)


def _text(cell: object) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)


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


def _check_package(package: zipfile.ZipFile, name: str) -> None:
    """Refuse what the reader would spend gigabytes on: it fills the rectangle around all cells."""
    unpacked = sum(part.file_size for part in package.infolist())
    limits.require(unpacked, limits.DATA_BYTES, f"bytes in {name}, unpacked", SHRINK)
    for part in package.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]*\.xml", part):
            _check_extent(*_excel_extent(package.read(part)), name)
        elif part == ODS_CONTENT:
            for sheet in package.read(part).split(b"<table:table ")[1:]:
                _check_extent(*_open_document_extent(sheet, name), name)


def _check_extent(rows: int, columns: int, filled: int, name: str) -> None:
    if rows * columns > max(limits.SPARSE_CELLS, 20 * filled):
        raise AuditError(
            f"A sheet of {name} reaches to row {rows:,} and column {columns:,}, but only "
            f"{filled:,} of its cells are filled. Delete the stray cells beyond the table."
        )


def _excel_extent(sheet: bytes) -> tuple[int, int, int]:
    """The last row and the last column that hold a value, and how many cells do."""
    letters, row, filled = {b"A"}, b"0", 0
    for cell in FILLED_CELL.finditer(sheet):
        letters.add(cell[1])
        row, filled = cell[2], filled + 1
    last = max(letters, key=lambda column: (len(column), column))
    return int(row), sum((code - 64) * 26**at for at, code in enumerate(last[::-1])), filled


def _open_document_extent(sheet: bytes, name: str) -> tuple[int, int, int]:
    row = rows = columns = filled = 0
    for attributes, cells in (found.groups(b"") for found in ODS_ROW.finditer(sheet)):
        row, column = row + _count(attributes, b"rows-repeated"), 0
        for cell in ODS_CELL.findall(cells):
            column += _count(cell, b"columns-repeated")
            if b"value-type" in cell:
                rows, columns, filled = row, max(columns, column), filled + 1
                if _count(cell, b"rows-spanned") > 1 and filled > 1:  # The first may be a title.
                    raise AuditError(
                        f"Row {row} of {name} has a cell that is merged with those below it. Save "
                        "the file as .xlsx, where merged cells can be read."
                    )
    return rows, columns, filled


def _count(attributes: bytes, what: bytes) -> int:
    found = re.search(rb'number-%b="(\d+)"' % what, attributes)
    return int(found[1]) if found else 1
