"""Data as people really save it gives the metrics of the clean file, or a message that names the
cause.
"""

import functools
import gzip
import hashlib
import http.server
import io
import itertools
import threading
import zipfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from helpers import (
    QUICK,
    changed,
    cli,
    figure,
    kinds,
    people,
    real_data,
    run_audit,
    run_capped,
    write_config,
)
from pyarrow import parquet

from fairstab_report import AuditError, limits
from fairstab_report.data import sources
from fairstab_report.data.contents import unusable
from fairstab_report.data.header import Wanted
from fairstab_report.data.readers import frame_table, read_table
from fairstab_report.pipeline.setup import prepare

FRAME = people(120).assign(job=lambda f: f.job.replace("clerk", "Büroangestellte"))
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CSV.splitlines()
CONFIG = changed(QUICK, evaluation={"splits": 1, "members": 2})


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


@functools.cache
def clean():
    return run_audit(CONFIG, FRAME).metrics


def assert_clean(name, **data):
    pd.testing.assert_frame_equal(
        run_audit(changed(CONFIG, data={"path": name, **data})).metrics, clean()
    )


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


def test_none_and_na_are_categories_but_missing_among_numbers():
    table = read_table(b"a,b\nNone,1\nNA,NA\nEU,2.5\n", "t.csv", Wanted(["a"]))
    assert table.column("a").categories().names == ["EU", "NA", "None"]
    np.testing.assert_array_equal(table.column("b").numbers(), [1, np.nan, 2.5])


@pytest.mark.parametrize("dtype", [object, "category", "string"])
@pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
def test_a_blank_cell_is_never_a_group_called_nan(blank, dtype):
    cells = pd.Series(["a", blank, "b"], dtype=object).astype(dtype)
    found = frame_table(cells.to_frame("g")).column("g").categories()
    assert (found.names, found.codes.tolist()) == (["a", "b"], [0, -1, 1])


def test_listed_tokens_are_missing_and_unlabelled_rows_are_counted():
    frame = FRAME.astype({"y": object})
    frame.loc[:4, "y"], frame.loc[10:12, "pay"], frame.loc[20:21, "sex"] = None, -999, "Declined"
    data = run_audit(
        changed(CONFIG, data={"missing": [-999, "declined"], "sample": 100}), frame
    ).result.data
    assert data.left_out == {"no label": 5, "not in the sample": 15}
    assert {feature.name: feature.missing for feature in data.features}["pay"] == 3
    assert data.attributes[0].unknown in (1, 2)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%d.%m.%y",
        "%b %d, %Y",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%S",
        "%A, %d %B %Y",
    ],
)
def test_dates_are_recognised_however_spelt(spelling):
    dates = pd.Series(pd.date_range("2020-01-01", periods=8, freq="45D").repeat(5)).dt.strftime(
        spelling
    )
    assert unusable(frame_table(dates.to_frame("d")).column("d")) == "dates"


def test_ids_dates_and_free_text_never_become_columns():
    extra = {
        "n": np.arange(120) + 500,
        "customer_id": np.arange(120) * 7,
        "note": [f"call {at}" for at in range(120)],
        "when": pd.date_range("2020", periods=120),
    }
    done = run_audit(CONFIG, FRAME.assign(**extra))
    pd.testing.assert_frame_equal(done.metrics, clean())
    assert {
        feature.name
        for feature in done.result.data.features
        if feature.treatment.startswith("left out")
    } == extra.keys()


def test_leaks_proxies_and_duplicates_are_findings():
    ricci = {"data": {"target": "Promoted"}, "groups": {"Race": {"privileged": ["White"]}}}
    findings = run_audit(CONFIG | ricci, real_data("ricci_race.csv")).result.findings
    assert ["'Combine'" in finding.text for finding in findings if finding.kind == "leak"] == [True]
    assert "proxy" not in kinds(run_audit(CONFIG, people(1000).assign(skill=lambda f: f.pay)))
    frame = FRAME.assign(height=FRAME.pay + 2000 * (FRAME.sex == "m"))
    assert {"proxy", "duplicates"} <= set(kinds(run_audit(CONFIG, pd.concat([frame, frame]))))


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


def test_a_cell_that_is_a_number_already_has_no_decimal_mark():
    frame = pd.DataFrame({"a": [1.234, "2,5", Decimal("3.001")], "g": [1, 1.0, Decimal("1.00")]})
    frame.assign(a=[1.234, "2,5", 3.001], g=[0.7, 0.1 * 7, 0.7]).to_excel("t.xlsx", index=False)
    for table in (frame_table(frame), read_table(Path("t.xlsx").read_bytes(), "t.xlsx", Wanted())):
        assert replace(table, decimal=",").column("a").numbers().tolist() == [1.234, 2.5, 3.001]
        assert len(table.column("g").categories().keys) == 1


def test_a_missing_code_is_not_every_code_of_its_number():
    table = frame_table(pd.DataFrame({"g": ["1", "01", "001", "-999.0", "1.0", "1.5"]}))
    found = replace(table, missing=["001", "-999"]).column("g").categories()
    assert (found.names, found.codes.tolist()) == (["01", "1", "1.5"], [1, 0, -1, -1, 1, 2])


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


