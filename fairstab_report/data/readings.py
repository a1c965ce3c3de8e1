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
TRIED_ROWS = 2000


class Answer(NamedTuple):
    """What `predict` gave, and `predict_proba` or else `decision_function`, if there is either."""

    predicted: Array
    scores: Array | None

    def equals(self, other: "Answer | None") -> bool:
        if other is None:
            return False
        if self.scores is None or other.scores is None:
            return np.array_equal(self.predicted, other.predicted)
        return np.allclose(self.scores, other.scores, rtol=1e-6, atol=1e-9, equal_nan=True)


# It gives None where the model fails on the frame.
Attempt = Callable[[pd.DataFrame], Answer | None]


def spelled_as_known(
    frame: pd.DataFrame, table: Table, categorical: Collection[str], attempt: Attempt
) -> pd.DataFrame:
    """Cells keep their spaces, and codes stay text, where the model knows them only so."""
    literal = {
        name: cells
        for name in frame
        if (cells := _literal(frame[name], table, name in categorical)) is not None
    }
    if not literal:
        return frame
    rows = np.random.default_rng(0).permutation(len(frame))[:TRIED_ROWS]
    tidy, as_typed = frame.iloc[rows], frame.assign(**literal).iloc[rows]
    # The other columns are held at a reading on which the model runs.
    base = as_typed if attempt(tidy) is None else tidy

    def known(name: str, cells: "pd.Series") -> bool:
        answer = attempt(base.assign(**{name: cells}))
        return answer is not None and not answer.equals(attempt(base.assign(**{name: UNSEEN})))

    def runs(name: str) -> bool:
        return attempt(base.assign(**{name: tidy[name]})) is not None

    chosen = [
        name
        for name in literal
        if not runs(name) or (not known(name, tidy[name]) and known(name, as_typed[name]))
    ]
    return frame.assign(**{name: literal[name] for name in chosen})


def _literal(tidy: "pd.Series", table: Table, categorical: bool) -> "pd.Series | None":
    """The column's very text, if a model may have been fitted on that and it reads otherwise."""
    text = as_text(table.series(str(tidy.name))).reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(tidy):
        differs = categorical or text.head(TRIED_ROWS).str.match(r"0\d").any()
    else:
        differs = (text != text.str.strip()).any()
    return pd.Series(text.to_numpy(object)).mask(tidy.isna()) if differs else None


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
    if as_words and as_blanks and not as_words.equals(as_blanks):
        words = sorted({word for name, marks in found.items() for word in frame[name][marks]})
        raise AuditError(
            f"{place}: its output depends on whether {listing(words)} in {listing(found)} is a "
            "category or no value. For no value, as pandas reads it, list the word under "
            "data.missing. Otherwise list the column under data.categorical."
        )
    return blanked if as_blanks and not as_words else frame
