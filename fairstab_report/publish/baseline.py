"""The gate's checks against an earlier audit: nothing is worse, and nothing is checked less."""

import math
from collections.abc import Iterator
from typing import Any

from fairstab_report.publish.changes import (
    Redefinitions,
    accepted_ranges,
    beyond_noise,
    controls_of,
)
from fairstab_report.publish.checks import Check
from fairstab_report.report.standings import VERDICT_WORDS
from fairstab_report.report.wording import count, join, lower_first, percent, range_words, where
from fairstab_report.report.yardsticks import criterion_yardsticks, title_of
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import OVERALL, open_ended
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result

# The share of people who cannot be measured may grow by so much.
MOST_GROWTH = 0.1
LOST = "lost coverage"


def against_baseline(result: Result, name: str, baseline: Result, *, named: bool) -> list[Check]:
    """A named model is compared with itself; otherwise, with what the baseline had under review."""
    before = name if named and baseline.standing(name) else baseline.subject
    old, new = baseline.candidate(before), result.candidate(name)
    redefined = Redefinitions(baseline, result)
    checks = [
        *_comparability(redefined),
        *_loosened(result, name, baseline, before),
        *_lost_groups(result, new, baseline, old),
        *_unmeasured(result, new, baseline, old),
    ]
    compared = list(_worsened(redefined, name, before))
    if not compared and all(check.passed for check in checks):
        detail = "No figure that the criteria use has a value in both audits."
        checks.append(Check("Baseline", False, "not comparable", detail))
    return [*checks, *compared, *_replaced(result, name, before)]


def _comparability(redefined: Redefinitions) -> Iterator[Check]:
    def refused(what: str, detail: str) -> Check:
        return Check(f"Baseline: {what}", False, "not comparable", detail)

    baseline, result = redefined.old, redefined.new
    yardsticks = criterion_yardsticks(result)
    relative = {
        result.scope(a)[0]
        for each in yardsticks
        if each.metric.direction == "equal"
        for a in each.attributes
    }
    for attribute, moved in redefined.sides.items():
        yield refused(attribute, f"Its groups are not the same: {join(moved)}.")
    for attribute, (old, new) in redefined.references.items():
        if attribute in relative and attribute not in redefined.sides:
            keys = join(f"groups.{part}.reference" for part in attribute.split("&"))
            fix = f"Set {keys}, so that audits compare."
            yield refused(attribute, f"The reference was {old} and is now {new}. {fix}")
    if any(map(redefined.repriced, yardsticks)):
        yield refused("costs", "The costs differ from the baseline's. Audit that at these costs.")
    if any(map(redefined.recontrolled, yardsticks)):
        was, now = map(controls_of, (baseline, result))
        yield refused("controls", f"The controls were {was}, and are now {now}.")
    changed = dict(redefined.outcome)
    if baseline.data.weight != result.data.weight:
        changed["weight"] = baseline.data.weight or "none", result.data.weight or "none"
    for what, (old, new) in changed.items():
        yield refused(what, f"The {what} was {old}, and is now {new}.")
    was, now = (_config(each, "data").get("where", {}) for each in (baseline, result))
    if narrowed := [column for column, kept in now.items() if _narrows(was.get(column), kept)]:
        yield Check(
            "Baseline: rows", False, LOST, f"Fewer rows now pass the filter on {join(narrowed)}."
        )
    elif was != now:  # Such as another month
        yield Check("Baseline: rows", True, "other rows", "data.where has changed.")


def _config(result: Result, section: str) -> Any:
    return result.provenance.config.get(section, {})


def _narrows(was: Any, now: Any) -> bool:
    """Whether a condition of `data.where` is new, or keeps only some of what it did."""
    if isinstance(was, list) and isinstance(now, list):
        return set(now) < set(was)
    if isinstance(was, dict) and isinstance(now, dict):
        old, new = (open_ended(each.get("min"), each.get("max")) for each in (was, now))
        return old != new and old[0] <= new[0] and new[1] <= old[1]
    return was is None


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


