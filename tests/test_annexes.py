"""The review annexes: their tests, their ticks, and what they say of their rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import cli, decisions, people, recorded, run_audit
from scipy import stats

from fairstab_report import audit
from fairstab_report.report.sections import annexes


def annex(done):
    return annexes.build(done.result).annexes[0]


def cells(table):
    names = [column.text for column in table.columns[1:]]
    return {row.head.text: dict(zip(names, row.cells, strict=True)) for row in table.rows}


def ticks(done):
    return {row.head.text: row.cells[0].word != "missing" for row in annex(done).items.rows}


def test_the_pair_that_a_ratio_shows_is_the_one_tested():
    frame = decisions(Hispanic=(400, 1000), Black=(120, 300), White=(180, 300))
    done = recorded(frame, profiles=["us_four_fifths"])
    rows = cells(annex(done).tables[0])
    for group, short in (("g: Black", "60"), ("g: Hispanic", "200")):
        test = rows[group]["Significant"]
        assert (test.text, test.note) == ("yes", "against White, p < 0.001")
        assert rows[group]["Shortfall"].text == short
    assert rows["g: White"]["Significant"].text == "highest"
    black = next(each for each in done.result.candidates[0].pair_tests if each.group == "Black")
    plain = stats.fisher_exact([[120, 180], [180, 120]]).pvalue
    assert black.p_value == pytest.approx(2 * plain, rel=1e-4)


@pytest.mark.parametrize(("profile", "row"), [("nyc_ll144", "b"), ("us_four_fifths", "g: b")])
def test_a_small_category_with_the_highest_rate_gets_a_ratio_of_its_own(profile, row):
    frame = decisions(a=(500, 1000), b=(450, 1000), c=(18, 20))
    (table,) = annex(recorded(frame, profiles=[profile])).tables
    shown = cells(table)[row]
    assert (shown["Impact ratio"].text, shown["Against the highest of all"].text) == (
        "0.900",
        "0.500",
    )
    assert "the auditor's choice" in " ".join(table.notes)
    (plain,) = annex(recorded(frame[frame.g != "c"], profiles=[profile])).tables
    assert "Against the highest of all" not in cells(plain)[row]


def test_leaving_out_a_category_wants_a_reason():
    frame, asked = (
        decisions(a=(500, 1000), c=(9, 10)),
        "Why a category under 2% is left out of the ratios",
    )
    assert not ticks(recorded(frame, profiles=["nyc_ll144"]))[asked]
    assert ticks(recorded(frame, profiles=["nyc_ll144"], about={"exclusions": "Ten people."}))[
        asked
    ]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (["Sex", "applicantRace"], [True, True, True]),
        (["sex", "race", "ethnicity"], [True, True, True]),
        (["SEX", "RAC1P"], [True, True, True]),
        (["essex", "grace_period"], [False, False, False]),
        (["gender", "race_time"], [True, False, False]),
        (["gender", "Race/Ethnicity", "city"], [True, True, False]),
    ],
)
def test_a_tick_takes_an_attribute_that_is_about_that(columns, expected):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.choice(["p", "q"], 200) for name in columns})
    done = recorded(
        frame.assign(d=[0, 1] * 100),
        groups=columns,
        intersections=[columns],
        profiles=["nyc_ll144"],
    )
    assert list(ticks(done).values())[:3] == expected


def test_the_annexes_say_which_rows_they_count_and_which_way_a_score_points():
    frame = people(1000).assign(g=lambda f: f.race, w=lambda f: f.pay)
    data = {"sample": 400, "weight": "w", "where": {"job": ["clerk", "smith"]}, "favorable": 0}
    done = recorded(frame, {"score": "skill"}, data=data, profiles=["nyc_ll144"])
    basis, outside = annexes.build(done.result).basis, (frame.job == "None").sum()
    for words in (
        "They count 400 people",
        f"{outside} (outside data.where) and {600 - outside} (not in the sample)",
        "weighted by w",
        "A lower score is taken as the more favorable",
    ):
        assert words in basis


def test_an_alternative_under_a_profile_has_no_more_impact():
    """Group b has half the positives, and the deployed model makes up for it by its errors."""
    frame = decisions(a=(1000, 2000), b=(500, 2000)).rename(columns={"d": "y"})
    frame["d"] = frame.y | (frame.index >= 3600)
    models = {name: {"type": "recorded", "decision": c} for name, c in (("m", "d"), ("c", "e"))}
    config = {"models": models, "criteria": [{"metric": "accuracy", "min": 0.7}]}
    found = [
        recorded(frame.assign(e=frame.y), profiles=profiles, **config).result.selection.alternatives
        for profiles in ([], ["us_four_fifths"])
    ]
    assert [len(each.candidates) for each in found] == [1, 0]


def test_a_profile_adds_its_ratio_to_the_default_criteria():
    frame = decisions(a=(600, 1000), b=(300, 1000)).assign(y=lambda f: f.d)
    found = {
        profile: recorded(frame, profiles=[profile]).result.verdict
        for profile in ("eu_ai_act", "nyc_ll144", "us_four_fifths")
    }
    assert list(found.values()) == ["qualifies", "fails", "fails"]


@pytest.mark.parametrize(
    "options",
    [
        "--target y --favorable 1",
        "--target y --favorable 1 --threshold share=0.3 --profile us_four_fifths",
        "--score skill --favorable low --profile nyc_ll144 --profile eu_ai_act",
        "--score skill --target y --favorable 1",
        "--score skill --threshold at_least=1 --favorable high",
        "--score skill --threshold 0.25 --target y --favorable 0",
        "--decision y --score skill --favorable 1",
    ],
)
def test_init_writes_out_the_defaults_that_would_apply(options):
    people().to_csv("data.csv", index=False)
    outcome = cli("init", "data.csv", "--group", "sex", "--group", "race", *options.split())
    assert outcome.exit_code == 0
    assert "Warning" not in outcome.output
    config = yaml.safe_load(Path("fairstab.yaml").read_text())
    if "models" not in config:
        config |= {
            "models": {"lr": "logistic_regression"},
            "evaluation": {"members": 4, "splits": 1},
        }
    written = audit(config, cache=False).result
    bare = run_audit({k: v for k, v in config.items() if k not in ("criteria", "selection")}).result
    assert (written.selection.ranking, written.roles) == (bare.selection.ranking, bare.roles)
    assert written.selection.objective == bare.selection.objective
    assert ("sex&race" in written.attribute_names) == ("nyc_ll144" in options)
    assert ("threshold" in str(config)) == ("--threshold" in options)
    assert (written.data.favorable == written.data.positive) == (
        "low" not in options and "--favorable 0" not in options
    )
