"""What each column is taken to hold."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    changed,
    kinds,
    people,
    real_data,
    run_audit,
)
from saved_files import CONFIG, FRAME, clean

from fairstab_report.data.contents import unusable
from fairstab_report.data.header import Wanted
from fairstab_report.data.readers import frame_table, read_table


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
