"""Measures a workbook's sheets from its XML, before the reader spends gigabytes on a stray cell.

The reader fills the whole rectangle around a sheet's cells, however few they are.
"""

import html
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from fairstab_report import limits
from fairstab_report.data.header import SHRINK
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError

ODS_CONTENT, EXCEL_BOOK = "content.xml", "xl/workbook.xml"
# A cell with a value, and not only a style.
EXCEL_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
ODS_ROW = re.compile(rb"<table:table-row\b([^>]*?)(?:/>|>(.*?)</table:table-row>)", re.DOTALL)
ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")


class Extent(NamedTuple):
    """The last row and column with a value, and how many cells have one.

    In OpenDocument, `last_merged` is the last row with a cell that is merged downwards.
    """

    rows: int
    columns: int
    filled: int
    last_merged: int = 0


def checked_extents(package: zipfile.ZipFile, name: str, title: str | None) -> dict[str, Extent]:
    """Those of the sheets that the reader will load: of Excel's, only the one with this `title`."""
    unpacked = sum(part.file_size for part in package.infolist())
    limits.require(unpacked, limits.DATA_BYTES, f"bytes in {name}, unpacked", SHRINK)
    extents = {}
    if ODS_CONTENT in package.namelist():
        for sheet in package.read(ODS_CONTENT).split(b"<table:table ")[1:]:
            named = sheet.partition(b'table:name="')[2].partition(b'"')[0]
            extents[html.unescape(named.decode())] = _open_document_extent(sheet)
    elif EXCEL_BOOK in package.namelist():
        for each, part in _excel_sheets(package):
            if title is None or name_key(each) == name_key(title):
                extents[each] = _excel_extent(package.read(part))
    for each, (rows, columns, filled, _) in extents.items():
        if rows * columns > max(limits.SPARSE_CELLS, 20 * filled):
            raise AuditError(
                f"Sheet {each!r} of {name} reaches to row {rows:,} and column {columns:,}, but "
                f"only {filled:,} of its cells are filled. Delete the stray cells beyond its table."
            )
    return extents


def _excel_sheets(package: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's title, and the part that holds it."""
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in ElementTree.fromstring(package.read(EXCEL_BOOK)).iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = targets.get(link, "")
        part = target[1:] if target.startswith("/") else f"xl/{target}"
        if part in package.namelist():
            yield sheet.attrib["name"], part


def _excel_extent(sheet: bytes) -> Extent:
    letters, row, filled = {b"A"}, b"0", 0
    for cell in EXCEL_CELL.finditer(sheet):
        letters.add(cell[1])
        row, filled = cell[2], filled + 1
    last = max(letters, key=lambda column: (len(column), column))
    columns = sum((code - ord("A") + 1) * 26**at for at, code in enumerate(reversed(last)))
    return Extent(int(row), columns, filled)


def _open_document_extent(sheet: bytes) -> Extent:
    row = rows = columns = filled = last_merged = 0
    for attributes, cells in (found.groups(b"") for found in ODS_ROW.finditer(sheet)):
        row, column = row + _count(attributes, b"rows-repeated"), 0
        for cell in ODS_CELL.findall(cells):
            column += _count(cell, b"columns-repeated")
            if b"value-type" in cell:
                rows, columns, filled = row, max(columns, column), filled + 1
                if _count(cell, b"rows-spanned") > 1:
                    last_merged = row
    return Extent(rows, columns, filled, last_merged)


def _count(attributes: bytes, what: bytes) -> int:
    found = re.search(rb'number-%b="(\d+)"' % what, attributes)
    return int(found[1]) if found else 1
