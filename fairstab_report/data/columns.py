"""Finds a table's header, and works out what its columns hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.errors import AuditError, suggest

NO_NUMBER = [
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "?",
    "-",
    "--",
    "\u2013",
    "\u2014",
    ".",
]
TRUTH = dict.fromkeys(["1", "true", "t", "yes", "y"], True)
TRUTH |= dict.fromkeys(["0", "-1", "false", "f", "no", "n"], False)
EXPONENT = r"([eE][-+]?\d+)?%?"
NUMBER = {
    ".": rf"[-+]?((\d+|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?|\.\d+){EXPONENT}",
    ",": rf"[-+]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?|,\d+){EXPONENT}",
}
MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
DATE = (
    r"(\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}|\d{4}[-/](0[1-9]|1[0-2])"
    rf"|([a-z]+,? )?(\d{{1,2}}(st|nd|rd|th|\.)?[- ])?{MONTH}"
    rf"\.?[- ](\d{{1,2}}(st|nd|rd|th)?,? )?\d{{2,4}})"
    r"([ t,].*)?"
)
ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|uuid|#)$|^id[\s_-]|^unnamed|^index$)|[a-z]I[Dd]$")
SERIAL_NAME = re.compile(r"(^|[\s_.-])(no|nr|number|key)\.?$", re.IGNORECASE)
FEW_VALUES = 20


def name_key(name: object) -> str:
    """Text without the differences of case and spacing that typing brings."""
    return " ".join(
        unicodedata.normalize("NFC", str(name)).casefold().strip("\ufeff\u200b").split()
    )


def value_key(value: object) -> str:
    """One spelling for a value however it is typed: 0, 0.0 and "0" give the same."""
    key = name_key(value)
    return (
        f"{float(key) + 0:.15g}"
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?", key)
        else key
    )


def as_text(cells: "pd.Series") -> "pd.Series":
    """Cells as text, empty where there is no value. Before pandas 3, `astype` spells that "nan"."""
    return cells.astype("str").where(cells.notna(), "")


def find_header(rows: Sequence[Sequence[str]], names: Collection[str]) -> int:
    """The row that holds most of the names.

    Among equals, the first that is about as full as any.
    """
    wanted = {name_key(name) for name in names}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    fullest = max(filled)
    return max(
        range(len(rows)),
        key=lambda at: (
            len(wanted & set(map(name_key, rows[at]))),
            filled[at] >= max(0.7 * fullest, min(2, fullest)),
        ),
    )


@dataclass(frozen=True)
class Categories:
    """Each row's position among the sorted values, or -1 where it has no value."""

    codes: Array
    keys: list[str]
    names: list[str]

    def position(self, value: str, place: str, column: str) -> int:
        for pair in ({"1", "true"}, {"0", "false"}):
            if value_key(value) in pair and len(found := pair & set(self.keys)) == 1:
                return self.keys.index(found.pop())
        if value_key(value) not in self.keys:
            raise AuditError(
                f"{place}: no row of {column!r} is {value!r}. {suggest(value, self.names)}"
            )
        return self.keys.index(value_key(value))


class Reading(NamedTuple):
    """How a column was read, so that later rows can be read alike however few they are."""

    is_numeric: bool
    mark: str | None


