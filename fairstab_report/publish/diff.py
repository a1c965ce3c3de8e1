"""What changed between two audits."""

import json
from collections.abc import Callable, Iterator, Mapping

from fairstab_report.publish.changes import (
    Pair,
    beyond_noise,
    changed_references,
    pair_figures,
    repriced,
)
from fairstab_report.report.decisions import costs_words
from fairstab_report.report.page import environment
from fairstab_report.report.standings import VERDICT_WORDS
from fairstab_report.report.tables import PageTable, status_word, text_table
from fairstab_report.report.wording import interval, number, where
from fairstab_report.report.yardsticks import criterion_yardsticks, metric_yardstick
from fairstab_report.result.figures import OVERALL
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment

ABSENT = "(none)"


def compare(old: Result, new: Result) -> list[PageTable]:
    """One table for each kind of change, with no rows where there is none."""

    def changes(caption: str, facts: Callable[[Result], dict[str, str]]) -> PageTable:
        before, after = facts(old), facts(new)
        rows = [[key, before.get(key, ABSENT), after.get(key, ABSENT)] for key in before | after]
        return text_table(
            caption, ["What", "Old", "New"], [row for row in rows if row[1] != row[2]]
        )

    return [
        changes("Recommendation", _recommendation),
        _statuses(old, new),
        text_table(
            "Metrics beyond noise", ["Figure", "Old", "New", "Change"], list(_metrics(old, new))
        ),
        changes("Data", lambda result: _data(result, new)),
        changes("Config", lambda result: dict(_flatten(result.provenance.config))),
        changes("Versions", lambda result: result.provenance.versions),
    ]


def _recommendation(result: Result) -> dict[str, str]:
    chosen = result.recommended
    return {
        "Verdict": VERDICT_WORDS[result.verdict],
        "Recommended": chosen.name + ("" if chosen.settled else " (not settled)")
        if chosen
        else ABSENT,
    }


def _assessments(result: Result, name: str) -> dict[str, Assessment] | None:
    """By their criterion's label, since a new candidate can change its number."""
    if (standing := result.standing(name)) is None:
        return None
    labels = [criterion.label for criterion in result.selection.criteria]
    return {
        label if labels.count(label) == 1 else f"{label} ({assessment.criterion})": assessment
        for label, assessment in zip(labels, standing.assessments, strict=True)
    }


def _statuses(old: Result, new: Result) -> PageTable:
    rows = []
    for name in dict.fromkeys(candidate.name for candidate in (*new.candidates, *old.candidates)):
        before, after = _assessments(old, name), _assessments(new, name)
        if before is None or after is None:
            if before != after:
                rows.append(
                    [
                        name,
                        *("not ranked" if side is None else "ranked" for side in (before, after)),
                    ]
                )
            continue
        for label in before | after:
            words = [
                status_word(side[label]) if label in side else ABSENT for side in (before, after)
            ]
            if words[0] != words[1]:
                group = where(new, after[label]) if label in after else ""
                rows.append(
                    [f"{name}: {label}", words[0], f"{words[1]} ({group})" if group else words[1]]
                )
    return text_table("Statuses", ["Criterion", "Old", "New"], rows)


def _metrics(old: Result, new: Result) -> Iterator[list[str]]:
    roles, everywhere = new.roles, [OVERALL, *new.attribute_names]
    parity = (roles.impact, *roles.error_gaps, roles.stability_parity)
    yardsticks = [
        *criterion_yardsticks(new),
        *(metric_yardstick(new, name, everywhere) for name in (*roles.by_group, roles.spread)),
        *(metric_yardstick(new, name) for name in parity),
    ]
    for name in (
        standing.candidate for standing in new.selection.ranking if old.standing(standing.candidate)
    ):
        distinct: dict[str, Pair] = {}
        for pair in pair_figures(old, name, name, yardsticks):
            distinct.setdefault(pair.name, pair)  # A criterion's yardstick comes first, and stays.
        for pair in beyond_noise(list(distinct.values())):
            yield [
                f"{name}: {pair.name}",
                *(f"{number(f.value)} ({interval(f)})" for f in (pair.old, pair.new)),
                pair.verdict,
            ]
    if any(repriced(old, yardstick) for yardstick in yardsticks):
        yield ["Costs", costs_words(old), costs_words(new), "cost is not compared"]
    for attribute, (before, after) in changed_references(old, new).items():
        yield [
            f"Reference of {attribute}",
            before,
            after,
            "its parity figures are not compared",
        ]


def _data(result: Result, new: Result) -> dict[str, str]:
    """A group that the `new` audit has is named as there, so that its two counts are compared."""
    data = result.data
    facts = {
        "Source": data.source,
        "SHA-256": data.sha256,
        "Rows used": f"{data.rows_used:,}",
        "People told apart by": data.person or "row",
        "Favorable outcome": data.favorable,
    }
    facts |= {f"SHA-256 of {name}": digest for name, digest in data.test_set_hashes.items()}
    for attribute in data.attributes:
        for group in attribute.groups:
            label = new.group_label(attribute.name, group.name)
            named = f"{attribute.name}: {group.label if label == group.name else label}"
            facts[f"People of {named}"] = f"{group.people:,}"
            if group.values:
                facts[f"Values of {named}"] = ", ".join(group.values)
        facts[f"People of unknown {attribute.name}"] = f"{attribute.unknown:,}"
    return facts | {f"Feature {feature.name}": feature.treatment for feature in data.features}


def _flatten(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _flatten(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        for at, item in enumerate(value):
            yield from _flatten(item, f"{path}[{at}]")
    else:
        yield path, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def diff_lines(tables: list[PageTable]) -> Iterator[str]:
    for table in tables:
        yield f"{table.caption}:" if table.rows else f"{table.caption}: no change"
        for row in table.rows:
            old, new, *remark = (cell.text for cell in row.cells)
            yield f"  {row.head.text}: {old} -> {new}" + "".join(f", {text}" for text in remark)


def diff_page(old: Result, new: Result, tables: list[PageTable]) -> bytes:
    return (
        environment()
        .get_template("diff.html")
        .render(title=f"Changes: {new.title}", old=old, new=new, tables=tables)
        .encode()
    )
