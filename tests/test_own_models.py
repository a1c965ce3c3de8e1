"""The model that is retrained is the model that was given."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import odd_models
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from helpers import (
    QUICK,
    changed,
    figure,
    kinds,
    people,
    run_audit,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from own_models import BASES, BOOSTED, CATBOOST, LIGHTGBM, ONE_SPLIT, SIGNS, halves, numbers
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from fairstab_report import AuditError
from fairstab_report.pipeline.setup import prepare
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.matrices import Inputs
from fairstab_report.training.tasks import Task, full_fit_job

TREE = DecisionTreeClassifier(max_depth=2, random_state=1)


WRAPPERS = {
    "none": lambda base: base,
    "pipeline": lambda base: make_pipeline(StandardScaler(), base),
    "fixed": lambda base: FixedThresholdClassifier(base, threshold=0.7),
    "tuned": lambda base: TunedThresholdClassifierCV(base, cv=2, thresholds=9),
    "calibrated": lambda base: CalibratedClassifierCV(base, cv=2),
    "voting": lambda base: ensemble.VotingClassifier([("a", base), ("b", TREE)]),
    "stacking": lambda base: ensemble.StackingClassifier([("a", base), ("b", TREE)], cv=2),
    "search": lambda base: GridSearchCV(make_pipeline(base), {"memory": [None]}, cv=2),
}


def audited_decisions(frame, estimator, model=None, **data):
    """Whether each test row is called positive, read from the audit's own figures."""
    test = halves(frame)[1]
    frame = frame.assign(row=pd.Series([f"r{at}" for at in test.index], test.index))
    config = changed(
        ONE_SPLIT,
        groups=["sex", "row"],
        data={"person": "none", **data},
        evaluation={"min_group_size": 1},
        models={"m": model or {}},
    )
    done = run_audit(config, frame, {"m": estimator})
    return [figure(done, "selection_rate", f"r{at}", "row").value == 1 for at in test.index]


def by_hand(frame, estimator, columns, positive=1):
    train, test = halves(frame)
    return (
        np.ravel(estimator.fit(train[columns], train.y).predict(test[columns])) == positive
    ).tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("base", BASES)
@settings(derandomize=True, deadline=None, max_examples=8, database=None)
@given(st.sampled_from(list(WRAPPERS)), st.integers(0, 99), st.sampled_from([1, 0]), st.booleans())
def test_the_audited_decisions_are_those_of_the_estimator_fitted_by_hand(
    base, wrapper, seed, positive, raw
):
    frame, columns = numbers(seed), ["z", "m", "a"]
    model = {"input": "raw"} if raw else {}
    audited = audited_decisions(frame, WRAPPERS[wrapper](BASES[base]()), model, positive=positive)
    if not raw:
        frame[columns] = StandardScaler().fit(halves(frame)[0][columns]).transform(frame[columns])
    assert audited == by_hand(frame, WRAPPERS[wrapper](BASES[base]()), columns, positive)


def with_jobs(seed=0):
    frame = numbers(seed)
    job = np.random.default_rng(seed).choice(["smith", "clerk", "baker", None], len(frame))
    frame.insert(1, "job", job)
    return frame.assign(y=frame.y ^ (job == "smith"))


@pytest.mark.parametrize(
    ("make", "model"),
    [
        (lambda: LGBMClassifier(**LIGHTGBM), {"input": "raw"}),
        (lambda: LGBMClassifier(monotone_constraints=[1, 0, 0, -1], **LIGHTGBM), {}),
        (lambda: XGBClassifier(enable_categorical=True, **BOOSTED), {"input": "raw"}),
        (lambda: ensemble.HistGradientBoostingClassifier(max_iter=8, monotonic_cst={"a": -1}), {}),
        (lambda: CatBoostClassifier(cat_features=["job"], **CATBOOST), {}),
    ],
)
def test_native_categories_are_those_of_the_file(make, model):
    frame = with_jobs()
    job = frame.job.fillna("(missing)") if "CatBoost" in repr(type(make())) else frame.job
    expected = by_hand(frame.assign(job=job.astype("category")), make(), ["z", "job", "m", "a"])
    assert audited_decisions(frame, make(), model) == expected


