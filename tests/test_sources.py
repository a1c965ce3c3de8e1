"""Data that is downloaded."""

import functools
import hashlib
import http.server
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    changed,
    cli,
    decisions,
    figure,
    recorded,
    run_audit,
    write_config,
)
from saved_files import CONFIG, CSV

from fairstab_report import AuditError
from fairstab_report.data import sources


@pytest.fixture
def url():
    Path("served").mkdir()
    Path("served/data.csv").write_bytes(CSV.encode())

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            with open("requests.txt", "a") as log:
                log.write(".")
            if "busy" in self.path and len(Path("requests.txt").read_text()) < 3:
                return self.send_error(503)
            return super().do_GET()

    handler = functools.partial(Handler, directory=Path("served").resolve())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://ann:hunter2@127.0.0.1:{server.server_port}/data.csv?token=sesame"
        server.shutdown()


def test_a_download_is_checked_kept_and_published_without_its_secrets(url):
    def run(**data):
        outcome = cli("run", write_config(changed(CONFIG, data=data)), "-o", "out", "--static")
        assert "sesame" not in outcome.output
        assert "hunter2" not in outcome.output
        return outcome

    digest = hashlib.sha256(CSV.encode()).hexdigest()
    assert "does not match data.sha256" in run(url=url, sha256="a" * 64).output
    assert "HTTP 404" in run(url=url.replace("data.csv", "other.csv"), sha256=digest).output
    assert run(url=url, sha256=digest).exit_code == 0
    Path("served/data.csv").unlink()
    assert run(url=url, sha256=digest).exit_code == 0
    stored = Path("out/results.json").read_text()
    assert "/data.csv" in stored
    assert not any(secret in stored for secret in ("sesame", "hunter2", str(Path.cwd())))


def test_a_download_is_tried_again_only_after_an_error_that_may_pass(url, monkeypatch):
    monkeypatch.setattr(sources, "PAUSES", (0, 0))
    data = {"url": f"{url}&busy", "sha256": hashlib.sha256(CSV.encode()).hexdigest()}
    assert run_audit(CONFIG, data=data).result.data.rows_used > 0
    with pytest.raises(AuditError, match="HTTP 404"):
        run_audit(CONFIG, data=data | {"url": url.replace("data.csv", "other.csv")})
    assert Path("requests.txt").read_text() == "." * 4


@pytest.mark.parametrize(
    ("task", "target", "year"),
    [("income", "PINCP", 2018), ("income", "PINCP", 2019), ("public_coverage", "PUBCOV", 2018)],
)
def test_census_data_loads_through_folktables(task, target, year):
    random = np.random.default_rng(0)
    coded = (
        "COW SCHL MAR OCCP POBP RELP SEX RAC1P DIS ESP CIT MIG MIL ANC NATIVITY DEAR DEYE DREM "
        "ESR ST FER PUBCOV"
    )
    census = pd.DataFrame({name: random.integers(1, 3, 600) for name in coded.split()})
    census = census.assign(
        RT="P",
        SERIALNO="2018X",
        AGEP=random.integers(10, 80, 600),
        WKHP=40,
        PWGTP=9,
        PINCP=random.integers(0, 90_000, 600),
    )
    census["ESP"] = census.ESP.where(census.AGEP < 18)
    folder = sources.downloads_folder() / "acs" / str(year) / "1-Year"
    folder.mkdir(parents=True)
    census.rename(columns={"RELP": "RELSHIPP" if year > 2018 else "RELP"}).to_csv(
        folder / "psam_p13.csv", index=False
    )
    config = changed(
        CONFIG,
        data={"folktables": {"task": task, "state": "GA", "year": year}, "target": target},
        groups=["SEX"],
    )
    done = run_audit(config)
    kept = census.query(
        "AGEP > 16 and PINCP > 100" if task == "income" else "AGEP < 65 and PINCP <= 30000"
    )
    assert done.result.data.rows_used == len(kept)
    assert done.result.data.base_rate == pytest.approx(
        (kept.PINCP > 50_000 if task == "income" else kept.PUBCOV == 1).mean()
    )
    assert all(feature.missing == 0 for feature in done.result.data.features)
    assert figure(done, "accuracy").n > 0


def test_a_further_test_set_may_be_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    decisions(a=(5, 10), b=(6, 20)).to_csv(tmp_path / "later.csv", index=False)
    done = recorded(decisions(a=(5, 10), b=(5, 10)), data={"test_sets": {"later": "~/later.csv"}})
    assert done.result.candidates[0].people["later"] == 30