class Column:
    """One column. The work is done on its distinct values, and spread to the rows at the end."""

    def __init__(self, name: str, cells: "pd.Series", table: "Table") -> None:
        self.name = name
        self._table = table
        self._lines = cells.index
        earlier = table.readings.get(name_key(name))
        self._mark = table.decimal or (earlier and earlier.mark)
        if pd.api.types.is_timedelta64_dtype(cells):
            cells = cells.dt.total_seconds()
        self._typed = pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)
        cells = cells.astype("float64") if self._typed else as_text(cells)
        self._codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self._counts = np.bincount(self._codes, minlength=len(distinct))
        if self._typed:
            self._numbers = np.array(distinct, dtype=float)
            self._blank = np.isnan(self._numbers)
        else:
            self._text = pd.Series(distinct).str.strip()
            self._blank = self._among(["", *map(name_key, table.missing)])
            self._numbers = self._parse()
        listed = pd.to_numeric(pd.Series(table.missing, dtype=object), errors="coerce")
        self._blank = self._blank | np.isin(self._numbers, listed.to_numpy(float))
        self._numbers[self._blank | np.isinf(self._numbers)] = np.nan
        self._no_number = self._blank if self._typed else self._blank | self._among(NO_NUMBER)
        parsed = ~np.isnan(self._numbers)
        self._stray = ~parsed & ~self._no_number
        self.is_numeric = self._typed or bool(
            self._counts[parsed].sum() > self._counts[self._stray].sum()
        )

        if earlier and not self._typed:
            self.is_numeric = earlier.is_numeric

    @property
    def reading(self) -> Reading:
        return Reading(self.is_numeric, self._mark)

    def _among(self, tokens: Collection[str]) -> Array:
        return np.asarray(self._text.str.lower().isin(tokens))

    def _parse(self) -> Array:
        text = _bare(self._text)
        point, comma = (
            np.asarray(text.str.fullmatch(NUMBER[mark])) & ~self._blank for mark in ".,"
        )
        either = point & comma & np.asarray(text.str.contains("[.,]"))
        self._mark = self._mark or _only_mark(point, comma)
        if either.any() and not self._mark:
            self._mark = self._table.settle_mark(self.name, text[either].iloc[0])
        comma &= ~point | (self._mark == ",")
        plain = text.where(point | comma, "nan").str.replace("%", "")
        plain = plain.mask(comma, plain[comma].str.replace(".", "").str.replace(",", "."))
        numbers = (
            plain.str.replace(",", "").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        )
        return np.where(text.str.endswith("%"), numbers / 100, numbers)

    @cached_property
    def _spelled(self) -> list[str]:
        if self._typed:
            return [f"{number:.15g}" for number in self._numbers]
        return [" ".join(text.split()) for text in self._text]

    @property
    def distinct(self) -> int:
        return int((~self._blank).sum())

    @property
    def filled(self) -> int:
        return int(self._counts[~self._blank].sum())

    @property
    def has_strays(self) -> bool:
        return self.is_numeric and bool(self._stray.any())

    def numbers(self, fix: str = "Correct it, or list it under data.missing.") -> Array:
        """Each row's number, or NaN. Anything else among the numbers is an error."""
        if self._stray.any():
            first = int(np.argmax(self._stray[self._codes]))
            stray = self._codes[first]
            token = "infinity" if self._typed else self._text[stray][:60]
            raise AuditError(
                f"Column {self.name!r} should hold numbers, but row {self._lines[first]} has "
                f"{token!r}. {fix}"
            )
        return np.asarray(self._numbers[self._codes])

    def categories(self, *, outcome: bool = False) -> Categories:
        """The column as categories.

        `NA` and the like are values, but not among numbers or outcomes.
        """
        absent = self._no_number if self.is_numeric else self._blank
        if outcome and not self._typed:
            absent = absent | (self._no_number & ~self._among(["none", "-"]))
        spellings: dict[str, Counter[str]] = {}
        keys: dict[int, str] = {}
        for at in np.flatnonzero(~absent).tolist():
            # A value with a unit, like 10%, keeps its spelling.
            as_number = (
                self.is_numeric
                and not self._stray[at]
                and not re.search("[%$€£¥]", self._spelled[at])
            )
            spelled = f"{self._numbers[at] + 0:.15g}" if as_number else self._spelled[at]
            keys[at] = value_key(spelled)
            spellings.setdefault(keys[at], Counter())[spelled] += int(self._counts[at])
        order = sorted(spellings, key=_natural)
        position = {key: at for at, key in enumerate(order)}
        codes = np.full(len(absent), -1, np.int32)
        codes[list(keys)] = [position[key] for key in keys.values()]
        return Categories(
            codes[self._codes], order, [spellings[key].most_common(1)[0][0] for key in order]
        )

    def unusable(self) -> str | None:
        """What the column holds, if that is nothing that a model can learn from."""
        if not self.distinct:
            return "nothing"
        mostly_distinct = self.distinct > max(FEW_VALUES, self.filled / 2)
        if self.is_numeric:
            values = self._numbers[~np.isnan(self._numbers)]
            if self.distinct <= FEW_VALUES or not len(values) or (values % 1).any():
                return None
            if (
                re.search(r"(?<![a-z])date(?![a-z])", name_key(self.name))
                and (abs(values - 40_000) < 20_000).all()
            ):
                return "dates"  # A spreadsheet's count of days, from 1954 to 2064.
            year, month, day = values // 10_000, values // 100 % 100, values % 100
            if ((abs(year - 2000) <= 100) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)).all():
                return "dates"
            counts_rows = self.distinct == self.filled == np.ptp(values) + 1
            named = ID_NAME.search(self.name) or (mostly_distinct and SERIAL_NAME.search(self.name))
            return "ids" if counts_rows or named else None
        if (
            self._counts[np.asarray(self._text.str.lower().str.fullmatch(DATE))].sum()
            > 0.8 * self.filled
        ):
            return "dates"
        return "ids or free text" if mostly_distinct else None


def _natural(key: str) -> tuple[float, str]:
    return (float(key), "") if re.fullmatch(r"-?\d+\.?\d*(e[-+]\d+)?", key) else (np.inf, key)


def _bare(text: "pd.Series") -> "pd.Series":
    """Numbers without currency signs, digit spacing and typographic minus signs."""
    text = text.str.replace("[$€£¥\u00a0\u202f'\u2019]", "", regex=True).str.strip()
    text = text.str.replace(r"(\d) (\d\d\d|%)", r"\1\2", regex=True)
    text = text.str.replace(r"(\d) (\d\d\d)", r"\1\2", regex=True)
    return text.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _only_mark(point: Array, comma: Array) -> str | None:
    """The decimal mark, if some numbers need it and none needs the other."""
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    return None if only_point == only_comma else "." if only_point else ","


@dataclass
class Table:
    """Cells under their column names. The index is each row's number in its file."""

    cells: pd.DataFrame
    source: str = "the DataFrame"
    separator: str | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)
    _names: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self._names = {}
        for name in self.cells.columns:
            if name_key(name) in self._names:
                raise AuditError(
                    f"{self.source} has two columns named {name!r}. Rename or remove one."
                )
            self._names[name_key(name)] = name

    def has(self, name: str) -> bool:
        return name_key(name) in self._names

    def resolve(self, name: str, place: str) -> str:
        """The column's name as the table spells it."""
        if not self.has(name):
            raise AuditError(
                f"{place}: {self.source} has no column {name!r}. "
                f"{suggest(name, self.cells.columns)}"
            )
        return self._names[name_key(name)]

    def column(self, name: str, place: str = "data") -> Column:
        name = self.resolve(name, place)
        return Column(name, self.cells[name], self)

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        head = self.cells.head(2000).select_dtypes(exclude="number")
        text = _bare(as_text(pd.Series(head.to_numpy().ravel())).drop_duplicates())
        point, comma = (np.asarray(text.str.fullmatch(NUMBER[mark])) for mark in ".,")
        return _only_mark(point, comma)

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