def test_catboost_works_from_a_config_and_leaves_no_files():
    model = {"type": "catboost.CatBoostClassifier", "params": {"iterations": 8}, "input": "raw"}
    model["search"] = {"depth": [2, 4]}
    reweighing = {"type": "reweighing", "group": "sex"}
    done = run_audit(QUICK, with_jobs(), models={"cat": model}, interventions=[reweighing])
    assert len(done.ranking) == 2
    assert figure(done, "std").value > 0
    assert len(done.pipeline("cat").predict(with_jobs(1).assign(job="new"))) == 300
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"type": "lightgbm", "params": {"monotone_constraints": SIGNS}}, "4 features: 'z', 'job'"),
        (
            {"type": "lightgbm", "search": {"mc": [[1, 0, 0, 0]]}, "input": "encoded"},
            "Remove input",
        ),
        (
            {"type": "random_forest", "params": {"monotonic_cst": [1, 0, 0, 1]}},
            "each value of 'job'",
        ),
        ({"type": "lightgbm", "params": {"eta": 1, "learning_rate": 1}}, "two names of one"),
        ({"type": "catboost.CatBoostClassifier", "params": {"dept": 1}}, "Did you mean 'depth'"),
    ],
)
def test_a_parameter_that_would_land_elsewhere_is_refused(model, message):
    with pytest.raises(AuditError, match=message):
        prepare(changed(QUICK, models={"m": model}), with_jobs())


@pytest.mark.parametrize(
    ("kind", "alias", "name", "value"),
    [
        ("lightgbm", "eta", "learning_rate", 0.9),
        ("lightgbm", "max_leaves", "num_leaves", 2),
        ("lightgbm", "min_data", "min_child_samples", 90),
        ("lightgbm", "l2_regularization", "reg_lambda", 50),
        ("xgboost.XGBClassifier", "eta", "learning_rate", 0.9),
        ("xgboost.XGBClassifier", "lambda", "reg_lambda", 50),
    ],
)
def test_an_alias_does_what_its_parameter_does(kind, alias, name, value):
    given = {"none": {}, "name": {name: value}, "alias": {alias: value}}
    models = {key: {"type": kind, "params": {"n_estimators": 4, **p}} for key, p in given.items()}
    models["search"] = models["none"] | {"search": {alias: [value]}}
    done = run_audit(ONE_SPLIT, people(), models=models)
    brier = {key: figure(done, "brier", candidate=key).value for key in models}
    assert brier["alias"] == brier["search"] == brier["name"] != brier["none"]


def test_a_parameter_may_name_the_labels_as_the_data_has_them():
    frame = numbers(0).assign(y=lambda f: np.where(f.y, "bad", "good"))

    def make():
        base = LogisticRegression(class_weight={"bad": 1, "good": 2})
        return FixedThresholdClassifier(base, threshold=0.85, pos_label="bad")

    audited = audited_decisions(frame, make(), {"input": "raw"}, positive="bad")
    assert audited == by_hand(frame, make(), ["z", "m", "a"], "bad")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(make_column_transformer((TargetEncoder(), ["job"])), LogisticRegression()),
        CalibratedClassifierCV(TREE, cv=StratifiedKFold(3, shuffle=True)),
        GridSearchCV(
            make_pipeline(TREE),
            {"decisiontreeclassifier": [ensemble.ExtraTreesClassifier(2)]},
            cv=2,
        ),
        odd_models.Unseeded(max_depth=3),
        make_pipeline(SelectKBest(mutual_info_classif, k=3), LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_everything_nested_is_seeded(estimator):
    before = np.random.get_state()[1].copy()
    first, second = (run_audit(ONE_SPLIT, with_jobs(), {"m": estimator}) for _ in range(2))
    pd.testing.assert_frame_equal(first.metrics, second.metrics)
    np.testing.assert_array_equal(np.random.get_state()[1], before)


@pytest.mark.parametrize("wrapper", ["voting", "stacking", "search", "calibrated"])
def test_wrappers_hand_on_sample_weights_if_their_parts_take_them(wrapper):
    frame = people(1000).assign(y=lambda f: f.y | (f.sex == "m"))[["skill", "sex", "y"]]
    models = {name: WRAPPERS[wrapper](BASES[name]()) for name in ("ridge", "neighbours")}
    done = run_audit(
        ONE_SPLIT,
        frame,
        models,
        groups={"sex": {"feature": True}},
        interventions=[{"type": "reweighing", "group": "sex"}],
    )
    plain, reweighed, _ = done.result.candidates
    assert reweighed.name == "ridge + reweighing"
    assert reweighed.figures["test"] != plain.figures["test"]
    assert "skipped" in kinds(done)


def test_labels_whose_order_matters_are_asked_about():
    frame = numbers(0).assign(y=lambda f: np.where(f.y, "bad", "good"))

    def make():
        return FixedThresholdClassifier(LogisticRegression(), threshold=0.8)

    with pytest.raises(AuditError, match=r"Set models\.m\.labels to data"):
        audited_decisions(frame, make(), positive="bad")
    for labels, rows, positive in (("data", frame, "bad"), ("binary", numbers(0), 1)):
        audited = audited_decisions(
            frame, make(), {"input": "raw", "labels": labels}, positive="bad"
        )
        assert audited == by_hand(rows, make(), ["z", "m", "a"], positive)
    encoded = FrozenEstimator(LogisticRegression().fit(frame[["m"]], frame.y == "good"))
    with pytest.raises(AuditError, match=r"Set models\.m\.positive"):
        run_audit(ONE_SPLIT, frame, {"m": encoded}, data={"positive": "bad"})


@pytest.mark.parametrize(
    "make",
    [
        BASES["xgboost"],
        lambda: make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression()),
    ],
)
def test_a_model_that_handles_blanks_sees_them_or_the_report_says_not(make):
    frame = numbers(0).assign(m=lambda f: f.m.mask(f.y == (f.index % 4 > 0)))
    assert audited_decisions(frame, make()) == by_hand(frame, make(), ["z", "m", "a"])
    repair = {"type": "disparate_impact_remover", "group": "sex"}
    done = run_audit(ONE_SPLIT, frame, {"m": make()}, interventions=[repair])
    assert "never sees the blanks in 'm'" in done.result.findings[0].text


