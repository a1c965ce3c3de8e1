"""Gives an estimator the labels that its parameters refer to.

As a rule it learns 1 for the positive class and 0 for the other. Where that would misplace a
parameter that names a class, it learns the labels as the data has them.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from fairstab_report.catalog.parts import parts
from fairstab_report.catalog.rows import Array
from fairstab_report.config.models import Model
from fairstab_report.training.estimators import variants, weight_keyword


def labels_to_learn(estimator: BaseEstimator, model: Model, spelled: Array) -> tuple[object, ...]:
    """The negative and the positive label as `spelled`, or nothing where 0 and 1 will do."""
    labels = spelled.tolist()
    if labels == [0, 1]:
        return ()
    named: list[object] = []
    for part in parts(list(variants(estimator, model))):
        for key, value in part.get_params(deep=False).items():
            if key in ("class_weight", "class_weights") and isinstance(value, Mapping):
                named += value
            elif key in ("pos_label", "constant") and value is not None:
                named.append(value)
            elif key == "scoring":
                named += [
                    label
                    for label in labels
                    if f"pos_label={label}" in repr(value).replace("'", "")
                ]
    own = labels == [1, 0] or (named and all(name in labels for name in named))
    return tuple(labels) if own else ()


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
