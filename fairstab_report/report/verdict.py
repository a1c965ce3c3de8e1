"""The verdict in words, for the report's first screen, the terminal and the CI summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairstab_report.report.decisions import rule_sentence
from fairstab_report.report.wording import (
    count,
    interval,
    join,
    lower_first,
    number,
    people,
    percent,
    short,
)
from fairstab_report.result.figures import EVERYONE, HOLDOUT, TOO_FEW
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment, Standing, Status, Tier

TIER_STATUS = {
    Tier.MEETS: Status.MET,
    Tier.MEETS_BY_ESTIMATE: Status.INCONCLUSIVE,
    Tier.MISSES: Status.FAILED,
}
TIER_WORDS = {
    Tier.MEETS: "meets every criterion",
    Tier.MEETS_BY_ESTIMATE: "meets every criterion by its estimates",
    Tier.MISSES: "does not qualify",
}


@dataclass(frozen=True)
class Verdict:
    status: Status
    headline: str
    why: str
    certainty: str
    cautions: list[str]
    rule: str

    @property
    def sentences(self) -> list[str]:
        return [text for text in (self.why, self.rule, self.certainty, *self.cautions) if text]


def make_verdict(result: Result) -> Verdict:
    lead = result.selection.ranking[0]
    outcome = f"The favorable outcome is {result.data.favorable}."
    cautions = [*_cautions(result, lead)]
    named = dict.fromkeys([lead.candidate, result.subject])
    rule = " ".join(filter(None, (rule_sentence(result, name) for name in named)))
    if result.recommended:
        why = f"{_why_recommended(result, lead)} {outcome}"
        return Verdict(
            TIER_STATUS[lead.tier],
            f"Recommended: {lead.candidate}",
            why,
            _certainty(result, lead),
            cautions,
            rule,
        )
    if not result.selection.criteria:
        ratios = result.figures(lead.candidate, result.roles.impact, *result.attribute_names)
        reason = next((f.reason for f in ratios if f.assessed and f.reason), None)
        why = f"No criterion could be computed: {reason or f'the groups have {TOO_FEW}'}. {outcome}"
        return Verdict(Status.UNDEFINED, "No candidate qualifies", why, "", cautions, rule)
    who = (
        f"The nearest miss is {lead.candidate}, which"
        if len(result.selection.ranking) > 1
        else f"The only candidate, {lead.candidate},"
    )
    why = f"{who} {shortfall(result, lead)}. {outcome}"
    return Verdict(
        Status.FAILED,
        "No candidate qualifies",
        why,
        _what_would_admit(result, lead),
        cautions,
        rule,
    )


def applies(assessment: Assessment) -> bool:
    return assessment.status is not Status.SET_ASIDE


def tier_words(standing: Standing) -> str:
    words = TIER_WORDS[standing.tier]
    if not standing.has_set_aside:
        return words
    return words.replace("every criterion", "every criterion that applies to it")


def rows_note(result: Result, name: str) -> str:
    """Whom a candidate is judged on, where that is not just the test rows that all share."""
    record = result.candidate(name)
    if record.error or (
        result.selection.paired and record.judged_on == result.selection.compared_on
    ):
        return ""
    count = people(record.people[record.judged_on])
    return f"judged on all its {count}" if record.judged_on == EVERYONE else f"judged on {count}"


def _named(result: Result, assessments: Sequence[Assessment]) -> str:
    return join(
        f"{a.criterion} ({lower_first(result.criterion(a.criterion).label)})" for a in assessments
    )


def briefly(result: Result, assessments: Sequence[Assessment]) -> str:
    return join(
        f"{a.criterion} ({result.criterion(a.criterion).family.words})" for a in assessments
    )


def shortfall(result: Result, standing: Standing, *, brief: bool = False) -> str:
    """Why a candidate does not qualify, as the rest of a sentence about it."""
    record = result.candidate(standing.candidate)
    if record.constant:
        return "gives everyone the same decision"
    if record.leaks:
        return f"learns from {join(map(repr, record.leaks), 3)}, which nearly gives the label away"
    kinds = {
        "fails {}": [a for a in standing.assessments if a.status is Status.FAILED],
        "misses {} by its estimate": [
            a for a in standing.assessments if a.status is Status.INCONCLUSIVE and not a.inside
        ],
        "has no value for {}": [a for a in standing.assessments if a.status is Status.UNDEFINED],
    }
    phrases = (
        phrase.format(briefly(result, found) if brief else _named(result, found))
        for phrase, found in kinds.items()
        if found
    )
    return ", and ".join(phrases) or "has no criterion to meet"


def _why_recommended(result: Result, lead: Standing) -> str:
    ranking = result.selection.ranking
    meets = tier_words(lead)
    peers = [other for other in ranking[1:] if other.tier == lead.tier]
    objective = lower_first(result.metrics[result.selection.objective].label)
    if len(ranking) == 1:
        return f"It is the only candidate, and it {meets}."
    if not peers:
        return f"It is the only one of {len(ranking)} candidates that {meets}."
    among = (
        f"It {meets}, as {'do' if len(peers) > 1 else 'does'} {count(len(peers), 'other')} of "
        f"the {len(ranking)} candidates."
    )
    if lead.tied:
        rivals = join((other.candidate for other in peers if other.tied), 3)
        return (
            f"{among} It ties on {objective} with {rivals}, and has at least as much room on the "
            "other criteria."
        )
    return f"{among} It has the best {objective} of those."


def _certainty(result: Result, lead: Standing) -> str:
    unsettled = [a for a in lead.assessments if a.status is Status.INCONCLUSIVE]
    text = "Every 95% interval lies inside its accepted range."
    if unsettled:
        text = (
            "This is not settled: the 95% interval crosses the threshold for "
            f"{_named(result, unsettled)}."
        )
    if len(result.selection.ranking) > 1:
        text += f" It comes first in {percent(lead.first_share)} of resamples of the people tested."
    return text


def _what_would_admit(result: Result, lead: Standing) -> str:
    changes = result.selection.nearest_miss.changes if result.selection.nearest_miss else []
    if result.candidate(lead.candidate).leaks:
        return "Its figures cannot be trusted until the config lists or drops that feature."
    if not changes:
        return "No change of thresholds would admit it."
    edits = join(
        f"the {c.side}imum of {c.criterion} were {short(c.new)} instead of {short(c.old)}"
        for c in changes
    )
    sure = any(assessment.status is Status.FAILED for assessment in lead.assessments)
    noise = (
        "The miss is larger than sampling noise explains."
        if sure
        else "Sampling noise could explain the miss."
    )
    return f"{noise} Its estimates would qualify if {edits}."


def needs_note(result: Result, name: str) -> str:
    needed = result.candidate(name).needs_attributes
    return f"needs {join(needed)} at decision time" if needed else ""


def confirmation(result: Result, standing: Standing, test_set: str) -> str:
    assessments = list(filter(applies, standing.confirmations[test_set]))
    record = result.candidate(standing.candidate)
    counted = test_set == HOLDOUT and record.judged_on == EVERYONE
    use = "who also count in its own figures" if counted else "never used for the choice"
    place = f"On {test_set} ({people(record.people[test_set])}, {use})"
    if outside := [a for a in assessments if a.value is not None and not a.inside]:
        return f"{place} the choice did not hold: it misses {_named(result, outside)}."
    if undefined := [a for a in assessments if a.value is None]:
        return (
            f"{place} the choice could not be confirmed: there is no value for "
            f"{_named(result, undefined)}."
        )
    return f"{place} the choice held: every estimate is inside its range."


def _cautions(result: Result, lead: Standing) -> Iterator[str]:
    if result.recommended:
        if note := needs_note(result, lead.candidate):
            yield f"It {note}, which the law may forbid in some uses, such as US hiring and credit."
        yield from (confirmation(result, lead, test_set) for test_set in lead.confirmations)
    if unchecked := _unchecked_defaults(result, lead):
        yield (
            "These default criteria could not be computed, and were not checked: "
            f"{join(unchecked)}."
        )
    incumbent = result.selection.incumbent
    if incumbent and incumbent != lead.candidate:
        yield f"The deployed model, {incumbent}, {_state(result, result.standing(incumbent))}."
    if incumbent and (standing := result.standing(incumbent)):
        yield from _set_aside(result, standing)


def _set_aside(result: Result, standing: Standing) -> Iterator[str]:
    aside = [a for a in standing.assessments if not applies(a)]
    if aside:
        yield (
            f"These default criteria are set aside for {standing.candidate}, which would not have "
            f"them on its own: {_named(result, aside)}."
        )
    for assessment in (a for a in aside if result.criterion(a.criterion).behind_best and a.low):
        metric = lower_first(result.metrics[result.criterion(assessment.criterion).metric].label)
        where = (
            "the people tested with all candidates" if result.selection.paired else "its own people"
        )
        yield (
            f"On {where}, {standing.candidate} is "
            f"{number(assessment.value)} ({interval(assessment)}) behind the best in {metric}."
        )


def _state(result: Result, standing: Standing | None) -> str:
    if standing is None:
        return "could not be trained"
    return shortfall(result, standing) if standing.tier is Tier.MISSES else tier_words(standing)


def _unchecked_defaults(result: Result, lead: Standing) -> list[str]:
    """Default criteria that the groups, not the kind of model, kept from being computed."""
    criteria = result.selection.criteria
    if not any(criterion.default for criterion in criteria):
        return []
    checked = {(c.metric, attribute) for c in criteria for attribute in c.attributes}
    roles = result.roles
    has_errors = result.data.target and result.candidate(result.subject).decides
    metrics = roles.error_gaps if has_errors else [roles.impact]
    return [
        f"{lower_first(result.metrics[metric].label)} by {attribute.name}"
        for metric in (*metrics, roles.stability_parity)
        for attribute in result.data.attributes
        if (metric, attribute.name) not in checked
        and result.figures(lead.candidate, metric, attribute.name)
    ]


def advice(result: Result, assessment: Assessment) -> str:
    """What else a reader should know of a status."""
    notes = []
    if len(assessment.splits_met) > 1 and assessment.value is not None and applies(assessment):
        notes.append(f"met in {sum(assessment.splits_met)} of {len(assessment.splits_met)} splits")
    if assessment.more_people:
        notes.append(f"testing about {assessment.more_people:,} more people would settle it")
    if assessment.not_assessed:
        groups = (result.group_label(*group) for group in assessment.not_assessed)
        notes.append(f"not assessed: {join(groups, 3)}")
    return "; ".join(notes)
