"""Groups from one column each: indicators, or probabilities such as BISG's."""

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Group
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.columns import Table
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.values import TRUTH, name_key
from fairstab_report.errors import AuditError, suggest

# Each probability may have been rounded up by so much.
ROUNDING = 0.005
NEARLY_ALL = 0.9


def build_from_columns(name: str, spec: Group, table: Table) -> tuple[Attribute, Array, Array]:
    """The attribute, each row's likeliest group, and each row's share in each group."""
    place, groups = f"groups.{name}.columns", list(spec.columns)
    columns = [table.resolve(each, place) for each in spec.columns.values()]
    shares = np.column_stack([_read(table, each, place) for each in columns])
    blank = np.isnan(shares)
    shares[blank] = 0  # An indicator is often left blank for no.
    if (shares % 1).any():
        _require_probabilities(shares, table, place)
        # Small probabilities may be left blank, but then the rest add up to nearly 1.
        shares[blank.any(axis=1) & (shares.sum(axis=1) < NEARLY_ALL)] = 0
    for at in np.flatnonzero(~shares.any(axis=0)):
        raise AuditError(f"{place}: nobody is in {columns[at]!r}. Take {groups[at]} off the list.")
    keys, reference = [*map(name_key, groups)], spec.reference and name_key(spec.reference)
    if reference and reference not in keys:
        raise AuditError(
            f"groups.{name}.reference: {spec.reference!r} is none of the groups under columns. "
            f"{suggest(spec.reference, groups)}"
        )
    attribute = Attribute(
        name,
        tuple(columns),
        tuple(groups),
        values=((),) * len(groups),
        by_key={},
        reference=keys.index(reference) if reference else None,
        spec=spec,
    )
    codes = np.where(shares.any(axis=1), shares.argmax(axis=1), UNKNOWN).astype(np.int32)
    return attribute, codes, shares


def _read(table: Table, name: str, place: str) -> Array:
    column = table.column(name, place)
    if not column.is_numeric and set((found := column.categories()).keys) <= TRUTH.keys():
        return found.spread((float(TRUTH[key]) for key in found.keys), np.nan)
    values = column.numbers("Give 1 or 0, yes or no, or a probability.")
    for row in np.flatnonzero((values < 0) | (values > 1))[:1]:
        raise AuditError(
            f"{place}: row {table.cells.index[row]} has {values[row]:g} in {column.name!r}. Give "
            "1 or 0, or a probability from 0 to 1; divide a percentage by 100."
        )
    return values


def _require_probabilities(shares: Array, table: Table, place: str) -> None:
    totals = shares.sum(axis=1)
    for row in np.flatnonzero(totals > 1 + ROUNDING * shares.shape[1])[:1]:
        raise AuditError(
            f"{place}: the probabilities of row {table.cells.index[row]} add up to "
            f"{totals[row]:.3g}, which is over 1. Check that no two columns overlap, that none "
            "is an indicator, and that they have two decimals or more."
        )
