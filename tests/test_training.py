"""What is fitted, on which rows, and that shortcuts give the model that was asked for."""

import pickle

import numpy as np
import odd_models
import pandas as pd
import pytest
from helpers import LOGISTIC, QUICK, TREE, changed, figure, kinds, people, run_audit
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from fairstab_report import AuditError
from fairstab_report.pipeline.setup import prepare
from fairstab_report.training import logistic, matrices
from fairstab_report.training.chance import draw_decisions
from fairstab_report.training.interventions.repair import Repair
from fairstab_report.training.trainer import BATCHES
from fairstab_report.training.tuning import settings_to_try

INTERVENTIONS = [
    {"type": kind, "group": "sex"}
    for kind in (
        "disparate_impact_remover",
        "correlation_remover",
        "reweighing",
        "equalized_odds",
        "exponentiated_gradient",
    )
]
LIGHT = {
    "lr": {"type": "logistic_regression"},
    "rf": {"type": "random_forest", "params": {"n_estimators": 5}},
    "gbm": {"type": "lightgbm", "params": {"n_estimators": 10}},
    "mlp": {"type": "mlp", "params": {"hidden_layer_sizes": [4], "max_iter": 5}},
    "tree": {"type": "decision_tree"},
}


def with_models(models, config=QUICK):
    return config | {"models": models}


def test_changing_the_test_rows_changes_nothing_that_was_fitted():
    frame = people(300).assign(part=["train"] * 240 + ["test"] * 60)
    frame.loc[::9, "pay"] = np.nan
    other = frame.copy()
    other.loc[240:, ["skill", "pay", "job", "y"]] = (
        people(300, 1).assign(pay=1e6, job="astronaut").loc[240:]
    )
    config = with_models({"lr": {"type": "logistic_regression", "search": {"C": [0.001, 1]}}})
    config |= {"interventions": INTERVENTIONS, "evaluation": {"split_column": "part", "members": 2}}
    probe = people(80, 2)
    first, second = run_audit(config, frame), run_audit(config, other)
    assert len(first.ranking) == 6
    for candidate in first.result.candidates:
        fits = [done.pipeline(candidate.name, split=0) for done in (first, second)]
        method = "predict_proba" if hasattr(fits[0], "predict_proba") else "predict"
        np.testing.assert_array_equal(*(getattr(fit, method)(probe) for fit in fits))
        assert candidate.tuned == second.result.candidate(candidate.name).tuned == [{"C": 1}]


@pytest.mark.parametrize("predictor", ["single", "ensemble"])
def test_the_pipeline_is_what_was_audited(predictor):
    frame = people().assign(y=lambda f: np.where(f.y, "good", "poor"))
    evaluation = {"splits": [7], "stratify": False, "predictor": predictor}
    done = run_audit(
        with_models(LOGISTIC | TREE),
        frame,
        data={"positive": "good"},
        evaluation=evaluation,
        interventions=INTERVENTIONS[:4],
    )
    test = train_test_split(frame, test_size=0.2, random_state=7)[1]
    for name in done.ranking.candidate:
        pipeline = pickle.loads(pickle.dumps(done.pipeline(name, split=7)))
        assert (
            pipeline.score(test.drop(columns="y"), test.y)
            == figure(done, "accuracy", candidate=name).value
        )
    deployed = done.pipeline("lr")
    assert deployed.classes_.tolist() == ["good", "poor"]
    assert (
        deployed.classes_[deployed.predict_proba(test).argmax(axis=1)]
        == deployed.predict(test[["race", "job", "pay", "skill"]])
    ).all()


def test_the_figures_are_those_of_plain_scikit_learn():
    frame = people()
    done = run_audit(
        QUICK, frame, evaluation={"splits": [3], "stratify": False}, data={"drop": ["race"]}
    )
    train, test = train_test_split(frame, test_size=0.2, random_state=3)
    encoder = make_column_transformer(
        (StandardScaler(), ["pay", "skill"]), (OneHotEncoder(), ["job"])
    )
    scores = (
        make_pipeline(encoder, LogisticRegression()).fit(train, train.y).predict_proba(test)[:, 1]
    )
    assert figure(done, "brier").value == pytest.approx(((scores - test.y) ** 2).mean(), abs=1e-8)


