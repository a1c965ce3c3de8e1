"""A candidate's decision rule in words."""

from collections.abc import Mapping

from fairstab_report.report.wording import lower_first, number, percent, short
from fairstab_report.result.metrics import MetricInfo
from fairstab_report.result.model import Result
from fairstab_report.result.rules import DecisionRule, RuleKind


def rule_sentence(result: Result, name: str) -> str:
    """How the candidate decides, and what share that calls positive. Empty if it is not stored."""
    rule = result.candidate(name).rule
    if rule is None:
        return ""
    if rule.kind is RuleKind.NONE:
        return (
            f"{name} is a score with no threshold. It decides nothing, so groups are compared on "
            "how often they score more favorably than the median."
        )
    cut_off = "" if rule.cut_off is None else f", at a cut-off of about {number(rule.cut_off)}"
    costs = f", with {costs_words(result)}" if rule.metric and result.method.costs else ""
    return (
        f"{name} {rule_words(rule, result.metrics)}{costs}. It predicts {result.data.positive} for "
        f"{percent(rule.share, 1)} of rows{cut_off}."
    )


def rule_words(rule: DecisionRule, metrics: Mapping[str, MetricInfo]) -> str:
    """The rest of a sentence about a candidate."""
    match rule.kind:
        case RuleKind.ABOVE:
            return f"calls a score above {short(rule.value or 0)} positive"
        case RuleKind.AT_LEAST:
            return f"calls a score of {short(rule.value or 0)} or more positive"
        case RuleKind.SHARE:
            return f"is asked to call the top {short(100 * (rule.value or 0))}% of scores positive"
        case RuleKind.MATCH:
            return f"is asked to call the same share positive as {rule.model} does, by top score"
        case RuleKind.BEST:
            metric = lower_first(metrics[rule.metric or ""].label)
            return f"uses the cut-off with the best {metric} on training rows"
        case RuleKind.RECORDED:
            return "is audited on its recorded decisions"
        case RuleKind.RANDOM:
            return "decides at random, by chances that its intervention sets"
        case RuleKind.OWN:
            return "decides by its own predict"
        case RuleKind.NONE:
            return "decides nothing"


def costs_words(result: Result) -> str:
    costs = result.method.costs
    return (
        f"a false negative costing {short(costs['false_negative'])} and a false positive "
        f"{short(costs['false_positive'])}"
    )
