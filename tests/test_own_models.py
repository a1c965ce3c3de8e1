"""The model that is audited is the model that was given."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import odd_models
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from helpers import (
    FAIRSTAB,
    LOGISTIC,
    QUICK,
    WITH_TESTS_ON_PATH,
    changed,
    cli,
    figure,
    kinds,
    people,
    run_audit,
    write_config,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    train_test_split,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from fairstab_report import AuditError, audit, load
from fairstab_report.pipeline.setup import prepare
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.matrices import Inputs
from fairstab_report.training.tasks import Task, full_fit_job

ONE_SPLIT = {
    "data": {"target": "y"},
    "groups": ["sex"],
    "evaluation": {"splits": [7], "stratify": False, "members": 2},
}
CATBOOST = {"iterations": 8, "depth": 3, "verbose": False, "allow_writing_files": False}
CATBOOST |= {"random_seed": 1, "thread_count": 1}
BOOSTED = {"n_estimators": 8, "random_state": 1, "n_jobs": 1}
LIGHTGBM = BOOSTED | {"verbose": -1, "min_child_samples": 5}
SIGNS = [1, 0, -1]
BASES = {
    "logistic": lambda: LogisticRegression(class_weight={0: 1, 1: 3}),
    "ridge": RidgeClassifier,
    "neighbours": lambda: KNeighborsClassifier(4),
    "forest": lambda: ensemble.RandomForestClassifier(6, random_state=1, monotonic_cst=SIGNS),
    "histogram": lambda: ensemble.HistGradientBoostingClassifier(max_iter=8, monotonic_cst=SIGNS),
    "lightgbm": lambda: LGBMClassifier(monotone_constraints=SIGNS, **LIGHTGBM),
    "xgboost": lambda: XGBClassifier(
        monotone_constraints=tuple(SIGNS), scale_pos_weight=2, **BOOSTED
    ),
    "catboost": lambda: CatBoostClassifier(**CATBOOST),
}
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


def numbers(seed, rows=300):
    """Its columns are not in order of name. Each test row is a group, and so has a figure."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["z", "m", "a"])
    frame["y"] = (2 * frame.z - frame.a + random.logistic(size=rows) > 0).astype(int)
    return frame.assign(sex=random.choice(["f", "m"], rows))


def halves(frame):
    return train_test_split(frame, test_size=0.2, random_state=7)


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


MODELS = """
import pathlib, joblib
from sklearn.linear_model import LogisticRegression

class Ours(LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > {cut_off}).astype(int)

def build():
    return Ours()

def load():
    return joblib.load(pathlib.Path(__file__).with_name("model.joblib"))
"""


def production(frame):
    text = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    columns = make_column_transformer((text, ["job", "sex"]), (StandardScaler(), ["skill"]))
    return make_pipeline(columns, LogisticRegression()).fit(frame, frame.y)


def test_a_function_gives_the_model_and_an_edit_to_its_file_is_seen():
    Path("conf").mkdir()
    config = changed(
        QUICK, models={"ours": {"function": "models.py:build"}}, data={"path": "../d.csv"}
    )
    people().to_csv("d.csv", index=False)
    path, shares = write_config(config, name="conf/audit"), []
    for cut_off in (0.9, 0.1):
        Path("conf/models.py").write_text(MODELS.format(cut_off=cut_off))
        assert cli("run", path, "-o", "out", "--static").exit_code == 0
        shares.append(figure(load("out"), "selection_rate").value)
    assert shares[0] < 0.3 < 0.7 < shares[1]
    assert load("out").result.candidates[0].type == "Ours"


def test_a_fitted_model_is_scored_as_it_is_and_is_the_deployed_one():
    model, frame = production(people(300, 9)), people(1000)
    joblib.dump(model, "model.joblib")
    Path("models.py").write_text(MODELS.format(cut_off=0.5))
    live = {"live": {"function": "models.py:load", "fitted": True}}
    outcome = cli("run", write_config(changed(QUICK, models=LOGISTIC | live), frame), "-o", "out")
    assert outcome.exit_code == 0, outcome.output
    done = load("out")
    record = done.result.candidate("live")
    assert (done.result.subject, record.members, record.needs_attributes) == ("live", 0, ["sex"])
    assert figure(done, "accuracy", candidate="live").value == model.score(frame, frame.y)
    assert figure(done, "brier", candidate="live").value == pytest.approx(
        ((model.predict_proba(frame)[:, 1] - frame.y) ** 2).mean()
    )
    assert done.result.candidate("lr").rule.model == "live"


