"""Models that come from the user's code, and those that are scored as they are."""

import os
import subprocess
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import (
    FAIRSTAB,
    LOGISTIC,
    QUICK,
    WITH_TESTS_ON_PATH,
    changed,
    cli,
    figure,
    people,
    run_audit,
    write_config,
)
from lightgbm import LGBMClassifier
from own_models import BASES, LIGHTGBM, ONE_SPLIT, halves, numbers
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairstab_report import AuditError, audit, load
from fairstab_report.pipeline.setup import prepare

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


@pytest.mark.parametrize(
    ("values", "file"),
    [
        (["?", "1", "2"], "d.csv"),
        ([" ", "a", "b"], "d.csv"),
        (["a", " a", "b "], "d.csv"),
        ([2**53 + 1, 2**53 + 2, 2**53 + 3], "d.csv"),
        (pd.to_datetime(["2026-01-01", "2026-02-01", "2026-03-01"]), "d.xlsx"),
    ],
)
def test_a_fitted_model_gets_odd_categories_as_pandas_reads_them(values, file):
    frame = numbers(0).assign(k=np.tile(values, 100), y=lambda f: f.y | (f.index % 3 == 0))
    (frame.to_csv if file == "d.csv" else frame.to_excel)(file, index=False)
    columns = (pd.read_csv if file == "d.csv" else pd.read_excel)(file)[["z", "k"]]
    text = (OneHotEncoder(handle_unknown="ignore"), ["k"])
    model = make_pipeline(
        make_column_transformer(text, remainder="passthrough"), LogisticRegression()
    )
    done = run_audit(ONE_SPLIT, Path(file), {"m": FrozenEstimator(model.fit(columns, frame.y))})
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
