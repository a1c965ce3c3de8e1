"""Which existing files a page or a gate's file may replace.

A stored audit does not say where its config and data are, so those are kept by their kind.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from fairstab_report.errors import AuditError
from fairstab_report.files import keep_inputs
from fairstab_report.result.storage import is_audit_file, load_result, result_file

START_BYTES = 4096


class FileKind(NamedTuple):
    """A kind of output: what it is called, how its name ends, and how ours begins."""

    words: str
    suffixes: tuple[str, ...]
    start: bytes


PAGE = FileKind("an HTML page", (".html", ".htm"), rb"<!DOCTYPE html>")
JUNIT = FileKind("JUnit XML", (".xml",), rb"<\?xml .*\n<testsuites")
# GitHub's file for a step's summary has no suffix.
SUMMARY = FileKind("a Markdown summary", (".md", ".markdown", ""), rb"## .*\n\n\*\*(PASS|FAIL): ")


def keep_other_kinds(path: Path, kind: FileKind) -> None:
    """Refuse a file with content, unless its name or its content shows it to be of this kind."""
    if not path.is_file() or path.resolve().suffix.casefold() in kind.suffixes:
        return
    try:
        with path.open("rb") as file:
            start = file.read(START_BYTES)
    except OSError as error:
        raise AuditError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    if start and not re.match(kind.start, start):
        raise AuditError(
            f"Writing {path} would replace a file that is not {kind.words}. Choose another place."
        )


def keep_audits(read: Iterable[Path | None], outputs: Mapping[FileKind, Path | None]) -> None:
    """For outputs that are no part of an audit, and so replace no file of one."""
    keep_inputs([result_file(path) for path in read if path], outputs.values())
    for kind, path in outputs.items():
        if path is None:
            continue
        if is_audit_file(path):
            raise AuditError(
                f"Writing {path} would replace a file of an audit. Choose another place."
            )
        keep_other_kinds(path, kind)


def keep_other_audits(path: Path, audit_id: str, *, stored: bool) -> None:
    """No report joins another audit's files, and a `stored` audit's replaces no other's report.

    An audit that has just run replaces an earlier report, as `run` does.
    """
    others = [path] if stored else []
    if path.name.casefold() == "report.html":
        others.append(path.with_name("results.json"))
    if any(is_audit_file(other) and load_result(other).audit_id != audit_id for other in others):
        raise AuditError(f"{path} belongs to another audit. Choose another name or folder.")
