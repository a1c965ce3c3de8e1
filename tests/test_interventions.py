"""Levels of reweighing, bagging, and a model that does without some features."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, changed, people, run_audit
from sklearn.linear_model import LogisticRegression

from fairstab_report import AuditError, audit
from fairstab_report.api import plan

DEEP = {"tree": {"type": "decision_tree"}}


def overall(done, name, metric):
    return done.result.figures(name, metric, "overall")[0].value


def test_a_level_of_reweighing_is_the_weights_to_that_power():
    table = people(600)
    table["y"] = table.y.where((table.sex == "m") | (table.index % 3 > 0), 0)
    spec = {"type": "reweighing", "group": "sex", "levels": [0.5, 1, 1.5]}
    config = changed(QUICK, data={"features": ["skill"]}, interventions=[spec])
    done, split = run_audit(config, table), plan(config, table).setup.splits[0]
    train = table.iloc[split.train]
    heads = [train.groupby(by).y.transform("size") for by in ("sex", "y", ["sex", "y"])]
    weight = heads[0] * heads[1] / heads[2] / len(train)
    scaled = ((table.skill - train.skill.mean()) / train.skill.std(ddof=0)).to_numpy()[:, None]
    for level in spec["levels"]:
        by_hand = LogisticRegression().fit(scaled[split.train], train.y, weight**level)
        ours = done.pipeline(f"lr + reweighing {level:g}", split=split.seed)
        assert ours.predict_proba(table) == pytest.approx(by_hand.predict_proba(scaled), abs=1e-6)


def test_reweighing_with_no_levels_has_none_in_its_name():
    setup = plan(changed(QUICK, interventions=[{"type": "reweighing", "group": "sex"}]), people())
    assert [each.name for each in setup.setup.candidates] == ["lr", "lr + reweighing"]


def test_a_bags_stability_is_its_own_and_an_ensembles_is_that_of_single_members():
    table = people(800)
    bagged = run_audit(QUICK, table, models=DEEP, interventions=[{"type": "bagging", "size": 15}])
    pooled = run_audit(QUICK, table, models=DEEP, evaluation={"predictor": "ensemble"})
    single = overall(bagged, "tree", "jitter")
    assert overall(bagged, "tree + bagging", "jitter") < 0.8 * single
    assert overall(bagged, "tree + bagging", "roc_auc") > overall(bagged, "tree", "roc_auc")
    assert overall(pooled, "tree", "jitter") == single
    assert "stability is that of single members" in pooled.verdict
    assert "single members" not in bagged.verdict
    scores = bagged.pipeline("tree + bagging").predict_proba(table)[:, 1]
    assert scores * 15 == pytest.approx(np.rint(scores * 15))
    assert len(np.unique(scores.round(6))) > 10


def test_bags_of_two_sizes_share_no_cached_fit(tmp_path):
    found = [
        audit(
            changed(QUICK, models=DEEP, interventions=[{"type": "bagging", "size": size}]),
            people(),
            cache_dir=tmp_path,
        )
        for size in (2, 9)
    ]
    assert len({overall(each, "tree + bagging", "std") for each in found}) == 2


@pytest.mark.parametrize(
    "model", [{"type": "logistic_regression"}, {"type": "lightgbm", "input": "raw"}]
)
def test_a_models_own_drop_is_as_if_the_data_lacked_the_column(model):
    table = people()
    own = run_audit(QUICK, table, models={"m": model | {"drop": ["Pay", "job"]}, "all": model})
    lacking = run_audit(QUICK, table.drop(columns=["pay", "job"]), models={"m": model})
    assert own.result.candidate("m").dropped == ["pay", "job"]
    assert overall(own, "m", "brier") == pytest.approx(overall(lacking, "m", "brier"))
    assert overall(own, "m", "brier") != pytest.approx(overall(own, "all", "brier"))
    narrow = pd.DataFrame(table[["skill", "race"]])
    assert (own.pipeline("m").predict(narrow) == lacking.pipeline("m").predict(narrow)).all()


def test_the_repair_of_a_model_with_fewer_features_is_told_by_column():
    done = run_audit(
        QUICK,
        people(),
        models={"m": {"type": "logistic_regression", "drop": "skill"}},
        interventions=[{"type": "disparate_impact_remover", "group": "sex"}],
    )
    assert [effect.column for effect in done.result.repair_effects] == ["pay"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"interventions": [{"type": "bagging", "group": "sex"}]}, "group does not apply"),
        ({"interventions": [{"type": "reweighing"}]}, "group is missing"),
        ({"interventions": [{"type": "reweighing", "group": "sex", "size": 3}]}, "size does not"),
        ({"interventions": [{"type": "reweighing", "group": "sex", "levels": 4}]}, "from 0 to 3"),
        (
            {"interventions": [{"type": "correlation_remover", "group": "sex", "levels": 1.5}]},
            "from 0 to 1",
        ),
        ({"models": {"m": {"type": "lightgbm", "drop": "sex"}}}, "'sex' is no feature"),
        ({"models": {"m": {"type": "lightgbm", "drop": "skil"}}}, "skill"),
        (
            {"models": {"m": {"type": "lightgbm", "drop": ["skill", "pay", "job", "race"]}}},
            "no feature is left",
        ),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(more, message):
    with pytest.raises(AuditError, match=message):
        plan(changed(QUICK, **more), people())
