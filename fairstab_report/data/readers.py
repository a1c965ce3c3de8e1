"""Reads a file of any format, or a DataFrame, into a Table."""

import gzip
import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairstab_report import limits
from fairstab_report.data.columns import Table
from fairstab_report.data.header import HEAD_ROWS, SHRINK, Wanted, check_shape
from fairstab_report.errors import AuditError, describe

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}


def read_table(content: bytes, name: str, wanted: Wanted, sheet: str | None = None) -> Table:
    suffix = Path(name).suffix.lower()
    try:
        if suffix == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.DATA_BYTES + 1)
            limits.require(len(content), limits.DATA_BYTES, f"bytes in {name}, unpacked", SHRINK)
            return read_table(content, Path(name).stem, wanted, sheet)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(content, name, wanted)
        if suffix in WORKBOOKS:
            from fairstab_report.data.workbooks import read_workbook

            return read_workbook(content, name, wanted, sheet)
        from fairstab_report.data.delimited import read_delimited

        return read_delimited(content, name, wanted)
    except (AuditError, MemoryError):
        raise
    except Exception as error:  # Each reader has exceptions of its own for a damaged file.
        raise AuditError(
            f"Cannot read {name}: {describe(error)}. Check that it is whole, that its name ends "
            "as its format does, and that cells which hold the separator are quoted."
        ) from error


def frame_table(
    frame: pd.DataFrame, source: str = "the DataFrame", unread: Sequence[str] = ()
) -> Table:
    """A DataFrame as a table. Rows go by position, and a named index becomes a column."""
    check_shape(len(frame), len(frame.columns), source)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    cells = frame.reset_index(named) if named else frame
    cells = cells.set_axis(pd.RangeIndex(1, len(frame) + 1))
    cells = cells.set_axis([str(name).strip() for name in cells.columns], axis=1)
    return Table(cells, source, unread, typed=True)


def _read_parquet(content: bytes, name: str, wanted: Wanted) -> Table:
    from pyarrow import parquet

    file, unpacked = parquet.ParquetFile(pa.BufferReader(content)), f"bytes in {name}, unpacked"
    shape = file.metadata
    check_shape(shape.num_rows, shape.num_columns, name)
    pages = sum(shape.row_group(at).total_byte_size for at in range(shape.num_row_groups))
    limits.require(pages, limits.DATA_BYTES, unpacked, SHRINK)
    head = next(file.iter_batches(HEAD_ROWS, use_threads=False), None)
    if head is None:
        raise AuditError(f"{name} has a header but no rows. Give a file with data.")
    # Pages store a repeated value once, so only decoded rows show what the whole will take.
    limits.require(head.nbytes * shape.num_rows // len(head), limits.DATA_BYTES, unpacked, SHRINK)
    first = {column: list(map(str, cells)) for column, cells in head.to_pydict().items()}
    kept = [column for column, cells in first.items() if wanted.keeps(column, cells)]
    frame = file.read(kept, use_pandas_metadata=True).to_pandas()
    return frame_table(frame, name, [column.strip() for column in first.keys() - {*kept}])
