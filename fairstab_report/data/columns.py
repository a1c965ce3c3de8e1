"""Reads a table's columns as numbers or as categories."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairstab_report.catalog.rows import Array
from fairstab_report.data.values import (
    PLAIN_NUMBER,
    WHOLE_NUMBER,
    Categories,
    name_key,
    natural_order,
    value_key,
)
from fairstab_report.errors import AuditError, suggest

NO_NUMBER = ["na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"]
NO_NUMBER += ["?", "-", "--", "\u2013", "\u2014", "."]
USUAL_BLANKS = pa.array(["", "NA", "N/A", "NULL", "null", "None", "?", "."])
EXPONENT = r"([eE][-+]?\d+)?%?"
NUMBER = {
    ".": rf"[-+]?((\d+|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?|\.\d+){EXPONENT}",
    ",": rf"[-+]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?|,\d+){EXPONENT}",
}


def as_text(cells: "pd.Series") -> "pd.Series":
    """Cells as text, empty where there is no value."""
    if isinstance(cells.dtype, pd.ArrowDtype) and pa.types.is_string(cells.dtype.pyarrow_dtype):
        return cells.fillna("")
    return cells.astype("str").where(cells.notna(), "").astype(pd.ArrowDtype(pa.string()))


class Reading(NamedTuple):
    """How a column was read, so that later rows can be read alike however few they are."""

    is_numeric: bool
    mark: str | None


class Distinct(NamedTuple):
    """A column's distinct cells, which of them each row has, and how many rows have each."""

    text: "pd.Series"
    codes: Array
    counts: Array


