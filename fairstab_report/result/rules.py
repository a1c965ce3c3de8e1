"""How a candidate's scores become decisions."""

from enum import StrEnum

from fairstab_report.result.record import Record


class RuleKind(StrEnum):
    # No cut-off is ours to apply.
    NONE = "none"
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


class DecisionRule(Record):
    """What was asked for, and once it is applied, what came of it.

    Attributes:
        value: the cut-off or the share that the config gives.
        metric: the one that the cut-off is best on.
        model: the one whose share it matches, or would match if it could.
        default: whether the config left the choice to us.
        wanted: the share of positive decisions that it aims for.
        share: the share that it gave, on the rows that the candidate is judged on.
        missed: whether the two are far apart.
        cut_off: one that was found and not given: its median over splits, rounded.
    """

    kind: RuleKind
    value: float | None = None
    metric: str | None = None
    model: str | None = None
    default: bool = False
    wanted: float | None = None
    share: float | None = None
    missed: bool = False
    cut_off: float | None = None
