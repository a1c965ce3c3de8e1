"""Input past a limit is refused quickly, and only what is in use is read."""

from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from helpers import (
    changed,
    run_capped,
    write_config,
)
from pyarrow import parquet
from saved_files import CONFIG, FRAME, assert_clean

from fairstab_report import AuditError, limits
from fairstab_report.pipeline.setup import prepare


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("ROWS", "rows in"),
        ("COLUMNS", "columns in"),
        ("GROUPS", "groups in"),
        ("DATA_BYTES", "bytes in"),
        ("CANDIDATES", "candidates"),
        ("ENCODED_COLUMNS", "one-hot"),
    ],
)
def test_input_past_a_limit_is_refused(limit, message, monkeypatch):
    config = changed(
        CONFIG,
        groups=["sex", "race"],
        interventions=[{"type": "correlation_remover", "group": "sex", "levels": [0.5, 1]}],
    )
    path = write_config(config, FRAME)
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(AuditError, match=f"more than 2 .*{message}"):
        prepare(path)


@pytest.mark.parametrize("name", ["data.csv", "data.parquet", "data.xlsx"])
def test_only_the_columns_in_use_are_read(name):
    getattr(FRAME, {"csv": "to_csv", "parquet": "to_parquet", "xlsx": "to_excel"}[name[5:]])(
        name, index=False
    )
    table = prepare(changed(CONFIG, data={"path": name, "features": ["skill"]})).dataset.table
    assert (table.names, sorted(table.unread)) == (["skill", "sex", "y"], ["job", "pay", "race"])


def workbook_with(place, value=None):
    FRAME.to_excel("data.xlsx", index=False)
    book = openpyxl.load_workbook("data.xlsx")
    book.active[place].value, book.active[place].number_format = value, "0.00"
    book.save("data.xlsx")
    return "data.xlsx"


def test_a_far_cell_with_only_a_style_or_on_another_sheet_does_no_harm():
    assert_clean(workbook_with("XFD1048576"))
    book = openpyxl.load_workbook("data.xlsx")
    book.create_sheet("Notes")["CV1000000"] = "x"
    book.save("data.xlsx")
    assert_clean("data.xlsx", sheet="Sheet1")


def huge_parquet(column):
    rows = 250_000
    table = pa.table({f"c{at}": column(rows) for at in range(30)})
    with parquet.ParquetWriter("data.parquet", table.schema, store_schema=False) as writer:
        for _ in range(39):
            writer.write_table(table)
    return "data.parquet"


def long_title():
    rows = "".join(f"{'mf'[at % 2]},{at % 3 % 2}\n" for at in range(200_000))
    Path("data.csv").write_text(f"Staff{',' * 4000}\nsex,y\n{rows}")
    return "data.csv"


@pytest.mark.parametrize(
    ("write", "code", "message"),
    [
        (lambda: workbook_with("CV1000000", "x"), 2, "row 1,000,000 and column 100"),
        (lambda: huge_parquet(lambda rows: np.zeros(rows)), 2, "unpacked, which is the limit"),
        (long_title, 0, ""),
    ],
    ids=["stray cell", "parquet", "title"],
)
def test_a_file_that_would_fill_the_memory_is_dealt_with_under_a_cap(write, code, message):
    config = changed(
        CONFIG, data={"path": write()}, models={"m": {"type": "recorded", "decision": "y"}}
    )
    run = run_capped("run", write_config(config), "--static")
    assert (run.returncode, message in run.stderr) == (code, True), run.stderr
