"""The decisions and scores of recorded models, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairstab_report.catalog.declarations import Need
from fairstab_report.catalog.rows import Array
from fairstab_report.config.models import Model
from fairstab_report.config.schema import Data
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels, read_amounts, read_labels
from fairstab_report.data.values import TRUTH
from fairstab_report.errors import AuditError, listing
from fairstab_report.result.rules import DecisionRule


@dataclass(frozen=True)
class Recorded:
    """What a deployed model said about each row.

    Attributes:
        decision: None where only its rule can tell, from the score.
        attributes: those that a fitted model's output depends on.
    """

    columns: list[str]
    known: Array
    decision: Array | None
    score: Array | None
    members: Array
    wording: Labels | None
    attributes: Sequence[str] = ()

    @property
    def provides(self) -> set[Need]:
        """What it gives the metrics, but for decisions, which depend on its rule."""
        provides: set[Need] = {"members"} if len(self.members) else set()
        if self.score is not None:
            provides.add("scores")
            if is_probability(self.score) and is_probability(self.members):
                provides.add("probabilities")
        return provides


def read_recorded(
    name: str, model: Model, rule: DecisionRule, table: Table, data: Data, labels: Labels | None
) -> Recorded:
    """A row with a decision is known even if its score is blank."""
    place = f"models.{name}"
    columns = _member_columns(model, table, place) if model.members else []
    members = np.array([table.column(column).numbers() for column in columns]).reshape(
        len(columns), len(table.cells)
    )
    score = members.mean(axis=0) if columns else None
    if model.amount:
        amounts = read_amounts(table, model.amount, f"{place}.amount")
        columns, score = [*columns, amounts.column], amounts.values
    if model.score:
        column = table.column(model.score, f"{place}.score")
        columns, score = [*columns, column.name], column.numbers()
    halved = rule.default and rule.value is not None and not model.decision
    if halved and not (is_probability(members) and score is not None and is_probability(score)):
        raise AuditError(
            f"{place}: the scores are not all between 0 and 1, so 0.5 is no cut-off. Add threshold."
        )
    if not model.decision:
        assert score is not None  # The config requires one of the three keys.
        return Recorded(columns, ~np.isnan(score), None, score, members, None)
    wording = read_decisions(table, model.decision, model, place, data.positive, labels)
    if score is not None and runs_against(score, wording.values, wording.known):
        raise AuditError(
            f"{place}: scores are lower where {wording.column} is {wording.positive_name!r}, but "
            "a score must rise with the positive class. Make the other class data.positive, and "
            "name this one as data.favorable if it is."
        )
    return Recorded(
        [*columns, wording.column], wording.known, wording.values, score, members, wording
    )


def is_probability(scores: Array) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def runs_against(values: Array, positive: Array, known: Array) -> bool:
    """Whether the values are clearly lower on the positive rows, as if read the wrong way round."""
    known = known & ~np.isnan(values)
    first, second = values[known].astype(float), positive[known]
    if not len(first) or first.min() == first.max() or second.min() == second.max():
        return False
    return bool(np.corrcoef(first, second)[0, 1] < -max(0.2, 3 / len(first) ** 0.5))


def read_decisions(
    table: Table,
    column: str,
    model: Model,
    place: str,
    shared: Sequence[str] | None,
    labels: Labels | None,
) -> Labels:
    """Decisions are spelled like the labels, or as yes and no, unless the model says otherwise."""
    own_place, column_place = f"{place}.positive", f"{place}.decision" if model.decision else place
    if model.positive:
        return read_labels(table, column, column_place, model.positive, own_place)
    keys = set(table.column(column, column_place).categories(outcome=True).keys)
    alike = labels is None or keys <= labels.meaning.keys()
    if not alike and keys <= TRUTH.keys():
        shared = None
    read = read_labels(
        table,
        column,
        column_place,
        shared,
        "data.positive" if alike and shared else own_place,
    )
    rows = slice(len(labels.known) if labels else 0)  # A fitted model's classes come after them.
    if (
        labels
        and not alike
        and runs_against(read.values[rows], labels.values, read.known[rows] & labels.known)
    ):
        raise AuditError(
            f"{place}: {read.column!r} is spelled unlike the labels, and {read.positive_name!r} "
            f"does not seem to mean {labels.positive_name!r}. Set {own_place} to the decision "
            "that does."
        )
    return read


def _member_columns(model: Model, table: Table, place: str) -> list[str]:
    columns = [name for name in table.names if model.has_member_column(name)]
    if len(columns) < 2:
        raise AuditError(
            f"{place}.members: {model.members!r} matches {len(columns)} of the columns "
            f"{listing([*table.names, *table.unread])}. Give a pattern that matches two or more, "
            "like 'm_*'."
        )
    return columns
