"""Reads CSV and its relatives with Arrow. Cells stay text, so that codes keep their digits."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import mode

import clevercsv
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow

from fairstab_report.data.columns import Table
from fairstab_report.data.header import HEAD_ROWS, Header, Wanted, check_shape
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError
from fairstab_report.files import decode

# No row may be longer than this.
BLOCK_BYTES = 2**24


def read_delimited(content: bytes, name: str, wanted: Wanted) -> Table:
    text = decode(content, name)
    line_count = max(text.count("\n"), text.count("\r")) + (not text.endswith(("\n", "\r")))
    check_shape(line_count - HEAD_ROWS, 0, name)
    lines = list(islice(io.StringIO(text[:2_000_000], newline=None), HEAD_ROWS)) or [""]
    # The sample starts at the header, since a title above it says nothing about the separator.
    start = max(lines, key=lambda line: sum(name_key(n) in name_key(line) for n in wanted.named))
    sample = "".join(lines[lines.index(start) :])[:20_000]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(",;\t|")) if sample else None
    separator = (dialect and dialect.delimiter) or ","
    header = Header(
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True)), wanted, name
    )
    try:
        grid, others = _parse(text, separator, header)
    except pa.ArrowInvalid:
        _check_quotes(text, separator, header, name)
        raise
    if len(grid) + len(others) != line_count:
        _check_quotes(text, separator, header, name)
    fitted = {}
    for row, line in others.items():
        cells = _cells(line, separator)
        if row > header.row and any(cell.strip(" \t\x1a") for cell in cells):
            if len(cells) < len(header.names):
                raise header.misfit(row, "fewer")
            if any(cell.strip() for cell in cells[len(header.names) :]):
                raise header.misfit(row, "more")
            fitted[row] = [cells[at] if at < len(cells) else "" for at in grid.columns]
    if fitted:
        patch = pd.DataFrame(fitted.values(), list(fitted), grid.columns).astype(grid.dtypes)
        grid = pd.concat([grid, patch]).sort_index()
    return Table(header.rows_under(grid), name, header.unread, separator, header.below)


def _parse(text: str, separator: str, header: Header) -> tuple[pd.DataFrame, dict[int, str]]:
    """By their numbers: the rows that have the usual count of cells, and the text of the others."""
    named = len(header.names)
    width = max(named, mode([len(row) for row in header.below if any(row)] or [named]))
    check_shape(0, width, "the file")
    positions, others = [*header.kept, *range(named, width)], {}

    def set_aside(row: arrow.InvalidRow) -> str:
        others[row.number] = row.text
        return "skip"

    columns = [str(at) for at in positions]
    found = arrow.read_csv(
        pa.BufferReader(text.encode()),
        # Rows have numbers only on one thread.
        arrow.ReadOptions(
            use_threads=False, block_size=BLOCK_BYTES, column_names=[str(at) for at in range(width)]
        ),
        arrow.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow.ConvertOptions(
            column_types=dict.fromkeys(columns, pa.string()), include_columns=columns
        ),
    )
    rows = pd.RangeIndex(1, 1 + len(found) + len(others)).difference(list(others))
    grid = found.to_pandas(types_mapper=pd.ArrowDtype)
    return grid.set_axis(rows).set_axis(positions, axis=1), others


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _check_quotes(text: str, separator: str, header: Header, name: str) -> None:
    """A quoted cell may take several lines, but not if it is never closed, or takes in a row."""
    text = re.sub(r"\r\n?", "\n", text) + "\n"
    is_row = _row_test(header, separator)
    for quoted in re.finditer(rf'(?<![^{separator}\n])"([^"]*+(?:""[^"]*+)*+)("?)', text):
        if "\n" not in quoted[1]:
            continue
        start, end = quoted.span()
        before, after = (
            text[text.rfind("\n", 0, start) + 1 : start],
            text[end : text.find("\n", end)],
        )
        closed = quoted[2] and after.strip(" ")[:1] in ("", separator)
        first, *rest = f"{before}{quoted[1]}{after}".split("\n", HEAD_ROWS)[:HEAD_ROWS]
        if not closed or (
            len(_cells(first, separator)) >= len(header.names) and any(map(is_row, rest))
        ):
            line = text.count("\n", 0, start) + 1
            raise AuditError(
                f"A quote mark on line {line} of {name} is not closed there, so the rows after it "
                "would be read as one cell. Remove it, or quote that cell and double the mark."
            )


def _row_test(header: Header, separator: str) -> Callable[[str], bool]:
    """Tells a row from prose: it is full, and like the first rows where those are alike."""
    rows = [_shapes(row) for row in header.below if len(row) >= len(header.names)]
    columns = [set(cells) for cells in zip(*rows, strict=False)]
    regular = {at: shapes for at, shapes in enumerate(columns) if len(shapes) <= 2 + len(rows) / 4}

    def is_row(line: str) -> bool:
        cells = _shapes(_cells(line, separator))
        alike = sum(cell in regular.get(at, ()) for at, cell in enumerate(cells))
        return len(cells) >= len(header.names) and alike >= len(regular) / 2

    return is_row


def _shapes(cells: Sequence[str]) -> list[str]:
    """Cells with every number made the same."""
    return [re.sub(r"-?[\d.,]*\d", "0", name_key(cell)) for cell in cells]
