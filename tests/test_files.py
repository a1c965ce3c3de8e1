"""Data as people really save it gives the metrics of the clean file, or a message that names the
cause.
"""

import gzip
import io
import itertools
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import (
    people,
    run_audit,
)
from saved_files import CONFIG, CSV, FRAME, assert_clean

from fairstab_report import AuditError
from fairstab_report.data.header import Wanted
from fairstab_report.data.readers import read_table

HEADER, *LINES = CSV.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


def formatted(separator, **columns):
    return FRAME.assign(**{name: FRAME[name].map(spell) for name, spell in columns.items()}).to_csv(
        index=False, sep=separator
    )


def with_notes(notes):
    return lines(f"{HEADER},note", *(f"{x},{notes.get(at, 'ok')}" for at, x in enumerate(LINES)))


TEXTS = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "separator hint": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "title rows": lines("Staff by sex, 2026", "", "Exported today,,,,,", HEADER, *LINES),
    "empty rows": lines("", HEADER, "", *LINES[:9], ",,,,,", "  ", *LINES[9:], "", ""),
    "trailing separators": lines(HEADER + ",", *(line + "," for line in LINES)),
    "trailing separators on rows only": lines(HEADER, *(line + "," for line in LINES)),
    "trailing separators on some rows": lines(HEADER, *LINES[:70], *(x + ",," for x in LINES[70:])),
    "an equal column twice": pd.concat([FRAME, FRAME.pay], axis=1).to_csv(index=False),
    "a space before quoted cells": FRAME.to_csv(index=False, quoting=1).replace('","', '", "'),
    "a title of many commas": lines("Staff" + "," * 4000, HEADER, *LINES),
    "notes of several lines": FRAME.assign(
        note=[
            f'Call {at}, "soon"\n12 High St, Flat 2, Leeds, LS1, UK, EU, Earth' for at in range(120)
        ]
    ).to_csv(index=False),
    "a first cell of several lines": lines(
        f"home,{HEADER}", *(f'"{at} High St\nLeeds",{x}' for at, x in enumerate(LINES))
    ),
    "a repeated header with wide spaces": lines(
        f"an  id,{HEADER}",
        *(f"a{at},{x}" if at != 120 else f"an  id,{HEADER}" for at, x in enumerate([*LINES, ""])),
    ),
    "no last line ending": CSV.strip(),
    "repeated header": lines(HEADER, *LINES[:50], HEADER, *LINES[50:]),
    "stray spaces": CSV.replace(",", " , "),
    "upper-case header": lines(HEADER.upper(), *LINES),
    "mixed-case values": lines(
        HEADER, *(line.upper() if at % 3 else line for at, line in enumerate(LINES))
    ),
    "thousands marks": formatted(",", pay="{:,.2f}".format),
    "currency": formatted(",", pay="${:,.2f}".format),
    "german thousands": formatted(
        ";",
        pay=lambda v: f"{v:_.2f} €".replace(".", ",").replace("_", "."),
        skill=lambda v: str(v).replace(".", ","),
    ),
    "yes and no": formatted(",", y={0: "No", 1: " YES"}),
    "float labels": formatted(",", y="{:.1f}".format),
    "index column": FRAME.to_csv(),
    "other column order": FRAME.iloc[:, ::-1].to_csv(index=False),
}
ENCODED = {
    encoding: CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")
}


@pytest.mark.parametrize("variant", [*TEXTS, *ENCODED])
def test_a_text_file_gives_the_clean_metrics(variant):
    Path("data.csv").write_bytes(ENCODED.get(variant) or TEXTS[variant].encode())
    assert_clean("data.csv")


def test_gzip_and_parquet_give_the_clean_metrics():
    Path("data.tsv.gz").write_bytes(gzip.compress(TEXTS["tabs"].encode()))
    FRAME.to_parquet("data.parquet")
    assert_clean("data.tsv.gz")
    assert_clean("data.parquet")


def test_a_workbook_is_found_under_a_title_and_behind_a_cover_sheet():
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"Notes": ["one", "two"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Staff", index=False, startrow=3, startcol=1)
        book.sheets["Staff"]["A1"] = "Staff list"
    assert_clean("data.xlsx")
    with pd.ExcelWriter("data.xlsx", mode="a") as book:
        people(50, 1).to_excel(book, sheet_name="Last year", index=False)
    with pytest.raises(AuditError, match=r"Name one as data\.sheet"):
        assert_clean("data.xlsx")
    assert_clean("data.xlsx", sheet="staff")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            lines(HEADER, LINES[0].replace(".", "o", 1), *LINES[1:]),
            "'skill' should hold numbers, but row 2 has",
        ),
        (lines(HEADER.replace("pay", "Skill"), *LINES), "two columns named 'skill'"),
        (lines(HEADER, *LINES[:49], LINES[49].split(",", 1)[1], *LINES[50:]), "Row 51 .* fewer"),
        (with_notes({10: '"tall', 80: '6 ft 2"'}), "quote mark on line 12 "),
        (with_notes({90: '"', 91: '"'}), "quote mark on line 92 "),
        (
            with_notes({70: '"tall', 99: '6 ft 2"'}).replace("\n", "\nPage 2\n", 72),
            "quote mark on line 143 ",
        ),
        (with_notes({100: '"never closed'}), "quote mark on line 102 "),
        (lines(HEADER, *LINES[:9], LINES[9].replace(",", ",5'", 1), *LINES[10:]), "row 11 has"),
        (
            lines(HEADER, *LINES[:3], LINES[3].replace(",", ",Smith, J,", 1), *LINES[4:]),
            "Row 5 of data.csv has more cells",
        ),
        (lines(HEADER.replace("sex", "sexe"), *LINES), "no column 'sex'. Did you mean 'sexe'"),
        (lines(HEADER), "header but no rows"),
        ("", "is empty"),
        (lines("sex;y;n", *["m;1;1.234", "f;0;2.500"] * 9), "Set data.decimal"),
    ],
)
def test_what_is_ambiguous_gets_a_message(text, message):
    Path("data.csv").write_text(text, encoding="utf-8")
    with pytest.raises(AuditError, match=message):
        assert_clean("data.csv")


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.csv.gz"])
def test_a_damaged_file_gets_a_message(name):
    Path(name).write_bytes(b"\x00\x01 not what it says")
    with pytest.raises(AuditError, match=f"Cannot read {name}"):
        assert_clean(name)