class Column:
    """One column. Any work on text is done on its distinct values, and spread to the rows."""

    def __init__(self, name: str, cells: "pd.Series", table: "Table") -> None:
        self.name, self._table = name, table
        earlier = table.readings.get(name_key(name))
        self._mark = table.decimal or (earlier and earlier.mark)
        if pd.api.types.is_timedelta64_dtype(cells):
            cells = cells.dt.total_seconds()
        self._typed = pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)
        # In a column of objects, a cell may be a number already. No decimal mark applies to it.
        given = np.zeros(len(cells), bool)
        if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
            given = np.array([_is_number(cell) for cell in cells], bool)
        exact = cells[given].to_numpy(float)
        if given.any():
            cells = cells.mask(given, cells[given].map(_spell))
        self._cells = cells if self._typed else as_text(cells)
        numbers = self._plain_numbers()
        if numbers is None:
            numbers, strays, percentages = (each[self.distinct.codes] for each in self._parse())
        else:
            strays, percentages = np.isinf(numbers), np.zeros(len(numbers), bool)
        # Which rows are numbers with a percent sign.
        self.percentages: Array = percentages
        if given.any():
            numbers = numbers.copy()
            numbers[given] = exact
        tokens = pd.Series([*map(name_key, table.missing)], dtype=object)
        listed = pd.to_numeric(tokens, errors="coerce")
        self._listed = np.isin(numbers, listed.to_numpy(float))
        self._strays = strays & ~self._listed
        self._numbers = np.where(strays | self._listed, np.nan, numbers)
        self.is_numeric = self._typed or bool((~np.isnan(numbers)).sum() > self._strays.sum())
        if earlier and not self._typed:
            self.is_numeric = earlier.is_numeric

    @property
    def reading(self) -> Reading:
        return Reading(self.is_numeric, self._mark)

    def _plain_numbers(self) -> Array | None:
        """The numbers, if they are typed or written as a program writes them. This is quick."""
        if self._typed:
            return np.asarray(self._cells.to_numpy(float, na_value=np.nan))
        if self._mark == "," or not (self._mark or self._table.separator in (",", None)):
            return None
        text = pa.array(self._cells)
        try:
            # A cast that fails takes long for each cell, so the first few are tried first.
            for cells in (text[:100], text):
                numbers = pc.cast(pc.if_else(pc.is_in(cells, USUAL_BLANKS), None, cells), "float64")
        except pa.ArrowInvalid:
            return None
        values = np.asarray(numbers.to_numpy(zero_copy_only=False))
        if (values != np.floor(values))[np.isfinite(values)].any():
            self._mark = "."
        return values

    @cached_property
    def distinct(self) -> Distinct:
        codes, found = pd.factorize(self._cells, use_na_sentinel=False)
        if self._typed:
            text = as_text(pd.Series([_spell(value) for value in found], dtype=object))
        else:
            # A quote mark after a space does not start a quoted cell, but is meant to.
            text = pd.Series(found).str.replace(r'^\s+"(.*)"\s*$', r"\1", regex=True).str.strip()
        return Distinct(text, codes, np.bincount(codes, minlength=len(text)))

    def _among(self, tokens: Sequence[str]) -> Array:
        return np.asarray(self.distinct.text.str.lower().isin(tokens), bool)

    @cached_property
    def _blank(self) -> Array:
        """For each distinct cell, whether it is empty or a token of `data.missing`."""
        return self._among(["", *map(name_key, self._table.missing)])

    @cached_property
    def _digits(self) -> "pd.Series":
        """Each distinct number with a decimal point and no thousands marks. Other cells are ""."""
        text = _bare(self.distinct.text)
        point, comma = (_matches(text, NUMBER[mark]) & ~self._blank for mark in ".,")
        either = point & comma & _matches(text, ".*[.,].*")
        self._mark = "." if self._typed else self._mark or _only_mark(point, comma)
        if either.any() and not self._mark:
            self._mark = self._table.settle_mark(self.name, text[either].iloc[0])
        comma &= ~point | (self._mark == ",")
        swapped = text.str.replace(".", "").str.replace(",", ".")
        return swapped.where(comma, text.str.replace(",", "")).where(point | comma, "")

    def _parse(self) -> tuple[Array, Array, Array]:
        """Each distinct cell's number or NaN, whether it is a stray, and whether a percentage."""
        is_number = np.asarray(self._digits != "", bool)
        digits = self._digits.str.replace("%", "").where(is_number, "nan")
        numbers = digits.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        strays = np.isinf(numbers) | ~(is_number | self._blank | self._among(NO_NUMBER))
        percentages = _matches(self._digits, ".*%")
        return np.where(percentages, numbers / 100, numbers), strays, percentages

    @property
    def has_strays(self) -> bool:
        return self.is_numeric and bool(self._strays.any())

    @property
    def strays(self) -> list[str]:
        """The distinct cells that are neither numbers nor blank."""
        if not self._strays.any():
            return []
        return list(self.distinct.text.iloc[np.unique(self.distinct.codes[self._strays])])

    @property
    def known_numbers(self) -> Array:
        return np.asarray(self._numbers[~np.isnan(self._numbers)])

    @cached_property
    def filled(self) -> Array:
        """For each distinct cell, whether it holds a value. Among numbers, `NA` does not."""
        absent = self._blank | self._among(NO_NUMBER) if self.is_numeric else self._blank.copy()
        tokens = set(map(value_key, self._table.missing))
        for at in np.unique(self.distinct.codes[self._listed]):  # -999 is -999.0, but 01 is not 1.
            absent[at] |= value_key(self._digits.iloc[at]) in tokens
        return ~absent

    @cached_property
    def listed_as_missing(self) -> Array:
        """For each row, whether it holds a token of `data.missing`."""
        return (
            self._listed | self._among([*map(name_key, self._table.missing)])[self.distinct.codes]
        )

    def numbers(self, fix: str = "Correct it, or list it under data.missing.") -> Array:
        """Each row's number, or NaN. Anything else among the numbers is an error."""
        if self._strays.any():
            first = int(np.argmax(self._strays))
            token = self.distinct.text.iloc[self.distinct.codes[first]][:60]
            raise AuditError(
                f"Column {self.name!r} should hold numbers, but row {self._cells.index[first]} has "
                f"{token!r}. {fix}"
            )
        return self._numbers

    def categories(self, *, outcome: bool = False) -> Categories:
        """The column as categories. `NA` and the like are values, but not among outcomes."""
        present = self.filled
        if outcome:
            present = present & ~self._among([t for t in NO_NUMBER if t not in ("none", "-")])
        positions = np.flatnonzero(present)
        spellings = _without_needless_zeros(self._spellings()[positions].tolist())
        keys = list(map(name_key, spellings))
        counted: dict[str, Counter[str]] = {}
        for key, spelled, count in zip(
            keys, spellings, self.distinct.counts[positions], strict=True
        ):
            counted.setdefault(key, Counter())[spelled] += count
        order = {key: at for at, key in enumerate(sorted(counted, key=natural_order))}
        codes = np.full(len(present), -1, np.int32)
        codes[positions] = [order[key] for key in keys]
        names = [counted[key].most_common(1)[0][0] for key in order]
        return Categories(codes[self.distinct.codes], list(order), names)

    def _spellings(self) -> Array:
        """Numbers lose their thousands marks. A value with a unit, like 10%, keeps its spelling."""
        text = self.distinct.text.str.replace(r"\s+", " ", regex=True)
        if self.is_numeric:
            as_typed = _matches(text, ".*[%$€£¥].*") | np.asarray(self._digits == "", bool)
            text = text.where(as_typed, self._digits)
        return np.asarray(text, object)


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _spell(number: float | Decimal) -> str:
    """A whole number keeps every digit, since it may be a code. Others lose rounding error."""
    if pd.isna(number):
        return ""
    if math.isfinite(number) and number == int(number):
        return str(int(number))
    return str(number) if isinstance(number, np.float32) else f"{float(number):.15g}"


