"""Checks a report against its digest, and its result against a fresh one."""

from collections.abc import Iterator

from fairstab_report.errors import AuditError
from fairstab_report.report.wording import count
from fairstab_report.result.figures import Figure, FigureKey
from fairstab_report.result.model import Result
from fairstab_report.result.storage import DIGEST, EMBEDDED, digest_of

# Another processor may add up the same numbers in another order.
TOLERANCE = 2e-6
DECIDED = {"verdict", "recommended", "selection", "method", "data"}
WORDING = {"label", "reason", "treatment", "source"}


def digest_problems(report: bytes, name: str, expected: str | None = None) -> Iterator[str]:
    stated = DIGEST.search(report)
    if not stated and not EMBEDDED.search(report) and b"<html" not in report[:1000].lower():
        raise AuditError(f"{name} is not a report, so it has no digest. Give a report.html.")
    if not stated:
        yield "The file has no digest: it was edited, or is no report from fairstab."
    elif stated[0].decode() != digest_of(report):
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


def result_problems(stored: Result, fresh: Result) -> list[str]:
    """Where the stored figures, statuses and ranking differ from those computed now."""
    theirs, ours = _figures(stored), _figures(fresh)
    problems = []
    # A later release may compute metrics that the report's did not know.
    keys = theirs | {key: figure for key, figure in ours.items() if figure.metric in stored.metrics}
    if different := [key for key in keys if not _agree(theirs.get(key), ours.get(key))]:
        candidate, key = different[0]
        problems.append(
            f"{count(len(different), 'figure')} came out differently, such as {candidate} / {key}."
        )
    if not _agree(*(result.model_dump(include=DECIDED) for result in (stored, fresh))):
        problems.append("The criteria, statuses, ranking or counts came out differently.")
    now = fresh.provenance.versions
    changed = [
        f"{name} {then} (now {now.get(name)})"
        for name, then in stored.provenance.versions.items()
        if now.get(name) != then
    ]
    if problems and changed:
        problems.append(
            f"The report was made with other versions, which may explain it: {', '.join(changed)}."
        )
    return problems


def _figures(result: Result) -> dict[tuple[str, FigureKey], Figure]:
    return {
        (candidate.name, figure.key(test_set)): figure
        for candidate in result.candidates
        for test_set, figures in candidate.figures.items()
        for figure in figures
    }


def _agree(first: object, second: object) -> bool:
    """Whether two pieces of a result are equal, but for rounding and wording."""
    if isinstance(first, Figure) and isinstance(second, Figure):
        return _agree(first._asdict(), second._asdict())
    if isinstance(first, dict) and isinstance(second, dict):
        return all(
            _agree(first.get(key), second.get(key)) for key in (first | second).keys() - WORDING
        )
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_agree, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return abs(first - second) <= TOLERANCE
    return bool(first == second)
