"""Task results on disk. Each entry is a small .npz file, written whole and checked when read."""

import contextlib
import io
import os
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import MORE_LIKELY
from fairstab_report.errors import AuditError
from fairstab_report.files import write_files

DEFAULT_MEGABYTES = 2048
NOTHING = np.empty(0, int)
ARRAYS = ("values", "overruled", "unseen")
OWN_FILE = re.compile(r"[0-9a-f]{64}\.npz|\.[0-9a-f]{32}\.tmp")


class Entry(NamedTuple):
    """What a task returns. One with an error is never stored.

    Attributes:
        values: for fits, a row of scores from each.
        overruled: where in them, flattened, the fit's own decision is not that of its score.
        unseen: a row from each scout among them.
    """

    values: Array
    overruled: Array = NOTHING
    unseen: Array = NOTHING
    one_class: bool = False
    unconverged: bool = False
    error: str | None = None

    @property
    def decisions(self) -> Array:
        decisions = self.values > MORE_LIKELY
        decisions.flat[self.overruled] ^= True
        return decisions

    @classmethod
    def failure(cls, error: str) -> "Entry":
        return cls(np.empty(0), error=error)


class Cache:
    """Entries live in a subfolder that only the user can open, since scores are per person."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (
            folder or Path(os.environ.get("FAIRSTAB_CACHE_DIR") or user_cache_path("fairstab"))
        ) / "scores"
        megabytes = os.environ.get("FAIRSTAB_CACHE_MB") or str(DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise AuditError(
                f"FAIRSTAB_CACHE_MB is {megabytes!r}. Set it to a whole number of megabytes."
            )
        self._cap = int(megabytes) * 1024**2
        self._written = 0

    def open(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
        except OSError as error:
            raise AuditError(
                f"Cannot keep a private cache in {self.folder}: {error.strerror}. Pass "
                "--cache-dir or --no-cache."
            ) from error

    def get(self, key: str) -> Entry | None:
        path = self.folder / f"{key}.npz"
        try:
            content = io.BytesIO(path.read_bytes())
            if zipfile.ZipFile(content).testzip():
                return None
            content.seek(0)
            with np.load(content, allow_pickle=False) as stored:
                entry = Entry(
                    *(stored.get(name, NOTHING) for name in ARRAYS), *stored[key].tolist()
                )
            os.utime(path)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None  # Absent or damaged: either way it is computed again.
        return entry

    def put(self, key: str, entry: Entry) -> None:
        content = io.BytesIO()
        # The key inside ties the content to the file's name.
        arrays: dict[str, Any] = {key: [entry.one_class, entry.unconverged]}
        arrays |= {name: array for name in ARRAYS if (array := getattr(entry, name)).size}
        np.savez(content, **arrays)
        with contextlib.suppress(AuditError):  # A full disk costs the cache, not the audit.
            write_files({self.folder / f"{key}.npz": content.getvalue()}, mode=0o600)
        self._written += content.tell()
        if self._written > self._cap / 10:
            self.trim()

    def trim(self, cap: int | None = None) -> int:
        """Remove the entries used longest ago until the rest fit. Returns the bytes freed."""
        self._written = 0
        files = []
        for path in self.folder.glob("*"):
            with contextlib.suppress(OSError):  # Another run may have just removed it.
                if OWN_FILE.fullmatch(path.name):
                    status = path.stat()
                    files.append((status.st_mtime, status.st_size, path))
        room, freed = self._cap if cap is None else cap, 0
        for _, size, path in sorted(files, reverse=True):
            room -= size
            if room < 0:
                path.unlink(missing_ok=True)
                freed += size
        return freed
