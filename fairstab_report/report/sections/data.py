"""Where the data came from, who is in it, and what was done to each column."""

from dataclasses import dataclass, replace

from fairstab_report.report.segments import control_words
from fairstab_report.report.tables import (
    Cell,
    PageTable,
    TableRow,
    headings,
    number_cell,
    percent_cell,
)
from fairstab_report.report.wording import join, notes, people, share_of_rows
from fairstab_report.result.data import LABELLED_VALUES, DataInfo
from fairstab_report.result.figures import EVERYONE, TEST
from fairstab_report.result.findings import FindingKind
from fairstab_report.result.model import Result

FINDINGS = (FindingKind.COPY, FindingKind.PROXY, FindingKind.LEAK, FindingKind.DUPLICATES)


@dataclass(frozen=True)
class DataSection:
    facts: dict[str, str | None]
    tables: list[PageTable]
    findings: list[str]


def build(result: Result) -> DataSection:
    data = result.data
    return DataSection(
        facts=_facts(result),
        tables=[_groups(data), _features(data)] if data.features else [_groups(data)],
        findings=[finding.text for finding in result.findings if finding.kind in FINDINGS],
    )


def _facts(result: Result) -> dict[str, str | None]:
    data = result.data
    source, positive = data.source, data.positive
    rows = f"{data.rows_read:,} read, {data.rows_used:,} used"
    if data.synthetic:
        source += " (synthetic: no row is a real person)"
    if data.left_out:
        rows += f". Left out: {join(f'{n:,} ({reason})' for reason, n in data.left_out.items())}"
    if data.base_rate is not None and not data.amounts:
        positive += f", true of {share_of_rows(data.base_rate, data.weight)}"
    scored = result.method.people
    return {
        "Source": source,
        "Described as": result.about.get("data_source"),
        "Rows": rows,
        "People": data.person and f"{data.people:,}, told apart by {data.person}",
        "Positive class": None if data.amounts else positive,
        "Favorable outcome": data.favorable,
        "True amounts" if data.amounts else "True labels": data.target
        or "none, so error metrics are left out",
        "Weights": data.weight and f"{data.weight}, in every figure; models are fitted unweighted",
        "Segments": join((f"{s.name} ({people(s.people)})" for s in data.segments), 30),
        "Controls": join(map(control_words, data.controls), len(data.controls) + 1),
        "People scored": join(
            f"{people(n)} {'by recorded models' if name == EVERYONE else f'in {name}'}"
            for name, n in scored.items()
            if scored != {TEST: data.people}
        ),
    }


def _features(data: DataInfo) -> PageTable:
    alike: dict[tuple[str, int], list[str]] = {}
    for feature in data.features:
        alike.setdefault((feature.treatment, feature.missing), []).append(feature.name)
    rows = [
        TableRow(Cell(", ".join(names)), [Cell(treatment, style="left"), Cell(f"{missing:,}")])
        for (treatment, missing), names in alike.items()
    ]
    columns = [Cell("Columns"), Cell("Treatment", style="left"), Cell("Missing values")]
    table = PageTable("Features", columns, rows)
    return table if any(f.missing for f in data.features) else table.without("Missing values")


def _groups(data: DataInfo) -> PageTable:
    def row(head: Cell, size: int, rows: str, base_rate: Cell) -> TableRow:
        return TableRow(
            head, [Cell(f"{size:,}"), percent_cell(size / data.people), Cell(rows), base_rate]
        )

    def shown(mean: float | None) -> Cell:
        return number_cell(mean) if data.amounts and mean is not None else percent_cell(mean)

    lines, last = [], "Mean true amount" if data.amounts else "Base rate"
    for attribute in data.attributes:
        for group in attribute.groups:
            role = "reference" if group.name == attribute.reference else ""
            more = join(group.values, 21) if len(group.values) > LABELLED_VALUES else ""
            head = Cell(f"{attribute.name}: {group.label}", notes(more, role))
            lines.append(row(head, group.people, f"{group.rows:,}", shown(group.base_rate)))
        if attribute.unknown:
            head = Cell(f"{attribute.name}: unknown", join(attribute.unknown_values))
            rows = data.rows_used - sum(group.rows for group in attribute.groups)
            lines.append(
                row(head, attribute.unknown, "" if attribute.overlapping else f"{rows:,}", Cell(""))
            )
    columns = headings("Group", "People", "Share of people", "Rows")
    columns.append(Cell(last, f"weighted by {data.weight}" if data.weight else ""))
    table = PageTable("Groups in the data", columns, lines, "flat")
    remarks = [
        f"The counts of {each.name} are expected ones, and its means are weighted."
        if each.estimated
        else f"Someone who is in several groups of {each.name} counts in each."
        for each in data.attributes
        if each.overlapping
    ]
    if data.people == data.rows_used:
        table = table.without("Rows")
    else:
        remarks.append("Someone whose rows are in several groups counts in each.")
    table = replace(table, notes=remarks)
    return table if data.target else table.without(last)
