"""The result as one long table: metrics.csv, the `metrics` DataFrame and the database's rows."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from fairstab_report.result.model import Result


class MetricRow(NamedTuple):
    model: str
    intervention: str
    level: float
    test_set: str
    split: str
    attribute: str
    group: str
    rows: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    segment: str


def table_rows(result: Result) -> Iterator[MetricRow]:
    for candidate in result.candidates:
        for test_set, figures in candidate.figures.items():
            seeds = [str(seed) for seed in result.seeds(candidate, test_set)]
            who = (candidate.model, candidate.intervention, candidate.level, test_set)
            for f in figures:
                attribute, segment = result.scope(f.attribute)
                what = (attribute, f.group, f.rows, f.metric)
                low, high = (None, None) if f.value is None else f.limits
                yield MetricRow(*who, "all", *what, f.value, low, high, f.n, segment)
                for seed, value, n in zip(seeds, f.split_values, f.split_n, strict=True):
                    yield MetricRow(*who, seed, *what, value, None, None, n, segment)


def as_cell(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return (
        "'" + text
        if re.match(r"\s*[=+\-@]|[\t\r]", text) and not re.fullmatch(r"[-+]?\d+(\.\d+)?", text)
        else text
    )


def to_csv(result: Result) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(MetricRow._fields)
    cell = cache(as_cell)
    for row in table_rows(result):
        model, intervention, level, test_set, split, attribute, group, *rest, segment = row
        who = (cell(model), cell(intervention), f"{level:g}", cell(test_set), split)
        writer.writerow((*who, cell(attribute), cell(group), *rest, cell(segment)))
    return text.getvalue().encode()
