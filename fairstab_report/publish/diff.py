"""What changed between two audits."""

import json
from collections.abc import Callable, Iterator, Mapping

from fairstab_report.publish.changes import (
    Pair,
    Redefinitions,
    accepted_ranges,
    beyond_noise,
    controls_of,
)
from fairstab_report.report.decisions import costs_words
from fairstab_report.report.page import environment
from fairstab_report.report.standings import VERDICT_WORDS
from fairstab_report.report.tables import PageTable, status_word, text_table
from fairstab_report.report.wording import (
    accepted,
    interval,
    join,
    lower_first,
    number,
    range_words,
    where,
)
from fairstab_report.report.yardsticks import (
    Yardstick,
    criterion_yardsticks,
    metric_yardstick,
    title_of,
)
from fairstab_report.result.figures import ALL_ROWS, OVERALL, within
from fairstab_report.result.model import Result
from fairstab_report.result.selection import Assessment

ABSENT = "(none)"
NOT_COMPARED = "not compared"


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
        changes("Config", _config),
        changes("Versions", lambda result: result.provenance.versions),
    ]


def _recommendation(result: Result) -> dict[str, str]:
    chosen, recommended = result.recommended, ABSENT
    if chosen:
        verdict = VERDICT_WORDS[result.selection.ranking[0].verdict]
        recommended = chosen.name if chosen.settled else f"{chosen.name} ({verdict})"
    return {
        "Under review": result.subject,
        "Verdict": VERDICT_WORDS[result.verdict],
        "Recommended": recommended,
    }


def _counterparts(old: Result, new: Result) -> dict[str, tuple[str, str]]:
    """The two models under review, whatever their names, and then those of the same name."""
    pairs = [(old.subject, new.subject), *((c.name, c.name) for c in new.candidates)]
    return {
        after if before == after else f"{after} (was {before})": (before, after)
        for before, after in pairs
        if old.standing(before) and new.standing(after)
    }


def _assessments(result: Result, name: str) -> dict[str, Assessment]:
    """By what their criterion is on, since its number changes with the others."""
    standing, criteria = result.standing(name), result.selection.criteria
    assert standing
    labels = [
        c.label
        if c.behind_best or c.within
        else title_of(result.metrics[c.metric], [", ".join(sorted(c.attributes))])
        for c in criteria
    ]
    labels = [
        label if labels.count(label) == 1 else f"{label}, {accepted(criterion)}"
        for label, criterion in zip(labels, criteria, strict=True)
    ]
    places = {"": standing.assessments} | {
        f", on {k}": v for k, v in standing.confirmations.items()
    }
    return {
        label + place: assessment
        for place, assessments in places.items()
        for label, assessment in zip(labels, assessments, strict=True)
    }


def _statuses(old: Result, new: Result) -> PageTable:
    rows, counterparts = [], _counterparts(old, new)
    for title, names in counterparts.items():
        before, after = _assessments(old, names[0]), _assessments(new, names[1])
        for label in before | after:
            words = [
                status_word(side[label]) if label in side else ABSENT for side in (before, after)
            ]
            if words[0] != words[1]:
                group = where(new, after[label]) if label in after else ""
                rows.append(
                    [f"{title}: {label}", words[0], f"{words[1]} ({group})" if group else words[1]]
                )
    paired = {name for names in counterparts.values() for name in names}
    for name in dict.fromkeys(c.name for c in (*new.candidates, *old.candidates)):
        ranked = ["ranked" if side.standing(name) else "not ranked" for side in (old, new)]
        if name not in paired and ranked[0] != ranked[1]:
            rows.append([name, ranked[0], f"{ranked[1]}, not compared"])
    return text_table("Statuses", ["Criterion", "Old", "New"], rows)


def _compared_metrics(old: Result, new: Result) -> list[str]:
    """Those of the main tables, of an annex, and of the old criteria. `new` may lack the last."""
    roles = new.roles
    names = [*roles.by_group, *roles.group_errors, roles.spread, *roles.error_gaps]
    names += [roles.stability_parity, *(criterion.metric for criterion in old.selection.criteria)]
    names += [m.name for m in new.metrics.values() if m.family == "outcome" and m.name == m.base]
    return list(dict.fromkeys(names))


