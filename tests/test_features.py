"""Which rows and columns models learn from."""

import numpy as np
import pandas as pd
import pytest
from helpers import (
    LOGISTIC,
    QUICK,
    changed,
    cli,
    figure,
    kinds,
    people,
    real_data,
    recorded,
    run_audit,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from fairstab_report import AuditError
from fairstab_report.data.associations import cut_separation, ranks
from fairstab_report.pipeline.setup import prepare

RANDOM = np.random.default_rng(1)
FRAME = people(2000).assign(age=RANDOM.integers(18, 80, 2000))
NOISE = RANDOM.random(2000)
CONFIG = changed(
    QUICK, groups={"sex": {}, "race": {"privileged": ["White"]}, "age": {"bins": [30]}}
)
EASY = [{"metric": "accuracy", "min": 0.6}]


def features(frame, config=CONFIG, **data):
    return prepare(changed(config, data=data), frame).dataset.features


@pytest.mark.parametrize(
    ("copy", "attribute"),
    [
        ((FRAME.sex == "f").astype(int), "sex"),
        ((FRAME.sex == "f") ^ (NOISE < 0.01), "sex"),
        ((FRAME.sex == "f").astype(float).where(NOISE > 0.2), "sex"),
        (pd.Series(1, FRAME.index).where(FRAME.sex == "f"), "sex"),
        (np.where(FRAME.sex == "m", "Mr", np.where(NOISE < 0.5, "Mrs", "Miss")), "sex"),
        (FRAME.sex.where(NOISE > 0.5, "Not provided"), "sex"),
        (FRAME.sex.map({"m": "Mr", "f": "Ms"}).where(NOISE > 0.15, "Dr"), "sex"),
        (2020 - FRAME.age - (NOISE < 0.5), "age"),
        (FRAME.race.map({"Asian": 3, "Black": 1, "White": 2}), "race"),
        ((FRAME.race == "Asian").astype(int), "race"),
        (2020 - FRAME.age, "age"),
        (FRAME.age * 365.25 + 365 * NOISE, "age"),
        (pd.cut(FRAME.age, [0, 25, 45, 99]).astype(str), "age"),
    ],
)
def test_a_copy_of_an_attribute_is_no_feature(copy, attribute):
    found = features(FRAME.assign(extra=copy))
    assert found.copies == {"extra": attribute}
    assert found.raw_columns == ["skill", "pay", "job"]


def test_a_copy_changes_no_figure_unless_it_is_listed():
    frame = FRAME.assign(is_f=(FRAME.sex == "f").astype(int))
    done = run_audit(CONFIG, frame)
    pd.testing.assert_frame_equal(done.metrics, run_audit(CONFIG, FRAME).metrics)
    assert "copy" in kinds(done)
    listed = run_audit(CONFIG, frame, data={"features": ["skill", "is_f"]}).result
    assert [feature.name for feature in listed.data.features] == ["skill", "is_f"]
    assert listed.candidates[0].needs_attributes == ["sex"]


def test_a_strong_proxy_stays_a_feature_and_is_named():
    done = run_audit(CONFIG, FRAME.assign(tall=(FRAME.sex == "m") ^ (NOISE < 0.1)))
    assert [each.kind for each in done.result.findings if "'tall'" in each.text] == ["proxy"]


def test_honest_features_that_only_resemble_an_attribute_or_a_name_stay():
    frame = FRAME.assign(
        experience=FRAME.age - 18 - (6 * NOISE).astype(int),
        employer_legal_name=np.where(NOISE < 0.5, "Acme", "Initech"),
    )
    assert features(frame).raw_columns[-2:] == ["experience", "employer_legal_name"]


def test_what_a_person_keeps_over_their_rows_is_no_copy():
    frame = FRAME[:200].assign(town=np.arange(200) % 40)
    assert features(frame.loc[frame.index.repeat(10)].assign(id=lambda f: f.index)).copies == {}


@pytest.mark.parametrize(
    "name",
    [
        "first_name",
        "Surname",
        "LastName",
        "name",
        "first",
        "Applicant Name",
        "Forename(s)",
        "first_nm",
    ],
)
def test_peoples_names_are_no_features(name):
    frame = FRAME.assign(
        **dict.fromkeys(
            [name, "school_name"], np.char.add("Nn", (NOISE * 40).astype(int).astype(str))
        )
    )
    assert features(frame, person="none").raw_columns == ["skill", "pay", "job", "school_name"]
    assert features(frame, features=[name], person="none").raw_columns == [name]


@pytest.mark.parametrize(
    "late",
    [
        FRAME.y ^ (NOISE < 0.03),
        np.where(FRAME.y ^ (NOISE < 0.03), "closed", "open"),
        (100 * NOISE + 1) * FRAME.y,
        pd.Series(NOISE).where(FRAME.y == 1),
        pd.Series(np.where(NOISE < 0.4, "debt", "collateral")).where(
            (FRAME.y == 0) & (NOISE < 0.8)
        ),
        np.where(FRAME.y, 1 + NOISE, np.where(NOISE < 0.5, NOISE, 2 + NOISE)),
    ],
)
def test_a_feature_that_nearly_gives_the_label_away_is_found(late):
    assert features(FRAME.assign(late=late)).leaks == ["late"]


def test_a_leak_is_found_for_a_rare_label_and_a_rare_label_alone_is_none():
    rare = FRAME.assign(y=NOISE < 0.03, town=np.char.add("t ", (np.arange(2000) % 90).astype(str)))
    assert features(rare).leaks == []
    assert features(rare.assign(late=rare.y | (NOISE > 0.97))).leaks == ["late"]


def test_a_leak_bars_trained_candidates_until_the_config_lists_or_drops_it():
    frame = FRAME.assign(closed=FRAME.y ^ (NOISE < 0.03))
    done = run_audit(CONFIG, frame, criteria=EASY)
    done.save("out", static=True)
    assert done.recommended is None
    assert "learns from 'closed', which nearly gives the label away" in done.verdict
    assert cli("check", "out").exit_code == 1
    for data in ({"drop": ["closed"]}, {"features": ["skill", "closed"]}):
        settled = run_audit(CONFIG, frame, criteria=EASY, data=data)
        levels = [each.level for each in settled.result.findings if each.kind == "leak"]
        assert (settled.recommended.name, levels) == ("lr", ["note"] if "features" in data else [])


def test_a_leaking_challenger_is_no_alternative_to_the_deployed_model():
    frame = FRAME.assign(closed=FRAME.y, d=FRAME.skill > 0)
    models = {"tool": {"type": "recorded", "decision": "d"}} | LOGISTIC
    done = run_audit(CONFIG, frame, models=models, criteria=EASY)
    assert (done.recommended.name, done.result.selection.alternatives) == ("tool", None)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.integers(0, 10_000), st.integers(0, 2))
