"""Labels, and the decisions and scores of recorded models, as arrays."""

from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from fairstab_report.catalog.metrics import Need
from fairstab_report.catalog.rows import Array
from fairstab_report.config.loading import threshold_of
from fairstab_report.config.schema import Data, Model
from fairstab_report.data.columns import TRUTH, Table, name_key, value_key
from fairstab_report.errors import AuditError, listing


@dataclass(frozen=True)
class Binary:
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


@dataclass(frozen=True)
class Recorded:
    """What a deployed model said about each row."""

    columns: list[str]
    known: Array
    decision: Array
    score: Array | None
    members: Array
    wording: Binary | None

    @property
    def provides(self) -> set[Need]:
        provides: set[Need] = {"members"} if len(self.members) else set()
        if self.score is not None:
            provides.add("scores")
            if is_probability(self.score) and is_probability(self.members):
                provides.add("probabilities")
        return provides


def read_binary(
    table: Table, name: str, place: str, positive: str | None, positive_place: str
) -> Binary:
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
    return Binary(
        column=column.name,
        positive=np.array([*is_positive, False])[found.codes],
        known=found.codes >= 0,
        meaning=meaning,
        positive_name=positives[0] if positives else positive or "1",
        negative_names=negatives[:1] if yes_no else negatives,
    )


def read_favorable(data: Data, wording: Binary | None) -> tuple[bool, str, str]:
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


def read_recorded(
    name: str, model: Model, table: Table, data: Data, labels: Binary | None
) -> Recorded:
    """A row with a decision is known even if its score is blank."""
    place = f"models.{name}"
    columns = _member_columns(model.members, table, place) if model.members else []
    members = np.array([table.column(column).numbers() for column in columns]).reshape(
        len(columns), len(table.cells)
    )
    score = members.mean(axis=0) if columns else None
    if model.score:
        column = table.column(model.score, f"{place}.score")
        columns, score = [*columns, column.name], column.numbers()
    cut = members if model.decision or score is None else np.append(members, score)
    if model.threshold is None and not is_probability(cut):
        raise AuditError(
            f"{place}: the scores are not all between 0 and 1, so 0.5 is no cut-off. Add threshold."
        )
    if not model.decision:
        assert score is not None  # The config requires one of the three keys.
        return Recorded(
            columns, ~np.isnan(score), score > threshold_of(model), score, members, None
        )
    wording = _read_decisions(table, model, place, data.positive, labels)
    if score is not None and runs_against(score, wording.positive, wording.known):
        raise AuditError(
            f"{place}: scores are lower where {wording.column} is {wording.positive_name!r}, but "
            "a score must rise with the positive class. Make the other class data.positive, and "
            "name this one as data.favorable if it is."
        )
    return Recorded(
        [*columns, wording.column], wording.known, wording.positive, score, members, wording
    )


def is_probability(scores: Array) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def runs_against(values: Array, positive: Array, known: Array) -> bool:
    """Whether the values are clearly lower on the positive rows, as if read the wrong way round."""
    known = known & ~np.isnan(values)
    first, second = values[known].astype(float), positive[known]
    if not len(first) or first.min() == first.max() or second.all() or not second.any():
        return False
    return bool(np.corrcoef(first, second)[0, 1] < -max(0.2, 3 / len(first) ** 0.5))


def _read_decisions(
    table: Table, model: Model, place: str, shared: str | None, labels: Binary | None
) -> Binary:
    """Decisions are spelled like the labels, or as yes and no, unless the model says otherwise."""
    column, own_place = model.decision or "", f"{place}.positive"
    if model.positive:
        return read_binary(table, column, f"{place}.decision", model.positive, own_place)
    keys = set(table.column(column, f"{place}.decision").categories(outcome=True).keys)
    alike = labels is None or keys <= labels.meaning.keys()
    if not alike and keys <= TRUTH.keys():
        shared = None
    read = read_binary(
        table,
        column,
        f"{place}.decision",
        shared,
        "data.positive" if alike and shared else own_place,
    )
    if (
        labels
        and not alike
        and runs_against(read.positive, labels.positive, read.known & labels.known)
    ):
        raise AuditError(
            f"{place}: {read.column!r} is spelled unlike the labels, and {read.positive_name!r} "
            f"does not seem to mean {labels.positive_name!r}. Set {own_place} to the decision "
            "that does."
        )
    return read


def _member_columns(pattern: str, table: Table, place: str) -> list[str]:
    columns = [
        name for name in table.cells.columns if fnmatchcase(name_key(name), name_key(pattern))
    ]
    if len(columns) < 2:
        raise AuditError(
            f"{place}.members: {pattern!r} matches {len(columns)} of the columns "
            f"{listing(table.cells.columns)}. Give a pattern that matches two or more, like "
            "'m_*'."
        )
    return columns
