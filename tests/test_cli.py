"""A first audit from the command line, and the Python interface."""

import json
import ntpath
import os
import pty
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FAIRSTAB,
    QUICK,
    changed,
    cli,
    decisions,
    figure,
    people,
    real_data,
    recorded,
    run_audit,
    write_config,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import recall_score

import fairstab_report
from fairstab_report import AuditError, Metric, Parity, register_metric, register_parity
from fairstab_report.api import plan
from fairstab_report.catalog.metrics import METRICS, PARITIES
from fairstab_report.config.loading import read_config
from fairstab_report.config.yaml_text import parse_yaml
from fairstab_report.data.splits import rows_of

LIGHT = "\nmodels: {lr: {type: logistic_regression}}\nevaluation: {splits: 2, members: 4}\n"


def test_run_writes_three_files_and_ends_with_the_verdict():
    outcome = cli("run", write_config(QUICK, people()), "-o", "out")
    assert outcome.exit_code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "metrics.csv",
        "report.html",
        "results.json",
    ]
    assert outcome.stdout.endswith(
        f"{fairstab_report.load('out').verdict}\nReport: out/report.html\n".replace("\u2212", "-")
    )
    assert "Training: 10 of 10 fits" in outcome.stderr
    assert (
        ",".join(pd.read_csv("out/metrics.csv").columns)
        == "model,intervention,level,test_set,split,attribute,group,rows,metric,"
        "value,low,high,n,segment"
    )