@pytest.mark.parametrize(
    "make", [BASES["catboost"], BASES["ridge"], lambda: LGBMClassifier(**LIGHTGBM)]
)
@pytest.mark.parametrize("named", [True, False])
def test_a_fitted_model_gets_its_own_columns_and_labels(make, named):
    frame = numbers(0).rename(columns={"z": "z z"}).assign(y=lambda f: np.where(f.y, "bad", "good"))
    columns = frame[["a", "z z"]] if named else frame[["a", "z z"]].to_numpy()
    model = make().fit(columns, frame.y)
    data = {"positive": "bad"} | ({} if named else {"features": ["a", "z z"]})
    done = run_audit(
        ONE_SPLIT, frame, {"m": FrozenEstimator(model)}, data=data, evaluation={"splits": 1}
    )
    assert figure(done, "selection_rate").value == pytest.approx(
        (model.predict(columns) == "bad").mean()
    )
    assert figure(done, "roc_auc").value > 0.8
    assert done.result.candidates[0].needs_attributes == []


def test_a_fitted_estimator_is_retrained_only_if_the_config_says_so():
    frame = numbers(0)
    model = {"m": LogisticRegression().fit(frame[["m"]], frame.y)}
    with pytest.raises(AuditError, match=r"fitted already\. Set models\.m\.fitted"):
        run_audit(ONE_SPLIT, frame, model)
    as_is, retrained = (
        figure(run_audit(ONE_SPLIT, frame, model, models={"m": {"fitted": fitted}}), "accuracy")
        for fitted in (True, False)
    )
    assert as_is.value == pytest.approx(model["m"].score(frame[["m"]], frame.y))
    train, test = halves(frame)
    assert retrained.value == pytest.approx(
        model["m"].fit(train[["m"]], train.y).score(test[["m"]], test.y)
    )
    cut = {"m": {"fitted": True, "threshold": {"share": 0.1}}}
    assert figure(run_audit(ONE_SPLIT, frame, model, models=cut), "selection_rate").value == 0.1


def test_a_fitted_model_reads_a_file_as_pandas_did():
    frame = people(600).assign(job=lambda f: f.job == "smith", sex=lambda f: 1 + (f.sex == "m"))
    frame.to_csv("d.csv", index=False)
    columns = make_column_transformer(
        (OneHotEncoder(), ["job", "sex"]), (StandardScaler(), ["skill"])
    )
    model = make_pipeline(columns, LogisticRegression()).fit(pd.read_csv("d.csv"), frame.y)
    done = run_audit(ONE_SPLIT, Path("d.csv"), {"m": FrozenEstimator(model)})
    assert figure(done, "accuracy").value == pytest.approx(model.score(frame, frame.y))


def test_text_among_a_fitted_models_numbers_is_named_by_its_row():
    frame = numbers(0)
    model = FrozenEstimator(LogisticRegression().fit(frame[["z"]], frame.y))
    frame.astype({"z": object}).assign(z=lambda f: f.z.mask(f.index == 5, "about 6")).to_csv(
        "d.csv"
    )
    with pytest.raises(AuditError, match="row 7 has 'about 6'"):
        run_audit(ONE_SPLIT, Path("d.csv"), {"m": model})


def test_a_word_that_may_mean_no_value_is_asked_about_if_it_matters():
    people(600).to_csv("d.csv", index=False)
    frame = pd.read_csv("d.csv")
    model = production(frame)
    with pytest.raises(AuditError, match="whether 'None' in 'job' is a category or no value"):
        run_audit(ONE_SPLIT, Path("d.csv"), {"m": FrozenEstimator(model)})
    done = run_audit(
        ONE_SPLIT, Path("d.csv"), {"m": FrozenEstimator(model)}, data={"missing": "None"}
    )
    assert figure(done, "accuracy").value == pytest.approx(model.score(frame, frame.y))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"function": "model.pkl"}, "Name a function in a Python file"),
        ({"function": "absent.py:build"}, "there is no file"),
        ({"function": "models.py:biuld"}, "Did you mean 'build'"),
        ({"function": "models.py:load"}, "failed with FileNotFoundError"),
        ({"function": "sys:exit"}, "failed with SystemExit"),
        ({"function": "builtins:dict"}, "returned a dict"),
        ({"function": "models.py:build", "fitted": True}, "NotFittedError"),
        ({"function": "models.py:build", "fitted": True, "params": {"C": 1}}, "params does not"),
        ({"function": "models.py:build", "type": "mlp"}, "either type or function"),
        ({"type": "mlp", "fitted": True}, "a type is only a class"),
    ],
)
def test_a_bad_function_is_named(model, message):
    Path("models.py").write_text(MODELS.format(cut_off=0.5))
    with pytest.raises(AuditError, match=message):
        prepare(changed(QUICK, models={"m": model}), people())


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


