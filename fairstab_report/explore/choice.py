"""Which trials lead: those to vary, those to measure again, and the finalists."""

import math
from collections.abc import Mapping
from itertools import islice

from fairstab_report.explore.scorecard import Scorecard
from fairstab_report.explore.trials import Trial
from fairstab_report.result.search import Reason
from fairstab_report.result.selection import Tier
from fairstab_report.selection.comparison import are_tied, paired_margin

Cards = Mapping[Trial, Scorecard]
# Steadiness that is bought with more of the ordering of people than this is not taken.
ORDERING_ROOM = 0.005
# Expected misses that differ by less than this, in half-widths of a range, are equally near.
NEAR = 0.05
# Reweighing takes the attribute to train, so it is not chosen for less of it than this.
PLAIN_BONUS = 0.001
# A further finalist must be steadier by this share, or less disparate by this much. A twin of the
# first would only widen every candidate's allowance for luck.
STEADIER, EVENER = 0.05, 0.005


def _or_last(value: float) -> float:
    return math.inf if math.isnan(value) else round(value, 10)


def _behind(card: Scorecard) -> float:
    return _or_last(-card.objective[0])


def _standing(card: Scorecard) -> tuple[Tier, float, float]:
    return card.tier, round(card.shortfall, 10) if card.misses else 0, _behind(card)


def _able(cards: Cards) -> Cards:
    return {trial: card for trial, card in cards.items() if not card.bar}


def _as_good(cards: Cards, best: Scorecard, tie_margin: float) -> Cards:
    """Those that tie with it on the objective or beat it, and miss no criterion that it meets."""

    def ties(card: Scorecard) -> bool:
        gain = card.objective[0] - best.objective[0]
        margin = paired_margin(card.objective, best.objective)
        return bool(gain > 0 or are_tied(gain, margin, tie_margin))

    return {
        trial: card
        for trial, card in cards.items()
        if card is best or (ties(card) and {*card.misses} <= {*best.misses})
    }


def _first(cards: Cards, tie_margin: float) -> Trial:
    """Within noise the objective picks by luck, so a tie goes to the sharper ordering."""
    lead = min(cards.values(), key=_standing)
    peers = {
        trial: card
        for trial, card in cards.items()
        if card.tier is lead.tier and (not lead.misses or card.shortfall <= lead.shortfall + NEAR)
    }
    tied = _as_good(peers, lead, tie_margin)

    def merit(trial: Trial) -> tuple[float, float]:
        plain = 0 if trial.level else PLAIN_BONUS
        return _or_last(-tied[trial].ordering - plain), _behind(tied[trial])

    return min(tied, key=merit)


def _steadiest(cards: Cards, best: Scorecard) -> Trial:
    sharp = [t for t, card in cards.items() if not card.ordering < best.ordering - ORDERING_ROOM]
    return min(
        sharp, key=lambda trial: (_or_last(cards[trial].unsteadiness), _behind(cards[trial]))
    )


def finalists(cards: Cards, tie_margin: float) -> dict[Trial, list[Reason]]:
    """Up to three, each with why. Among equals it is the earlier trial."""
    if not (cards := _able(cards)):
        return {}
    first = _first(cards, tie_margin)
    tied = _as_good(cards, cards[first], tie_margin)
    chosen = {first: [Reason.NEAREST if cards[first].misses else Reason.BEST]}
    steadiest = _steadiest(tied, cards[first])
    if cards[steadiest].unsteadiness < (1 - STEADIER) * _or_last(cards[first].unsteadiness):
        chosen[steadiest] = [Reason.STEADIEST]
    evenest = min(tied, key=lambda trial: (_or_last(tied[trial].disparity), _behind(tied[trial])))
    others = [_or_last(cards[trial].disparity) for trial in chosen if trial is not evenest]
    if evenest is not first and cards[evenest].disparity < min(others) - EVENER:
        chosen.setdefault(evenest, []).append(Reason.LEAST_DISPARATE)
    return chosen


def shortlist(cards: Cards, size: int, tie_margin: float) -> list[Trial]:
    """The finalists, then those that would be without them, and so on."""
    left, listed = dict(cards), list[Trial]()
    while len(listed) < size and (chosen := finalists(left, tie_margin)):
        listed += chosen
        left = {trial: card for trial, card in left.items() if trial not in chosen}
    return sorted(listed[:size], key=lambda trial: trial.number)


def best_on_objective(cards: Cards) -> Trial | None:
    return min(_able(cards) or cards, key=lambda trial: _behind(cards[trial]), default=None)


def _kind(trial: Trial) -> object:
    return trial.space.entry.get("type") or trial.space.name


def leaders(cards: Cards, tie_margin: float) -> Cards:
    """The trials to vary: the finalists so far, and two of each of the two leading types.

    One is its nearest to the criteria. The other is its best on the objective whatever it misses,
    since reweighing or leaving a feature out may mend that.
    """
    chosen, left = [*finalists(cards, tie_margin)], cards
    for _ in range(2):
        if best := best_on_objective(left):
            kind = {trial: card for trial, card in left.items() if _kind(trial) == _kind(best)}
            chosen += [best, *islice(finalists(kind, tie_margin), 1)]
            left = {trial: card for trial, card in left.items() if trial not in kind}
    return {trial: cards[trial] for trial in chosen}