def _test_sets(baseline: Result, old: CandidateRecord, new: CandidateRecord) -> dict[str, str]:
    """Each of the baseline's, and the one that stands for it now."""
    standing = baseline.standing(old.name)
    further = standing.confirmations if standing else {}
    return {old.judged_on: new.judged_on} | {name: name for name in further}


def _lost_groups(
    result: Result, new: CandidateRecord, baseline: Result, old: CandidateRecord
) -> Iterator[Check]:
    for was, test_set in _test_sets(baseline, old, new).items():
        title = "Baseline: groups" if test_set == new.judged_on else f"Baseline: {test_set}"
        if test_set not in new.figures:
            yield Check(title, False, LOST, "The baseline was tested there, and this audit is not.")
            continue
        now = _covered(result, new, test_set)
        if lost := [label for key, label in _covered(baseline, old, was).items() if key not in now]:
            yield Check(title, False, LOST, f"No longer covered: {join(lost, len(lost) + 1)}.")


def _shares(result: Result, record: CandidateRecord, test_set: str) -> dict[str, float]:
    """For each way in which people escape being measured there, the share who do."""
    if test_set not in record.figures:
        return {}
    data, tested, main = result.data, record.people[test_set], test_set == record.judged_on

    def counted(metric: str, attribute: str = OVERALL) -> int:
        return sum(figure.n for figure in record.select(metric, [attribute], test_set))

    rates = [m.name for m in result.metrics.values() if m.family == "outcome" and not m.parity]
    rate = max(rates, key=counted)
    shares = {
        f"of unknown {name}": max(1 - counted(rate, name) / tested, 0)
        for name in result.attribute_names
    }
    if result.provenance.original_id:  # Format version 1 dropped the rest without a like count.
        return shares
    # The counts of these metrics tell how many have a score, and how many a label.
    errors = result.roles.group_errors[:1] if record.decides or data.amounts else []
    for metric in (*rates, *errors):
        if result.metrics[metric].base not in record.not_computed:
            label = lower_first(result.metrics[metric].label)
            shares[f"left out of the {label}"] = 1 - counted(metric) / tested
    unmeasured = record.unmeasured[test_set]
    everyone = tested + sum(unmeasured.values())
    shares |= {whom: people / everyone for whom, people in unmeasured.items()}
    if main:
        lacking = max((control.missing for control in data.controls), default=0)
        shares["who lack a control"] = lacking / data.rows_used
        for column in dict.fromkeys(segment.column for segment in data.segments):
            inside = sum(each.people for each in data.segments if each.column == column)
            shares[f"in no segment of {column}"] = max(1 - inside / data.people, 0)
        for reason in ("no label", "a weight of zero"):
            rows = data.left_out.get(reason, 0)
            shares[f"with {reason}"] = rows / (data.rows_used + rows)
        marked = _config(result, "evaluation").get("split_column")
        shares["not marked for testing"] = 1 - everyone / data.people if marked else 0
    return shares


def _unmeasured(
    result: Result, new: CandidateRecord, baseline: Result, old: CandidateRecord
) -> Iterator[Check]:
    for was, test_set in _test_sets(baseline, old, new).items():
        before, now = _shares(baseline, old, was), _shares(result, new, test_set)
        title = "Baseline: people" if test_set == new.judged_on else f"Baseline: {test_set}"
        for whom in (key for key in before if now.get(key, 0) > before[key] + MOST_GROWTH + 1e-9):
            change = f"{percent(before[whom], 1)} to {percent(now[whom], 1)}"
            yield Check(title, False, LOST, f"The share {whom} grew from {change}.")


def _replaced(result: Result, name: str, before: str) -> Iterator[Check]:
    if before != name and (standing := result.standing(before)):
        detail = f"It was {before}, which is still a candidate: {VERDICT_WORDS[standing.verdict]}."
        yield Check("Baseline: model", True, "another model is under review", detail)


def _worsened(redefined: Redefinitions, name: str, before: str) -> Iterator[Check]:
    result = redefined.new
    yardsticks = criterion_yardsticks(result)
    pairs = redefined.pair_figures(before, name, yardsticks)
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