def _yardsticks(new: Result, metrics: list[str]) -> list[Yardstick]:
    """Those of its criteria, and one for each of the metrics that it has, on every attribute."""
    segments = ["", *(segment.name for segment in new.data.segments)]
    everywhere = [
        within(a, segment) for segment in segments for a in (OVERALL, *new.attribute_names)
    ]
    known = (name for name in metrics if name in new.metrics)
    return [*criterion_yardsticks(new), *(metric_yardstick(new, n, everywhere) for n in known)]


def _metrics(old: Result, new: Result) -> Iterator[list[str]]:
    metrics, redefined = _compared_metrics(old, new), Redefinitions(old, new)
    yardsticks, counterparts = _yardsticks(new, metrics), _counterparts(old, new)
    for title, (before, after) in counterparts.items():
        distinct: dict[str, Pair] = {}
        for pair in redefined.pair_figures(before, after, yardsticks):
            distinct.setdefault(pair.name, pair)  # A criterion's yardstick comes first, and stays.
        for pair in beyond_noise(list(distinct.values())):
            yield [
                f"{title}: {pair.name}",
                *(f"{number(f.value)} ({interval(f)})" for f in (pair.old, pair.new)),
                pair.verdict,
            ]
    if (old.subject, new.subject) in counterparts.values():
        yield from _one_sided(old, new, {*metrics, *(each.metric.name for each in yardsticks)})
    else:
        states = ("ranked" if side.standing(side.subject) else "not trained" for side in (old, new))
        yield ["The model under review", *states, NOT_COMPARED]
    if any(map(redefined.repriced, yardsticks)):
        yield ["Costs", costs_words(old), costs_words(new), "cost is not compared"]
    if any(map(redefined.recontrolled, yardsticks)):
        yield ["Controls", controls_of(old), controls_of(new), "the adjusted gap is not compared"]
    for what, (before, after) in redefined.outcome.items():
        yield [f"The {what}", before, after, "the figures are not compared"]
    for attribute, moved in redefined.sides.items():
        yield [
            f"Groups of {attribute}",
            "as they were",
            join(moved),
            "their figures are not compared",
        ]
    for attribute, (before, after) in redefined.references.items():
        yield [f"Reference of {attribute}", before, after, "its parity figures are not compared"]


def _one_sided(old: Result, new: Result, metrics: set[str]) -> Iterator[list[str]]:
    """The figures of the model under review that only one of the audits has."""
    sides = []
    for result in (old, new):
        record = result.candidate(result.subject)
        sides.append(
            {
                (f.metric, f.attribute, f.group.casefold()): (
                    result.metrics[f.metric].label,
                    where(result, f) or "everyone",
                )
                for f in record.figures[record.judged_on]
                if f.metric in metrics and f.rows == ALL_ROWS and f.value is not None
            }
        )
    for has, lacks in (sides, sides[::-1]):
        words = ["measured" if side is has else "not measured" for side in sides]
        by_group: dict[str, list[str]] = {}
        for label, group in (names for key, names in has.items() if key not in lacks):
            by_group.setdefault(group, []).append(lower_first(label))
        by_metrics: dict[str, list[str]] = {}
        for group, labels in by_group.items():
            by_metrics.setdefault(join(labels), []).append(group)
        for listed, groups in by_metrics.items():
            yield [f"For {join(groups)}: {listed}", *words, NOT_COMPARED]


def _config(result: Result) -> dict[str, str]:
    """Criteria go by what they are on, and not by their place in the list."""
    rest = {key: value for key, value in result.provenance.config.items() if key != "criteria"}
    return dict(_flatten(rest)) | {
        f"Criterion: {title_of(result.metrics[metric], [attribute])}": range_words(*ends)
        for (metric, attribute), ends in accepted_ranges(result, result.subject).items()
    }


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
