"""Where the data came from, who is in it, and what was done to each column."""

from typing import Any

from fairstab_report.report.formats import count, join, percent
from fairstab_report.report.tables import Cell, Row, Table, headings
from fairstab_report.result.model import Result


def build(result: Result) -> dict[str, Any]:
    data = result.data
    left_out = join(f"{rows:,} ({reason})" for reason, rows in data.left_out.items())
    facts = {
        "Source": data.source + " (synthetic: no row is a real person)" * data.synthetic,
        "Described as": result.about.get("data_source"),
        "Rows": f"{data.rows_read:,} read, {data.rows_used:,} used"
        + f". Left out: {left_out}" * bool(left_out),
        "Positive class": data.positive
        + (f", true of {percent(data.base_rate, 1)} of rows" if data.base_rate is not None else ""),
        "Favorable outcome": data.favorable,
        "True labels": data.target or "none, so error metrics are left out",
        "Weights": data.weight and f"{data.weight}, in every figure; models are fitted unweighted",
        "People scored": join(
            f"{count(n, 'person', 'people')} in {name}" for name, n in result.method.people.items()
        ),
    }
    features = [
        Row(Cell(f.name), [Cell(f.treatment, style="left"), Cell(f"{f.missing:,}")])
        for f in data.features
    ]
    columns = [Cell("Column"), Cell("Treatment", style="left"), Cell("Missing values")]
    return {
        "facts": facts,
        "tables": [_groups(result), *([Table("Features", columns, features)] if features else [])],
        "findings": [
            finding.text
            for finding in result.findings
            if finding.kind in ("proxy", "leak", "duplicates")
        ],
    }


def _groups(result: Result) -> Table:
    data, rows = result.data, []

    def row(head: Cell, size: int, base_rate: str) -> Row:
        return Row(
            head,
            headings(
                f"{size:,}", percent(size / data.rows_used, 1), *[base_rate] * bool(data.target)
            ),
        )

    for attribute in data.attributes:
        for group in attribute.groups:
            note = "; ".join(
                filter(
                    None, [join(group.values), "reference" * (group.name == attribute.reference)]
                )
            )
            rows.append(
                row(
                    Cell(f"{attribute.name}: {group.name}", note),
                    group.rows,
                    percent(group.base_rate, 1),
                )
            )
        if attribute.unknown:
            rows.append(row(Cell(f"{attribute.name}: unknown"), attribute.unknown, ""))
    return Table(
        "Groups in the data",
        headings("Group", "Rows", "Share", *["Base rate"] * bool(data.target)),
        rows,
    )
