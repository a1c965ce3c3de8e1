"""Reads a column of labels or decisions as positive and negative."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Data
from fairstab_report.data.columns import Table
from fairstab_report.data.values import TRUTH, value_key
from fairstab_report.errors import AuditError, listing

# A column with more different numbers than this is more likely an amount.
MOST_CLASSES = 12
LOWER, HIGHER = "a lower amount", "a higher amount"


@dataclass(frozen=True)
class Labels:
    """A column read as positive or not, or as amounts with NaN for none.

    `meaning` says which of the two classes each spelling is.
    """

    column: str
    values: Array
    known: Array
    meaning: dict[str, bool] = field(default_factory=dict)
    positive_names: list[str] = field(default_factory=list)
    negative_names: list[str] = field(default_factory=list)

    @property
    def positive_name(self) -> str:
        return " or ".join(self.positive_names)

    @property
    def negative_name(self) -> str:
        if len(self.negative_names) == 1:
            return self.negative_names[0]
        return f"not {self.positive_name}"


def read_labels(
    table: Table, name: str, place: str, positive: Sequence[str] | None, positive_place: str
) -> Labels:
    column = table.column(name, place)
    found = column.categories(outcome=True)
    if not found.keys:
        raise AuditError(f"{place}: column {column.name!r} is empty. Name another.")
    given = [value_key(value) for value in positive or ()]
    yes_no = set(found.keys) <= TRUTH.keys() and not {"0", "-1"} <= set(found.keys)
    if yes_no and set(given) <= TRUTH.keys():
        wanted = {TRUTH[key] for key in given} or {True}
        meaning = {key: truth in wanted for key, truth in TRUTH.items()}
    elif not positive and column.is_numeric and len(found.keys) > MOST_CLASSES:
        raise AuditError(
            f"{place}: column {column.name!r} has {len(found.keys):,} different numbers. If it is "
            f"a price, a limit or the like, set data.outcome to amount. If they are classes, set "
            f"{positive_place} to those that models detect."
        )
    elif not positive:
        raise AuditError(
            f"{place}: column {column.name!r} has the {len(found.keys):,} classes "
            f"{listing(found.names)}. Set {positive_place} to those that models detect; the "
            "rest then count as negative."
        )
    elif len(found.keys) == 1 and not get_close_matches(found.keys[0], given, cutoff=0.75):
        meaning = {found.keys[0]: False} | dict.fromkeys(given, True)  # Nobody is positive.
    else:
        chosen = {found.position(value, positive_place, column.name) for value in positive}
        meaning = {key: at in chosen for at, key in enumerate(found.keys)}
    is_positive = [meaning[key] for key in found.keys]
    if len(given) > 1 and all(is_positive):
        raise AuditError(f"{positive_place} lists every class of {column.name!r}. List fewer.")
    positives, negatives = (
        [text for text, flag in zip(found.names, is_positive, strict=True) if flag == side]
        for side in (True, False)
    )
    return Labels(
        column=column.name,
        values=found.spread(is_positive, False),
        known=found.codes >= 0,
        meaning=meaning,
        positive_names=(positives[:1] if yes_no else positives) or list(positive or ["1"]),
        negative_names=negatives[:1] if yes_no else negatives,
    )


def read_amounts(table: Table, name: str, place: str) -> Labels:
    column = table.column(name, place)
    amounts = column.numbers()
    if np.isnan(amounts).all():
        raise AuditError(f"{place}: column {column.name!r} is empty. Name another.")
    bare = ~column.percentages & (np.nan_to_num(amounts) != 0)
    if column.percentages.any() and bare.any():
        raise AuditError(
            f"{place}: column {column.name!r} has percentages, and in row "
            f"{table.cells.index[np.argmax(bare)]} a number with no % sign. Write them all alike."
        )
    return Labels(column.name, amounts, ~np.isnan(amounts))


def read_favorable(data: Data, wording: Labels | None) -> tuple[bool, str, str]:
    """Whether the positive class is the favorable one, and the names of both.

    No figure of an amount depends on that, so if the config does not say, it has no name.
    """
    if data.amounts:
        wanted = f"a {data.favorable.casefold()} amount" if data.favorable else ""
        return wanted != LOWER, HIGHER, wanted
    if wording:
        meaning = wording.meaning
        names = [
            f"{wording.column} = {name}" for name in (wording.positive_name, wording.negative_name)
        ]
    else:
        meaning = (
            {value_key(data.favorable): False} | dict.fromkeys(map(value_key, data.positive), True)
            if data.positive
            else TRUTH
        )
        names = ["a high score", "a low score"]
    favorable = True if data.favorable is None else meaning.get(value_key(data.favorable))
    if favorable is None:
        choices = listing([*wording.positive_names, *wording.negative_names] if wording else [1, 0])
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
