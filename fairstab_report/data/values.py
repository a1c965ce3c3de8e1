"""Names and values as people type them: when two spellings are one, and when they are two."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.blocks import MINUS
from fairstab_report.errors import AuditError, suggest

TRUTH = dict.fromkeys(["1", "true", "t", "yes", "y"], True)
TRUTH |= dict.fromkeys(["0", "-1", "false", "f", "no", "n"], False)
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?")
WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0*)?")


def name_key(name: object) -> str:
    """Text without the differences that typing brings: case, spacing, width, a last full stop.

    A number is the same with either minus sign.
    """
    text = unicodedata.normalize("NFKC", str(name)).casefold().strip("\ufeff\u200b")
    text = " ".join(text.split())
    if MINUS in text and PLAIN_NUMBER.fullmatch(number := text.replace(MINUS, "-")):
        return number
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def feature_key(name: str) -> str:
    """The same for a name that a fitted model holds: LightGBM turns spaces into underscores."""
    return name_key(name).replace(" ", "_")


def name_words(name: str) -> list[str]:
    """The words of a column's name, whether it is written like `birth_date` or `BirthDate`."""
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def value_key(value: object) -> str:
    """One spelling for 0, 0.0 and "0". Other digits stay: 01 and 001 may be two codes."""
    key = name_key(value)
    return whole[1] if (whole := WHOLE_NUMBER.fullmatch(key)) else key


def as_number(key: str) -> Decimal | None:
    key = {"true": "1", "false": "0"}.get(key, key)
    return Decimal(key) if PLAIN_NUMBER.fullmatch(key) else None


class Vocabulary:
    """Finds a value among known keys: by its spelling, or else as the only one of its number."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._by_key = {key: at for at, key in enumerate(keys)}

    def find(self, value: str) -> int | None:
        if (key := name_key(value)) in self._by_key:
            return self._by_key[key]
        alike = self._by_number.get(as_number(key), [])
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _by_number(self) -> dict[Decimal | None, list[int]]:
        found: dict[Decimal | None, list[int]] = {}
        for key, at in self._by_key.items():
            if (number := as_number(key)) is not None:
                found.setdefault(number, []).append(at)
        return found


@dataclass(frozen=True)
class Categories:
    """Each row's position among the sorted values, or -1 where it has no value."""

    codes: Array
    keys: list[str]
    names: list[str]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.keys)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.keys) + 1)[1:]

    def position(self, value: str, place: str, column: str) -> int:
        """Where the value that the config gives at `place` is."""
        at = self.vocabulary.find(value)
        if at is None:
            raise AuditError(
                f"{place}: no row of {column!r} is {value!r}. {suggest(value, self.names)}"
            )
        return at

    def spread(self, per_value: Iterable[object], absent: object) -> Array:
        """For each row, what is given for its value."""
        return np.asarray(np.array([*per_value, absent])[self.codes])


def natural_order(key: str) -> tuple[float, str]:
    """Numbers by size, then text."""
    return float(key) if PLAIN_NUMBER.fullmatch(key) else np.inf, key
