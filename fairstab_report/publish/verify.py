"""Checks a report against its digest, and its result and page against fresh ones."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairstab_report.errors import AuditError
from fairstab_report.report.render import render_report
from fairstab_report.report.wording import count, join
from fairstab_report.result.figures import Figure, FigureKey
from fairstab_report.result.model import Result
from fairstab_report.result.storage import DAMAGE, DIGEST, EMBEDDED, digest_of, is_sealed, unpack

# Another processor may add up the same numbers in another order.
TOLERANCE = 2e-6
PACKED = re.compile(rb'(?<=<template id="fairstab-)(\w+)">([A-Za-z0-9+/=]*)(?=</template>)')


def digest_problems(report: bytes, name: str, expected: str | None = None) -> Iterator[str]:
    stated = DIGEST.search(report)
    if not stated and not EMBEDDED.search(report) and b"<html" not in report[:1000].lower():
        raise AuditError(f"{name} is not a report, so it has no digest. Give a report.html.")
    if not stated:
        yield "The file has no digest: it was edited, or is no report from fairstab."
    elif not is_sealed(report):
        yield "The file does not match its digest: it was edited after it was made."
    if expected and expected.strip().lower().removeprefix("sha256:") != digest_of(report):
        yield "The digest is not the one that you recorded."


def input_problems(
    stored: Result, data_sha256: str, test_set_hashes: dict[str, str], config_sha256: str
) -> Iterator[str]:
    audited = {"The data": stored.data.sha256} | {
        f"Test set {k}": v for k, v in stored.data.test_set_hashes.items()
    }
    given = {"The data": data_sha256} | {f"Test set {k}": v for k, v in test_set_hashes.items()}
    for name, digest in audited.items():
        if given.get(name) != digest:
            yield (
                f"{name} is not what was audited: the report has the hash {digest}, and this has "
                f"{given.get(name)}."
            )
    if stored.provenance.config_sha256 != config_sha256:
        yield (
            "The config is not the one that was audited. The report's last section prints that one."
        )


def result_problems(stored: Result, fresh: Result, *, renamed: bool) -> Iterator[str]:
    """Where the two differ. With a `renamed` data file, its name may."""
    theirs, ours = _figures(stored), _figures(fresh)
    if different := [key for key in theirs | ours if not _agree(theirs.get(key), ours.get(key))]:
        candidate, key = different[0]
        yield f"{count(len(different), 'figure')} came out differently, as {candidate} / {key}."
    exclude: Any = {
        "provenance": {"created", "versions"},
        "candidates": {"__all__": {"figures"}},
        "data": {"source"} if renamed else set(),
    }
    was, now = (each.model_dump(exclude=exclude) for each in (stored, fresh))
    if places := list(_differences(was, now)):
        yield f"These parts of the result came out differently: {join(places, 8)}."


def page_problems(report: bytes, stored: Result, templates: Path | None) -> Iterator[str]:
    """Whether the page, with its charts and scripts, is the one that its own results give."""
    static = b'<template id="fairstab-plotly">' not in report
    again = render_report(stored, static=static, templates=templates)
    if _unpacked(report) != _unpacked(again):
        yield (
            "The page is not the one that its results give: it was edited, or made with other "
            "templates or versions."
        )


def _unpacked(report: bytes) -> bytes | None:
    """Machines compress the same bytes differently, and then the digest differs too."""
    try:
        return PACKED.sub(
            lambda found: found[1] + unpack(found[2]), DIGEST.sub(b"", report, count=1)
        )
    except DAMAGE:
        return None


def version_hints(stored: Result, fresh: Result) -> list[str]:
    now = fresh.provenance.versions
    changed = [
        f"{name} {then} (now {now.get(name)})"
        for name, then in stored.provenance.versions.items()
        if now.get(name) != then
    ]
    hint = f"The report was made with other versions, which may explain it: {', '.join(changed)}."
    return [hint] if changed else []


def _figures(result: Result) -> dict[tuple[str, FigureKey], Figure]:
    return {
        (candidate.name, figure.key(test_set)): figure
        for candidate in result.candidates
        for test_set, figures in candidate.figures.items()
        for figure in figures
    }


def _agree(first: object, second: object) -> bool:
    return first == second or not any(_differences(first, second))


def _differences(first: object, second: object, place: str = "result") -> Iterator[str]:
    """The places in which two pieces of a result differ by more than rounding."""
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        for key in first:
            yield from _differences(first[key], second[key], f"{place}.{key}")
    elif (
        isinstance(first, list | tuple)
        and isinstance(second, list | tuple)
        and len(first) == len(second)
    ):
        for at, pair in enumerate(zip(first, second, strict=True)):
            yield from _differences(*pair, f"{place}[{at}]")
    elif isinstance(first, float) and isinstance(second, float):
        if not abs(first - second) <= TOLERANCE:
            yield place
    elif first != second:
        yield place
