"""Storing audits in SQLite, and in a real PostgreSQL and MariaDB."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sql
from helpers import STORED, cli, decisions, free_port, recorded, required, write_config

from fairstab_report import AuditError, load
from fairstab_report.publish import database
from fairstab_report.result.storage import parse_result, to_json

TITLE = "Robert'); DROP TABLE fairstab_runs; -- 🙂"
CONFIG = {
    "title": TITLE,
    "data": {},
    "groups": ["g"],
    "models": {"m": {"type": "recorded", "decision": "d"}},
}
FRAME = decisions(a=(5, 10), b=(8, 20))


@pytest.fixture(scope="module")
def postgres():
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    programs = Path(required(next(filter(None, found), None), "PostgreSQL")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", "data", *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        Path(folder, "password").write_text("hunter2")
        run(
            "initdb",
            "-U",
            "ann",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
        )
        run("pg_ctl", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start")
        yield f"postgresql://ann:hunter2@127.0.0.1:{port}/postgres"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def mariadb():
    server = required(shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin"), "MariaDB")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}", *["--user=root"] * (os.geteuid() == 0)]
        subprocess.run(["mariadb-install-db", *options], check=True, capture_output=True)
        listening = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        command = [server, *options, *listening, "--skip-grant-tables"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert any("ready for connections" in line for line in process.stderr)
            yield f"mysql+pymysql://ann@127.0.0.1:{port}/test"
            process.kill()


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def url(request):
    address = (
        "sqlite:///audits.db"
        if request.param == "sqlite"
        else request.getfixturevalue(request.param)
    )
    yield address
    for table in ("fairstab_metrics", "fairstab_runs"):
        query(address, f"DROP TABLE {table}")


def query(url, text, **values):
    engine = sql.create_engine(database.with_driver(url), poolclass=sql.NullPool)
    with engine.begin() as connection:
        found = connection.execute(sql.text(text), values)
        return found.all() if found.returns_rows else None


def test_a_run_is_stored_whole_and_never_twice(url, monkeypatch):
    for epoch in ("1", "2"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        outcome = cli(
            "run", write_config(CONFIG, FRAME), "-o", "out", "--static", "--database", url
        )
    assert "Already stored" in outcome.output
    ((title, results),) = query(url, "SELECT title, results FROM fairstab_runs")
    assert title == parse_result(results.encode(), "row").title == TITLE
    assert query(url, "SELECT count(*) FROM fairstab_metrics") == [
        (len(Path("out/metrics.csv").read_text().splitlines()) - 1,)
    ]
    rate = """SELECT value FROM fairstab_metrics
        WHERE "group" = 'b' AND metric = 'impact_ratio' AND split = 'all'"""
    assert query(url, rate.replace('"', "`") if "mysql" in url else rate) == [(0.8,)]


def test_a_large_audit_is_stored_whole_beside_a_row_of_version_1(url):
    """The table is made as version 1 made it."""
    old = (STORED / "results.json").read_text()
    kind = "MEDIUMTEXT" if "mysql" in url else "TEXT"  # So that the old row fits.
    charset = "CHARSET utf8mb4" if "mysql" in url else ""
    query(
        url,
        "CREATE TABLE fairstab_runs (id VARCHAR(64) PRIMARY KEY, format_version INTEGER NOT NULL, "
        "created TEXT, title TEXT, recommended TEXT, data_sha256 TEXT, config_sha256 TEXT, "
        f"results {kind}) {charset}",
    )
    first = load(STORED).result
    insert = "INSERT INTO fairstab_runs (id, format_version, results) VALUES (:id, 1, :results)"
    query(url, insert, id=first.audit_id, results=old)
    large = recorded(decisions(**{f"g{at}": (5, 10) for at in range(100)}).assign(y=[0, 1] * 500))
    assert [database.store(each, url) for each in (large.result, first)] == [True, False]
    rows = query(url, "SELECT results FROM fairstab_runs ORDER BY format_version")
    assert [parse_result(row.encode(), "row") for (row,) in rows] == [
        load(STORED).result,
        parse_result(to_json(large.result), "row"),
    ]
    assert len(rows[1][0]) > 2**16
    if "mysql" in url:
        assert "longtext" in str(query(url, "SHOW COLUMNS FROM fairstab_runs LIKE 'results'"))


def test_a_failure_midway_stores_nothing(url, monkeypatch):
    real = database._metric_row
    monkeypatch.setattr(database, "BATCH", 2)
    monkeypatch.setattr(
        database, "_metric_row", lambda run, row: real(None if row.group == "b" else run, row)
    )
    with pytest.raises(AuditError, match="not stored"):
        database.store(recorded(FRAME).result, url)
    assert (
        query(url, "SELECT count(*) FROM fairstab_runs")
        == query(url, "SELECT count(*) FROM fairstab_metrics")
        == [(0,)]
    )


@pytest.mark.parametrize(
    "spoil",
    [
        ("hunter2", "hunter3"),
        ("postgresql", "postgrez"),
        ("postgresql://", ""),
        ("@127.0.0.1:", ""),
        ("hunter2", "hunter3@127.0.0.1:1/hunter2"),
        ("ann:", "127.0.0.1:1/"),
        ("/postgres", "/x?hunter=hunter2"),
    ],
)
def test_a_failure_loses_no_report_and_shows_no_password(spoil, postgres):
    address = spoil[1].join(postgres.rsplit(spoil[0], 1))
    outcome = cli(
        "run", write_config(CONFIG, FRAME), "-o", "out", "--static", "--database", address
    )
    assert outcome.exit_code == 2
    assert "Report: " in outcome.output
    assert "was not stored" in outcome.output
    assert not any(
        secret in outcome.output + Path("out/results.json").read_text()
        for secret in ("hunter2", "hunter3")
    )
    assert cli("store", "out", "--database", address).exit_code == 2
