"""What came of the search, in words."""

from collections import Counter

from fairstab_report.report.standings import VERDICT_WORDS, further_misses, objective_words, state
from fairstab_report.report.wording import count, join, lower_first
from fairstab_report.result.model import Result
from fairstab_report.result.rules import rounded_share
from fairstab_report.result.search import Effect, Fate, Finalist, Search
from fairstab_report.result.selection import Tier, Verdict


def baseline_words(result: Result, search: Search) -> str:
    plain = sum(not (each.level or each.found) for each in result.candidates)
    role = "highest ranked plain" if plain > 1 else "plain"
    if result.selection.incumbent:
        role = "deployed"
    leaks = ", which learns from a leak" if result.candidate(str(search.baseline)).leaks else ""
    return f"{search.baseline}, the {role} model{leaks}"


def _is_promising(result: Result, finalist: Finalist) -> bool:
    """Its estimates meet the criteria, and it gains on the objective, or for free on parity."""
    standing, objective = result.standing(finalist.candidate), result.selection.objective
    effects = [(each.after.metric, each.effect) for each in finalist.contrasts]
    gains = [metric for metric, effect in effects if effect is Effect.GAIN]
    return (
        standing is not None
        and standing.tier is not Tier.MISSES
        and (objective, Effect.COST) not in effects
        and any(metric == objective or result.metrics[metric].parity for metric in gains)
    )


def _on(result: Result, finalist: Finalist, effect: Effect) -> str:
    labels = (
        result.metrics[c.after.metric].label for c in finalist.contrasts if c.effect is effect
    )
    return join(dict.fromkeys(map(lower_first, labels)), 8)


def trade(result: Result, finalist: Finalist) -> str:
    """Its gains and costs, as the rest of a sentence about it."""
    gains, costs = (_on(result, finalist, effect) for effect in (Effect.GAIN, Effect.COST))
    if not any(contrast.effect for contrast in finalist.contrasts):
        return "has no figure to compare"
    if not (gains or costs):
        return "differs by no more than noise"
    if not costs:
        return f"gains on {gains}, with no cost beyond noise"
    return (
        f"gains on {gains}, and loses on {costs}"
        if gains
        else f"loses on {costs}, with no clear gain"
    )


def standing_words(result: Result, finalist: Finalist) -> str:
    standing = result.standing(finalist.candidate)
    if standing is None:
        return "could not be trained in the audit"
    if standing.verdict is Verdict.QUALIFIES:
        return VERDICT_WORDS[standing.verdict]
    further = (
        further_misses(result, standing, brief=True) if standing.tier is not Tier.MISSES else {}
    )
    return "; ".join(
        [state(result, standing, brief=True), *(f"on {k} it {v}" for k, v in further.items())]
    )


def search_outcome(result: Result) -> str:
    if (search := result.search) is None:
        return ""
    tries = count(len(search.trials), "trial")
    found = (search.finalist(standing.candidate) for standing in result.selection.ranking)
    ranked = [each for each in found if each]
    if not ranked:
        return f"Nothing better was found in {tries}: {_why_none(result, search)}"
    lead = max(ranked, key=lambda each: (each.better, _is_promising(result, each)))
    if search.baseline is None:
        return f"The first of its finalists, {lead.candidate}, {standing_words(result, lead)}."
    against = baseline_words(result, search)
    details = f"{trade(result, lead)}. It {standing_words(result, lead)}."
    if lead.better:
        better = f"{lead.candidate} is better under the criteria than {against}"
        return f"Of {tries}, {better}: it {details}"
    if _is_promising(result, lead):
        weigh = f"{lead.candidate} is an alternative to weigh against {against}"
        return f"Of {tries}, {weigh}: it {details}"
    return (
        f"Nothing better than {against}, was found in {tries}. To be better, a finalist must meet "
        f"the criteria, rank above it, and gain on {objective_words(result)} or where it falls "
        f"short. The first, {lead.candidate}, {details}"
    )


def _why_none(result: Result, search: Search) -> str:
    if search.finalists:
        return "no finalist could be trained in the audit."
    fates = Counter(trial.fate for trial in search.trials)
    text = f"none could be a finalist ({', '.join(f'{n:,} {fate}' for fate, n in fates.items())})."
    if search.failure:
        text += f" The first to fail did so with {search.failure}."
    if fates[Fate.NEARLY_CONSTANT] and result.data.base_rate and not result.data.amounts:
        share = rounded_share(result.data.base_rate)
        text += f" To search at the rate of the label, set threshold: {{share: {share}}}."
    return text
