"""Writes a first config for a data file."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from fairstab_report.config.schema import Group
from fairstab_report.data.attributes import without_unknowns
from fairstab_report.data.columns import Table
from fairstab_report.data.values import TRUTH, name_key, value_key

# A numeric attribute with more values than this is put into bins.
FEW_VALUES = 12
AGE_BINS = (25, 60)

TEMPLATE = """\
# Check it with `fairstab run {name} --dry-run`. docs/config.md explains every key.
title: {title}
data:
{data}
groups:  # Protected attributes. Models do not see these columns.
{groups}
{intersections}{models}
# Without criteria, labelled defaults apply. Set your own like this:
# criteria:
#   - {{metric: impact_ratio, group: {group}, min: 0.8}}
"""
DEFAULT_MODELS = """\
# Without models, logistic regression, a random forest and LightGBM are compared. For example:
# models:
#   forest: {{type: random_forest, search: {{max_depth: [5, 10]}}}}
# interventions:
#   - {{type: reweighing, group: {group}}}"""


def _yaml(value: object) -> str:
    """One line of YAML, with quotes around any text that could be read as something else."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if (
        re.fullmatch(r"[A-Za-z_][\w./-]*|-?(0|[1-9]\d{0,14})", str(value))
        and str(value).lower() != "null"
    ):
        return str(value)
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()


def scaffold(
    table: Table,
    paths: tuple[Path, Path],
    *,
    target: str | None,
    decision: str | None,
    favorable: str,
    positive: Sequence[str],
    groups: Sequence[str],
    sheet: str | None,
    person: str | None,
) -> str:
    """`paths` are those of the data and of the config.

    A group is COLUMN, or COLUMN=PRIVILEGED VALUE.
    """
    data_path, config_path = paths
    outcome = table.column(target or decision or "", "--target" if target else "--decision")
    found = outcome.categories(outcome=True)
    yes_no = set(found.keys) <= TRUTH.keys() and value_key(favorable) in TRUTH
    if not yes_no:
        favorable = found.names[found.position(favorable, "--favorable", outcome.name)]
        positive = positive or [favorable]
    columns = dict(_split_group(table, group) for group in groups)
    mixed = [] if decision else _mixed_columns(table, {outcome.name, *columns})
    keys = {
        "path": _path_from(config_path, data_path),
        "sheet": (sheet, ""),
        "target": (target and outcome.name, "the true labels"),
        "positive": (
            positive[0] if len(positive) == 1 else list(positive),
            "the label that models detect",
        ),
        "favorable": (favorable, "the outcome that people want"),
        "person": (person, "rows with the same value are one person; none makes each row one"),
        "categorical": (mixed, "these mix numbers and text"),
    }
    data = [
        f"  {key}: {_yaml(value)}" + (f"  # {remark}" if remark else "")
        for key, (value, remark) in keys.items()
        if value
    ]
    if not decision:
        data.append("  drop: []  # columns that are not known when the decision is made")
    names = [_yaml(name) for name in columns]
    models = DEFAULT_MODELS.format(group=names[0])
    if decision:
        models = (
            "models:\n  deployed: "
            f"{{type: recorded, decision: {_yaml(table.resolve(decision, '--decision'))}}}"
        )
    return TEMPLATE.format(
        name=" ".join(config_path.name.split()),
        title=_yaml(f"Audit of {data_path.name}"),
        data="\n".join(data),
        groups="\n".join(
            _group_line(table, name, privileged) for name, privileged in columns.items()
        ),
        intersections=f"# intersections: [[{names[0]}, {names[1]}]]\n" if len(names) > 1 else "",
        models=models,
        group=names[0],
    )


def _path_from(config: Path, data: Path) -> tuple[str, str]:
    """How the config names the data, and a remark on that."""
    try:
        relative = os.path.relpath(data.resolve(), config.resolve().parent)
    except ValueError:  # On Windows, no relative path leads to another drive.
        return data.resolve().as_posix(), ""
    return Path(relative).as_posix(), "relative to this file"


def _split_group(table: Table, group: str) -> tuple[str, str]:
    name, _, privileged = (group, "", "") if table.has(group) else group.partition("=")
    return table.resolve(name, "--group"), privileged.strip()


def _mixed_columns(table: Table, taken: set[str]) -> list[str]:
    """Columns such as 0, 1, 2, 3+ : a few values, mostly numbers."""
    columns = (
        table.column(name)
        for name in table.names
        if name not in taken and not table.is_ambiguous(name)
    )
    return [
        column.name for column in columns if column.has_strays and column.filled.sum() <= FEW_VALUES
    ]


def _group_line(table: Table, name: str, privileged: str) -> str:
    column = without_unknowns(table, name, Group())
    if privileged:
        return f"  {_yaml(name)}: {{privileged: {_yaml([privileged])}}}"
    if column.is_numeric and column.filled.sum() > FEW_VALUES:
        numbers = column.numbers()
        edges = [
            edge
            for edge in AGE_BINS
            if re.search(r"\bagep?\b", name_key(name))
            and np.nanmin(numbers) < edge <= np.nanmax(numbers)
        ]
        edges = (
            edges
            or np.unique(
                np.nanquantile(
                    numbers[numbers > np.nanmin(numbers)], [1 / 3, 2 / 3], method="lower"
                )
            ).tolist()
        )
        return (
            f"  {_yaml(name)}: {{bins: [{', '.join(f'{edge:.15g}' for edge in edges)}]}}  # "
            "change the edges to suit"
        )
    return f"  {_yaml(name)}: {{}}  # a group per value; for two sides, {{privileged: [VALUE]}}"
