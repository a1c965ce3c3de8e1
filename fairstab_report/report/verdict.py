"""The verdict in words, for the report's first screen, the terminal and the CI summary."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairstab_report.errors import one_line
from fairstab_report.report import facts
from fairstab_report.report.decisions import rule_sentence
from fairstab_report.report.finalists import search_outcome
from fairstab_report.report.segments import at_equal_controls, disagreements
from fairstab_report.report.standings import (
    VERDICT_STATUS,
    advantage,
    best_on_objective,
    compared_on,
    confirmations,
    endorsed,
    further_misses,
    needs_note,
    objective_words,
    state,
)
from fairstab_report.report.wording import join, lower_first, number, percent
from fairstab_report.result.metrics import Family
from fairstab_report.result.model import Result
from fairstab_report.result.rules import RuleKind, rounded_share
from fairstab_report.result.selection import Standing, Status, Tier, Verdict

ENSEMBLE = (
    "With predictor: ensemble, errors are those of the members' mean, and stability is that of "
    "single members. The mean is steadier. To measure a bag's own stability, use the bagging "
    "intervention."
)
NOISE = {True: ", beyond noise", False: ", within noise", None: ""}


@dataclass(frozen=True)
class VerdictText:
    """`lines` has a label and a text for each."""

    status: Status
    headline: str
    why: str
    lines: list[tuple[str, str]]

    def __str__(self) -> str:
        lines = (f"{label}: {text}" for label, text in self.lines)
        return "\n".join(map(one_line, [self.headline, self.why, *lines]))


def make_verdict(result: Result) -> VerdictText:
    subject = result.subject
    chosen = [result.recommended.name] if result.recommended else []
    names = [name for name in dict.fromkeys([subject, *chosen]) if result.standing(name)]
    impact = lower_first(result.metrics[result.roles.impact].label)
    lines = [
        ("A better model", _better(result)),
        ("The search", search_outcome(result)),
        ("Worst off", facts.worst_off(result, subject)),
        (
            f"{'Widest' if result.data.amounts else 'Lowest'} {impact}",
            facts.least_parity(result, subject),
        ),
        ("Pooled and segment gaps disagree", disagreements(result, subject)),
        ("At equal controls", at_equal_controls(result, subject)),
        ("Estimated groups", facts.estimated(result, subject)),
        ("Recall", facts.recall(result, subject)),
        ("Not assessed", " ".join(facts.not_assessed(result, names))),
        ("Set aside", _set_aside(result)),
        ("What the choice costs", _price(result)),
        ("The decision", " ".join(filter(None, (rule_sentence(result, name) for name in names)))),
        ("How sure", _certainty(result)),
        (
            "Note",
            ENSEMBLE if result.method.trained and result.method.predictor == "ensemble" else "",
        ),
        *(("Note", note) for name in names for note in _notes(result, name)),
    ]
    return VerdictText(
        VERDICT_STATUS[result.verdict],
        headline(result),
        f"{_why(result)} {facts.favorable(result)}".strip(),
        [(label, text) for label, text in lines if text],
    )


def headline(result: Result) -> str:
    name, ranking = result.subject, result.selection.ranking
    deployed = "deployed model" if name == "deployed" else f"deployed model, {name},"
    if result.verdict is Verdict.UNSETTLED:
        who = f"the {deployed}" if result.selection.incumbent else name
        return f"Not settled: {who} is not shown to qualify"
    if result.selection.incumbent:
        return f"The {deployed} {result.verdict}"
    if result.verdict is Verdict.QUALIFIES:
        return f"Recommended: {name}, which qualifies"
    if result.recommended:
        return f"The first choice, {name}, fails on a further test set"
    return f"No candidate qualifies: {name}{', the nearest,' if len(ranking) > 1 else ''} fails"


def _why(result: Result) -> str:
    standing, ranking = result.standing(result.subject), result.selection.ranking
    if standing is None:
        return "It could not be trained."
    text = f"It {state(result, standing)}."
    # Further test sets are told here if they are what sets the verdict, and in the notes anyway.
    fails_later = standing.verdict is Verdict.FAILS and not (
        result.candidate(standing.candidate).constant
        or any(a.refuted for a in standing.assessments)
    )
    further = further_misses(result, standing, brief=True)
    if further and (fails_later or standing.tier is not Tier.MISSES):
        misses = "; ".join(f"on {name} it {words}" for name, words in further.items())
        link = "and" if standing.tier is Tier.MISSES else "but"
        text = f"On the main data it {state(result, standing)}, {link} {misses}."
    if result.selection.incumbent or standing.tier is Tier.MISSES or len(ranking) == 1:
        return text
    peers = [other for other in ranking[1:] if other.tier == standing.tier]
    if not peers:
        return f"{text} No other candidate does as well on the criteria."
    those = f"the {len(peers) + 1} candidates that meet the criteria"
    those += " by their estimates" if standing.tier is Tier.MEETS_BY_ESTIMATE else ""
    objective, best = objective_words(result), best_on_objective(result, [standing, *peers])
    if best is None:
        return f"{text} None of {those} has a {objective}, so it comes first only by name."
    if best is not standing:
        return (
            f"{text} Of {those}, it ties on {objective} with the best, {best.candidate}, and has "
            "more room on the other criteria."
        )
    text += f" Of {those}, none is better on {objective}"
    if rivals := [other.candidate for other in peers if other.rank == standing.rank]:
        text += f"; it ties with {join(rivals, 3)}"
    return f"{text}."


def _better(result: Result) -> str:
    """Whether some candidate is better than the one under review."""
    deployed, ranking = result.selection.incumbent, result.selection.ranking
    lead, own = ranking[0], result.standing(result.subject)
    challengers = [standing for standing in ranking if standing is not own]
    qualifying = [each for each in challengers if each.verdict is Verdict.QUALIFIES]
    if qualifying and lead.verdict is not Verdict.QUALIFIES and result.data.target:
        return _passed_over(result, qualifying)
    if deployed is None:
        return ""
    if not challengers:
        return "Not looked for, as no other candidate was ranked."
    if not result.data.target:
        if result.data.amounts:
            return (
                "None is recommended. Without true amounts, nothing tells a good model from chance."
            )
        return (
            "None is recommended. Without true labels, nothing tells a good model from a coin flip."
        )
    if lead.tier is Tier.MISSES:
        nearest = challengers[0]
        return f"None is shown. The nearest, {nearest.candidate}, {_briefly(result, nearest)}."
    if lead is own:
        if lead.objective is None:
            return f"None can be shown, as {deployed} has no {objective_words(result)}."
        if tied := [other.candidate for other in challengers if other.rank == lead.rank]:
            return (
                f"None is shown. It ties on {objective_words(result)} with {join(tied, 3)}, and a "
                "tie keeps the deployed model."
            )
        return f"None is shown. It ranks above {join((c.candidate for c in challengers), 3)}."
    gap = _gap_to_deployed(result, lead, own) if own else ""
    if lead.verdict is not Verdict.QUALIFIES:
        return f"None is settled. {lead.candidate} comes first, and {_briefly(result, lead)}.{gap}"
    if endorsed(result):
        return f"Recommended: {lead.candidate}, which qualifies.{gap}"
    return f"{lead.candidate} qualifies and comes first, but is not shown to be better.{gap}"


def _passed_over(result: Result, qualifying: list[Standing]) -> str:
    names = join((standing.candidate for standing in qualifying), 3)
    return (
        f"{names} {'qualify' if len(qualifying) > 1 else 'qualifies'}, on every test set. "
        f"{result.selection.ranking[0].candidate} ranks higher only because further test sets play "
        "no part in the ranking."
    )


def _briefly(result: Result, standing: Standing) -> str:
    words = state(result, standing, brief=True)
    if standing.tier is Tier.MISSES:
        return words
    further = further_misses(result, standing, brief=True)
    return "; ".join([words, *(f"on {name} it {misses}" for name, misses in further.items())])


def _gap_to_deployed(result: Result, lead: Standing, deployed: Standing) -> str:
    gap = advantage(result, lead, deployed)
    if gap is None:
        return ""
    size = f"{number(abs(gap), [0])} {'better' if gap > 0 else 'worse'} than" if gap else "equal to"
    noise = NOISE[deployed.apart] if gap else ""
    return f" On {objective_words(result)} it is {size} {deployed.candidate}{noise}{_rows(result)}."


def _rows(result: Result) -> str:
    return f", measured on {rows}" if (rows := compared_on(result)) else ""


def _price(result: Result) -> str:
    ranking, objective = result.selection.ranking, objective_words(result)
    best, lead = best_on_objective(result, ranking), ranking[0]
    if not result.recommended or len(ranking) == 1 or best is None:
        return ""
    gap = advantage(result, best, lead)
    if gap is None:
        return f"Not known, as {lead.candidate} has no {objective}."
    if best is lead:
        barred = any((advantage(result, other, lead) or 0) > 0 for other in ranking)
        rivals = "no candidate that can qualify" if barred else "no candidate"
        return f"Nothing: {rivals} is better than {lead.candidate} on {objective}."
    text = (
        f"{lead.candidate} is {number(gap, [0])} worse on {objective} than the best, "
        f"{best.candidate}{NOISE[best.apart]}{_rows(result)}."
    )
    if best.tier == lead.tier:
        return text
    return f"{text} That one {state(result, best, brief=True)}."


def _certainty(result: Result) -> str:
    selection, parts = result.selection, []
    lead = selection.ranking[0]
    if not result.recommended:
        return ""
    if lead.verdict is Verdict.QUALIFIES:
        allowed = selection.contenders > 1 and lead.candidate != selection.incumbent
        widened = f", also when widened for a choice among {selection.contenders}" * allowed
        parts.append(f"Every 95% interval of {lead.candidate} is inside its range{widened}.")
    if len(selection.ranking) > 1:
        parts.append(
            f"{'It' if parts else lead.candidate} comes first in {percent(lead.first_share)} of "
            "resamples of the people tested."
        )
    return " ".join(parts)


def _set_aside(result: Result) -> str:
    """The default criteria that the model under review cannot have, whatever stands beside it."""
    criteria, standing = result.selection.criteria, result.standing(result.subject)
    if standing is None or not any(criterion.default for criterion in criteria):
        return ""
    reasons: dict[str, list[str]] = {}
    for criterion, assessment in zip(criteria, standing.assessments, strict=True):
        if not assessment.applies:
            label = lower_first(result.metrics[criterion.metric].label)
            reasons.setdefault(str(assessment.reason), []).append(f"{criterion.id} ({label})")
    lacking = result.candidate(standing.candidate).not_computed
    for family in (each for each in Family if all(c.family is not each for c in criteria)):
        metric = result.metrics[result.roles.headline[family]]
        if reason := lacking.get(metric.base):
            reasons.setdefault(reason, []).append(f"{family} ({lower_first(metric.label)})")
    return " ".join(
        f"The default{'s' * (len(names) > 1)} {join(names)}, as {reason}."
        for reason, names in reasons.items()
    )


def _notes(result: Result, name: str) -> Iterator[str]:
    standing, record = result.standing(name), result.candidate(name)
    assert standing
    if note := needs_note(result, name):
        yield f"{name} {note}, which the law may forbid in some uses, such as US hiring and credit."
    if record.chose_labels:
        yield (
            f"Labels exist almost only for those who got one of {name}'s decisions. So its errors "
            "cannot be measured, and any other candidate's are of those people alone."
        )
    if record.leaks:
        yield "Its figures cannot be trusted until the config lists or drops that feature."
    if standing.tier is not Tier.MISSES or further_misses(result, standing):
        yield from confirmations(result, standing)
    rule, rate = record.rule, result.data.base_rate
    if rule and rule.kind is RuleKind.OWN and standing.tier is Tier.MISSES and rate:
        called = rate if rule.share is None else rule.share
        if called < rate / 2 or 1 - called < (1 - rate) / 2:
            yield (
                f"{name} predicts the rarer label less than half as often as it occurs. If the "
                f"real decision differs, set threshold: {{share: {rounded_share(rate)}}}."
            )
