"""Scores a fitted model once, after which it is like a recorded one."""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairstab_report.catalog.parts import is_frozen, takes_categories
from fairstab_report.catalog.rows import Array
from fairstab_report.config.models import OWN
from fairstab_report.config.schema import Config
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels
from fairstab_report.data.raw import RawColumns
from fairstab_report.data.readers import frame_table
from fairstab_report.data.recorded import Recorded, read_decisions
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError, describe, listing

# The text that pandas reads as no value, and other readers as a category.
MAYBE_MISSING = ["NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "#N/A", "<NA>"]
MOST_CLASSES = 100


class _Answer(NamedTuple):
    """What `predict` gave, and `predict_proba` or else `decision_function`, if there is either."""

    predicted: Array
    scores: Array | None

    def equals(self, other: "_Answer") -> bool:
        if self.scores is None or other.scores is None:
            return np.array_equal(self.predicted, other.predicted)
        return np.allclose(self.scores, other.scores, rtol=1e-6, atol=1e-9, equal_nan=True)


@dataclass(frozen=True)
class FittedModel:
    name: str
    given: Any
    config: Config

    @cached_property
    def _estimator(self) -> Any:
        return self.given.estimator if is_frozen(self.given) else self.given

    @cached_property
    def _own_names(self) -> list[str] | None:
        """The columns that it was fitted on. Libraries number those of an array."""
        keys = ("feature_names_in_", "feature_names_")
        found = (getattr(self._estimator, key, None) for key in keys)
        names = next((list(map(str, names)) for names in found if names is not None), [])
        return None if all(re.fullmatch(r"(Column_)?\d+", name) for name in names) else names

    def reads(self, column: str) -> bool:
        """Without names of its own, it gets the columns that a trained model would."""
        data, key = self.config.data, _key(column)
        if key == _key(data.target or ""):
            return False
        if self._own_names:
            return key in map(_key, self._own_names)
        seen = [group.column or name for name, group in self.config.groups.items() if group.feature]
        if data.features or key in map(_key, seen):
            return key in map(_key, [*(data.features or ()), *seen])
        taken = [*self.config.role_columns, *data.drop, data.person_column or ""]
        return key not in map(_key, taken) and not any(
            model.has_member_column(column) for model in self.config.models.values()
        )

    def record(self, table: Table, labels: Labels | None) -> Recorded:
        model, place = self.config.models[self.name], f"models.{self.name}"
        frame, answer = self._settle_missing(table, self._frame(table))
        # The classes are read with the decisions, since it may never decide one of them.
        said = pd.DataFrame({self.name: np.concatenate([answer.predicted, self._classes(answer)])})
        shared = self.config.data.positive
        wording = read_decisions(frame_table(said), self.name, model, place, shared, labels)
        rows = len(frame)
        score = self._score(answer.scores, wording.positive[rows:])
        has_threshold = model.threshold not in (None, OWN)
        if has_threshold and score is None:
            raise AuditError(f"{place}.threshold: the model gives no scores. Remove the key.")
        wording = replace(wording, positive=wording.positive[:rows], known=wording.known[:rows])
        return Recorded(
            columns=[],
            known=wording.known,
            decision=None if has_threshold else wording.positive,
            score=score,
            members=np.empty((0, rows)),
            wording=wording,
            attributes=self._attributes_used(frame, answer),
        )

    def _frame(self, table: Table) -> pd.DataFrame:
        data, found = self.config.data, {_key(n): n for n in table.names if self.reads(n)}
        order = [*map(_key, self._own_names or data.features or ()), *found]
        names = [found[key] for key in dict.fromkeys(order) if key in found]
        count = getattr(self._estimator, "n_features_in_", None)
        if not self._own_names and count and count != len(names):
            raise AuditError(
                f"models.{self.name}: it was fitted on {count} unnamed columns, and the data has "
                f"{len(names)}: {listing(names)}. List them in its order under data.features."
            )
        frame = RawColumns(names).frame(table)
        if takes_categories(self._estimator):
            listed = set(map(_key, data.categorical))
            text = frame.select_dtypes(exclude=["number", "bool"]).columns
            frame = frame.astype({n: "category" for n in names if n in text or _key(n) in listed})
        spelled = {_key(name): name for name in self._own_names or ()}
        return frame.rename(columns=lambda name: spelled.get(_key(name), name))

    def _settle_missing(self, table: Table, frame: pd.DataFrame) -> tuple[pd.DataFrame, _Answer]:
        """In a text file, `NA` may be a category or no value. It must not matter which."""
        settled = set(map(_key, self.config.data.categorical))
        text = frame.select_dtypes(exclude=["number", "bool"]) if table.separator else frame[[]]
        unclear = [n for n in text if _key(n) not in settled and text[n].isin(MAYBE_MISSING).any()]
        if not unclear:
            return frame, self._ask(frame)
        blanked = frame.assign(**{n: frame[n].mask(frame[n].isin(MAYBE_MISSING)) for n in unclear})
        readings, errors = [], []
        for reading in (frame, blanked):
            try:
                readings.append((reading, self._ask(reading)))
            except AuditError as error:
                errors.append(error)
        if not readings:
            raise errors[0]
        if not readings[0][1].equals(readings[-1][1]):
            words = sorted({*frame[unclear].to_numpy().ravel()}.intersection(MAYBE_MISSING))
            raise AuditError(
                f"models.{self.name}: its output depends on whether {listing(words)} in "
                f"{listing(unclear)} is a category or no value. For no value, as pandas reads it, "
                "list the word under data.missing. Otherwise list the column under "
                "data.categorical."
            )
        return readings[0]

    def _ask(self, frame: pd.DataFrame) -> _Answer:
        model = self._estimator
        scoring = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
        try:
            with warnings.catch_warnings(action="ignore"):
                predicted = np.asarray(model.predict(frame.copy())).reshape(len(frame))
                return _Answer(predicted, scoring and np.asarray(scoring(frame.copy()), float))
        except (Exception, SystemExit) as error:
            absent = [name for name in self._own_names or () if name not in frame]
            fix = (
                f"It was fitted with {listing(absent)}. Add any of those that it needs, but for "
                "the label."
                if absent
                else f"It was given {listing(frame.columns, 20)}. Check that it is fitted, and on "
                "columns like these."
            )
            raise AuditError(
                f"models.{self.name}: it failed on the data with {describe(error)}. {fix}"
            ) from error

    def _classes(self, answer: _Answer) -> Array:
        """What the columns of its scores stand for."""
        found = np.unique(getattr(self._estimator, "classes_", answer.predicted))
        if len(found) > MOST_CLASSES:
            raise AuditError(
                f"models.{self.name}: its predict gives {len(found):,} different values, not "
                "classes. Give a classifier, or record the values in a column as a score."
            )
        return np.asarray(getattr(self._estimator, "classes_", found))

    def _score(self, scores: Array | None, positive: Array) -> Array | None:
        """`positive` says which of its classes are."""
        if scores is None or len(positive) != (2 if scores.ndim == 1 else scores.shape[1]):
            return None
        if hasattr(self._estimator, "predict_proba"):
            by_class = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
            return np.clip(by_class[:, positive].sum(axis=1), 0, 1)
        return None if scores.ndim > 1 else scores * (1 if positive[1] else -1)

    def _attributes_used(self, frame: pd.DataFrame, answer: _Answer) -> list[str]:
        """A pipeline may be given a column only to drop it, so each is tried shuffled."""
        columns, used = {_key(name): name for name in frame}, []
        order = np.random.default_rng(0).permutation(len(frame))
        for attribute, group in self.config.groups.items():
            if name := columns.get(_key(group.column or attribute)):
                shuffled = frame.assign(**{name: frame[name].take(order).set_axis(frame.index)})
                if not self._ask(shuffled).equals(answer):
                    used.append(attribute)
        return used


def _key(name: str) -> str:
    """LightGBM turns the spaces in a name into underscores."""
    return name_key(name).replace(" ", "_")
