"""Reading and writing whole files."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from fairstab_report import limits
from fairstab_report.errors import AuditError


def read_bytes(path: Path, limit: int, fix: str) -> bytes:
    """The file's content, unless it is longer than `limit`."""
    try:
        limits.require(path.stat().st_size, limit, f"bytes in {path.name}", fix)
        return path.read_bytes()
    except OSError as error:
        raise AuditError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def decode(content: bytes, name: str) -> str:
    """Bytes as text, in whatever encoding they were saved."""
    import chardet

    try:
        found = chardet.detect(
            content,
            max_bytes=max(len(content), 1),
            prefer_superset=False,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
        )
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeError as error:
        raise AuditError(f"{name} is not readable text. Save it again as UTF-8.") from error


def keep_inputs(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse outputs that would replace an input, or one another."""
    taken = list(filter(None, inputs))
    for output in filter(None, outputs):
        if not _is_device(output) and any(_same_file(output, other) for other in taken):
            raise AuditError(
                f"Writing {output} would replace an input or another output. Choose another place."
            )
        taken.append(output)


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():  # This also sees through a disk that ignores case.
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _is_device(path: Path) -> bool:
    """Such as /dev/stdout, which is written to and never replaced."""
    return path.exists() and not path.is_file()


def write_files(contents: Mapping[Path, bytes], mode: int = 0o666) -> None:
    """Write all the files whole, or none. One that exists keeps its permissions."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if _is_device(path):
                path.write_bytes(content)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path.resolve()] = draft = _hidden_beside(path.resolve())
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if path.exists():
                    shutil.copymode(path, draft)
                    with contextlib.suppress(OSError, AttributeError):  # Not ours, or Windows
                        os.chown(draft, -1, path.stat().st_gid)
                file.write(content)
        _put_in_place(drafts)
    except OSError as error:
        raise AuditError(
            f"Cannot write {error.filename2 or path}: {error.strerror}. Choose another place."
        ) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.tmp")


def _put_in_place(drafts: Mapping[Path, Path]) -> None:
    """Old files all go before any new one comes, so even a killed process leaves no mixture."""
    old = {path: _hidden_beside(path) for path in drafts if len(drafts) > 1 and path.exists()}
    try:
        for path, aside in old.items():
            path.replace(aside)
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException:
        for path, draft in drafts.items():
            if len(drafts) > 1 and not draft.exists():
                path.unlink()
        for path, aside in old.items():
            if aside.exists():
                aside.replace(path)
        raise
    for aside in old.values():
        aside.unlink()
