"""The columns that models learn from, as one matrix of numbers and category codes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Data
from fairstab_report.data.columns import Column, Table, name_key
from fairstab_report.errors import AuditError
from fairstab_report.result.data import FeatureInfo

MOST_CATEGORIES = 100
STRAY_FIX = "Correct it, list it under data.missing, or list the column under data.categorical."


@dataclass(frozen=True)
class Feature:
    """A column of numbers, or of the categories in `keys`. `capped` keeps only the commonest."""

    name: str
    keys: tuple[str, ...] | None = None
    capped: bool = False

    @property
    def width(self) -> int:
        """How many columns it becomes when encoded."""
        if self.keys is None:
            return 1
        return MOST_CATEGORIES if self.capped else len(self.keys)

    def read(self, column: Column) -> Array:
        """Numbers with NaN for none; or codes, with -1 for none and -2 for a new category."""
        if self.keys is None:
            return column.numbers(STRAY_FIX)
        found = column.categories()
        position = {key: at for at, key in enumerate(self.keys)}
        return np.asarray(
            np.array([*(position.get(key, -2) for key in found.keys), -1.0])[found.codes]
        )


@dataclass(frozen=True)
class Features:
    columns: list[Feature]
    matrix: Array
    raw_columns: list[str]
    described: list[FeatureInfo]


def read_features(table: Table, main: Table, data: Data, reserved: Collection[str]) -> Features:
    """Every column that has no other role. Sorting by name makes their order irrelevant."""
    categorical, numeric, dropped = (
        {table.resolve(name, f"data.{key}") for name in getattr(data, key)}
        for key in ("categorical", "numeric", "drop")
    )
    names = [name for name in table.cells.columns if name not in reserved and name not in dropped]
    columns: list[Feature] = []
    described = []
    matrix = np.empty((len(table.cells), len(names)), order="F")
    for name in sorted(names, key=name_key):
        column = table.column(name)
        own = column if table is main else main.column(name)  # Further test sets decide nothing.
        if name not in categorical | numeric and (held := own.unusable()):
            described.append(
                FeatureInfo(name=name, treatment=f"left out: it holds {held}", missing=0)
            )
            continue
        feature = Feature(name)
        if name in categorical or not (column.is_numeric or name in numeric):
            keys = tuple(column.categories().keys)
            feature = Feature(
                name, keys, name not in categorical and own.distinct > MOST_CATEGORIES
            )
        matrix[:, len(columns)] = values = feature.read(column)
        columns.append(feature)
        described.append(_describe(feature, values))
    width = sum(feature.width for feature in columns)
    limits.require(
        width,
        limits.ENCODED_COLUMNS,
        "columns after one-hot encoding",
        "Move ids from data.categorical to data.drop.",
    )
    if not names:
        raise AuditError(
            "No column is left for models to learn from. Add features, or take some off data.drop."
        )
    described += [
        FeatureInfo(name=name, treatment="left out by the config", missing=0)
        for name in sorted(dropped)
    ]
    return Features(columns, matrix[:, : len(columns)], names, described)


def _describe(feature: Feature, values: Array) -> FeatureInfo:
    if feature.keys is None:
        missing, treatment, filling = (
            np.isnan(values).sum(),
            "number, standardised",
            "missing: the training median",
        )
    else:
        kept = f", the {MOST_CATEGORIES - 1} commonest kept" if feature.capped else ""
        treatment = f"{len(feature.keys):,} categories{kept}, one-hot encoded"
        missing, filling = (values == -1).sum(), "missing: a category of its own"
    return FeatureInfo(
        name=feature.name,
        treatment=f"{treatment}; {filling}" if missing else treatment,
        missing=int(missing),
    )


def raw_frame(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Columns for an estimator that encodes them itself: as given, or typed from text."""
    columns = {}
    for name in names:
        cells, column = table.cells[table.resolve(name, "data")], table.column(name)
        if column.is_numeric and not column.has_strays:
            numbers = column.numbers()
            typed = pd.api.types.is_numeric_dtype(cells) and not np.isnan(numbers).any()
            columns[name] = cells if typed else pd.Series(numbers, cells.index)
        elif pd.api.types.is_string_dtype(cells) and not isinstance(
            cells.dtype, pd.CategoricalDtype
        ):
            columns[name] = cells.str.strip().where(column.categories().codes >= 0)
        else:
            columns[name] = cells
    return pd.DataFrame(columns).reset_index(drop=True)
