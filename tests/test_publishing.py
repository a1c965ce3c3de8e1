"""The gate, diff, verify and index, and results stored by earlier releases."""

import csv
import hashlib
import json
import re
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from helpers import (
    QUICK,
    ROOT,
    STORED,
    changed,
    cli,
    decisions,
    people,
    recorded,
    run_audit,
    write_config,
)
from junitparser import JUnitXml
from markdown_it import MarkdownIt

import fairstab_report
from fairstab_report.result.storage import to_json

HIRING = {
    "title": "Hiring",
    "data": {},
    "groups": {"g": {"reference": "White"}},
    "models": {"tool": {"type": "recorded", "decision": "d"}},
    "profiles": ["nyc_ll144", "us_four_fifths", "eu_ai_act"],
}


def hiring(folder, **groups):
    frame = decisions(
        **{"White": (1000, 2000), "Black": (990, 2000), "Asian": (500, 1000)} | groups
    )
    assert cli("run", write_config(HIRING, frame), "-o", folder, "--static").exit_code == 0
    return Path(folder, "report.html")


def test_the_whole_story(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1767225600")
    old = hiring("site/january")
    assert cli("check", old, "--strict").exit_code == 0

    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1780272000")
    new = hiring("site/june #2", Black=(600, 2000))
    assert cli("check", new, "--junit", "junit.xml", "--summary", "summary.md").exit_code == 1
    (case,) = next(iter(JUnitXml.fromfile("junit.xml")))
    assert (case.classname, case.result[0].type) == ("tool", "failed")
    assert "0.600" in case.result[0].message
    assert "FAIL" in Path("summary.md").read_text()

    changes = cli("diff", old, new, "-o", "diff.html").output
    assert re.search(r"Impact ratio \(g: Black\): 0\.990 .* -> 0\.600 .*worsened", changes)
    assert "Asian)" not in changes
    assert "g: Black" in Path("diff.html").read_text()

    assert cli("verify", new, "--config", "audit.yaml").exit_code == 0
    assert "not what was audited" in cli("verify", old, "--config", "audit.yaml").output
    Path("edited.html").write_bytes(new.read_bytes().replace(b"0.600", b"0.900"))
    assert cli("verify", "edited.html").exit_code == 1

    assert cli("index", "site").exit_code == cli("index", "site").exit_code == 0
    index = Path("site/index.html").read_text()
    assert re.findall(r'href="([^"]+report\.html)"', index) == [
        "june%20%232/report.html",
        "january/report.html",
    ]
    assert all(
        text in index
        for text in (
            "2026-01-01",
            "2026-06-01",
            "The deployed model, tool, fails",
            "The deployed model, tool, qualifies",
            "<svg",
        )
    )


@pytest.mark.parametrize(
    ("black", "strict", "code", "kind"),
    [
        ((42, 100), False, 0, "estimate inside"),
        ((42, 100), True, 1, "(strict)"),
        ((38, 100), False, 1, "estimate outside"),
    ],
)
def test_an_inconclusive_criterion_goes_by_its_estimate_unless_strict(black, strict, code, kind):
    outcome = cli("check", hiring("out", Black=black), *["--strict"] * strict)
    assert outcome.exit_code == code
    assert kind in outcome.output


def test_a_good_challenger_never_hides_a_failing_deployed_model():
    config = changed(
        QUICK,
        models=QUICK["models"] | {"old": {"type": "recorded", "decision": "coin"}},
        criteria=[{"metric": "accuracy", "min": 0.65}],
    )
    done = run_audit(config, people().assign(coin=[0, 1] * 200))
    done.save("out", static=True)
    assert done.recommended.name == "lr"
    assert "The deployed model, old, fails" in done.verdict
    assert [
        cli("check", "out/results.json", *more).exit_code
        for more in ([], ["--model", "lr"], ["--model", "rl"])
    ] == [1, 0, 2]


def test_an_undefined_value_fails_the_gate():
    recorded(
        decisions(a=(5, 10), b=(5, 10)), criteria=[{"metric": "label_stability", "min": 0}]
    ).save("out", static=True)
    outcome = cli("check", "out")
    assert outcome.exit_code == 1
    assert "undefined" in outcome.output


def test_the_baseline_fails_a_worsening_beyond_noise_only():
    base, noise, worse = (
        hiring(f"o{hits}", White=(10_000, 20_000), Black=(hits, 20_000))
        for hits in (10_000, 9_900, 9_000)
    )
    assert cli("check", worse).exit_code == 0
    assert [
        cli("check", new, "--baseline", old).exit_code
        for new, old in ((noise, base), (worse, base), (base, worse))
    ] == [0, 1, 0]


def test_two_runs_give_identical_bytes_and_the_documented_digest(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    config = write_config(QUICK, people())
    for folder in "ab":  # The second comes from the cache.
        cli("run", config, "-o", folder)
    cli("render", "a/results.json", "-o", "again.html")
    report = Path("a/report.html").read_bytes()
    assert report == Path("b/report.html").read_bytes() == Path("again.html").read_bytes()
    digest = re.search(rb'name="fairstab-digest" content="(\w+)"', report)[1].decode()
    assert digest == hashlib.sha256(report.replace(digest.encode(), b"")).hexdigest()
    assert [
        cli("verify", "a/report.html", "--digest", given).exit_code for given in (digest, "0" * 64)
    ] == [0, 1]


def test_users_text_stays_text_in_xml_markdown_and_csv():
    odd = "=1+1|<b>*x*</b> [a](b) @team \x01"
    done = recorded(
        decisions(**{odd: (100, 1000), "-1": (900, 1100)}),
        title=odd,
        models={odd: {"type": "recorded", "decision": "d"}},
    )
    done.save("out", static=True)
    cli("check", "out", "--junit", "j.xml", "--summary", "s.md")
    assert next(iter(JUnitXml.fromfile("j.xml"))).name == odd.replace("\x01", "\ufffd")
    page = MarkdownIt("commonmark").enable("table").render(Path("s.md").read_text())
    assert set(re.findall(r"<(\w+)", page)) == {
        "h2",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert page.count("<td>") == 4
    assert "@team" not in page
    with open("out/metrics.csv", newline="") as file:
        assert {row["group"] for row in csv.DictReader(file)} == {"overall", "-1", "'" + odd}


def test_annexes_print_small_categories_and_name_what_is_missing():
    page = hiring("out", Tiny=(3, 4)).read_text()
    assert re.search(
        r"Tiny <small>under 2% of the people</small><td>4<td>3<td>0\.750<td>1\.500", page
    )
    assert all(
        text in page for text in ("6 RCNY", "29 CFR", "2024/1689", "Add about.in_use_since.")
    )


def only_keys_of(old, new):
    """The new JSON less the keys that later formats added."""
    if isinstance(old, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [only_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_a_version_1_result_keeps_its_id_when_saved_again():
    fairstab_report.load(STORED).save("out", static=True)
    assert (
        fairstab_report.load("out").result.audit_id
        == "b14be0d18840cfebe16b1305634cf0c2e544d44370ece7bac430ba5438d402b0"
    )


def test_a_version_1_result_and_report_still_open_whole():
    assert cli("verify", STORED / "report.html").exit_code == 0
    stored = json.loads((STORED / "results.json").read_text())
    for name in ("results.json", "report.html"):
        loaded = json.loads(to_json(fairstab_report.load(STORED / name).result))
        assert only_keys_of(stored, loaded) == stored | {"format_version": 2}
        assert cli("render", STORED / name, "-o", "again.html").exit_code == 0
    assert cli("check", STORED, "--model", stored["recommended"]["name"]).exit_code == 0
    assert cli("diff", STORED, STORED).output.count("no change") == 6


def test_a_result_fits_its_schema_and_survives_storage(small_audit):
    small_audit.save("out", static=True)
    stored = json.loads(Path("out/results.json").read_text())
    stored["candidates"] = stored["candidates"][:1]
    jsonschema.validate(stored, json.loads((ROOT / "docs" / "results.schema.json").read_text()))
    pd.testing.assert_frame_equal(
        fairstab_report.load("out/report.html").metrics, small_audit.metrics
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda text: text.replace('"format_version":1', '"format_version":3'),
            "Upgrade fairstab-report",
        ),
        (lambda text: text[:500], "is damaged"),
        (lambda text: text.replace('"findings"', '"found"'), "findings is missing"),
        (lambda text: text.replace('"provenance":{', '"provenance":1,"x":{'), "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
    ],
)
def test_a_newer_or_damaged_result_gets_a_message(damage, message):
    Path("results.json").write_text(damage((STORED / "results.json").read_text()))
    outcome = cli("check", "results.json")
    assert outcome.exit_code == 2
    assert message in outcome.output


def test_the_index_keeps_someone_elses_page_and_names_what_it_cannot_read():
    hiring("site/a")
    Path("site/b").mkdir()
    Path("site/b/results.json").write_text("{")
    assert "b/results.json is damaged" in cli("index", "site").output
    Path("site/index.html").write_text("mine")
    assert cli("index", "site").exit_code == 2
    assert Path("site/index.html").read_text() == "mine"


def test_the_baseline_knows_a_group_in_another_letter_case():
    for folder, groups in {"a": {"b": (10_000, 20_000)}, "b": {"B": (9_000, 20_000)}}.items():
        recorded(decisions(a=(15_000, 30_000), **groups)).save(folder, static=True)
    assert "worsened beyond noise" in cli("check", "b", "--baseline", "a").output


def test_no_command_writes_over_what_it_reads():
    hiring("out")
    for arguments in (
        ["render", "out", "-o"],
        ["check", "out", "--junit"],
        ["diff", "out", "out", "-o"],
    ):
        assert cli(*arguments, "out/results.json").exit_code == 2
    assert cli("check", "out").exit_code == 0
