"""What came of the search, in words."""

from collections import Counter

from fairstab_report.report.standings import VERDICT_WORDS, further_misses, objective_words, state
from fairstab_report.report.wording import count, join, lower_first
from fairstab_report.result.model import Result
from fairstab_report.result.rules import rounded_share
from fairstab_report.result.search import Effect, Fate, Finalist, Search
from fairstab_report.result.selection import Tier, Verdict


def baseline_words(result: Result, search: Search) -> str:
    if result.selection.incumbent:
        return f"{search.baseline}, the deployed model"
    plain = sum(not (each.level or each.found) for each in result.candidates)
    return f"{search.baseline}, the {'highest ranked ' if plain > 1 else ''}plain model"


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
    lead = next((each for each in ranked if each.better), ranked[0])
    if search.baseline is None:
        return f"The first of its finalists, {lead.candidate}, {standing_words(result, lead)}."
    against = baseline_words(result, search)
    details = f"{trade(result, lead)}. It {standing_words(result, lead)}."
    if lead.better:
        better = f"{lead.candidate} is better under the criteria than {against}"
        return f"Of {tries}, {better}: it {details}"
    return (
        f"Nothing better than {against}, was found in {tries}. Better means meeting the criteria, "
        f"and gaining on {objective_words(result)} or where {search.baseline} falls short. The "
        f"first finalist, {lead.candidate}, {details}"
    )


def _why_none(result: Result, search: Search) -> str:
    if search.finalists:
        return "no finalist could be trained in the audit."
    fates = Counter(trial.fate for trial in search.trials)
    text = f"none could be a finalist ({', '.join(f'{n:,} {fate}' for fate, n in fates.items())})."
    if fates[Fate.NEARLY_CONSTANT] and result.data.base_rate:
        share = rounded_share(result.data.base_rate)
        text += f" To search at the rate of the label, set threshold: {{share: {share}}}."
    return text