def test_positions_that_a_protected_column_could_shift_are_spelled_out():
    model = {
        "m": make_pipeline(make_column_transformer(("passthrough", [0])), LogisticRegression())
    }
    frame = numbers(0)
    assert kinds(run_audit(ONE_SPLIT, frame, model)) == []
    shifted = run_audit(ONE_SPLIT, frame[["sex", "z", "m", "a", "y"]], model)
    assert "from 0: 'z', 'm', 'a'" in shifted.result.findings[0].text


def test_a_default_stack_has_scores():
    stack = {"m": WRAPPERS["stacking"](LogisticRegression())}
    done = run_audit(ONE_SPLIT, numbers(0), stack, threshold={"share": 0.2})
    assert figure(done, "roc_auc").value > 0.7


@pytest.mark.parametrize(
    "option", [{"transform_output": "pandas"}, {"enable_metadata_routing": True}]
)
def test_the_users_settings_of_scikit_learn_change_nothing_of_ours(option):
    changes = [{"type": kind, "group": "sex"} for kind in ("reweighing", "correlation_remover")]
    model = {"m": make_pipeline(StandardScaler(), LogisticRegression())}
    expected = run_audit(QUICK, people(), model, interventions=changes)
    with sklearn.config_context(**option):
        done = run_audit(QUICK, people(), model, interventions=changes)
    pd.testing.assert_frame_equal(done.metrics, expected.metrics)


def test_a_failure_publishes_no_cell():
    frame = people().assign(mail=[f"p{at % 300}@example.org" for at in range(400)])
    strict = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["mail"])), LogisticRegression()
    )
    done = run_audit(QUICK, frame, {"m": strict}, data={"person": "none"})
    assert "Found unknown categories" in done.errors["m"]
    assert "@example" not in done.result.model_dump_json()


def test_in_threads_a_convergence_warning_goes_to_its_own_model():
    models = {name: {"type": f"odd_models.{name}"} for name in ("Slow", "SlowToConverge")}
    setup = prepare(changed(QUICK, models=models), people(100))
    split, inputs, tasks = setup.splits[0], Inputs(setup.dataset, 5), []
    for candidate in setup.trained * 6:
        recipe = Recipe.of(candidate, setup.dataset.outcome, split, setup.config.evaluation)
        job = full_fit_job(
            split, replace(recipe, draws_globally=False)
        )  # Or they would take turns.
        tasks.append(Task(job.function, job.recipe, inputs.get(candidate, split).matrices))
    with ThreadPoolExecutor(4) as threads:
        warned = [entry.unconverged for entry in threads.map(Task.__call__, tasks)]
    assert warned == [False, True] * 6


def test_one_intervention_on_two_attributes_is_two_sweeps():
    repairs = [
        {"type": "disparate_impact_remover", "group": group, "levels": levels}
        for group, levels in (("sex", [0.5, 1]), ("race", [1]))
    ]
    done = run_audit(QUICK, people(), groups=["sex", "race"], interventions=repairs)
    assert "lr + repair by race 1" in set(done.ranking.candidate)
    page = done.to_html("r.html", static=True).read_text()
    assert "The effect of repair by sex<" in page
    assert "The effect of repair by race<" in page
