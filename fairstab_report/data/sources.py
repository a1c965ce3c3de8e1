"""Fetches the data that a config names, and notes where it came from."""

import contextlib
import hashlib
import logging
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias, TypeVar
from urllib.parse import urlsplit

import pandas as pd
from platformdirs import user_cache_path

from fairstab_report import limits
from fairstab_report.config.schema import Data, Folktables
from fairstab_report.data import generated
from fairstab_report.data.columns import Table
from fairstab_report.data.header import SHRINK, Wanted
from fairstab_report.data.readers import frame_table, read_table
from fairstab_report.errors import AuditError, describe, without_paths
from fairstab_report.files import read_bytes

Given: TypeAlias = pd.DataFrame | Path | None
Fetched = TypeVar("Fetched")
# Seconds before each further try of a download.
PAUSES = (1, 3)


@dataclass(frozen=True)
class Source:
    table: Table
    sha256: str
    synthetic: bool = False


def load_source(data: Data, folder: Path, wanted: Wanted, given: Given = None) -> Source:
    """The main table. `given` replaces the source that the config names."""
    if isinstance(given, pd.DataFrame):
        return _from_frame(given, "the DataFrame", data)
    if given is not None:
        return load_file(given, data, wanted)
    if data.generated:
        frame = getattr(generated, data.generated)()
        return replace(_from_frame(frame, f"generated {data.generated} data", data), synthetic=True)
    if data.folktables:
        census = data.folktables
        return _from_frame(
            _census(census), f"ACS {census.year} {census.task}, {census.state}", data
        )
    if data.url and data.sha256:
        source = load_file(_download(data.url, data.sha256.lower()), data, wanted)
        return replace(source, table=replace(source.table, source=without_paths(data.url)))
    if not data.path:
        raise AuditError("data.path is missing. Name the data file there, or pass it with --data.")
    source = load_file(folder / Path(data.path).expanduser(), data, wanted)
    if data.sha256 and data.sha256.lower() != source.sha256:
        raise AuditError(
            f"data.sha256: {source.table.source} has the hash {source.sha256}. Restore it, or "
            "update the key."
        )
    return source


def load_file(path: Path, data: Data, wanted: Wanted) -> Source:
    content = read_bytes(path, limits.DATA_BYTES, SHRINK)
    table = read_table(content, path.name, wanted, data.sheet)
    return Source(
        replace(table, missing=data.missing, decimal=data.decimal),
        hashlib.sha256(content).hexdigest(),
    )


def _from_frame(frame: pd.DataFrame, name: str, data: Data) -> Source:
    table = replace(frame_table(frame, name), missing=data.missing, decimal=data.decimal)
    digest = hashlib.sha256(repr(list(table.cells.columns)).encode())
    for _, cells in table.cells.items():
        hashable = cells.astype("str") if cells.dtype == object else cells
        digest.update(pd.util.hash_pandas_object(hashable, index=False).to_numpy().tobytes())
    return Source(table, digest.hexdigest())


def downloads_folder() -> Path:
    return user_cache_path("fairstab") / "downloads"


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _retried(fetch: Callable[[], Fetched]) -> Fetched:
    """Tries again after an error that may pass: a lost connection, or a busy or broken server."""
    for pause in PAUSES:
        try:
            return fetch()
        except OSError as error:
            if (status := _status(error)) and status < 500 and status not in (408, 429):
                raise
        time.sleep(pause)
    return fetch()


def _download(url: str, sha256: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)  # It would log the URL, token and all.
    name = Path(urlsplit(url).path).name or "data.csv"
    try:
        downloads_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        place = downloads_folder() / sha256
        return Path(_retried(lambda: pooch.retrieve(url, f"sha256:{sha256}", name, place)))
    except (OSError, ValueError) as error:
        cause = f"HTTP {status}" if (status := _status(error)) else type(error).__name__
        if "does not match the known hash" in str(error):
            cause = "the file does not match data.sha256"
        raise AuditError(
            f"data.url: cannot use {without_paths(url)}: {cause}. Correct the key, or pass a "
            "copy with --data."
        ) from None


def _census(census: Folktables) -> pd.DataFrame:
    try:
        import folktables
    except ImportError as error:
        raise AuditError(
            "data.folktables needs the extra named acs. Install it, or pass a file with --data."
        ) from error

    task = folktables.ACSIncome if census.task == "income" else folktables.ACSPublicCoverage
    survey = folktables.ACSDataSource(
        census.year, "1-Year", "person", str(downloads_folder() / "acs")
    )
    try:
        with contextlib.redirect_stdout(sys.stderr):
            people = _retried(lambda: survey.get_data(states=[census.state], download=True))
        # The census renamed this column in 2019, and folktables knows only the old name.
        people = people.rename(columns={"RELSHIPP": "RELP"})
        features, labels, _ = task.df_to_pandas(people)
    except (OSError, AssertionError, KeyError) as error:
        raise AuditError(
            f"data.folktables: cannot load {census.state} {census.year} ({describe(error)}). "
            "Check the state, the year and the network, or pass a file with --data."
        ) from error
    return pd.concat([features, labels.astype(int)], axis=1)
