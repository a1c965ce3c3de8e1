"""Gives an estimator the labels that its parameters refer to.

As a rule it learns 1 for the positive class and 0 for the other. Where that would misplace a
parameter that names a class, it learns the labels as the data has them.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from fairstab_report.catalog.parts import comes_from, is_a, parts
from fairstab_report.catalog.rows import Array
from fairstab_report.config.models import Model
from fairstab_report.errors import AuditError, listing
from fairstab_report.training.estimators import settings_of, weight_keyword

# Parameters that mean the later of the two labels, or list a value for each in order.
BY_ORDER = {
    *("scale_pos_weight", "class_weights", "priors", "class_prior"),
    *("pos_bagging_fraction", "neg_bagging_fraction", "monotonic_cst"),
    *("monotone_constraints", "monotone_constraint", "mc"),
}


def labels_to_learn(
    name: str, model: Model, estimator: BaseEstimator, spelled: Array, *, written_for_us: bool
) -> tuple[object, ...]:
    """The negative and the positive label as `spelled`, or nothing where 0 and 1 will do.

    A model that is `written_for_us`, in the config, takes the later label to be the positive one.
    """
    labels, settings = spelled.tolist(), settings_of(estimator, model)
    if labels == [0, 1] or model.labels == "binary":
        return ()
    named = [each for key, value in settings for each in _named(key, value, labels)]
    if model.labels or labels == [1, 0] or (named and all(each in labels for each in named)):
        return tuple(labels)
    # XGBoost takes no other labels than 0 and 1, so its user has recoded them too.
    recoded = named or any(comes_from(part, "xgboost") for part in parts(estimator))
    ordered = [key for key, value in settings if key in BY_ORDER and value is not None]
    ordered += ["threshold" for part in parts(estimator) if is_a(part, "FixedThresholdClassifier")]
    if ordered and labels[1] < labels[0] and not (written_for_us or recoded):
        raise AuditError(
            f"models.{name}: {ordered[0]} goes by the order of the labels, so it matters how they "
            f"were given to the model. Set models.{name}.labels to data if as {listing(labels)}, "
            f"or to binary if as 1 for {labels[1]!r}."
        )
    return ()


def _named(key: str, value: object, labels: list[object]) -> list[object]:
    """The classes that a parameter names."""
    if key in ("class_weight", "class_weights") and isinstance(value, Mapping):
        return list(value)
    if key == "scoring":
        return [each for each in labels if f"pos_label={each}" in repr(value).replace("'", "")]
    return [value] if key in ("pos_label", "constant") and value is not None else []


class Relabelled(ClassifierMixin, BaseEstimator):
    """Takes and gives 0 and 1, and fits the estimator in place on the `labels` that they mean."""

    def __init__(self, estimator: BaseEstimator, labels: tuple[object, ...]) -> None:
        self.estimator, self.labels = estimator, labels

    def fit(self, X: Any, y: Array, sample_weight: Array | None = None) -> Self:
        keyword = str(weight_keyword(self.estimator))
        weights = {} if sample_weight is None else {keyword: sample_weight}
        self.estimator.fit(X, np.array(self.labels)[np.asarray(y, int)], **weights)
        self.classes_ = np.array([0, 1])
        self.in_order_ = bool(self.estimator.classes_[1] == self.labels[1])
        return self

    def predict(self, X: Any) -> Array:
        return (np.ravel(self.estimator.predict(X)) == self.labels[1]).astype(int)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.estimator.predict_proba(X))[:, :: 1 if self.in_order_ else -1]

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Array:
        return np.asarray(self.estimator.decision_function(X)) * (1 if self.in_order_ else -1)
