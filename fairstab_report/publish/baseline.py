"""The gate's checks against an earlier audit: nothing is worse, and nothing is checked less."""

import math
from collections.abc import Iterator, Mapping

from fairstab_report.errors import AuditError
from fairstab_report.publish.changes import (
    accepted_ranges,
    beyond_noise,
    changed_references,
    changed_sides,
    pair_figures,
    repriced,
)
from fairstab_report.publish.checks import Check
from fairstab_report.report.wording import count, join, percent, range_words, where
from fairstab_report.report.yardsticks import criterion_yardsticks, title_of
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import OVERALL
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result

# The share of people who cannot be measured may grow by so much.
MOST_GROWTH = 0.1
LOST = "lost coverage"


def against_baseline(result: Result, name: str, baseline: Result, *, named: bool) -> list[Check]:
    """A named model is compared with itself; otherwise, with what the baseline had under review."""
    before = name if named and baseline.standing(name) else baseline.subject
    old, new = baseline.candidate(before), result.candidate(name)
    checks = [
        *_comparability(result, baseline),
        *_loosened(result, name, baseline, before),
        *_lost_groups(result, new, baseline, old),
        *_unmeasured(_shares(baseline, old), _shares(result, new)),
        *_worsened(result, name, baseline, before),
    ]
    if not checks:
        raise AuditError(
            "The baseline has none of the figures that the criteria use. Give an audit of the "
            "same kind."
        )
    return checks


def _comparability(result: Result, baseline: Result) -> Iterator[Check]:
    def refused(what: str, detail: str) -> Check:
        return Check(f"Baseline: {what}", False, "not comparable", detail)

    yardsticks = criterion_yardsticks(result)
    relative = {
        a for each in yardsticks if each.metric.direction == "equal" for a in each.attributes
    }
    sides = changed_sides(baseline, result)
    for attribute, moved in sides.items():
        yield refused(attribute, f"Its groups hold other values than before: {join(moved)}.")
    for attribute, (old, new) in changed_references(baseline, result).items():
        if attribute in relative and attribute not in sides:
            fix = f"Set groups.{attribute}.reference, so that audits compare."
            yield refused(attribute, f"The reference was {old} and is now {new}. {fix}")
    if any(repriced(baseline, yardstick) for yardstick in yardsticks):
        yield refused("costs", "The costs differ from the baseline's. Audit that at these costs.")
    old_data, data = baseline.data, result.data
    if (old_data.favorable == old_data.positive) != (data.favorable == data.positive):
        detail = f"The favorable outcome was {old_data.favorable}, and is now {data.favorable}."
        yield refused("outcome", detail)


def _loosened(result: Result, name: str, baseline: Result, before: str) -> Iterator[Check]:
    now = accepted_ranges(result, name)
    # Format version 1 had other defaults for accuracy, which no config can ask for.
    retired = {
        (criterion.metric, OVERALL)
        for criterion in baseline.selection.criteria
        if baseline.provenance.original_id
        and criterion.default
        and criterion.family is Family.ACCURACY
    }
    for key, (low, high) in accepted_ranges(baseline, before).items():
        title = f"Baseline: {title_of(baseline.metrics[key[0]], [key[1]])}"
        new_low, new_high = now.get(key, (-math.inf, math.inf))
        if key not in retired and (new_low < low or new_high > high):
            kind = "criterion loosened" if key in now else "criterion removed"
            current = range_words(*now[key]) if key in now else "not checked"
            yield Check(
                title, False, kind, f"It had to be {range_words(low, high)}, and is now {current}."
            )


def _covered(result: Result, record: CandidateRecord, test_set: str) -> dict[tuple[str, str], str]:
    """The groups that have a figure there, in the attributes that some criterion is on."""
    attributes = {name for each in result.selection.criteria for name in each.attributes}
    return {
        (figure.attribute, figure.group.casefold()): where(result, figure)
        for figure in record.figures.get(test_set, ())
        if figure.value is not None and figure.attribute in attributes - {OVERALL}
    }


def _lost_groups(
    result: Result, new: CandidateRecord, baseline: Result, old: CandidateRecord
) -> Iterator[Check]:
    standing = baseline.standing(old.name)
    further = {name: name for name in (standing.confirmations if standing else ())}
    for was, test_set in {old.judged_on: new.judged_on, **further}.items():
        title = f"Baseline: {was}" if was in further else "Baseline: groups"
        if test_set not in new.figures:
            yield Check(title, False, LOST, "The baseline was tested there, and this audit is not.")
            continue
        now = _covered(result, new, test_set)
        if lost := [label for key, label in _covered(baseline, old, was).items() if key not in now]:
            yield Check(title, False, LOST, f"No longer covered: {join(lost, len(lost) + 1)}.")


def _shares(result: Result, record: CandidateRecord) -> dict[str, float]:
    """For each way in which people escape being measured, the share who do."""
    if record.error:
        return {}
    tested, data = record.people[record.judged_on], result.data
    shares = {f"of unknown {name}": count / tested for name, count in record.unknown.items()}
    # Rows go for want of a label or an output. The config chooses the others that go.
    lost = sum(rows for reason, rows in data.left_out.items() if reason.startswith("no "))
    measured = data.rows_used / (data.rows_used + lost)
    measured *= tested / result.method.people[record.judged_on]  # Others may have more outputs.
    errors = result.figure(record.name, result.roles.group_errors[0], OVERALL, OVERALL)
    labelled = errors.n / tested if errors and record.decides else 1
    return shares | {"with no label or no output": 1 - measured * labelled}


def _unmeasured(before: Mapping[str, float], now: Mapping[str, float]) -> Iterator[Check]:
    for whom in (key for key in before if now.get(key, 0) > before[key] + MOST_GROWTH + 1e-9):
        detail = (
            f"The share {whom} grew from {percent(before[whom], 1)} to {percent(now[whom], 1)}."
        )
        yield Check("Baseline: people", False, LOST, detail)


def _worsened(result: Result, name: str, baseline: Result, before: str) -> Iterator[Check]:
    yardsticks = criterion_yardsticks(result)
    pairs = pair_figures(baseline, before, name, yardsticks)
    compared = {(pair.new.attribute, pair.new.group) for pair in pairs}
    unmatched = {
        where(result, figure): None
        for yardstick in yardsticks
        for figure in yardstick.figures(name)
        if where(result, figure) and (figure.attribute, figure.group) not in compared
    }
    skipped = f" Not compared: {join(unmatched)}." if unmatched else ""
    worse = [f"{p.name}, {p.change}" for p in beyond_noise(pairs) if p.verdict == "worsened"]
    if worse:
        detail = f"Against {before} in the baseline: {join(worse, 20)}."
        yield Check("Baseline", False, "worsened beyond noise", detail)
    elif pairs:
        detail = f"{count(len(pairs), 'figure')} compared with {before} in the baseline.{skipped}"
        yield Check("Baseline", True, "no worsening", detail)
