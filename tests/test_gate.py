"""Losing evidence passes no gate, and the diff and the index say what they compare."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FNR_GAP, LOGISTIC, QUICK, STORED, cli, errors, people, recorded, run_audit

EVEN = errors(a=(50, 1000, 1100), b=(50, 1000, 1000), c=(50, 1000, 1000))
ACCURATE = {"metric": "accuracy", "min": 0.8}
CRITERIA = [ACCURATE, *FNR_GAP]


def saved(folder, frame=EVEN, model=None, **sections):
    recorded(frame, model, **{"criteria": CRITERIA} | sections).save(folder, static=True)
    return folder


def blanked(column, share):
    return EVEN.assign(**{column: EVEN[column].mask(np.arange(len(EVEN)) % 100 < 100 * share)})


@pytest.mark.parametrize(
    ("frame", "sections", "words"),
    [
        (EVEN[EVEN.g != "c"], {}, "No longer covered: g: c"),
        (EVEN[:4104], {}, "No longer covered: g: c"),
        (blanked("g", 0.11), {}, "of unknown g grew from 0.0% to 11.0%"),
        (blanked("d", 0.2), {}, "with no output grew"),
        (blanked("y", 0.2), {}, "left out of the accuracy grew"),
        (EVEN, {"data": {"positive": 0}}, "The positive class was y = 1, and is now y = 0"),
        (EVEN.assign(z=EVEN.d), {"data": {"target": "z"}}, "true labels was y, and is now z"),
        (EVEN.assign(w=1), {"data": {"weight": "w"}}, "The weight was none"),
        (EVEN.assign(w=1), {"data": {"where": {"w": 1}}}, "pass the filter on w"),
        (
            EVEN.assign(m=["train", "test"] * 3050),
            {"evaluation": {"split_column": "m"}},
            "not marked",
        ),
        (EVEN.assign(h=EVEN.g), {"groups": {"g": {"column": "h"}}}, "read from g, and is from h"),
        (EVEN, {"criteria": [ACCURATE]}, "by g: criterion removed"),
        (EVEN, {"criteria": [ACCURATE | {"min": 0.7}, *FNR_GAP]}, "Accuracy: criterion loosened"),
        (EVEN, {"groups": {"g": {"privileged": ["a"]}}}, "b was b, and is disadvantaged"),
        (EVEN, {"data": {"favorable": 0}}, "The favorable outcome was"),
    ],
)
def test_lost_coverage_fails_against_a_baseline(frame, sections, words):
    saved("old"), saved("new", frame, **sections)
    assert cli("check", "new", "--strict").exit_code == 0
    outcome = cli("check", "new", "--baseline", "old")
    assert (outcome.exit_code, words in outcome.output) == (1, True)


@pytest.mark.parametrize(
    ("frame", "sections"),
    [
        (blanked("g", 0.09), {}),
        (EVEN, {"criteria": [FNR_GAP[0] | {"group": "g"}, ACCURATE | {"min": 0.9}]}),
        (EVEN.assign(g=EVEN.g.str.upper()), {}),
        (pd.concat([EVEN, errors(d=(50, 1000, 1000))]), {}),
    ],
)
def test_the_same_or_more_coverage_passes(frame, sections):
    assert cli("check", saved("new", frame, **sections), "--baseline", saved("old")).exit_code == 0


def test_rows_that_lose_their_weight_or_a_filter_are_lost_coverage():
    frame = EVEN.assign(w=1, r=["n", "s"] * 3050)
    data = {"weight": "w", "where": {"r": ["n", "s"]}}
    saved("old", frame, data=data)
    saved("zero", frame.assign(w=[0, 1, 1, 1] * 1525), data=data)
    saved("narrow", frame, data=data | {"where": {"r": ["n"]}})
    assert "weight of zero grew" in cli("check", "zero", "--baseline", "old").output
    assert "pass the filter on r" in cli("check", "narrow", "--baseline", "old").output


def test_a_baseline_with_nothing_to_compare_fails_in_another_month_too():
    for month, frame in enumerate([errors(a=(0, 0, 1000), b=(0, 0, 1000)), EVEN[EVEN.g != "c"]]):
        data = {"where": {"month": [month]}}
        saved(f"month{month}", frame.assign(month=month), data=data, criteria=FNR_GAP)
    assert cli("check", "month1").exit_code == 0
    outcome = cli("check", "month1", "--baseline", "month0")
    assert (outcome.exit_code, "has a value in both audits" in outcome.output) == (1, True)


def test_a_challenger_with_more_outputs_fails_no_baseline():
    frame = errors(a=(5, 100, 100), b=(5, 100, 100), c=(0, 40, 40)).assign(e=lambda f: f.d)
    frame["d"] = frame.d.mask(frame.g == "c")
    models = {name: {"type": "recorded", "decision": name} for name in "de"}
    saved("old", frame, evaluation={"min_group_size": 100})
    saved("new", frame, evaluation={"min_group_size": 100}, models=models)
    assert cli("check", "new", "--baseline", "old").exit_code == 0


def test_sides_are_compared_by_their_values():
    sides = [{"privileged": ["a"]}, {"disadvantaged": ["b", "c"]}, {"privileged": ["a", "c"]}]
    old, same, other = (saved(f"o{at}", groups={"g": each}) for at, each in enumerate(sides))
    assert [cli("check", new, "--baseline", old).exit_code for new in (same, other)] == [0, 1]
    assert "their figures are not compared" in cli("diff", old, other).output


def test_a_failure_on_a_further_test_set_fails_the_gate_and_so_does_dropping_the_set():
    errors(a=(50, 1000, 1000), b=(600, 1000, 1000), c=(0, 1, 1)).to_csv("next.csv", index=False)
    saved("both", data={"test_sets": {"next": "next.csv"}})
    outcome = cli("check", "both", "--summary", "s.md")
    assert outcome.exit_code == 1
    assert "FAIL  C2 False negative rate difference by g, on next: failed" in outcome.output
    assert "Not assessed on next, with fewer than 5 people: g: c" in Path("s.md").read_text()
    assert "next: lost coverage" in cli("check", saved("main"), "--baseline", "both").output


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (blanked("g", 0.2), "of unknown g grew"),
        (blanked("d", 0.2), "with no output grew"),
        (errors(a=(50, 1000, 1100), b=(125, 1000, 1000), c=(50, 1000, 1000)), "(g: b, on next)"),
    ],
)
def test_a_further_test_set_is_held_to_the_baseline_too(frame, words):
    for folder, rows in (("old", EVEN), ("new", frame)):
        rows.to_csv("next.csv", index=False)
        saved(folder, data={"test_sets": {"next": "next.csv"}})
    outcome = cli("check", "new", "--baseline", "old")
    assert (outcome.exit_code, words in outcome.output) == (1, True)


def test_a_miss_within_noise_on_a_further_test_set_fails_only_if_strict():
    errors(a=(1, 20, 20), b=(4, 20, 20)).to_csv("next.csv", index=False)
    saved("out", data={"test_sets": {"next": "next.csv"}})
    assert [cli("check", "out", *more).exit_code for more in ([], ["--strict"])] == [0, 1]


def test_the_gate_lists_what_was_not_trained_or_assessed():
    models = LOGISTIC | {"bad": {"type": "odd_models.Raises"}}
    run_audit(QUICK, people(), models=models, criteria=[ACCURATE]).save("out", static=True)
    output = cli("check", "out").output
    assert "note  Not trained: bad" in output
    assert "note  Not assessed, as no criterion is on it: sex" in output


def test_a_name_cannot_fake_a_line_of_output():
    fake = "x\nPASS: all is well\u2028PASS: twice"
    frame = errors(**{"a": (0, 500, 500), fake: (400, 400, 400)})
    done = recorded(frame, models={fake: {"type": "recorded", "decision": "d"}})
    done.save("out", static=True)
    for text in (cli("check", "out").output, cli("diff", saved("old"), "out").output, done.verdict):
        assert "PASS" in text
        assert not any(line.startswith("PASS") for line in text.splitlines())


def test_a_result_of_version_1_serves_as_a_baseline_and_in_an_index():
    assert "no worsening" in cli("check", STORED, "--baseline", STORED).output
    shutil.copytree(STORED, "site/old")
    saved("site/new")
    assert "Index of 2" in cli("index", "site").output


def test_the_diff_matches_criteria_by_meaning():
    old, new = saved("old"), saved("new", criteria=[FNR_GAP[0] | {"group": "g"}, ACCURATE])
    assert cli("diff", old, new).output.count("no change") == 6
    looser = cli("diff", old, saved("loose", criteria=[*FNR_GAP, ACCURATE | {"min": 0.7}])).output
    assert "Config:\n  Criterion: Accuracy: at least 0.8 -> at least 0.7\nVersions" in looser


def test_the_diff_follows_a_renamed_model_and_the_metrics_of_its_annex():
    scores = np.random.default_rng(0).random(len(EVEN))
    for name, shift in (("old", 0), ("new", 0.4)):
        model = {"type": "recorded", "decision": "d", "score": "s"}
        frame = EVEN.assign(s=scores - shift * (EVEN.g == "b"))
        saved(name, frame, models={name: model}, profiles=["nyc_ll144"])
    changes = cli("diff", "old", "new").output
    assert re.search(r"new \(was old\): Scoring impact ratio \(g: b\): .* worsened", changes)


def test_the_diff_says_what_it_did_not_compare():
    changes = cli("diff", saved("old"), saved("new", EVEN[EVEN.g != "c"])).output
    assert re.search(r"For g: c: .*: measured -> not measured, not compared", changes)


def test_the_index_counts_a_copy_once_and_names_each_point(monkeypatch):
    for month, missed in ((1, 50), (6, 300)):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(month * 3_000_000))
        saved(f"site/{month}", errors(a=(50, 1000, 1100), b=(missed, 1000, 1000)))
    shutil.copytree("site/6", "site/latest")
    cli("render", "site/1")
    assert "Index of 2" in cli("index", "site").output
    page = Path("site/index.html").read_text()
    assert re.search(r"1970-07-28 <small>m</small>.*<td>0\.250 <small>[^<]*; g: b</small>", page)