def test_stray_quotes_are_found_among_cells_that_never_repeat():
    words = ["".join(letters) for letters in itertools.product("abcdefgh", repeat=3)]
    rows = [
        f"{w},{w}s,{w}@b.org,{w} St,{'mf'[at % 2]},{at % 3 % 2},ok" for at, w in enumerate(words)
    ]
    rows[100], rows[150] = rows[100].replace(",ok", ',"tall'), rows[150].replace(",ok", ',6 ft 2"')
    with pytest.raises(AuditError, match="quote mark on line 102 "):
        read_table(lines("a,b,c,d,sex,y,note", *rows).encode(), "t.csv", Wanted(["sex", "y"]))


@pytest.mark.parametrize("spelling", ["€{:.2f}", "{:.2f} €"])
def test_euro_signs_in_a_windows_file_are_read(spelling):
    text = formatted(",", pay=spelling.format, job=lambda job: job.replace("ü", "u"))
    Path("data.csv").write_bytes(text.encode("cp1252"))
    assert_clean("data.csv")


def open_document(*rows):
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'
    row = "<table:table-row {}>{}</table:table-row>"
    body = "".join(
        row.format(repeat, "".join(cell.format(span, text) for text in cells))
        for cells, span, repeat in rows
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr("content.xml", f'<table:table table:name="A &amp; B">{body}</table:table>')
    return read_table(content.getvalue(), "t.ods", Wanted(["g"]))


def test_an_open_document_file_is_read_unless_merged_or_spread_out():
    merged, plain = 'table:number-rows-spanned="2"', [(["g", "d"], "", ""), (["a", "1"], "", "")]
    assert open_document((["Title"], merged, ""), *plain).column("g").categories().names == ["a"]
    with pytest.raises(AuditError, match=r"Row 3 of t\.ods has a cell that is merged"):
        open_document(*plain, (["b", "0"], merged, ""))
    with pytest.raises(AuditError, match="row 1,000,003 and column 9"):
        open_document(*plain, ([], "", 'table:number-rows-repeated="1000000"'), ("x" * 9, "", ""))


def test_a_repeated_name_over_differing_columns_matters_only_in_use():
    pd.concat([FRAME, FRAME[["job", "pay"]].set_axis(["x", "X"], axis=1)], axis=1).to_csv(
        "data.csv", index=False
    )
    assert_clean("data.csv", drop=["x"])
    assert_clean("data.csv", features=["skill", "pay", "job", "race"])
    with pytest.raises(AuditError, match="two columns named 'x', and they differ"):
        assert_clean("data.csv")


def test_a_cell_merged_down_a_column_holds_each_rows_value():
    ordered = FRAME.sort_values(["sex", "race"])
    ordered.set_index(["sex", "race", "job"]).to_excel("data.xlsx", merge_cells=True)
    assert len(openpyxl.load_workbook("data.xlsx").active.merged_cells.ranges) > 2
    pd.testing.assert_frame_equal(
        run_audit(CONFIG, "data.xlsx").metrics, run_audit(CONFIG, ordered).metrics
    )


def test_a_test_set_is_read_on_its_own_terms_and_changes_nothing_else():
    frame = FRAME.assign(case=np.arange(120), skill=FRAME.skill.round(3) + 5)
    frame[:60].to_csv("point.csv", index=False)
    frame[:60].to_csv("comma.csv", index=False, sep=";", decimal=",")
    frame.to_csv("main.csv", index=False)
    test_sets = {"point": "point.csv", "comma": "comma.csv"}
    metrics = (
        run_audit(CONFIG, "main.csv", data={"test_sets": test_sets})
        .metrics.groupby("test_set")
        .value
    )
    np.testing.assert_array_equal(metrics.get_group("point"), metrics.get_group("comma"))
    np.testing.assert_array_equal(
        metrics.get_group("test"), run_audit(CONFIG, "main.csv").metrics.value
    )
    frame.replace({"m": "Male"}).to_csv("point.csv", index=False)
    with pytest.raises(AuditError, match=r"'sex' of point\.csv has 'Male'"):
        run_audit(CONFIG, "main.csv", data={"test_sets": test_sets})


def test_a_pipeline_reads_one_row_as_it_reads_many():
    frame = FRAME.assign(
        job=["10%", "low", "none", "high"] * 30, pay=FRAME.pay.map("{:,.0f}".format)
    )
    pipeline = run_audit(CONFIG, frame, data={"decimal": "."}).pipeline("lr")
    alone = [pipeline.predict_proba(frame[at : at + 1])[0] for at in range(8)]
    np.testing.assert_allclose(alone, pipeline.predict_proba(frame)[:8])
