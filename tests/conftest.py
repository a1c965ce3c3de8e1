import shutil

import pytest
from helpers import SMALL, people, run_audit


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test touches the user's cache, database or clock settings."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))
    monkeypatch.setenv("FAIRSTAB_CACHE_DIR", str(tmp_path / "user-cache" / "fairstab"))
    monkeypatch.delenv("FAIRSTAB_DATABASE", raising=False)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    yield
    shutil.rmtree(tmp_path / "user-cache", ignore_errors=True)


@pytest.fixture(scope="session")
def small_audit():
    """Two models with two repair levels: every section of the report has something to show."""
    return run_audit(SMALL, people(1500))
