"""Columns for an estimator that encodes them itself: as given, or typed as pandas types text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairstab_report.data.columns import Table, as_text

LARGEST_EXACT = 2**53
SHEET_DATE = r"\d{4}-\d\d-\d\d( \d\d:\d\d:[\d.]+)?"
INFINITE = {"inf", "infinity"}


@dataclass(frozen=True)
class RawColumns:
    """`categories` has the type of each column that is to be a pandas categorical.

    With `blank`, those hold text only, and that text stands for no value. With `as_given`, the
    audit's table had types of its own, so cells are left as they are.
    """

    names: list[str]
    categories: Mapping[str, pd.CategoricalDtype] = field(default_factory=dict)
    blank: str | None = None
    as_given: bool = False

    @classmethod
    def with_categories(
        cls, table: Table, names: list[str], categorical: Iterable[str], blank: str | None = None
    ) -> "RawColumns":
        columns = {name: _filled(raw_column(table, name), blank) for name in categorical}
        return cls(names, {name: c.astype("category").dtype for name, c in columns.items()}, blank)

    @property
    def kind(self) -> str:
        """The same for two that give the same frame."""
        return repr((self.names, list(self.categories), self.blank, self.as_given))

    def frame(self, table: Table) -> pd.DataFrame:
        columns = {name: raw_column(table, name, as_given=self.as_given) for name in self.names}
        for name, dtype in self.categories.items():
            values = _filled(columns[name], self.blank).astype(object)
            unseen = self.blank if self.blank in dtype.categories else np.nan
            columns[name] = values.where(values.isin(dtype.categories), unseen).astype(dtype)
        return pd.DataFrame(columns)


def _filled(column: "pd.Series", blank: str | None) -> "pd.Series":
    if blank is None:
        return column
    # A whole number is a float where its column has a blank, and must be spelled alike.
    text = column.astype(object).map(lambda cell: str(cell).removesuffix(".0"))
    filled = text.where(column.notna(), blank)
    return filled.astype(pd.CategoricalDtype(sorted({*filled, blank})))


def raw_column(table: Table, name: str, *, as_given: bool = False) -> "pd.Series":
    cells = table.series(name).reset_index(drop=True)
    if as_given:
        listed = table.listed_as_missing(name)
        return cells.mask(listed) if listed.any() else cells
    column, from_text = table.column(name), not table.typed
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    if column.is_numeric and not column.has_strays:
        numbers = column.numbers()
        if pd.api.types.is_numeric_dtype(cells) and not (from_text or np.isnan(numbers).any()):
            return cells
        if from_text and (abs(numbers) >= LARGEST_EXACT).any():  # A float would lose digits.
            exact = pd.to_numeric(as_text(cells).astype(object), errors="coerce")
            return exact if exact.dtype.kind in "iu" else pd.Series(numbers)
        whole = ((numbers == np.floor(numbers)) & (abs(numbers) < LARGEST_EXACT)).all()
        return pd.Series(numbers.astype(np.int64) if whole else numbers)
    if column.has_strays and {text.lower().lstrip("+-") for text in column.strays} <= INFINITE:
        return pd.to_numeric(as_text(cells).astype(object), errors="coerce").astype(float)
    if not (column.has_strays or pd.api.types.is_string_dtype(cells.dropna())):
        return cells
    values = np.where(column.filled, np.asarray(column.distinct.text, object), np.nan)
    from_sheet = from_text and table.separator is None  # Its dates reach us as text.
    if from_sheet and column.distinct.text[column.filled].str.fullmatch(SHEET_DATE).all():
        return pd.to_datetime(
            pd.Series(values[column.distinct.codes]), format="ISO8601", errors="coerce"
        )
    if from_text and {text.lower() for text in values[column.filled]} <= {"true", "false"}:
        values[column.filled] = [text.lower() == "true" for text in values[column.filled]]
    return pd.Series(values[column.distinct.codes]).infer_objects()