def _without_needless_zeros(spellings: list[str]) -> list[str]:
    """Spell 1.0 as 1. Beside codes with decimals, 250.0 and 250.00 may be two, and stay."""
    whole = {text: value_key(text) for text in spellings if WHOLE_NUMBER.fullmatch(text)}
    if any(PLAIN_NUMBER.fullmatch(text) and text not in whole for text in spellings):
        ways = Counter(short for text, short in whole.items() if "." in text)
        whole = {text: short for text, short in whole.items() if ways[short] < 2}
    return [whole.get(text, text) for text in spellings]


def _matches(text: "pd.Series", pattern: str) -> Array:
    return np.array(pc.match_substring_regex(pa.array(text), f"^(?:{pattern})$"), bool)


def _bare(text: "pd.Series") -> "pd.Series":
    """Numbers without currency signs, digit spacing and typographic minus signs."""
    text = text.str.replace("[$€£¥]|^'", "", regex=True).str.replace(
        "[\u00a0\u202f]", " ", regex=True
    )
    text = text.str.strip().str.replace(" %", "%")
    # A space or an apostrophe sets off thousands only before three digits: 5'10 is a height.
    grouped = _matches(text, r"\D?\d{1,3}([ '\x{2019}]\d{3})+(\D.*)?")
    text = text.str.replace("[ '\u2019]", "", regex=True).where(grouped, text)
    return text.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _only_mark(point: Array, comma: Array) -> str | None:
    """The decimal mark, if some numbers need it and none needs the other."""
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    if only_point == only_comma:
        return None
    return "." if only_point else ","


@dataclass
class Table:
    """The cells of the columns in use. The index is each row's number in its file.

    Attributes:
        unread: the names of the file's other columns.
        sample: the first rows of every column of a text file, which may show its decimal mark.
        typed: whether the cells came with their types, as a DataFrame's and Parquet's do.
    """

    cells: pd.DataFrame
    source: str = "the DataFrame"
    unread: Sequence[str] = ()
    separator: str | None = None
    sample: Sequence[Sequence[str]] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)
    typed: bool = False

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, name in enumerate(self.cells.columns):
            found.setdefault(name_key(name), []).append(at)
        return found

    @property
    def names(self) -> list[str]:
        """The columns in use. A repeated name is listed once."""
        return [self.cells.columns[copies[0]] for copies in self._positions.values()]

    @cached_property
    def _spelled(self) -> dict[str, str]:
        return {name_key(name): name for name in (*self.unread, *self.names)}

    def has(self, name: str) -> bool:
        return name_key(name) in self._spelled

    def resolve(self, name: str, place: str) -> str:
        """The column's name as the table spells it."""
        if not self.has(name):
            raise AuditError(
                f"{place}: {self.source} has no column {name!r}. "
                f"{suggest(name, self._spelled.values())}"
            )
        return self._spelled[name_key(name)]

    def is_ambiguous(self, name: str) -> bool:
        """Whether the header repeats the name, over columns that differ."""
        first, *copies = (self.cells.iloc[:, at] for at in self._positions[name_key(name)])
        return any(not as_text(copy).equals(as_text(first)) for copy in copies)

    def series(self, name: str, place: str = "data") -> "pd.Series":
        name = self.resolve(name, place)
        if self.is_ambiguous(name):
            raise AuditError(
                f"{self.source} has two columns named {name!r}, and they differ. Rename or remove "
                "one, or list the name under data.drop if the audit needs neither."
            )
        return self.cells.iloc[:, self._positions[name_key(name)][0]]

    def column(self, name: str, place: str = "data") -> Column:
        return Column(self.resolve(name, place), self.series(name, place), self)

    def listed_as_missing(self, name: str) -> Array:
        """Which rows hold a token of `data.missing`. With no tokens, the column is not read."""
        if not self.missing:
            return np.zeros(len(self.cells), bool)
        return self.column(name).listed_as_missing

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        head = self.cells.head(2000).select_dtypes(exclude="number").to_numpy(object).ravel()
        cells = pd.Series([*head, *(cell for row in self.sample for cell in row)], dtype=object)
        text = _bare(as_text(cells).drop_duplicates())
        return _only_mark(*(_matches(text, NUMBER[mark]) for mark in ".,"))

    def settle_mark(self, name: str, number: str) -> str:
        """The decimal mark for a column whose numbers all read both ways, like 1,234."""
        if "." in number and self.separator in (",", None):
            return "."
        if self._mark_elsewhere:
            return self._mark_elsewhere
        if "." in number and self.separator != ";":
            return "."
        raise AuditError(
            f"Column {name!r} has {number!r}, which could be a decimal or a thousands mark. "
            "Set data.decimal to '.' or ','."
        )
