"""The decision that is audited: every form of `threshold`, and what is done without one."""

import pickle
from pathlib import Path

import numpy as np
import odd_models
import pandas as pd
import pytest
from deciders import ODDS, TOOL, share, with_tool
from helpers import (
    LOGISTIC,
    QUICK,
    changed,
    cli,
    figure,
    kinds,
    people,
    recorded,
    run_audit,
    write_config,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as oracle
from sklearn.model_selection import train_test_split

from fairstab_report import AuditError, audit
from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rules import CutOffSearch, cut_off_for, four_cases
from fairstab_report.pipeline.setup import prepare

COSTS = {"false_negative": 5, "false_positive": 1}
FOREST = {"rf": {"type": "random_forest", "params": {"n_estimators": 40, "max_features": 2}}}
SEEDED = settings(derandomize=True, deadline=None, max_examples=60)
ROWS = st.lists(st.tuples(st.integers(0, 8), st.booleans(), st.integers(1, 4)), min_size=2)


@SEEDED
@given(ROWS, st.floats(0.01, 0.99))
def test_no_cut_off_comes_nearer_to_the_share(rows, wanted):
    scores, _, weight = (np.array(column) for column in zip(*rows, strict=True))
    possible = [np.average(scores > value, weights=weight) for value in np.unique(scores)[:-1]]
    got = np.average(scores > cut_off_for(wanted, scores, weight), weights=weight)
    nearest = min(abs(each - wanted) for each in possible or [0, 1])
    assert abs(got - wanted) == pytest.approx(nearest)


@SEEDED
@given(ROWS, st.sampled_from(["cost", "accuracy", "balanced_accuracy", "f1"]))
def test_no_cut_off_does_better_than_the_best(rows, name):
    rows = [*rows, (3, True, 1), (4, False, 1)]
    scores, label, weight = (np.array(column) for column in zip(*rows, strict=True))

    def merit(cut_off):
        if name == "cost":
            return -np.average((label != (scores > cut_off)) * (1 + 4 * label), weights=weight)
        return getattr(oracle, f"{name}_score")(label, scores > cut_off, sample_weight=weight)

    cases = four_cases(favorable=True, costs=(5, 1))
    found = CutOffSearch(METRICS[name], scores, label, cases).best(weight)
    assert merit(found) == pytest.approx(max(map(merit, range(-1, 9))))


@pytest.mark.parametrize(
    ("threshold", "expected", "words"),
    [
        (5, 0.5, "calls a score above 5 positive"),
        ({"at_least": 5}, 0.6, "calls a score of 5 or more positive"),
        ({"share": 0.2}, 0.2, "the top 20% of scores"),
        ({"share": 0.27}, 0.3, "for 30.0% of rows"),
    ],
)
def test_each_form_cuts_a_recorded_score(threshold, expected, words):
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 100), "s": np.tile(np.arange(1, 11), 20)})
    done = recorded(frame, {"score": "s", "threshold": threshold})
    assert [figure(done, "selection_rate", group).value for group in "ab"] == [expected] * 2
    assert words in done.verdict
    assert ("share" in kinds(done)) == (expected == 0.3)


def test_a_share_is_of_the_weight():
    frame = pd.DataFrame({"g": ["a", "b"] * 50, "s": range(100), "w": [1] * 80 + [4] * 20})
    done = recorded(frame, {"score": "s", "threshold": {"share": 0.25}}, data={"weight": "w"})
    assert share(done) == 0.25


def test_each_member_selects_its_own_top_share():
    def stability(threshold):
        done = run_audit(QUICK, people(), {"m": odd_models.AnyScale()}, threshold=threshold)
        return figure(done, "label_stability", candidate="m").value

    assert stability({"share": 0.3}) == 1
    assert stability(0.5) < 0.9


@pytest.mark.parametrize("threshold", [{"share": 0.2}, {"best": "cost"}])
def test_no_test_label_is_read(threshold):
    frame = people(600).assign(part=["train"] * 400 + ["test"] * 200)
    flipped = frame.assign(y=frame.y.where(frame.part == "train", 1 - frame.y))
    config = QUICK | {"evaluation": {"split_column": "part", "members": 6}}
    first, second = (
        run_audit(config, each, threshold=threshold, costs=COSTS) for each in (frame, flipped)
    )
    for metric in ("selection_rate", "label_stability"):
        assert figure(first, metric) == figure(second, metric)
    assert figure(first, "accuracy").value == pytest.approx(1 - figure(second, "accuracy").value)