def test_the_logistic_shortcut_gives_the_users_model(monkeypatch):
    calls, fit_from = [], logistic.fit_from
    monkeypatch.setattr(logistic, "fit_from", lambda *given: calls.append(1) or fit_from(*given))
    quick = run_audit(QUICK, people(3000), evaluation={"members": 12})
    assert len(calls) == 24
    exact = {"lr": {"type": "logistic_regression", "params": {"tol": 1e-10, "max_iter": 1000}}}
    plain = run_audit(with_models(exact), people(3000), evaluation={"members": 12})
    assert len(calls) == 24
    for metric in ("std", "mean_prediction", "iqr"):
        assert figure(quick, metric).value == pytest.approx(figure(plain, metric).value, rel=1e-3)


# Before scikit-learn 1.8, l1_ratio alone is ignored.
LASSO = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}


@pytest.mark.parametrize(
    "params", [{"max_iter": 2}, {"class_weight": "balanced"}, LASSO | {"solver": "saga"}]
)
def test_the_shortcut_is_not_taken_where_it_would_give_another_model(params, monkeypatch):
    monkeypatch.setattr(logistic, "fit_from", None)
    done = run_audit(
        with_models({"lr": {"type": "logistic_regression", "params": params}}), people()
    )
    assert done.result.candidates[0].members == 4


def test_sparse_matrices_give_the_same_models(monkeypatch):
    frame = people(500).assign(town=np.arange(500) % 90)
    config = changed(
        with_models(LIGHT),
        data={"categorical": ["town"]},
        evaluation={"splits": 1},
        interventions=INTERVENTIONS[:1],
    )
    setup = prepare(config, frame)
    assert sparse.issparse(matrices.Inputs(setup.dataset, 5).encoded(setup.splits[0], ()).train)
    thin = run_audit(config, frame)
    monkeypatch.setattr(matrices, "SPARSE_BELOW", 0)
    full = run_audit(config, frame)
    assert "convergence" in kinds(thin)
    for name in thin.ranking.candidate:
        assert figure(thin, "std", candidate=name).value == pytest.approx(
            figure(full, "std", candidate=name).value, abs=1e-5
        )


def test_the_repair_interpolates_new_rows_and_level_zero_changes_nothing():
    matrix, groups = np.array([[0.0], [2], [10], [12]]), np.array([0, 0, 1, 1])
    new, new_groups = np.array([[11.0], [15], [11]]), np.array([1, 1, -1])
    assert Repair(1).fit(matrix, groups).transform(new, new_groups).ravel().tolist() == [1, 2, 11]
    np.testing.assert_array_equal(Repair(0).fit(matrix, groups).transform(new, new_groups), new)


def test_a_draw_with_one_label_is_a_constant_member():
    frame = people(60).assign(y=[1, 1] + [0] * 58)
    done = run_audit(
        with_models({"gbm": LIGHT["gbm"]}), frame, evaluation={"members": 20, "splits": 1}
    )
    assert figure(done, "label_stability").value == 1
    assert "one_class" in kinds(done)


def test_candidates_share_draws_and_members_differ():
    done = run_audit(with_models({"a": TREE["tree"], "b": TREE["tree"]}), people())
    assert figure(done, "std", candidate="a") == figure(done, "std", candidate="b")
    assert figure(done, "std").value > 0


def test_auto_stops_at_a_fixed_batch_whatever_the_criteria():
    counts = {
        run_audit(with_models(TREE), people(), evaluation={"members": "auto"}, criteria=criteria)
        .result.candidates[0]
        .members
        for criteria in ([], [{"metric": "std", "max": 0.1}])
    }
    assert len(counts) == 1
    assert counts < set(BATCHES[:-1])