def test_the_best_cut_is_that_of_the_roc_curve(seed, decimals):
    random = np.random.default_rng(seed)
    label = np.arange(60) % 3 == 0
    values = (random.normal() * label + random.normal(size=60)).round(decimals)
    fpr, tpr, _ = roc_curve(label, values)
    assert cut_separation(ranks(values), label) == pytest.approx(abs(tpr - fpr).max())


def test_coarse_features_explain_duplicates_and_copied_rows_are_found():
    compas = {"data": {"target": "recidivism"}, "groups": ["race", "sex"]}
    assert "duplicates" not in [
        f.kind for f in prepare(QUICK | compas, real_data("COMPAS.csv")).findings
    ]
    coarse = FRAME[["job", "sex", "y"]].assign(band=FRAME.skill.round())
    assert "duplicates" not in kinds(run_audit(QUICK, coarse))
    (found,) = [
        f
        for f in prepare(QUICK, pd.concat([FRAME, FRAME[:300]])).findings
        if f.kind == "duplicates"
    ]
    assert found.text.startswith("300 of 2,300 rows")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"features": ["skil"]}, "data.features: .* Did you mean 'skill'"),
        ({"features": ["y"]}, "'y' is in data.target too"),
        ({"features": ["pay"], "drop": ["pay"]}, "'pay' is in data.drop too"),
        ({"where": {"job": ["clerck"]}}, "data.where.job: .* Did you mean 'clerk'"),
        ({"where": {"pay": {"min": 1e9}}}, "no row .* meets every condition"),
        ({"where": {"pay": {"minimum": 1}}}, "data.where.pay: unknown key 'minimum'"),
        ({"where": {"pay": "> 5"}}, "no row of 'pay' is '> 5'"),
        ({"person": "patient"}, "data.person: .* has no column 'patient'"),
        ({"positive": [0, 1]}, "lists every class"),
    ],
)
def test_a_mistake_in_the_choice_of_rows_or_columns_is_named(data, message):
    with pytest.raises(AuditError, match=message):
        features(FRAME, **data)


def test_where_gives_the_audit_of_those_rows_alone():
    frame = FRAME.astype({"skill": object})
    frame.loc[frame.job == "None", ["skill", "sex"]] = "n/k"
    frame.loc[:9, "age"] = np.nan
    frame.to_csv("d.csv", index=False)
    where = {"age": {"min": 20, "max": 60}, "job": ["Clerk", "smith"]}
    done = run_audit(CONFIG, "d.csv", data={"where": where})
    kept = FRAME[10:].query("20 <= age <= 60 and job != 'None'")
    pd.testing.assert_frame_equal(done.metrics, run_audit(CONFIG, kept).metrics)
    assert done.result.data.left_out == {"outside data.where": 2000 - len(kept)}


def test_positive_takes_a_list_for_labels_and_for_decisions():
    risk = ["Low", "Medium", "High", "Low"] * 10
    frame = pd.DataFrame({"g": ["a"] * 20 + ["b"] * 20, "d": risk, "y": [0, 1, 0, 0] * 10})
    done = recorded(frame, {"decision": "d", "positive": ["medium", "High"]})
    assert [figure(done, name).value for name in ("tpr", "fpr")] == pytest.approx([1, 1 / 3])
    done = recorded(
        frame.assign(y=risk[::-1]), data={"positive": ["Medium", "High"], "favorable": "Low"}
    )
    assert (done.result.data.positive, done.result.data.favorable) == (
        "y = High or Medium",
        "y = Low",
    )
    assert figure(done, "accuracy").value == 1
