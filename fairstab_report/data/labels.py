"""Reads a column of labels or decisions as positive and negative."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Data
from fairstab_report.data.columns import TRUTH, Table, value_key
from fairstab_report.errors import AuditError, listing


@dataclass(frozen=True)
class Labels:
    """A column read as positive or not. `meaning` says which of the two each spelling is."""

    column: str
    positive: Array
    known: Array
    meaning: dict[str, bool]
    positive_name: str
    negative_names: list[str]

    @property
    def negative_name(self) -> str:
        return (
            self.negative_names[0] if len(self.negative_names) == 1 else f"not {self.positive_name}"
        )


def read_labels(
    table: Table, name: str, place: str, positive: str | None, positive_place: str
) -> Labels:
    column = table.column(name, place)
    found = column.categories(outcome=True)
    if not found.keys:
        raise AuditError(f"{place}: column {column.name!r} is empty. Name another.")
    yes_no = set(found.keys) <= TRUTH.keys() and not {"0", "-1"} <= set(found.keys)
    if yes_no and (positive is None or value_key(positive) in TRUTH):
        wanted = positive is None or TRUTH[value_key(positive)]
        meaning = {key: truth == wanted for key, truth in TRUTH.items()}
    elif positive is None:
        raise AuditError(
            f"{place}: column {column.name!r} has the {len(found.keys):,} classes "
            f"{listing(found.names)}. Set {positive_place} to the one that models detect; the "
            "rest then count as negative."
        )
    elif len(found.keys) == 1 and not get_close_matches(
        value_key(positive), found.keys, cutoff=0.75
    ):
        meaning = {found.keys[0]: False, value_key(positive): True}  # Nobody is positive.
    else:
        chosen = found.keys[found.position(positive, positive_place, column.name)]
        meaning = {key: key == chosen for key in found.keys}
    is_positive = [meaning[key] for key in found.keys]
    positives, negatives = (
        [text for text, flag in zip(found.names, is_positive, strict=True) if flag == side]
        for side in (True, False)
    )
    return Labels(
        column=column.name,
        positive=np.array([*is_positive, False])[found.codes],
        known=found.codes >= 0,
        meaning=meaning,
        positive_name=positives[0] if positives else positive or "1",
        negative_names=negatives[:1] if yes_no else negatives,
    )


def read_favorable(data: Data, wording: Labels | None) -> tuple[bool, str, str]:
    """Whether the positive class is the favorable one, and the names of both."""
    if wording:
        meaning = wording.meaning
        names = [
            f"{wording.column} = {name}" for name in (wording.positive_name, wording.negative_name)
        ]
    else:
        meaning = (
            {value_key(data.favorable): False, value_key(data.positive): True}
            if data.positive
            else TRUTH
        )
        names = ["a score above the threshold", "a score at or below the threshold"]
    favorable = True if data.favorable is None else meaning.get(value_key(data.favorable))
    if favorable is None:
        choices = listing([wording.positive_name, *wording.negative_names] if wording else [1, 0])
        raise AuditError(
            f"data.favorable: no row has the outcome {data.favorable!r}. Choose from {choices}."
        )
    if not favorable and wording and len(wording.negative_names) > 1:
        raise AuditError(
            f"data.favorable: {data.favorable!r} cannot be told apart from the other negative "
            f"classes among {listing(wording.negative_names)}. Make it data.positive too, or "
            "recode the column to two classes."
        )
    return favorable, names[0], names[0 if favorable else 1]
