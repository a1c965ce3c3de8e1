"""Checks a report against its digest, and its result against a fresh one."""

from collections.abc import Iterator

from fairstab_report.errors import AuditError
from fairstab_report.records import Figure
from fairstab_report.report.formats import count
from fairstab_report.result.model import Result
from fairstab_report.result.storage import DIGEST, EMBEDDED, digest_of

# Another processor may add up the same numbers in another order.
TOLERANCE = 2e-6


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
    if (stored.data.sha256, stored.data.test_set_hashes) != (data_sha256, test_set_hashes):
        yield (
            f"The data is not what was audited: the report has the hash {stored.data.sha256}, "
            f"and this data {data_sha256}."
        )
    if stored.provenance.config_sha256 != config_sha256:
        yield (
            "The config is not the one that was audited. The report's last section prints that one."
        )


def result_problems(stored: Result, fresh: Result) -> list[str]:
    """Where the stored figures, statuses and ranking differ from those computed now."""
    theirs, ours = _figures(stored), _figures(fresh)
    problems = []
    if different := [
        key for key, figure in theirs.items() if key not in ours or not _agree(figure, ours[key])
    ]:
        problems.append(
            f"{count(len(different), 'figure')} came out differently, such as "
            f"{' / '.join(different[0])}."
        )
    if _decisions(stored) != _decisions(fresh):
        problems.append("The statuses, the ranking or the recommendation came out differently.")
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


def _figures(result: Result) -> dict[tuple[str, ...], Figure]:
    return {
        (candidate.name, test_set, *figure[:4]): figure
        for candidate in result.candidates
        for test_set, figures in candidate.figures.items()
        for figure in figures
    }


def _agree(first: Figure, second: Figure) -> bool:
    numbers = [(f.value, f.low, f.high, f.p_value, f.n, *f.split_values) for f in (first, second)]
    return len(numbers[0]) == len(numbers[1]) and all(
        a is b if a is None or b is None else abs(a - b) <= TOLERANCE
        for a, b in zip(*numbers, strict=True)
    )


def _decisions(result: Result) -> object:
    ranking = [
        (s.candidate, s.tier, [(a.status, a.inside) for a in s.assessments])
        for s in result.selection.ranking
    ]
    return (
        result.recommended,
        ranking,
        [(c.metric, c.min is None, c.max) for c in result.selection.criteria],
    )