def test_a_height_is_no_number_and_swiss_thousands_are():
    table = frame_table(pd.DataFrame({"height": ["5'10", "6'1"], "pay": ["5'100", "1'234'567.5"]}))
    assert table.column("height").categories().names == ["5'10", "6'1"]
    assert not table.column("height").is_numeric
    assert table.column("pay").numbers().tolist() == [5100, 1234567.5]


@pytest.mark.parametrize(
    ("name", "first", "holds"),
    [
        ("income_to_date", 30_000, None),
        ("BalanceAtStatementDate", 30_000, None),
        ("birth_date", 12_000, "dates"),
        ("DOB", 12_000, "dates"),
        ("HireDate", 41_000.5, "dates"),
        ("applied", 43_000, "dates"),
        ("applied", 5_000, None),
        ("date_gap", 1, None),
    ],
)
def test_a_spreadsheets_day_counts_are_told_from_amounts(name, first, holds):
    numbers = pd.DataFrame({name: first + 37 * np.arange(50)})
    assert unusable(frame_table(numbers).column(name)) == holds


def test_a_repeated_name_over_differing_columns_matters_only_in_use():
    pd.concat([FRAME, FRAME[["job", "pay"]].set_axis(["x", "X"], axis=1)], axis=1).to_csv(
        "data.csv", index=False
    )
    assert_clean("data.csv", drop=["x"])
    assert_clean("data.csv", features=["skill", "pay", "job", "race"])
    with pytest.raises(AuditError, match="two columns named 'x', and they differ"):
        assert_clean("data.csv")


@pytest.mark.parametrize("name", ["data.csv", "data.parquet", "data.xlsx"])
def test_only_the_columns_in_use_are_read(name):
    getattr(FRAME, {"csv": "to_csv", "parquet": "to_parquet", "xlsx": "to_excel"}[name[5:]])(
        name, index=False
    )
    table = prepare(changed(CONFIG, data={"path": name, "features": ["skill"]})).dataset.table
    assert (table.names, sorted(table.unread)) == (["skill", "sex", "y"], ["job", "pay", "race"])


def test_a_cell_merged_down_a_column_holds_each_rows_value():
    ordered = FRAME.sort_values(["sex", "race"])
    ordered.set_index(["sex", "race", "job"]).to_excel("data.xlsx", merge_cells=True)
    assert len(openpyxl.load_workbook("data.xlsx").active.merged_cells.ranges) > 2
    pd.testing.assert_frame_equal(
        run_audit(CONFIG, "data.xlsx").metrics, run_audit(CONFIG, ordered).metrics
    )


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


@pytest.fixture
def url():
    Path("served").mkdir()
    Path("served/data.csv").write_bytes(CSV.encode())
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=Path("served").resolve()
    )
    handler.func.log_message = lambda *_: None
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://ann:hunter2@127.0.0.1:{server.server_port}/data.csv?token=sesame"
        server.shutdown()


def test_a_download_is_checked_kept_and_published_without_its_secrets(url):
    def run(**data):
        outcome = cli("run", write_config(changed(CONFIG, data=data)), "-o", "out", "--static")
        assert "sesame" not in outcome.output
        assert "hunter2" not in outcome.output
        return outcome

    digest = hashlib.sha256(CSV.encode()).hexdigest()
    assert "does not match data.sha256" in run(url=url, sha256="a" * 64).output
    assert "HTTP 404" in run(url=url.replace("data.csv", "other.csv"), sha256=digest).output
    assert run(url=url, sha256=digest).exit_code == 0
    Path("served/data.csv").unlink()
    assert run(url=url, sha256=digest).exit_code == 0
    stored = Path("out/results.json").read_text()
    assert "/data.csv" in stored
    assert not any(secret in stored for secret in ("sesame", "hunter2", str(Path.cwd())))


@pytest.mark.parametrize(("task", "target"), [("income", "PINCP"), ("public_coverage", "PUBCOV")])
def test_census_data_loads_through_folktables(task, target):
    random = np.random.default_rng(0)
    coded = (
        "COW SCHL MAR OCCP POBP RELP SEX RAC1P DIS ESP CIT MIG MIL ANC NATIVITY DEAR DEYE DREM "
        "ESR ST FER PUBCOV"
    )
    census = pd.DataFrame({name: random.integers(1, 3, 600) for name in coded.split()})
    census = census.assign(
        RT="P",
        SERIALNO="2018X",
        AGEP=random.integers(10, 80, 600),
        WKHP=40,
        PWGTP=9,
        PINCP=random.integers(0, 90_000, 600),
    )
    census["ESP"] = census.ESP.where(census.AGEP < 18)
    folder = sources.downloads_folder() / "acs" / "2018" / "1-Year"
    folder.mkdir(parents=True)
    census.to_csv(folder / "psam_p13.csv", index=False)
    config = changed(
        CONFIG, data={"folktables": {"task": task, "state": "GA"}, "target": target}, groups=["SEX"]
    )
    done = run_audit(config)
    kept = census.query(
        "AGEP > 16 and PINCP > 100" if task == "income" else "AGEP < 65 and PINCP <= 30000"
    )
    assert done.result.data.rows_used == len(kept)
    assert done.result.data.base_rate == pytest.approx(
        (kept.PINCP > 50_000 if task == "income" else kept.PUBCOV == 1).mean()
    )
    assert all(feature.missing == 0 for feature in done.result.data.features)
    assert figure(done, "accuracy").n > 0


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
