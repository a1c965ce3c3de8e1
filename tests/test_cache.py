"""The score cache, workers, and runs that are interrupted."""

import importlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from helpers import (
    FAIRSTAB,
    LOGISTIC,
    QUICK,
    TREE,
    WITH_TESTS_ON_PATH,
    changed,
    cli,
    free_port,
    people,
    run_audit,
    write_config,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from fairstab_report import audit, load
from fairstab_report.training.running.code import estimator_fingerprint

SLOW = changed(QUICK, models={"slow": {"type": "odd_models.Slow"}}, evaluation={"members": 60})
REPAIR = {"type": "disparate_impact_remover", "group": "sex"}


def fits(config=QUICK, frame=None, **sections):
    """How many fits a cached run needs, and its metrics."""
    seen = []
    done = audit(
        changed(config, **sections),
        people() if frame is None else frame,
        jobs=1,
        cache_dir="cache",
        progress=seen.append,
    )
    return seen[-1].fitted, done.metrics


def entries():
    return sorted(Path("cache/scores").glob("*.npz"))


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(*arguments):
    command = [
        *FAIRSTAB,
        "run",
        "audit.yaml",
        "-o",
        "out",
        "--cache-dir",
        "cache",
        "--static",
        *arguments,
    ]
    return subprocess.Popen(
        command,
        env=os.environ | WITH_TESTS_ON_PATH,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_new_criteria_or_a_new_model_retrain_nothing_else():
    first, expected = fits()
    again, metrics = fits(criteria=[{"metric": "accuracy", "min": 0.1}])
    assert (first, again) == (10, 0)
    pd.testing.assert_frame_equal(metrics, expected)
    assert fits(models=TREE | LOGISTIC)[0] == 10
    assert fits(evaluation={"members": 8})[0] == 8
    assert Path("cache/scores").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "change",
    [
        {"frame": people().assign(pay=lambda f: f.pay.where(f.index != 3, 0))},
        {"frame": people().assign(sex=lambda f: f.sex[::-1].to_numpy())},
        {"data": {"positive": 0}},
        {"data": {"categorical": ["pay"]}},
        {"models": {"lr": {"type": "logistic_regression", "params": {"C": 0.5}}}},
        {"evaluation": {"seed": 1, "splits": [100, 200]}},
        {"evaluation": {"bootstrap_fraction": 0.5}},
        {"evaluation": {"test_fraction": 0.3}},
        {"interventions": [REPAIR | {"refit_on_test": True}]},
        {"interventions": [REPAIR | {"levels": [0.5]}]},
    ],
)
def test_whatever_affects_scores_misses_the_cache(change):
    config = changed(QUICK, interventions=[REPAIR])
    fits(config)
    count, metrics = fits(config, **change)
    sections = {key: value for key, value in change.items() if key != "frame"}
    assert count > 0
    pd.testing.assert_frame_equal(
        metrics, run_audit(changed(config, **sections), change.get("frame", people())).metrics
    )


def test_a_custom_class_is_keyed_by_its_source_and_a_lambda_is_never_cached(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("mine.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier as T\nclass Mine(T): pass\n"
    )
    mine = importlib.import_module("mine")
    before = estimator_fingerprint(mine.Mine())
    assert before == estimator_fingerprint(mine.Mine())
    Path("mine.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier as T\nclass Mine(T): x = 1\n"
    )
    assert estimator_fingerprint(mine.Mine()) not in (before, None)
    assert (
        estimator_fingerprint(
            make_pipeline(FunctionTransformer(lambda x: x), DecisionTreeClassifier())
        )
        is None
    )


def test_a_damaged_entry_is_computed_again():
    _, expected = fits()
    truncated, flipped, swapped, other = entries()
    truncated.write_bytes(truncated.read_bytes()[:100])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(other.read_bytes())
    count, metrics = fits()
    assert count in (6, 9)  # All but one entry, which holds four fits or one.
    pd.testing.assert_frame_equal(metrics, expected)


def test_the_cache_keeps_to_its_cap_and_clears_only_its_own_files(monkeypatch):
    monkeypatch.setenv("FAIRSTAB_CACHE_MB", "1")
    fits(frame=people(6000), evaluation={"members": 80})
    assert 0.5 < sum(path.stat().st_size for path in entries()) / 1024**2 <= 1
    Path("cache/scores/notes.txt").write_text("mine")
    assert cli("cache", "--clear", "--cache-dir", "cache").exit_code == 0
    assert [path.name for path in Path("cache/scores").iterdir()] == ["notes.txt"]


def test_the_cache_is_never_inside_the_output():
    outcome = cli("run", write_config(QUICK, people()), "-o", "out", "--cache-dir", "out/cache")
    assert outcome.exit_code == 2
    assert not Path("out").exists()


def test_workers_give_the_same_metrics_and_survive_a_crash():
    models = {
        "rf": {
            "type": "random_forest",
            "params": {"n_estimators": 3},
            "search": {"max_depth": [2, 5]},
        },
        **LOGISTIC,
    }
    config = changed(QUICK, models=models, evaluation={"members": "auto"})
    write_config(
        changed(config, models=models | {"crash": {"type": "odd_models.Crashes"}}), people()
    )
    _, errors = start("--jobs", "2").communicate()
    assert "crash could not be trained" in errors
    assert "Traceback" not in errors
    expected = run_audit(config, people()).metrics
    assert load("out").metrics.value.equals(expected.value)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_worker_keeps_the_report_and_resumes(how):
    write_config(SLOW, people())
    Path("out").mkdir()
    Path("out/report.html").write_text("the previous report")
    run = start("--jobs", "2")
    wait_until(lambda: len(entries()) >= 3)
    workers = psutil.Process(run.pid).children(recursive=True)
    # A terminal sends Ctrl-C to the workers as well.
    os.killpg(run.pid, how) if how == signal.SIGINT else run.send_signal(how)
    _, errors = run.communicate(timeout=30)
    wait_until(
        lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers), 20
    )
    assert len(workers) >= 2
    assert how == signal.SIGKILL or (run.returncode == 2 and "Traceback" not in errors)
    assert Path("out/report.html").read_text() == "the previous report"
    assert 0 < fits(SLOW, pd.read_csv("audit.csv", keep_default_na=False))[0] < 122


def test_two_runs_share_a_cache():
    write_config(changed(QUICK, evaluation={"members": 40}), people())
    runs = [start("--jobs", "1", "-o", name) for name in ("a", "b")]
    assert [run.wait() for run in runs] == [0, 0]
    assert Path("a/metrics.csv").read_bytes() == Path("b/metrics.csv").read_bytes()


def test_a_cluster_gives_the_same_metrics_even_when_a_worker_dies():
    address = f"tcp://127.0.0.1:{free_port()}"
    dask = [sys.executable, "-m", "dask"]
    scheduler = [
        *dask,
        "scheduler",
        "--host",
        address,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        *dask,
        "worker",
        address,
        "--host",
        "127.0.0.1",
        "--nthreads",
        "1",
        "--no-nanny",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    servers = [
        subprocess.Popen(c, env=os.environ | WITH_TESTS_ON_PATH, stderr=subprocess.DEVNULL)
        for c in (scheduler, worker, worker)
    ]
    try:
        write_config(SLOW, people())
        run = start("--scheduler", address)
        wait_until(lambda: len(entries()) >= 10)
        servers[1].kill()
        assert len(entries()) < 32
        assert run.wait(120) == 0
    finally:
        for server in servers:
            server.kill()
            server.wait()
    on_cluster = load("out").metrics
    local = run_audit(changed(SLOW, models={"slow": {"type": "decision_tree"}}), people())
    assert on_cluster.value.equals(local.metrics.value)


def test_rounds_that_share_arrays_with_workers_print_no_errors():
    write_config(changed(QUICK, evaluation={"members": 200}), people(20_000))
    _, errors = start("--jobs", "2").communicate()
    assert [line for line in errors.splitlines() if not line.startswith("Training: ")] == []
    assert Path("out/report.html").exists()
