"""Reading and writing whole files."""

import os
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
    """Write each file whole or not at all, replacing none until all are on disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if _is_device(path):
                path.write_bytes(content)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(content)
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise AuditError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