@pytest.mark.parametrize("source", ["frame", "csv"])
@pytest.mark.parametrize("native", [False, True])
def test_a_fitted_model_gets_spaces_and_codes_as_it_knows_them(source, native):
    frame = people(600)[["skill", "job", "race", "sex", "y"]]
    frame["job"] = frame.job.replace({"smith": "smith ", "None": " none"})
    frame["race"] = frame.race.map({"Asian": "01", "Black": "02", "White": "10"})
    frame["y"] |= frame.race == "01"
    columns = frame[["skill", "job", "race"]]
    if native:
        columns, model = (
            columns.astype({"job": "category", "race": "category"}),
            LGBMClassifier(**LIGHTGBM),
        )
    else:
        text = (OneHotEncoder(handle_unknown="ignore"), ["job", "race"])
        model = make_pipeline(
            make_column_transformer(text, remainder="passthrough"), LogisticRegression()
        )
    model.fit(columns, frame.y)
    frame.to_csv("d.csv", index=False)
    done = run_audit(
        ONE_SPLIT, frame if source == "frame" else Path("d.csv"), {"m": FrozenEstimator(model)}
    )
    assert figure(done, "brier").value == pytest.approx(
        ((model.predict_proba(columns)[:, 1] - frame.y) ** 2).mean()
    )


def test_a_fitted_step_that_picks_columns_itself_gets_the_protected_ones():
    class Dummies:
        def predict(self, X):
            return pd.get_dummies(X).reindex(columns=["sex_m"], fill_value=0).sex_m.astype(int)

    done = run_audit(ONE_SPLIT, people(), {"m": Dummies()}, models={"m": {"fitted": True}})
    assert [figure(done, "selection_rate", group, "sex").value for group in "fm"] == [0, 1]
    assert done.result.candidates[0].needs_attributes == ["sex"]


def test_a_failure_publishes_no_cell():
    frame = people().assign(mail=[f"p{at % 300}@example.org" for at in range(400)])
    strict = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["mail"])), LogisticRegression()
    )
    done = run_audit(QUICK, frame, {"m": strict}, data={"person": "none"})
    assert "Found unknown categories" in done.result.candidate("m").error
    assert "@example" not in done.result.model_dump_json()


PICKER = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
{top}
def pick(X):
    {inside}
    return X[COLUMNS]

def build():
    return make_pipeline(FunctionTransformer(pick), LogisticRegression())
"""


@pytest.mark.parametrize(
    ("top", "inside", "file", "text"),
    [
        ("from settings import COLUMNS", "", "settings.py", "COLUMNS = ['{}']"),
        ("", "from settings import COLUMNS", "settings.py", "COLUMNS = ['{}']"),
        ("COLUMNS = open(__file__[:-9] + 'c.txt').read().split()", "", "c.txt", "{}"),
    ],
)
def test_an_edit_to_anything_that_the_code_rests_on_is_seen(top, inside, file, text):
    Path("models.py").write_text(PICKER.format(top=top, inside=inside))
    config, areas = changed(ONE_SPLIT, models={"m": {"function": "models.py:build"}}), []
    for column in "zm":
        Path(file).write_text(text.format(column))
        areas.append(figure(audit(config, numbers(0), jobs=1), "roc_auc").value)
    assert areas[0] > 0.75 > areas[1]


def run_command(config, *options):
    command = [*FAIRSTAB, "run", write_config(config, people()), "-o", "out", "--static", *options]
    environment = os.environ | WITH_TESTS_ON_PATH
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_an_estimator_that_ends_its_process_fails_alone_even_in_a_small_run():
    odd = {name: {"type": f"odd_models.{name}"} for name in ("Exits", "EndsQuietly")}
    assert run_command(changed(QUICK, models=odd | LOGISTIC), "--jobs", "1").returncode == 0
    assert [c.name for c in load("out").result.candidates if not c.error] == ["lr"]


def test_a_function_that_ends_the_process_is_no_success():
    Path("models.py").write_text("import os\ndef build():\n    os._exit(0)\n")
    ended = run_command(changed(QUICK, models={"m": {"function": "models.py:build"}}))
    assert (ended.returncode, "ended the process" in ended.stderr) == (2, True)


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
