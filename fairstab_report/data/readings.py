"""A text file does not say how a fitted model's columns were typed, so the model is asked.

A category that it does not know raises no error in many encoders: it is silently taken as none.
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.data.columns import Table, as_text
from fairstab_report.errors import AuditError, listing

# The text that pandas reads as no value, and other readers as a category.
MAYBE_MISSING = ["NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "#N/A", "<NA>"]
UNSEEN = "a category that no model has seen"
# So many rows are tried with each value.
TRIED_ROWS = 200


class Answer(NamedTuple):
    """What `predict` gave, and `predict_proba` or else `decision_function`, if there is either."""

    predicted: Array
    scores: Array | None

    def differs(self, other: "Answer") -> Array:
        """For each row, whether the two are not the same."""
        if self.scores is None or other.scores is None:
            return np.asarray(self.predicted != other.predicted)
        same = np.isclose(self.scores, other.scores, rtol=1e-6, atol=1e-9, equal_nan=True)
        return np.asarray(~same.reshape(len(same), -1).all(axis=1))


# It gives None where the model fails on the frame.
Attempt = Callable[[pd.DataFrame], Answer | None]


def spelled_as_known(
    frame: pd.DataFrame, table: Table, categorical: Collection[str], attempt: Attempt
) -> pd.DataFrame:
    """Cells keep their spaces, and codes stay text, where the model knows them so."""
    literal = {
        name: cells
        for name in frame
        if (cells := _literal(frame[name], table, name in categorical)) is not None
    }
    if not literal:
        return frame
    tried = [cells.groupby(cells).cumcount() < TRIED_ROWS for cells in literal.values()]
    rows = np.any(tried, axis=0)
    tidy, as_typed = frame[rows], frame.assign(**literal)[rows]
    # The other columns are held at a reading on which the model runs.
    base, chosen = as_typed if attempt(tidy) is None else tidy, {}
    for name, cells in literal.items():
        as_tidy, as_literal, as_unseen = (
            attempt(base.assign(**{name: each})) for each in (tidy[name], as_typed[name], UNSEEN)
        )
        if as_literal and not as_tidy:
            chosen[name] = cells
        elif as_literal and as_tidy and as_unseen:
            # A value is known if the model treats some row with it otherwise than a new one.
            known = set(as_typed[name][as_literal.differs(as_unseen)])
            if known and not pd.api.types.is_numeric_dtype(frame[name]):
                chosen[name] = cells.where(cells.isin(known), frame[name])
            elif known and not (as_tidy.differs(as_unseen) & tidy[name].notna()).any():
                chosen[name] = cells  # It knows the codes as text, and not as numbers.
    return frame.assign(**chosen)


def _literal(tidy: "pd.Series", table: Table, categorical: bool) -> "pd.Series | None":
    """The column's very text, if a model may have been fitted on that and it reads otherwise."""
    text = as_text(table.series(str(tidy.name))).reset_index(drop=True)
    listed = table.listed_as_missing(str(tidy.name))
    blank = (tidy.isna() & text.isin(["", *MAYBE_MISSING])) | listed
    if pd.api.types.is_numeric_dtype(tidy):
        differs = categorical or text.str.match(r"0\d").any() or (tidy.isna() & ~blank).any()
    else:
        differs = tidy.dtype.kind == "M" or (text != text.str.strip()).any()
    return pd.Series(text.to_numpy(object)).mask(blank.to_numpy(bool)) if differs else None


def with_missing_settled(
    frame: pd.DataFrame, categorical: Collection[str], attempt: Attempt, place: str
) -> pd.DataFrame:
    """`NA` may be a category or no value. Unless the config says which, it must not matter."""
    text = frame.select_dtypes(exclude=["number", "bool"])
    found: Mapping[str, pd.Series] = {
        name: marks
        for name in text
        if name not in categorical and (marks := text[name].isin(MAYBE_MISSING)).any()
    }
    if not found:
        return frame
    blanked = frame.assign(**{name: frame[name].mask(marks) for name, marks in found.items()})
    as_words, as_blanks = attempt(frame), attempt(blanked)
    if as_words and as_blanks and as_words.differs(as_blanks).any():
        words = sorted({word for name, marks in found.items() for word in frame[name][marks]})
        raise AuditError(
            f"{place}: its output depends on whether {listing(words)} in {listing(found)} is a "
            "category or no value. For no value, as pandas reads it, list the word under "
            "data.missing. Otherwise list the column under data.categorical."
        )
    return blanked if as_blanks and not as_words else frame
