"""Scores a fitted model once, after which it is like a recorded one."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairstab_report.catalog.parts import fitted_names, takes_categories, unwrapped
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels
from fairstab_report.data.raw import RawColumns
from fairstab_report.data.readers import frame_table
from fairstab_report.data.readings import Answer, spelled_as_known, with_missing_settled
from fairstab_report.data.recorded import Recorded, read_decisions
from fairstab_report.data.values import TRUTH, feature_key, value_key
from fairstab_report.errors import AuditError, describe, listing

MOST_PREDICTED_CLASSES = 100


@dataclass(frozen=True)
class FittedModel:
    name: str
    given: Any
    config: Config

    @cached_property
    def _estimator(self) -> Any:
        return unwrapped(self.given)

    @cached_property
    def _own_names(self) -> list[str] | None:
        return fitted_names(self._estimator)

    @property
    def _protected(self) -> list[tuple[str, str]]:
        """Each column of an attribute, and the attribute."""
        groups = self.config.groups.items()
        return [(column, name) for name, group in groups for column in group.read_from(name)]

    def reads(self, column: str) -> bool:
        """Without names of its own, it gets the columns that a trained model would."""
        data, key = self.config.data, feature_key(column)
        if key == feature_key(data.target or ""):
            return False
        if self._own_names:
            return key in map(feature_key, self._own_names)
        seen = [column for column, name in self._protected if self.config.groups[name].feature]
        if data.features or key in map(feature_key, seen):
            return key in map(feature_key, [*(data.features or ()), *seen])
        taken = [*self.config.role_columns, *data.drop, data.person_column or ""]
        return key not in map(feature_key, taken) and not any(
            model.has_member_column(column) for model in self.config.models.values()
        )

    def record(self, table: Table, labels: Labels | None) -> Recorded:
        model, place = self.config.models[self.name], f"models.{self.name}"
        frame = self._frame(table)
        try:
            answer = self._ask(frame)
        except AuditError:
            for column in (table.column(name) for name in frame if frame[name].dtype.kind == "O"):
                if column.has_strays:
                    column.numbers()  # It names the row that has text among numbers.
            raise
        if self.config.data.amounts:
            return self._amounts(frame, answer)
        # The classes are read with the decisions, since it may never decide one of them.
        classes = self._classes(answer)
        self._require_clear_classes(classes, labels)
        said = pd.DataFrame({self.name: np.concatenate([answer.predicted, classes])})
        shared = self.config.data.positive
        wording = read_decisions(frame_table(said), self.name, model, place, shared, labels)
        rows = len(frame)
        score = self._score(answer.scores, wording.values[rows:])
        if model.has_threshold and score is None:
            raise AuditError(f"{place}.threshold: the model gives no scores. Remove the key.")
        wording = replace(wording, values=wording.values[:rows], known=wording.known[:rows])
        return Recorded(
            columns=[],
            known=wording.known,
            decision=None if model.has_threshold else wording.values,
            score=score,
            members=np.empty((0, rows)),
            wording=wording,
            attributes=self._attributes_used(frame, answer),
        )

    def _amounts(self, frame: pd.DataFrame, answer: Answer) -> Recorded:
        if hasattr(self._estimator, "classes_") or answer.predicted.dtype.kind not in "fiu":
            raise AuditError(
                f"models.{self.name}: it gives classes, and data.outcome is amount. Give a "
                "regressor."
            )
        amounts = np.where(np.isfinite(answer.predicted), answer.predicted, np.nan).astype(float)
        used, no_members = self._attributes_used(frame, answer), np.empty((0, len(frame)))
        return Recorded([], ~np.isnan(amounts), None, amounts, no_members, None, used)

    def _frame(self, table: Table) -> pd.DataFrame:
        data, found = self.config.data, {feature_key(n): n for n in table.names if self.reads(n)}
        order = [*map(feature_key, self._own_names or data.features or ()), *found]
        names = [found[key] for key in dict.fromkeys(order) if key in found]
        count = getattr(self._estimator, "n_features_in_", None)
        if not self._own_names and count and count != len(names):
            raise AuditError(
                f"models.{self.name}: it was fitted on {count} unnamed columns, and the data has "
                f"{len(names)}: {listing(names)}. List them in its order under data.features."
            )
        frame = RawColumns(names, as_given=table.typed).frame(table)
        if not (self._own_names or count):
            frame = self._with_attributes(frame, table)
        if table.typed:
            return frame
        listed = [name for name in frame if self._is_categorical(name)]
        frame = spelled_as_known(frame, table, listed, self._attempt)
        return with_missing_settled(frame, listed, self._attempt, f"models.{self.name}")

    def _with_attributes(self, frame: pd.DataFrame, table: Table) -> pd.DataFrame:
        """A step of the user's own may pick the protected columns by name, or do without them.

        They are added if it accepts them, and last, so that no position moves.
        """
        columns = (table.resolve(column, "groups") for column, _ in self._protected)
        absent = [name for name in dict.fromkeys(columns) if name not in frame]
        wider = frame.join(RawColumns(absent, as_given=table.typed).frame(table))
        return frame if self._attempt(wider) is None and self._attempt(frame) else wider

    def _is_categorical(self, name: str) -> bool:
        return feature_key(name) in map(feature_key, self.config.data.categorical)

    def _attempt(self, frame: pd.DataFrame) -> Answer | None:
        try:
            return self._ask(frame)
        except AuditError:
            return None

    def _ask(self, frame: pd.DataFrame) -> Answer:
        model = self._estimator
        if takes_categories(model):
            text = frame.select_dtypes(exclude=["number", "bool"]).columns
            frame = frame.astype(
                {n: "category" for n in frame if n in text or self._is_categorical(n)}
            )
        spelled = {feature_key(name): name for name in self._own_names or ()}
        frame = frame.rename(columns=lambda name: spelled.get(feature_key(name), name))
        scoring = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
        try:
            with warnings.catch_warnings(action="ignore"):
                predicted = np.asarray(model.predict(frame.copy())).reshape(len(frame))
                return Answer(predicted, scoring and np.asarray(scoring(frame.copy()), float))
        except (Exception, SystemExit) as error:
            raise AuditError(
                f"models.{self.name}: it failed on the data with {describe(error)}. "
                f"{self._fix(frame)}"
            ) from error

    def _fix(self, frame: pd.DataFrame) -> str:
        if absent := [name for name in self._own_names or () if name not in frame]:
            return f"It was fitted with {listing(absent)}. Add those that it needs, but no label."
        choose = "" if self._own_names else " its columns under data.features, and"
        return (
            f"It was given {listing(frame.columns, 20)}. Check that it is fitted. List{choose} "
            "any numbers that it takes as categories under data.categorical."
        )

    def _require_clear_classes(self, classes: Array, labels: Labels | None) -> None:
        """Its 1 may stand for the positive label, or for the later one, as in LabelEncoder."""
        if labels is None or self.config.models[self.name].positive:
            return
        keys = set(map(value_key, classes))
        encoded = keys <= TRUTH.keys() and not keys <= labels.meaning.keys()
        if (
            encoded
            and sorted([labels.positive_name, *labels.negative_names])[-1] != labels.positive_name
        ):
            raise AuditError(
                f"models.{self.name}: it gives {listing(classes)}, which does not say which is "
                f"{labels.positive_name!r}. Set models.{self.name}.positive to the one that is."
            )

    def _classes(self, answer: Answer) -> Array:
        """What the columns of its scores stand for."""
        found = np.unique(getattr(self._estimator, "classes_", answer.predicted))
        if len(found) > MOST_PREDICTED_CLASSES:
            raise AuditError(
                f"models.{self.name}: its predict gives {len(found):,} different values, not "
                "classes. Give a classifier, or set data.outcome to amount."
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

    def _attributes_used(self, frame: pd.DataFrame, answer: Answer) -> list[str]:
        """A pipeline may be given a column only to drop it, so each is tried shuffled."""
        columns, used = {feature_key(name): name for name in frame}, []
        order = np.random.default_rng(0).permutation(len(frame))
        for column, attribute in self._protected:
            if attribute not in used and (name := columns.get(feature_key(column))):
                shuffled = frame.assign(**{name: frame[name].take(order).set_axis(frame.index)})
                if self._ask(shuffled).differs(answer).any():
                    used.append(attribute)
        return used