@pytest.mark.parametrize("weighted", [None, "balanced", {0: 20, 1: 1}])
def test_the_best_cut_off_costs_about_what_the_true_chances_would(weighted):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=12_000), "sex": ["f", "m"] * 6000})
    chance = 1 / (1 + np.exp(2 - 1.5 * frame.x))
    frame["y"] = (random.random(12_000) < chance).astype(int)
    model = {"lr": {"type": "logistic_regression", "params": {"class_weight": weighted}}}
    done = run_audit(QUICK, frame, models=model, threshold={"best": "cost"}, costs=COSTS)
    assert share(done) == pytest.approx((chance > 1 / 6).mean(), abs=0.06)
    assert figure(done, "cost").value == pytest.approx(
        np.minimum(5 * chance, 1 - chance).mean(), abs=0.025
    )
    assert done.result.selection.objective == "cost"
    assert "a false negative costing 5 and a false positive 1" in done.verdict


def test_a_cheap_decision_does_not_fail_for_being_less_accurate_than_doing_nothing():
    frame = people(4000).assign(y=lambda f: f.y * (f.index % 4 == 0))
    done = run_audit(QUICK, frame, threshold={"best": "cost"}, costs=COSTS | {"false_negative": 9})
    assert figure(done, "accuracy").value < 1 - frame.y.mean()
    assert done.ranking.C1.tolist() == ["met"]


def test_a_recorded_score_finds_its_best_cut_off_on_the_marked_rows_only():
    frame = pd.DataFrame({"g": ["a", "b"] * 100, "s": np.tile(range(10), 20)})
    frame["part"] = np.repeat(["train", "test"], 100)
    frame["y"] = frame.s >= np.where(frame.part == "train", 7, 2)
    model = {"score": "s", "threshold": {"best": "accuracy"}}
    assert share(recorded(frame, model, evaluation={"split_column": "part"})) == 0.3
    with pytest.raises(AuditError, match="would flatter it"):
        recorded(frame, model)


@pytest.mark.parametrize("predictor", ["single", "ensemble"])
@pytest.mark.parametrize("threshold", [0.3, {"share": 0.2}, {"best": "f1"}])
def test_the_pipeline_of_a_split_makes_the_audited_decisions(threshold, predictor):
    frame, evaluation = people(600), {"splits": [7], "stratify": False, "predictor": predictor}
    done = run_audit(QUICK, frame, threshold=threshold, evaluation=evaluation)
    test = train_test_split(frame, test_size=0.2, random_state=7)[1]
    pipeline = pickle.loads(pickle.dumps(done.pipeline("lr", split=7)))
    assert pipeline.score(test, test.y) == pytest.approx(figure(done, "accuracy").value)
    assert [pipeline.predict(test[at : at + 1])[0] for at in range(9)] == [
        *pipeline.predict(test)[:9]
    ]


def test_the_deployed_cut_off_gives_the_audited_share_on_new_rows():
    """A forest is sure of the rows that it has seen, and each other fit has its own scale."""
    done = run_audit(
        changed(QUICK, models=FOREST, evaluation={"splits": 4, "members": 2}),
        people(8000),
        {"any": odd_models.AnyScale()},
        threshold={"share": 0.3},
    )
    for name in ("rf", "any"):
        assert share(done, name) == pytest.approx(0.3, abs=0.005)
        # One tree's vote moves this forest's share by 0.024.
        assert done.pipeline(name).predict(people(20_000, 5)).mean() == pytest.approx(0.3, abs=0.03)


def test_a_further_test_set_gets_the_same_cut_off_and_so_shows_drift():
    people(500, 1).assign(skill=lambda f: f.skill + 1).to_csv("later.csv", index=False)
    done = run_audit(
        QUICK, people(1000), threshold={"share": 0.2}, data={"test_sets": {"later": "later.csv"}}
    )
    rates = done.metrics.query(
        "metric == 'selection_rate' and group == 'overall' and split == 'all'"
    )
    assert rates.set_index("test_set").value["test"] == 0.2
    assert rates.set_index("test_set").value["later"] > 0.35


def test_changing_the_threshold_refits_nothing():
    searched = {"tree": {"type": "decision_tree", "search": {"max_depth": [2, 6]}}}
    config = changed(QUICK, models=LOGISTIC | searched, evaluation={"members": "auto"}, costs=COSTS)
    fitted, shares = [], set()
    for threshold in (None, 0.3, {"at_least": 0.8}, {"share": 0.1}, {"best": "cost"}):
        seen = []
        done = audit(config | {"threshold": threshold}, people(), jobs=1, progress=seen.append)
        fitted.append(seen[-1].fitted)
        shares.add(share(done))
    assert fitted[0] > 0
    assert fitted[1:] == [0] * 4
    assert len(shares) == 5