def test_auto_goes_on_while_members_disagree_about_everyone_at_once():
    coin = {
        "coin": {"type": "sklearn.dummy.DummyClassifier", "params": {"strategy": "most_frequent"}}
    }
    done = run_audit(
        with_models(coin),
        people().assign(y=[0, 1] * 200),
        evaluation={"members": "auto", "splits": 1},
    )
    assert done.result.candidates[0].members == 200


def test_search_keeps_to_its_budget():
    model = prepare(
        with_models(
            {"t": {"type": "decision_tree", "search": {"max_depth": range(1, 50)}, "tries": 3}}
        ),
        people(),
    )
    assert len(settings_to_try(model.config.models["t"], 0)) == 3


def test_one_candidates_failure_loses_no_other():
    done = run_audit(with_models(LOGISTIC | {"bad": {"type": "odd_models.Raises"}}), people())
    assert done.ranking.candidate.tolist() == ["lr"]
    assert done.errors["bad"] == "RuntimeError: cannot open weights.bin"
    assert "bad could not be trained" in done.to_html("r.html", static=True).read_text()


def test_an_estimator_cannot_spoil_the_matrix_for_others():
    alone = run_audit(QUICK, people())
    beside = run_audit(
        with_models({"first": {"type": "odd_models.SpoilsItsInput"}} | LOGISTIC), people()
    )
    assert figure(beside, "std", candidate="lr") == figure(alone, "std")


def test_objects_pipelines_and_xgboost_are_candidates():
    raw = make_pipeline(
        make_column_transformer((StandardScaler(), ["skill"]), (OneHotEncoder(), ["job"])),
        LogisticRegression(),
    )
    models = {"raw": raw, "svm": make_pipeline(StandardScaler(), LinearSVC())}
    xgboost = {"xgb": {"type": "xgboost.XGBClassifier", "params": {"n_estimators": 5}}}
    frame = people().rename(columns={"pay": 'pay: [a], {"b"}'})
    done = run_audit(
        with_models(xgboost | {"gbm": LIGHT["gbm"]}),
        frame,
        models,
        interventions=[INTERVENTIONS[0], INTERVENTIONS[2]],
    )
    assert len(done.ranking) == 11
    assert all(
        figure(done, "accuracy", candidate=name).value > 0.65 for name in done.ranking.candidate
    )
    assert figure(done, "std", candidate="svm") is None
    assert figure(done, "label_stability", candidate="svm").value > 0.8
    assert "skipped" in kinds(done)
    assert not hasattr(raw[-1], "coef_")
    assert set(done.pipeline("raw").predict(frame)) == {0, 1}


@pytest.mark.parametrize(
    ("intervention", "metric"), [(1, "selection_rate"), (3, "fpr"), (4, "fpr")]
)
def test_interventions_narrow_a_planted_gap(intervention, metric):
    frame = people(3000).assign(skill=lambda f: f.skill + 1.0 * (f.sex == "m"))
    done = run_audit(
        QUICK,
        frame,
        evaluation={"members": 2, "splits": 1, "test_fraction": 0.4},
        interventions=[INTERVENTIONS[intervention]],
    )
    before, after = (
        abs(figure(done, f"{metric}_difference", "disadvantaged", "sex", c.name).value)
        for c in done.result.candidates
    )
    assert after < before / 2


def test_reweighing_makes_group_and_label_independent():
    frame = people(2000).assign(y=lambda f: f.y | ((f.sex == "m") & (f.index % 2 == 0)))[
        ["sex", "y"]
    ]
    done = run_audit(
        QUICK,
        frame,
        groups={"sex": {"privileged": ["m"], "feature": True}},
        interventions=[INTERVENTIONS[2]],
    )
    before, after = (
        figure(done, "mean_prediction_difference", "disadvantaged", "sex", c.name).value
        for c in done.result.candidates
    )
    assert before < -0.15
    assert after == pytest.approx(0, abs=1e-3)
    assert done.result.candidates[0].needs_attributes == ["sex"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"type": "lightgbm", "params": {"num_leafs": 4}}, "Did you mean 'num_lea"),
        ({"type": "random_forest", "search": {"max_dept": [4]}}, "Did you mean 'max_depth'"),
        ({"type": "random_forest", "params": {"max_depth": -3}}, "'max_depth' parameter"),
        ({"type": "random_forrest"}, "Did you mean 'random_forest'"),
        (
            {"type": "os.mkdir", "params": {"path": "made"}},
            "not a scikit-learn-compatible classifier class",
        ),
        ({"type": "sklearn.linear_model.Ridge"}, "not a scikit-learn-compatible classifier class"),
        ({"type": "model.pkl"}, "cannot import"),
    ],
)
def test_a_bad_model_is_refused_before_training(model, message):
    with pytest.raises(AuditError, match=message):
        prepare(with_models({"m": model}), pd.DataFrame())


