"""Keeps the rows that `data.where` asks for, before anything else is read from them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairstab_report.config.schema import Between, Condition
from fairstab_report.data.columns import Table
from fairstab_report.errors import AuditError
from fairstab_report.result.figures import open_ended


def filtered(table: Table, where: Mapping[str, Condition], *, main: bool) -> Table:
    """A row with no value meets no condition. Every listed value must be in the `main` file."""
    if not where:
        return table
    kept = np.ones(len(table.cells), bool)
    ranges = {name: each for name, each in where.items() if isinstance(each, Between)}
    for name, values in where.items():
        if not isinstance(values, Between):
            found, place = table.column(name, "data.where").categories(), f"data.where.{name}"
            positions = [
                found.position(value, place, name) if main else found.vocabulary.find(value)
                for value in values
            ]
            kept &= np.isin(found.codes, [at for at in positions if at is not None])
    # Ranges come last, so that text among the numbers of rows that are left out does no harm.
    table = replace(table, cells=table.cells[kept])
    for name, between in ranges.items():
        numbers = table.column(name, "data.where").numbers()
        low, high = open_ended(between.min, between.max)
        table = replace(table, cells=table.cells[(numbers >= low) & (numbers <= high)])
    if not len(table.cells):
        raise AuditError(f"data.where: no row of {table.source} meets every condition. Loosen one.")
    return table
