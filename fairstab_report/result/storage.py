"""Writes a result as JSON, packs it into a report, and reads it back from either."""

import base64
import contextlib
import gzip
import hashlib
import io
import json
import re
import zlib
from pathlib import Path

from pydantic import ValidationError

from fairstab_report import limits
from fairstab_report.errors import AuditError
from fairstab_report.files import read_bytes
from fairstab_report.result.migration import migrate
from fairstab_report.result.model import FORMAT_VERSION, Result

# Reports of every release are read with these two patterns.
EMBEDDED = re.compile(rb'<template id="fairstab-results">([A-Za-z0-9+/=]*)</template>')
DIGEST = re.compile(rb'(?<=<meta name="fairstab-digest" content=")[0-9a-f]*(?=">)')
OTHER_FILES = re.compile(rb'\s*\{\s*"format_version"|model,intervention,level,test_set,')
# What unpacking, parsing and migrating raise on a file that is not whole.
DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OSError,
    EOFError,
    RecursionError,
    zlib.error,
)


def to_json(result: Result) -> bytes:
    return result.model_dump_json().encode() + b"\n"


def pack(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()


def unpack(packed: bytes) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(base64.b64decode(packed))).read(limits.RESULT_BYTES)


def digest_of(report: bytes) -> str:
    """SHA-256 of a report's bytes with its digest field blank."""
    return hashlib.sha256(DIGEST.sub(b"", report, count=1)).hexdigest()


def seal(report: bytes) -> bytes:
    return DIGEST.sub(digest_of(report).encode(), report, count=1)


def is_sealed(report: bytes) -> bool:
    stated = DIGEST.search(report)
    return stated is not None and stated[0].decode() == digest_of(report)


def is_audit_file(path: Path) -> bool:
    """Whether it is a report, a results.json or a metrics.csv, under any name."""
    if not path.is_file():
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(1000)
        return bool(DIGEST.search(start) or OTHER_FILES.match(start))
    return False


def read_audit_file(path: Path) -> bytes:
    return read_bytes(path, limits.RESULT_BYTES, "Is it a results.json or a report.html?")


def result_file(path: Path) -> Path:
    """A folder stands for the results.json in it."""
    return path / "results.json" if path.is_dir() else path


def load_result(path: Path) -> Result:
    """The result in a results.json, a report.html, or a folder that holds a results.json."""
    path = result_file(path)
    return parse_result(read_audit_file(path), path.name)


def parse_result(content: bytes, name: str) -> Result:
    damaged = f"{name} is damaged, or is not a results.json or report.html from fairstab"
    try:
        if embedded := EMBEDDED.search(content):
            if not is_sealed(content):
                raise AuditError(
                    f"{name} does not match its digest: it was edited after it was made, or its "
                    "line endings were changed. Restore it, or run the audit again."
                )
            content = unpack(embedded[1])
        stored = json.loads(content)
        version = stored["format_version"]
        if version > FORMAT_VERSION:
            raise AuditError(
                f"{name} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade fairstab-report."
            )
        result = Result.model_validate(migrate(stored))
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise AuditError(
            f"{damaged}: {place} is missing or wrong. Restore it, or run the audit again."
        ) from None
    except DAMAGE:
        raise AuditError(f"{damaged}. Restore it, or run the audit again.") from None
    if not _is_whole(result):
        raise AuditError(
            f"{damaged}: its ranking does not match its candidates. Restore it, or run the audit "
            "again."
        )
    return result


def _is_whole(result: Result) -> bool:
    selection = result.selection
    ids = [criterion.id for criterion in selection.criteria]
    trained = {candidate.name for candidate in result.candidates if not candidate.error}
    return (
        bool(trained)
        and trained == {standing.candidate for standing in selection.ranking}
        and all(
            [each.criterion for each in standing.assessments] == ids
            for standing in selection.ranking
        )
        and all(criterion.metric in result.metrics for criterion in selection.criteria)
    )