def test_all_failing_is_an_error_that_names_the_model():
    with pytest.raises(AuditError, match=r"models\.bad: RuntimeError"):
        run_audit(with_models({}), people(), {"bad": odd_models.Raises()})


@pytest.mark.parametrize("intervention", INTERVENTIONS[3:], ids=lambda spec: spec["type"])
def test_random_decisions_are_the_same_alone_as_in_a_batch(intervention):
    frame = people(600).assign(skill=lambda f: f.skill + 1.0 * (f.sex == "m"))
    done = run_audit(
        QUICK, frame, evaluation={"members": 2, "splits": 1}, interventions=[intervention]
    )
    pipeline = done.pipeline(done.result.candidates[1].name)
    batch = pipeline.predict(frame)
    assert [pipeline.predict(frame[at : at + 1])[0] for at in range(20)] == batch[:20].tolist()
    np.testing.assert_array_equal(pipeline.predict(frame[::-1])[::-1], batch)


@pytest.mark.parametrize("matrix", [np.arange(4000.0)[:, None], np.zeros((4000, 2))])
def test_random_decisions_follow_their_chances_and_their_seed(matrix):
    first, second = (draw_decisions(np.full(4000, 0.3), matrix, seed) for seed in (1, 2))
    assert first.mean() == pytest.approx(0.3, abs=0.025)
    assert (first * second).mean() == pytest.approx(0.09, abs=0.02)


def test_the_reductions_chances_are_fairlearns():
    frame = people(600).assign(skill=lambda f: f.skill + 1.0 * (f.sex == "m"))
    done = run_audit(
        QUICK, frame, evaluation={"members": 2, "splits": 1}, interventions=[INTERVENTIONS[4]]
    )
    pipeline, many = done.pipeline("lr + reduction"), people(20_000, 1)
    reduction = pipeline[-1].learners[0].reduction_
    theirs = reduction.predict(pipeline[0].transform(many).matrix, random_state=0)
    assert (reduction.weights_ > 0).sum() > 1
    assert pipeline.predict(many).mean() == pytest.approx(theirs.mean(), abs=0.01)


def test_a_missing_private_name_gets_a_message(monkeypatch):
    monkeypatch.delattr("lightgbm.basic._ConfigAliases")
    prepare(with_models({"m": LIGHT["gbm"]}), people())
    with pytest.raises(AuditError, match=r"LightGBM has no basic\._Config.*'min_data_in_leaf'"):
        prepare(
            with_models({"m": {"type": "lightgbm", "params": {"min_data_in_leaf": 7}}}), people()
        )
    monkeypatch.delattr("fairlearn.postprocessing.ThresholdOptimizer._pmf_predict")
    done = run_audit(QUICK, people(), interventions=[INTERVENTIONS[3]])
    assert "Fairlearn has no _pmf_predict" in str(done.errors)


def test_a_search_fails_only_when_every_setting_does():
    def audited(*solvers):
        model = {"type": "logistic_regression", "params": {"dual": True}}
        model["search"] = {"solver": list(solvers)}
        return run_audit(with_models(TREE | {"lr": model}), people())

    assert (
        audited("lbfgs", "liblinear").result.candidate("lr").tuned == [{"solver": "liblinear"}] * 2
    )
    assert "dual" in audited("lbfgs", "newton-cg").errors["lr"]