def test_splits_that_miss_the_share_either_way_do_not_cancel():
    frame = people(300).assign(skill=lambda f: (f.index % 2).astype(float))[["skill", "sex", "y"]]
    frame["y"] = frame.skill.astype(int) ^ (frame.index % 5 == 0)
    evaluation = {"splits": 12, "stratify": False}
    done = run_audit(QUICK, frame, threshold={"share": 0.5}, evaluation=evaluation)
    rule = done.result.candidates[0].rule
    assert rule.share == pytest.approx(0.5, abs=0.02)
    assert rule.missed
    assert "in single splits" in done.verdict


def test_a_pipeline_that_cannot_have_the_audited_share_is_refused():
    done = run_audit(QUICK, people(), models={"t": "decision_tree"}, threshold={"share": 0.5})
    # As when the best cut-off in one split selects everyone.
    done._unpublished.cut_offs["t"][0] = -np.inf
    with pytest.raises(AuditError, match="no cut-off comes near the audited share"):
        done.pipeline("t")


def test_cost_is_not_compared_across_other_costs():
    frame, criteria = with_tool().rename(columns={"sex": "g"}), [{"metric": "cost", "max": 9}]
    for name, costs in {"old": COSTS, "new": COSTS | {"false_negative": 1}}.items():
        recorded(frame, costs=costs, criteria=criteria).save(name, static=True)
    changes, gate = cli("diff", "old", "new").output, cli("check", "old", "--baseline", "new")
    assert "cost is not compared" in changes
    assert "improved" not in changes
    assert cli("index", ".").exit_code == 0
    assert Path("index.html").read_text().count("<figcaption>Cost, with a false negative") == 1
    assert "not comparable" in gate.output
    assert "worsened" not in gate.output


def test_an_ensemble_of_random_deciders_keeps_their_parity():
    frame = people(6000).assign(skill=lambda f: f.skill + 2.5 * (f.sex == "m"))
    evaluation = {"predictor": "ensemble", "members": 9, "splits": 1, "test_fraction": 0.5}
    gaps = [
        figure(done, "fpr", group, "sex", "lr + equalized odds").value
        for predictor in ("ensemble", "single")
        for done in [
            run_audit(
                QUICK, frame, evaluation=evaluation | {"predictor": predictor}, interventions=[ODDS]
            )
        ]
        for group in ("privileged", "disadvantaged")
    ]
    assert np.ptp(gaps) < 0.08


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"threshold": {"share": 20}}, r"The top fifth is 0\.2"),
        ({"threshold": True}, "a number, own, or a form"),
        ({"models": {"m": TOOL["tool"] | {"threshold": {"share": 0.1}}}}, "would do nothing"),
        ({"threshold": "20%"}, "a number, own, or a form"),
        ({"threshold": {"share": 0.2, "best": "f1"}}, "Give just one"),
        ({"threshold": {"top": 0.2}}, "unknown key 'top'"),
        ({"threshold": {"at_least": 5}}, "applies to a probability"),
        ({"threshold": {"best": "cost"}}, "needs the cost of each error"),
        ({"threshold": {"best": "tpr"}}, "weighs one kind of error against the other"),
        ({"threshold": {"match": "lr2"}}, "Did you mean 'lr'"),
        ({"threshold": 0.3, "models": TOOL}, "there is none"),
        ({"threshold": 0.3, "interventions": [ODDS]}, "cannot follow a threshold"),
        ({"threshold": 0.3, "models": {"m": "sklearn.svm.LinearSVC"}}, "no probabilities to cut"),
        ({"costs": {"false_negative": 5}}, r"costs\.false_positive is missing"),
        ({"criteria": [{"metric": "cost", "max": 1}]}, "needs the cost of each error"),
        (
            {
                "models": LOGISTIC | {"s": {"type": "recorded", "score": "pay"}},
                "threshold": {"match": "s"},
            },
            "decides nothing",
        ),
        (
            {
                "models": LOGISTIC
                | {"s": {"type": "recorded", "score": "pay", "threshold": {"match": "lr"}}}
            },
            "match one another",
        ),
    ],
)
def test_a_threshold_that_cannot_be_followed_is_refused(sections, message):
    with pytest.raises(AuditError, match=message):
        prepare(changed(QUICK, **sections), with_tool(200))


def test_the_command_states_the_rule():
    config = write_config(changed(QUICK, threshold={"share": 0.25}), people())
    assert (
        "the top 25% of scores positive. It predicts y = 1 for 25.0%" in cli("run", config).output
    )