def test_a_terminal_gets_a_progress_bar():
    reader, terminal = pty.openpty()
    subprocess.run(
        [*FAIRSTAB, "run", write_config(QUICK, people()), "--static"],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert "━" in os.read(reader, 100_000).decode(errors="ignore")


def test_a_dry_run_shows_the_plan_and_writes_nothing():
    outcome = cli("run", write_config(QUICK, people()), "--dry-run")
    assert all(
        text in outcome.output
        for text in ("sex: disadvantaged", "Candidates: lr", "Expected time: about", "10 fits")
    )
    assert not Path("fairstab-output").exists()


def lighten(name):
    config = parse_yaml(Path(name).read_text(), name) | parse_yaml(LIGHT, name) | {"explore": None}
    Path(name).write_text(json.dumps(config))


def test_init_then_run_on_german_credit():
    assert (
        cli(
            "init", real_data("german_data_credit.csv"), stdin="class-label\n1\nsex, age\n"
        ).exit_code
        == 0
    )
    assert "logistic regression and LightGBM" in cli("run", "fairstab.yaml", "--dry-run").output
    lighten("fairstab.yaml")
    done = fairstab_report.audit("fairstab.yaml")
    assert [group.name for group in done.result.data.attributes[1].groups] == [
        "under 25",
        "25 to under 60",
        "60 and over",
    ]
    assert 0.7 < figure(done, "accuracy").value < 0.8


def test_init_then_run_on_compas():
    options = (
        "--target",
        "recidivism",
        "--favorable",
        "0",
        "--group",
        "race=Caucasian",
        "--group",
        "sex",
    )
    assert cli("init", real_data("COMPAS.csv"), "-o", "deep/c.yaml", *options).exit_code == 0
    lighten("deep/c.yaml")
    done = fairstab_report.audit("deep/c.yaml")
    assert (done.result.data.positive, done.result.data.favorable) == (
        "recidivism = 1",
        "recidivism = 0",
    )
    assert figure(done, "fpr_difference", "disadvantaged", "race").low > 0
    assert figure(done, "impact_ratio", "disadvantaged", "race").high < 0.8


def test_init_quotes_odd_names_and_keeps_an_existing_config():
    decisions(a=(5, 10), b=(6, 10)).replace({0: "no: never", 1: "#1"}).set_axis(
        ["null", 'a "b": c'], axis=1
    ).to_csv("d.csv", index=False)
    arguments = ("init", "d.csv", "--decision", 'a "b": c', "--favorable", "#1", "--group", "null")
    assert cli(*arguments).exit_code == 0
    assert (
        figure(fairstab_report.audit("fairstab.yaml"), "selection_rate", "b", "null").value == 0.6
    )
    assert "exists already" in cli(*arguments).output


def test_the_output_never_replaces_the_data():
    outcome = cli("run", write_config(QUICK, people(), name="metrics"), "-o", ".")
    assert outcome.exit_code == 2
    assert pd.read_csv("metrics.csv").shape == (400, 6)


@pytest.mark.parametrize("role", ["path", "argument", "test set"])
def test_saving_from_python_never_replaces_an_input(role, monkeypatch):
    people().to_csv("metrics.csv", index=False)
    config, data = {
        "path": (changed(QUICK, data={"path": "metrics.csv"}), None),
        "argument": (QUICK, "metrics.csv"),
        "test set": (changed(QUICK, data={"test_sets": {"later": "metrics.csv"}}), people()),
    }[role]
    done, here = run_audit(config, data), Path.cwd()
    monkeypatch.chdir(here.parent)
    for write in (lambda: done.save(here), lambda: done.to_html(here / "metrics.csv")):
        with pytest.raises(AuditError, match="would replace an input"):
            write()
    assert [path.name for path in here.iterdir()] == ["metrics.csv"]
    assert pd.read_csv(here / "metrics.csv").shape == (400, 6)


def test_saving_from_python_never_publishes_the_cache():
    done = fairstab_report.audit(QUICK, people(), cache_dir="out/cache")
    with pytest.raises(AuditError, match="would be published"):
        done.save("out")


def test_a_loaded_report_is_not_written_over(small_audit):
    report = small_audit.save("out", static=True)
    fairstab_report.load("out").save("out", static=True)
    with pytest.raises(AuditError, match="would replace an input"):
        fairstab_report.load(report).to_html(report)


def test_init_names_data_on_another_windows_drive_in_full(monkeypatch):
    people().to_csv("d.csv", index=False)
    monkeypatch.setattr("os.path.relpath", lambda *_: ntpath.relpath("D:/d.csv", "C:/"))
    arguments = ("--decision", "y", "--favorable", "1", "--group", "sex")
    assert cli("init", "d.csv", "-o", "c/a.yaml", *arguments).exit_code == 0
    assert read_config(Path("c/a.yaml"))["data"]["path"] == Path("d.csv").resolve().as_posix()


def test_a_crash_exits_with_2_and_no_traceback(monkeypatch):
    monkeypatch.setattr("fairstab_report.pipeline.setup.prepare", lambda *_: 1 / 0)
    monkeypatch.delenv("FAIRSTAB_TRACEBACK", raising=False)
    outcome = cli("run", "any.yaml", "--static")
    assert (outcome.exit_code, outcome.output.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], "numpy"), (["render", "out/report.html", "-o", "again.html"], "sklearn")],
)
def test_commands_import_only_what_they_need(arguments, unwanted, small_audit):
    small_audit.save("out", static=True)
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *FAIRSTAB[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "typer" in run.stderr
    assert unwanted not in run.stderr


@pytest.fixture
def own_metrics(monkeypatch):
    monkeypatch.setitem(METRICS, "cost", METRICS["cost"])  # It is replaced, and then put back.
    register_metric(
        Metric(
            "cost",
            "Cost",
            "Five for a miss.",
            direction="lower",
            per_row=lambda r: 5.0 * (r.label & ~r.decision),
        )
    )
    register_metric(
        Metric(
            "recall",
            "My recall",
            "As scikit-learn has it.",
            statistic=lambda r: np.average(r.decision[r.label], weights=r.weight[r.label]),
            bounds=(0, 1),
        )
    )
    register_parity(
        Parity("gap", "gap", "The distance from the reference.", lambda a, b: abs(a - b), 0)
    )
    yield
    del METRICS["recall"], PARITIES["gap"]


@pytest.mark.usefixtures("own_metrics")
def test_own_metrics_reach_tables_criteria_and_the_report():
    frame = decisions(a=(30, 100), b=(80, 200)).assign(y=[0, 1] * 150)
    done = recorded(frame, criteria=[{"metric": "cost_gap", "max": 0.1}])
    assert figure(done, "cost_gap", "a")[4:6] == pytest.approx((5 * (35 / 100 - 60 / 200), 0))
    recall, tpr = figure(done, "recall"), figure(done, "tpr")
    assert recall.value == pytest.approx(recall_score(frame.y, frame.d))
    assert (recall.low, recall.high) == pytest.approx((tpr.low, tpr.high), abs=0.02)
    assert done.ranking.C2.tolist() == ["inconclusive"]
    page = done.to_html("r.html", static=True).read_text()
    assert all(text in page for text in ("Cost gap", "My recall", "Five for a miss."))
    with pytest.raises(AuditError, match="is taken"):
        register_metric(Metric("accuracy", "", "", per_row=lambda r: r.decision))


def test_the_notebook_view_is_the_static_report(small_audit):
    assert "Ranked recommendations" in small_audit._repr_html_()
    assert "Small audit" in repr(small_audit)


CELLS = st.sampled_from(
    [
        ["a", "b"],
        ["a", "b", "c", None],
        [0, 1],
        [0, 1, None],
        [0.5, 2.0, -1e9, np.nan],
        ["x"],
        ["1", "2", "n/a"],
        [True, False],
    ]
)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=80,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    rows=st.sampled_from([1, 4, 9, 25, 60, 120]),
    cells=st.fixed_dictionaries(
        {
            "g": CELLS,
            "h": CELLS,
            "x": CELLS,
            "y": st.sampled_from([[0, 1], [0, 1, None], ["no"] * 9 + ["yes"], [1]]),
        }
    ),
    model=st.sampled_from(
        [
            {"type": "logistic_regression"},
            {"type": "decision_tree", "search": {"max_depth": [1, 2]}},
            {"type": "recorded", "decision": "y"},
        ]
    ),
    intervention=st.sampled_from(
        [
            None,
            None,
            "disparate_impact_remover",
            "reweighing",
            "correlation_remover",
            "equalized_odds",
        ]
    ),
    evaluation=st.fixed_dictionaries(
        {
            "splits": st.integers(1, 2),
            "members": st.sampled_from([2, 3, "auto"]),
            "holdout": st.sampled_from([0, 0.3]),
            "stratify": st.booleans(),
            "min_group_size": st.sampled_from([1, 5]),
        }
    ),
    seed=st.integers(0, 99),
)
def audit_generated_table(reported, rows, cells, model, intervention, evaluation, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            name: [values[at] for at in random.integers(len(values), size=rows)]
            for name, values in cells.items()
        }
    )
    config = changed(
        QUICK,
        groups=["g", "h"],
        intersections=[["g", "h"]],
        models={"m": model},
        evaluation=evaluation,
    )
    config |= {
        "interventions": [{"type": intervention, "group": "g"}] if intervention else [],
        "profiles": ["nyc_ll144", "us_four_fifths", "eu_ai_act"],
    }
    labelled = frame.y.dropna()
    trained = model["type"] != "recorded"
    # With all of these nothing is wrong with the table, so it must not be refused.
    sound = (
        min(frame.g.nunique(), frame.h.nunique()) > 1
        and frame[["g", "h"]].isin(["n/a"]).sum().sum() == 0
        and len(frame[["g", "h"]].dropna()) > 0
        and (min(Counter(labelled).values(), default=0) >= 8 and labelled.nunique() == 2)
        and (trained or not intervention)
    )
    done = audit_or_problem(config, frame)
    if isinstance(done, str):
        assert not sound, done
        assert done.endswith((".", "?"))
        assert "No candidate could be trained" not in done
        return
    reported.append(seed)
    defined = done.metrics.query("split == 'all'").dropna(subset="value")
    assert ((defined.low <= defined.value + 1e-9) & (defined.value <= defined.high + 1e-9)).all()
    assert fairstab_report.load(done.to_html("r.html", static=True)).result == done.result


def audit_or_problem(config, frame):
    try:
        return run_audit(config, frame)
    except AuditError as error:
        return str(error)


def test_any_small_table_ends_in_a_report_or_a_clear_error():
    reported = []
    audit_generated_table(reported)
    assert len(reported) >= 20


@pytest.mark.parametrize(("rows", "splits"), [(21_000, 6), (26_000, 4), (40_000, 3)])
def test_init_takes_the_fewest_splits_that_test_enough_and_bounds_the_search(rows, splits):
    people(rows).to_csv("d.csv", index=False)
    assert (
        cli("init", "d.csv", "--target", "y", "--favorable", "1", "--group", "sex").exit_code == 0
    )
    setup = plan("fairstab.yaml").setup
    tested, searched = (set(rows_of(each).tolist()) for each in (setup.splits, setup.folds))
    assert len(setup.splits) == splits
    assert len(tested) >= 15_000
    assert 0.25 * rows < len(searched) < 1.03 * max(0.3 * rows, 10_000)
    assert not tested & searched
