"""How a candidate stands, in words."""

from collections.abc import Iterator, Sequence

from fairstab_report.report.wording import join, lower_first, number, output_word, people, where
from fairstab_report.result.figures import EVERYONE, HOLDOUT
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment, Standing, Status, Tier, Verdict

VERDICT_STATUS = {
    Verdict.QUALIFIES: Status.MET,
    Verdict.UNSETTLED: Status.INCONCLUSIVE,
    Verdict.FAILS: Status.FAILED,
}
VERDICT_WORDS = {
    Verdict.QUALIFIES: "qualifies",
    Verdict.UNSETTLED: "not settled",
    Verdict.FAILS: "fails",
}


def rows_note(result: Result, name: str) -> str:
    """Whom a candidate is judged on, where that is not just the test rows that all share."""
    record = result.candidate(name)
    if record.error or (
        result.selection.paired and record.judged_on == result.selection.compared_on
    ):
        return ""
    count = people(record.people[record.judged_on])
    return f"judged on all its {count}" if record.judged_on == EVERYONE else f"judged on {count}"


def compared_on(result: Result) -> str:
    """Whom the candidates are compared on, if some are judged on other people."""
    names = [standing.candidate for standing in result.selection.ranking]
    if not any(rows_note(result, name) for name in names):
        return ""
    if not result.selection.paired:
        return "different people, since nobody was tested with all of them"
    shared = result.candidate(names[0]).people[result.selection.compared_on]
    return f"the {people(shared)} tested with all of them"


def needs_note(result: Result, name: str) -> str:
    needed = result.candidate(name).needs_attributes
    return f"needs {join(needed)} at decision time" if needed else ""


def by_regression(assessment: Assessment) -> str:
    return "by regression with its shrinking undone" if assessment.unshrunk else "by regression"


def named(result: Result, assessments: Sequence[Assessment], *, brief: bool = False) -> str:
    """Criteria by id and metric. Unless `brief`, with the deciding figure or why there is none."""

    def label(assessment: Assessment) -> str:
        criterion = result.criterion(assessment.criterion)
        return lower_first(
            (criterion if criterion.behind_best else result.metrics[criterion.metric]).label
        )

    def one(same: list[Assessment]) -> str:
        """Several, if they lack a value for the same reason."""
        first, words = same[0], join(map(label, same))
        if not brief:
            if first.value is not None:
                words += f" of {number(first.value, result.criterion(first.criterion).accepted)}"
            if group := where(result, first):
                words += f" for {group}"
            if first.by_regression:
                words += f", {by_regression(first)}"
            if first.reason:
                words += f", as {first.reason}"
        return f"{', '.join(each.criterion for each in same)} ({words})"

    alike: dict[str, list[Assessment]] = {}
    for each in assessments:
        lacks = not brief and each.value is None
        alike.setdefault(
            f"{where(result, each)} {each.reason}" if lacks else each.criterion, []
        ).append(each)
    return join(map(one, alike.values()))


def state(result: Result, standing: Standing, *, brief: bool = False) -> str:
    """What its verdict rests on, but for further test sets, as the rest of a sentence about it."""
    record = result.candidate(standing.candidate)
    if record.constant:
        return f"gives everyone the same {output_word(result)}"
    if record.leaks:
        return f"learns from {join(map(repr, record.leaks), 3)}, which nearly gives the label away"
    if standing.tier is Tier.MISSES:
        misses = _misses(result, standing.assessments, brief=brief)
        return ", and ".join(misses) or "has no criterion that could be computed"
    meets = "meets every criterion" + (" that applies to it" if standing.has_set_aside else "")
    if unsure := [a for a in standing.assessments if a.status is Status.INCONCLUSIVE]:
        return (
            f"{meets} by its estimates, but the 95% interval crosses a threshold for "
            f"{named(result, unsure, brief=brief)}"
        )
    for attribute, group in (a.left_out for a in standing.assessments if a.left_out):
        return (
            f"{meets} only if no ratio divides by {attribute}: "
            f"{result.group_label(attribute, group)}, which has under 2% of the people and by far "
            "the highest rate. That is the auditor's choice, to be justified in about.exclusions"
        )
    if marginal := [a for a in standing.assessments if a.marginal]:
        return (
            f"has every 95% interval inside its range, but {named(result, marginal, brief=brief)} "
            f"so narrowly that one of {result.selection.contenders} candidates could do it by luck"
        )
    return meets


