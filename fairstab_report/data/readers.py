"""Reads CSV, Excel, Parquet and DataFrames into a Table."""

import csv
import gzip
import io
import warnings
import zipfile
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fairstab_report import limits
from fairstab_report.data.columns import Table, find_header, name_key
from fairstab_report.errors import AuditError, describe, listing, suggest
from fairstab_report.files import decode

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
HEAD_ROWS = 60
SHRINK = "Audit a sample, or fewer columns."


def read_table(
    content: bytes, name: str, expected: Collection[str], sheet: str | None = None
) -> Table:
    """The file as a table. `expected` holds column names that its header should have."""
    suffix = Path(name).suffix.lower()
    try:
        if suffix == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.DATA_BYTES + 1)
            limits.require(len(content), limits.DATA_BYTES, f"bytes in {name}, unpacked", SHRINK)
            return read_table(content, Path(name).stem, expected, sheet)
        if suffix in WORKBOOKS:
            return _read_workbook(content, name, expected, sheet)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(content, name)
        return _read_text(content, name, expected)
    except (AuditError, MemoryError):
        raise
    except Exception as error:  # Each reader has exceptions of its own for a damaged file.
        raise AuditError(
            f"Cannot read {name}: {describe(error)}. Check that it is whole, that its name ends "
            "as its format does, and that cells which hold the separator are quoted."
        ) from error


def frame_table(frame: pd.DataFrame, source: str = "the DataFrame") -> Table:
    """A DataFrame as a table. Rows go by position, and a named index becomes a column."""
    _check_shape(len(frame), len(frame.columns), source)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    cells = frame.reset_index(named) if named else frame
    cells = cells.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Table(cells.set_axis([str(name).strip() for name in cells.columns], axis=1), source)


def _check_shape(rows: int, columns: int, name: str) -> None:
    limits.require(rows, limits.ROWS, f"rows in {name}", SHRINK)
    limits.require(columns, limits.COLUMNS, f"columns in {name}", SHRINK)


def _read_parquet(content: bytes, name: str) -> Table:
    from pyarrow import parquet

    shape = parquet.read_metadata(io.BytesIO(content))
    _check_shape(shape.num_rows, shape.num_columns, name)
    return frame_table(pd.read_parquet(io.BytesIO(content)), name)


def _read_text(content: bytes, name: str, expected: Collection[str]) -> Table:
    import clevercsv

    text = decode(content, name)
    _check_shape(max(text.count("\n"), text.count("\r")) - HEAD_ROWS, 0, name)
    lines = list(islice(io.StringIO(text[:2_000_000], newline=None), HEAD_ROWS))
    if not any(line.strip() for line in lines):
        raise AuditError(f"{name} is empty. Give a file with a header and rows.")
    # The sample starts at the header, since a title above it says nothing about the separator.
    mentions = [sum(name_key(column) in name_key(line) for column in expected) for line in lines]
    sample = "".join(lines[int(np.argmax(mentions)) :])[:20_000]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(",;\t|"))
    separator = (dialect and dialect.delimiter) or ","
    head = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    width = max(map(len, head))
    _check_shape(0, width, name)
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(width + 1),
            index_col=False,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    return Table(_under_header(grid, name, expected), name, separator)


def _read_workbook(
    content: bytes, name: str, expected: Collection[str], sheet: str | None
) -> Table:
    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limits.require(unpacked, limits.DATA_BYTES, f"bytes in {name}, unpacked", SHRINK)
    with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
        titles = [str(title) for title in book.sheet_names]
        chosen = [title for title in titles if sheet is None or name_key(title) == name_key(sheet)]
        if not chosen:
            raise AuditError(f"data.sheet: {name} has no sheet {sheet!r}. {suggest(sheet, titles)}")
        grids = {
            t: pd.read_excel(book, t, header=None, dtype=object, na_filter=False) for t in chosen
        }
    wanted = set(map(name_key, expected))
    found = {
        title: len(wanted & set(map(name_key, grid.head(HEAD_ROWS).to_numpy().ravel())))
        for title, grid in grids.items()
        if len(grid) > 1
    }
    best = [title for title, count in found.items() if count == max(found.values())]
    if not best:
        raise AuditError(f"{name} has no rows. Give a sheet with a header and rows.")
    if len(best) > 1:
        raise AuditError(
            f"The data in {name} could be on any of {listing(best)}. Name one as data.sheet."
        )
    grid = grids[best[0]].fillna("")
    _check_shape(len(grid), len(grid.columns), name)
    return Table(_under_header(grid.astype("str"), name, expected), name)


def _under_header(grid: pd.DataFrame, name: str, expected: Collection[str]) -> pd.DataFrame:
    """The rows below the header, without empty rows, repeated headers and unused columns."""
    grid = grid.set_axis(pd.RangeIndex(1, len(grid) + 1))
    head: Sequence[Sequence[str]] = grid.head(HEAD_ROWS).to_numpy().tolist()
    at = find_header(head, expected)
    header = [" ".join(cell.strip("\ufeff").split()) for cell in head[at]]
    body = grid.iloc[at + 1 :]
    filled = pd.DataFrame({column: body[column].str.strip(" \t\x1a") != "" for column in body})
    keep = filled.any(axis=1) & ~(body == list(head[at])).all(axis=1)
    if not keep.any():
        raise AuditError(f"{name} has a header but no rows. Give a file with data.")
    last = max(position for position, cell in enumerate(header) if cell)
    if (spills := filled.iloc[:, last + 1 :].any(axis=1)).any():
        raise AuditError(
            f"Row {spills.idxmax()} of {name} has more cells than the header (row {at + 1}) has "
            "names. Name every column, and quote cells that hold the separator."
        )
    used = [
        position for position, cell in enumerate(header) if cell or filled.iloc[:, position].any()
    ]
    names = [header[position] or f"Unnamed {position + 1}" for position in used]
    return body.loc[keep].iloc[:, used].set_axis(names, axis=1)
