"""Puts further test sets under the main table, without letting them change how it is read."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.columns import Column, Table, name_key
from fairstab_report.errors import AuditError, listing

PLACE = "data.test_sets"


def join_test_sets(
    main: Table, others: Sequence[Table], config: Config, named: Collection[str]
) -> tuple[Table, Array]:
    """One table of all rows, and which file each came from.

    The config names the columns `named`.
    """
    tables = [main, *others]
    origin = np.repeat(np.arange(len(tables)), [len(table.cells) for table in tables])
    if not others:
        return main, origin
    required = set(map(name_key, main.cells.columns if config.trains else ())) - set(
        map(name_key, config.data.drop)
    )
    required = required.union(map(name_key, named)) - {name_key(config.evaluation.split_column)}
    coded = [config.data.target, *(model.decision for model in config.models.values())]
    coded += [group.column or name for name, group in config.groups.items() if not group.bins]
    joined, readings = {}, {}
    for name in main.cells.columns:
        first = main.column(name)
        present = [table for table in others if name_key(name) in required or table.has(name)]
        columns = [first, *(table.column(name, PLACE) for table in present)]
        if name_key(name) in map(name_key, filter(None, coded)):
            for table, column in zip(present, columns[1:], strict=True):
                _require_same_values(first, column, table.source)
        # Each file has its own decimal mark, so numbers are read before they are joined.
        as_numbers = all(column.is_numeric and not column.has_strays for column in columns)
        parts = iter(
            pd.Series(column.numbers()) if as_numbers else table.cells[column.name]
            for table, column in zip([main, *present], columns, strict=True)
        )
        joined[name] = pd.concat(
            [
                next(parts) if table.has(name) else pd.Series(np.nan, table.cells.index)
                for table in tables
            ],
            ignore_index=True,
        )
        readings[name_key(name)] = first.reading
    lines = [
        *main.cells.index,
        *(f"{line} of {table.source}" for table in others for line in table.cells.index),
    ]
    return replace(main, cells=pd.DataFrame(joined).set_axis(lines), readings=readings), origin


def _require_same_values(main: Column, other: Column, source: str) -> None:
    known, found = main.categories(), other.categories(outcome=True)
    if new := [
        name for key, name in zip(found.keys, found.names, strict=True) if key not in known.keys
    ]:
        raise AuditError(
            f"{PLACE}: column {main.name!r} of {source} has {listing(new)}, where the main data "
            f"has {listing(known.names)}. Spell them alike, or list them under data.missing."
        )
