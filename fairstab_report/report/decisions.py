"""A candidate's decision rule in words."""

from collections.abc import Mapping

from fairstab_report.report.wording import lower_first, number, percent, share_of_rows, short
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.model import Result
from fairstab_report.result.rules import DecisionRule, RuleKind

# Splits whose shares lie further apart than this are not told by their mean alone.
WIDE_SPAN = 0.1


def rule_sentence(result: Result, name: str) -> str:
    """How the candidate decides, and what share that calls positive. Empty if it is not stored."""
    rule = result.candidate(name).rule
    if rule is None or rule.kind is RuleKind.AMOUNT:
        return ""
    if rule.kind is RuleKind.NONE:
        return (
            f"{name} is a score with no threshold. It decides nothing, so groups are compared on "
            "how often they score more favorably than the median."
        )
    cut_off = "" if rule.cut_off is None else f", at a cut-off of about {number(rule.cut_off)}"
    costs = f", with {costs_words(result)}" if rule.metric and result.method.costs else ""
    members = f" Each member {rule_words(rule.members, result.metrics)}." if rule.members else ""
    called = ""
    if rule.share is not None:
        share = share_words(rule, result.data.weight)
        called = f" It predicts {result.data.positive} for {share}{cut_off}."
    return f"{name} {rule_words(rule, result.metrics)}{costs}.{called}{members}"


def share_words(rule: DecisionRule, weight: str | None) -> str:
    words = share_of_rows(rule.share, weight)
    least, most = rule.share_span or (0, 0)
    if most - least > WIDE_SPAN or (rule.missed and most > least):
        words += f" ({percent(least, 1)} to {percent(most, 1)} in single splits)"
    return words


def rule_words(rule: DecisionRule, metrics: Mapping[str, MetricInfo]) -> str:
    """The rest of a sentence about a candidate."""
    match rule.kind:
        case RuleKind.ABOVE:
            return f"calls a score above {short(rule.value or 0)} positive"
        case RuleKind.AT_LEAST:
            return f"calls a score of {short(rule.value or 0)} or more positive"
        case RuleKind.SHARE:
            top = short(round(100 * (rule.value or 0), 2))
            return f"is asked to call the top {top}% of scores positive"
        case RuleKind.MATCH:
            return (
                f"is asked to call the same share of those tested positive as {rule.model} does, "
                "by top score"
            )
        case RuleKind.BEST:
            metric = lower_first(metrics[rule.metric or ""].label)
            return f"uses the cut-off with the best {metric} on training rows"
        case RuleKind.RECORDED:
            return "is audited on its recorded decisions"
        case RuleKind.RANDOM:
            return "decides at random, by chances that its intervention sets"
        case RuleKind.OWN:
            return "decides by its own predict"
        case RuleKind.AMOUNT:
            return "gives an amount"
        case RuleKind.NONE:
            return "decides nothing"


def costs_words(result: Result) -> str:
    costs = result.method.costs
    return (
        f"a false negative costing {short(costs['false_negative'])} and a false positive "
        f"{short(costs['false_positive'])}"
    )
