"""The method as it was run, and the glossary."""

from dataclasses import dataclass, replace

from pydantic import JsonValue

from fairstab_report.report.decisions import rule_words
from fairstab_report.report.tables import PageTable, text_table
from fairstab_report.report.wording import join, percent
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import TEST
from fairstab_report.result.model import Result

BETTER = {"higher": "higher", "lower": "lower", "none": "neither", "equal": "nearer 0"}


@dataclass(frozen=True)
class MethodSection:
    glossary: PageTable
    fits: PageTable | None


def build(result: Result) -> MethodSection:
    computed = {
        figure.metric
        for candidate in result.candidates
        for figure in candidate.figures.get(TEST, ())
    }
    metrics = [metric for metric in result.metrics.values() if metric.name in computed]
    glossary = [[m.label, m.meaning, BETTER[m.direction]] for m in metrics if m.name == m.base]
    glossary += [
        [f"…{m.label.removeprefix(result.metrics[m.base].label)}", m.meaning, f"nearer {m.ideal:g}"]
        for m in metrics
        if m.base == result.roles.rate and m.name != m.base
    ]
    fits = [
        [c.name, c.type, _rule(result, c), str(c.members or ""), _tuned(c.tuned)]
        for c in result.candidates
        if c.members or c.rule
    ]
    columns = ["Candidate", "Type", "Decision", "Members", "Chosen by tuning"]
    table = text_table("The candidates", columns, fits)
    for at, heading in enumerate(columns):
        if at and not any(row[at] for row in fits):
            table = table.without(heading)
    return MethodSection(
        replace(
            text_table("Metrics", ["Metric", "Meaning", "Better"], glossary), style="text glossary"
        ),
        table if fits and (len(fits) > 1 or result.method.trained) else None,
    )


def _rule(result: Result, candidate: CandidateRecord) -> str:
    if (rule := candidate.rule) is None or result.data.amounts:
        return ""
    share = "" if rule.share is None else f": {percent(rule.share, 1)} positive"
    return f"It {rule_words(rule, result.metrics)}{share}"


def _tuned(settings: list[dict[str, JsonValue]]) -> str:
    keys = settings[0] if settings else ()
    return "; ".join(
        f"{key}: {join(dict.fromkeys(str(setting[key]) for setting in settings))}" for key in keys
    )
