"""How a candidate's scores become decisions."""

from enum import StrEnum

from fairstab_report.result.record import Record


class RuleKind(StrEnum):
    # No cut-off is ours to apply.
    NONE = "none"
    AMOUNT = "amount"
    RECORDED = "recorded"
    OWN = "own"
    RANDOM = "random"
    # The forms of `threshold`
    ABOVE = "above"
    AT_LEAST = "at_least"
    SHARE = "share"
    MATCH = "match"
    BEST = "best"


# Those whose cut-off is given, and those whose cut-off is found for each fit.
FIXED = (RuleKind.ABOVE, RuleKind.AT_LEAST)
FOUND = (RuleKind.SHARE, RuleKind.MATCH, RuleKind.BEST)


def share_slack(share: float) -> float:
    """How far another share may lie from this one and count as the same."""
    return min(0.02, 0.1 * min(share, 1 - share))


def rounded_share(share: float) -> float:
    """A share to write in a config: the rarer side keeps two digits, so it is never 0 or 1."""
    rarer = float(f"{min(share, 1 - share):.2g}")
    return rarer if share < 0.5 else round(1 - rarer, 10)


class DecisionRule(Record):
    """What was asked for, and once it is applied, what came of it.

    Attributes:
        value: the cut-off or the share that the config gives.
        metric: the one that the cut-off is best on.
        model: the one whose share it matches, or would match if it could.
        default: whether the config left the choice to us.
        wanted: the share of positive decisions that it aims for.
        share: the share that it gave, on the rows that the candidate is judged on.
        share_span: the least and the most of that in a split.
        missed: whether in the usual split it is far from the share that it aims for.
        members: the rule of a recorded model's members, beside its recorded decisions.
        cut_off: one that was found and not given: its median over splits, rounded.
    """

    kind: RuleKind
    value: float | None = None
    metric: str | None = None
    model: str | None = None
    default: bool = False
    wanted: float | None = None
    share: float | None = None
    share_span: tuple[float, float] | None = None
    missed: bool = False
    members: "DecisionRule | None" = None
    cut_off: float | None = None