def _misses(result: Result, assessments: Sequence[Assessment], *, brief: bool) -> Iterator[str]:
    outside = [a for a in assessments if a.status is Status.INCONCLUSIVE and not a.inside]
    kinds = {
        "fails {}": [a for a in assessments if a.refuted],
        "misses {} as one of so many groups could by luck": [
            a for a in assessments if a.status is Status.FAILED and a.marginal
        ],
        "misses {} by less than noise explains": [
            a for a in outside if not result.is_estimated(a.attribute or "")
        ],
        "misses {} by less than noise and the choice of estimate explain": [
            a for a in outside if result.is_estimated(a.attribute or "")
        ],
        "has no value for {}": [a for a in assessments if a.status is Status.UNDEFINED],
    }
    for phrase, found in kinds.items():
        if found:
            yield phrase.format(named(result, found, brief=brief))


def further_misses(result: Result, standing: Standing, *, brief: bool = False) -> dict[str, str]:
    """For each further test set on which it did not hold, the rest of a sentence about it."""
    found = {
        name: ", and ".join(_misses(result, assessments, brief=brief))
        for name, assessments in standing.confirmations.items()
    }
    return {name: words for name, words in found.items() if words}


def confirmations(result: Result, standing: Standing) -> Iterator[str]:
    record, misses = result.candidate(standing.candidate), further_misses(result, standing)
    for name, assessments in standing.confirmations.items():
        counted = name == HOLDOUT and record.judged_on == EVERYONE
        use = "also counted in its own figures" if counted else "never used for the choice"
        place = f"On {name} ({people(record.people[name])}, {use}) {record.name}"
        if name not in misses:
            yield f"{place} held: every estimate is inside its range."
        elif any(a.applies and a.value is not None and not a.inside for a in assessments):
            yield f"{place} did not hold: it {misses[name]}."
        else:
            yield f"{place} could not be confirmed: it {misses[name]}."


def objective_words(result: Result) -> str:
    return lower_first(result.metrics[result.selection.objective].label)


def advantage(result: Result, one: Standing, other: Standing) -> float | None:
    """How much better than the other it is on the objective, if both have a value."""
    if one.objective is None or other.objective is None:
        return None
    gap = round(one.objective - other.objective, 10)
    return gap if result.metrics[result.selection.objective].direction == "higher" else -gap


def best_on_objective(result: Result, standings: Sequence[Standing]) -> Standing | None:
    """The first among equals. One that is barred sets no standard."""
    able = [
        each
        for each in standings
        if each.objective is not None and not result.candidate(each.candidate).barred
    ]
    return max(able, key=lambda each: advantage(result, each, able[0]) or 0, default=None)


def endorsed(result: Result) -> str | None:
    """Whom to call recommended. A deployed model gives way only if it fails or is beaten."""
    if not (result.recommended and result.recommended.settled):
        return None
    lead, own = result.selection.ranking[0], result.standing(result.subject)
    if own is None or own is lead or own.verdict is Verdict.FAILS:
        return lead.candidate
    if result.search and (found := result.search.finalist(lead.candidate)) and found.better:
        return lead.candidate
    return lead.candidate if own.apart and (advantage(result, lead, own) or 0) > 0 else None


def role_of(result: Result, name: str) -> str:
    """What sets a candidate apart from the others, if anything does."""
    ranking = result.selection.ranking
    roles = ["deployed"] if name == result.selection.incumbent else []
    if len(ranking) > 1 and name == endorsed(result):
        roles.append("recommended")
    elif len(ranking) > 1 and name == ranking[0].candidate:
        roles.append("first")
    return " and ".join(roles)


def anchor(result: Result, name: str) -> str:
    """The id of a ranked candidate's own tables."""
    return f"candidate-{[each.candidate for each in result.selection.ranking].index(name) + 1}"


def advice(result: Result, assessment: Assessment) -> str:
    """What else a reader should know of a status."""
    notes = []
    if len(assessment.splits_met) > 1 and assessment.value is not None and assessment.applies:
        notes.append(f"met in {sum(assessment.splits_met)} of {len(assessment.splits_met)} splits")
    if assessment.by_regression:
        notes.append(f"the estimate {by_regression(assessment)}, as the worst")
    if assessment.left_out:
        notes.append(f"not against {result.group_label(*assessment.left_out)}, which is under 2%")
    elif assessment.marginal:
        met = assessment.status is Status.MET
        among = f"{result.selection.contenders} candidates" if met else "so many groups"
        notes.append(f"perhaps by luck, among {among}")
    if assessment.more_people:
        notes.append(
            f"about {assessment.more_people:,} more people would settle it, at these estimates"
        )
    if assessment.not_assessed:
        groups = (f"{a}: {result.group_label(a, g)}" for a, g in assessment.not_assessed)
        notes.append(f"not assessed: {join(groups, 3)}")
    return "; ".join(notes)
