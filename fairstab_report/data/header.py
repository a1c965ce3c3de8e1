"""Finds the header among a file's first rows, and the columns and rows under it that count."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairstab_report import limits
from fairstab_report.catalog.rows import Array
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError

HEAD_ROWS = 60
PADDING = ' \t\r\n\x1a\ufeff"'
SHRINK = "Audit a sample, or fewer columns."


@dataclass(frozen=True)
class Wanted:
    """The names that the header should have, and whether to read a column, from its first cells."""

    named: Collection[str] = ()
    keeps: Callable[[str, Sequence[str]], bool] = lambda name, cells: True

    def found_in(self, cells: Sequence[str]) -> int:
        return len(set(map(name_key, self.named)) & set(map(name_key, cells)))


def check_shape(rows: int, columns: int, source: str) -> None:
    limits.require(rows, limits.ROWS, f"rows in {source}", SHRINK)
    limits.require(columns, limits.COLUMNS, f"columns in {source}", SHRINK)


class Header:
    """The row that holds most of the wanted names; among equals, the first fairly full one."""

    def __init__(self, head: Sequence[Sequence[str]], wanted: Wanted, source: str) -> None:
        filled = [sum(bool(cell.strip()) for cell in row) for row in head]
        if not any(filled):
            raise AuditError(f"{source} is empty. Give a file with a header and rows.")
        full = max(0.7 * max(filled), min(2, max(filled)))
        at = max(range(len(head)), key=lambda at: (wanted.found_in(head[at]), filled[at] >= full))
        self.row, self.below, self._source = at + 1, head[at + 1 :], source
        self.names = [" ".join(cell.strip("\ufeff").split()) for cell in head[at]]
        self._as_typed = [cell.strip(PADDING) for cell in head[at]]
        while not self.names[-1]:
            self.names.pop()
        check_shape(0, len(self.names), source)
        # The first column tells an empty row from one that is blank only in the wanted columns.
        self.kept = [
            at
            for at, name in enumerate(self.names)
            if not (at and name) or wanted.keeps(name, [r[at] for r in self.below if len(r) > at])
        ]
        self.unread = [self.names[at] for at in sorted({*range(len(self.names))} - {*self.kept})]

    def misfit(self, row: int, than: str) -> AuditError:
        return AuditError(
            f"Row {row} of {self._source} has {than} cells than the header (row {self.row}) has "
            "names. Give every row a cell under each name, and quote cells that hold the separator."
        )

    def rows_under(self, grid: pd.DataFrame, typed: pd.DataFrame | None = None) -> pd.DataFrame:
        """The named cells, without empty rows and repeated headers.

        `grid` has text, by row number and position: in the `kept` columns, and any past the names.
        `typed` has the same cells with their types, where the format has any.
        """
        body = grid[grid.index > self.row]
        beyond = [at for at in body.columns if at >= len(self.names)]
        if not (fits := _all_equal(body, dict.fromkeys(beyond, ""))).all():
            raise self.misfit(body.index[np.argmin(fits)], "more")
        empty = _all_equal(body, dict.fromkeys(self.kept, ""))
        skipped = empty | _all_equal(body, {at: self._as_typed[at] for at in self.kept})
        if skipped.all():
            raise AuditError(f"{self._source} has a header but no rows. Give a file with data.")
        body = body[~skipped] if skipped.any() else body
        used = [at for at in self.kept if self.names[at] or not _all_equal(body, {at: ""}).all()]
        body = body if typed is None else typed.loc[body.index]
        return body[used].set_axis([self.names[at] or f"Unnamed {at + 1}" for at in used], axis=1)


def _all_equal(grid: pd.DataFrame, texts: dict[int, str]) -> Array:
    """Which rows have these texts in these columns, but for spaces. Few get past the first."""
    rows = np.arange(len(grid))
    for at, text in texts.items():
        if len(rows):
            cells = grid[at].take(rows).str.strip(PADDING)
            if "\n" in text:
                cells = cells.str.replace("\r\n", "\n")
            rows = rows[np.asarray(cells == text, bool)]
    return np.bincount(rows, minlength=len(grid)) > 0
