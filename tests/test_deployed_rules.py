"""A deployed model's own rule, and the share that challengers take from it."""

import numpy as np
import pandas as pd
import pytest
from deciders import ODDS, TOOL, share, with_tool
from helpers import (
    LOGISTIC,
    QUICK,
    TREE,
    cli,
    figure,
    kinds,
    people,
    recorded,
    run_audit,
)
from sklearn.svm import LinearSVC

REPAIR = {"type": "disparate_impact_remover", "group": "sex"}


def test_challengers_match_the_deployed_share_unless_they_have_a_threshold():
    own = {"own": {"type": "logistic_regression", "threshold": "own"}}
    shadow = {"shadow": {"type": "recorded", "score": "pay"}}
    done = run_audit(
        QUICK, with_tool(), {"svm": LinearSVC()}, models=TOOL | LOGISTIC | own | shadow
    )
    rates = done.metrics.query("metric == 'selection_rate' and group == 'overall'")
    tested = rates[rates.test_set == "test"].groupby("model").value.apply(list)
    assert tested["lr"] == tested["svm"] == tested["tool"]
    assert share(done, "shadow") == share(done, "tool") < 0.3
    assert share(done, "own") > 0.45
    assert done.pipeline("lr").predict(people(9000, 3)).mean() == pytest.approx(0.23, abs=0.025)


def test_a_retrained_deployed_model_is_matched_too():
    deployed = {"ours": {"type": "logistic_regression", "threshold": 0.8}}
    done = run_audit(
        QUICK, people(2000), models=LOGISTIC | deployed, selection={"incumbent": "ours"}
    )
    assert share(done, "lr") == pytest.approx(share(done, "ours"), abs=0.003)
    assert share(done, "ours") < 0.4


@pytest.mark.parametrize("labelled", [0, 0.05])
def test_a_share_is_of_all_applicants_though_few_of_the_rejected_have_labels(labelled):
    frame = with_tool(6000, cut=0.5)
    frame["y"] = frame.y.where((frame.d == 1) | (frame.index < labelled * 6000))
    done = run_audit(QUICK, frame, models=TOOL | LOGISTIC, interventions=[REPAIR])
    for name in ("lr", "lr + repair 1"):
        assert done.result.candidate(name).rule.share == pytest.approx(0.41, abs=0.02)
    new = people(9000, 3)
    selected = pd.Series(done.pipeline("lr").predict(new))
    assert selected.mean() == pytest.approx(0.41, abs=0.03)
    women, men = selected.groupby(new.sex).mean()
    ratio = figure(done, "impact_ratio", "disadvantaged", "sex", "lr")
    assert ratio.low < women / men < ratio.high < 0.85


def test_a_threshold_of_its_own_makes_no_alternative_of_a_challenger():
    frame = with_tool(4000, cut=0.3).assign(d=lambda f: f.d * (f.sex == "m"))
    own = {"own": {"type": "logistic_regression", "threshold": 0.5}}
    found = run_audit(QUICK, frame, models=TOOL | LOGISTIC | own).result.selection.alternatives
    assert ([each.candidate for each in found.candidates], found.at_another_share) == (
        ["lr"],
        ["own"],
    )


@pytest.mark.parametrize(
    ("cut_off", "words"), [(0.5, "a score above 0.5"), (0.08, "is asked to call the top")]
)
def test_members_follow_the_recorded_decisions(cut_off, words):
    random = np.random.default_rng(0)
    logits = random.normal(-2.6 if cut_off < 0.5 else 0, 1.3, (4000, 1)) + random.normal(
        0, 0.4, (4000, 5)
    )
    frame = pd.DataFrame(1 / (1 + np.exp(-logits))).add_prefix("m")
    frame = frame.assign(d=frame.median(axis=1) > cut_off, g=["a", "b"] * 2000)
    model = {"decision": "d", "members": "m?"}
    done, told = recorded(frame, model), recorded(frame, model | {"threshold": cut_off})
    assert figure(done, "jitter").value == pytest.approx(figure(told, "jitter").value, abs=0.005)
    assert words in done.verdict


def test_many_scores_at_the_median_are_pointed_out():
    frame = pd.DataFrame({"g": ["a", "b"] * 100, "s": [3] * 140 + [1] * 60})
    done = recorded(frame, {"score": "s"})
    assert "70% of rows exactly the median score" in done.result.findings[0].text
    assert "as nobody scored more favorably than the median" in done.verdict
    risk = recorded(frame, {"score": "s"}, data={"favorable": 0}, profiles=["nyc_ll144"])
    assert "Below the median" in risk.to_html("r.html", static=True).read_text()


def test_one_that_cannot_match_the_share_is_no_alternative():
    frame = with_tool(4000).assign(d=lambda f: f.d * (f.sex == "m"))
    done = run_audit(QUICK, frame, models=TOOL | LOGISTIC, interventions=[ODDS])
    assert [each.candidate for each in done.result.selection.alternatives.candidates] == ["lr"]
    assert done.result.candidate("lr + equalized odds").rule.missed


def test_a_score_with_no_threshold_decides_nothing():
    scores = np.r_[np.linspace(0.55, 1, 1000), np.linspace(0.5, 0.85, 1000)].round(4)
    frame = pd.DataFrame({"g": np.repeat(["A", "B"], 1000), "s": scores})
    done = recorded(frame, {"score": "s"}, profiles=["nyc_ll144", "us_four_fifths", "eu_ai_act"])
    assert not {"selection_rate", "impact_ratio"} & set(done.metrics.metric)
    assert [c.metric for c in done.result.selection.criteria] == ["scoring_impact_ratio"]
    assert figure(done, "scoring_impact_ratio", "B").value == pytest.approx(0.6, abs=0.005)
    assert kinds(done) == []
    assert "Selected" not in done.save("out").read_text()
    assert cli("check", "out").exit_code == 1


def test_a_challenger_changes_nothing_of_a_bare_score():
    tool = {"tool": {"type": "recorded", "score": "s"}}
    frame = people(1500).assign(s=lambda f: 10 * f.skill)
    alone, beside = (run_audit(QUICK, frame, models=m) for m in (tool, tool | LOGISTIC | TREE))
    held = [
        [(a.status, a.value) for a in done.result.standing("tool").assessments if a.value]
        for done in (alone, beside)
    ]
    assert held[0] == held[1] != []
    assert alone.result.curves == beside.result.curves
    assert figure(beside, "accuracy", candidate="tool") is None
    assert "tool is a score with no threshold" in beside.save("out").read_text()
