"""Labels, and the decisions and scores of recorded models, as arrays."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.loading import threshold_of
from fairstab_report.config.schema import Data, Model
from fairstab_report.data.columns import Table, name_key, value_key
from fairstab_report.errors import AuditError, listing

TRUTH = dict.fromkeys(["1", "true", "t", "yes", "y"], True) | dict.fromkeys(
    ["0", "-1", "false", "f", "no", "n"], False
)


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
            f"{place}: column {column.name!r} has the {len(found.keys):,} classes {listing(found.names)}. "
            f"Set {positive_place} to the one that models detect; the rest then count as negative."
        )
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
    if wording is None:
        positive = data.positive or "1"
        favorable = data.favorable is None or value_key(data.favorable) == value_key(positive)
        if not favorable and value_key(data.favorable) not in TRUTH and data.positive is None:
            raise AuditError(
                "data.favorable: with scores alone, give 1 if a high score is favorable, or else 0."
            )
        favorable = favorable or (data.positive is None and TRUTH[value_key(data.favorable)])
        above, below = "a score above the threshold", "a score at or below the threshold"
        return favorable, above, above if favorable else below
    favorable = data.favorable is None or wording.meaning.get(value_key(data.favorable))  # type: ignore[assignment]
    if favorable is None:
        names = listing([wording.positive_name, *wording.negative_names])
        raise AuditError(
            f"data.favorable: no row of {wording.column!r} is {data.favorable!r}. Choose from {names}."
        )
    positive, negative = (
        f"{wording.column} = {name}" for name in (wording.positive_name, wording.negative_name)
    )
    return favorable, positive, positive if favorable else negative


def read_recorded(name: str, model: Model, table: Table, positive: str | None) -> Recorded:
    place = f"models.{name}"
    columns = _member_columns(model.members, table, place) if model.members else []
    members = np.array([table.column(column).numbers() for column in columns]).reshape(
        len(columns), len(table.cells)
    )
    known = ~np.isnan(members).any(axis=0)
    score = members.mean(axis=0) if columns else None
    if model.score:
        column = table.column(model.score, f"{place}.score")
        columns, score = [*columns, column.name], column.numbers()
        known &= ~np.isnan(score)
    needs_threshold = members if model.decision else score
    if (
        model.threshold is None
        and needs_threshold is not None
        and not is_probability(needs_threshold)
    ):
        raise AuditError(
            f"{place}: the scores are not all between 0 and 1, so 0.5 is no cut-off. Add threshold."
        )
    if model.decision:
        wording = _read_decisions(table, model.decision, place, model.positive, positive)
        return Recorded(
            [*columns, wording.column],
            known & wording.known,
            wording.positive,
            score,
            members,
            wording,
        )
    assert score is not None  # The config requires one of the three keys.
    return Recorded(columns, known, score > threshold_of(model), score, members, None)


def is_probability(scores: Array) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def _read_decisions(
    table: Table, column: str, place: str, own: str | None, shared: str | None
) -> Binary:
    """Decisions are spelled like the labels, or as yes and no, unless the model says otherwise."""
    if own is None and shared is not None:
        keys = table.column(column, f"{place}.decision").categories(outcome=True).keys
        own = (
            shared
            if value_key(shared) in keys
            or value_key(shared) in TRUTH
            or not set(keys) <= TRUTH.keys()
            else None
        )
    return read_binary(table, column, f"{place}.decision", own, f"{place}.positive")


def _member_columns(pattern: str, table: Table, place: str) -> list[str]:
    columns = [
        name for name in table.cells.columns if fnmatchcase(name_key(name), name_key(pattern))
    ]
    if len(columns) < 2:
        raise AuditError(
            f"{place}.members: {pattern!r} matches {len(columns)} of the columns {listing(table.cells.columns)}. "
            "Give a pattern that matches two or more, like 'm_*'."
        )
    return columns
