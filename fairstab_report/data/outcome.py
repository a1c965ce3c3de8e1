"""Kinds of outcome. Whatever depends on what models predict is declared here, once for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config, CriterionSpec, Data
from fairstab_report.config.thresholds import deployed_decides
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels, read_labels
from fairstab_report.result.metrics import Family, Roles

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

BALANCED = "balanced_accuracy"
RATIO_PROFILES = frozenset(["nyc_ll144", "us_four_fifths"])


@dataclass(frozen=True)
class Basis:
    """What an audit has to go on.

    Attributes:
        decides: False if the deployed model is a score with no threshold.
        balanced: whether candidates are ordered by a metric that counts each label alike.
        regulated: whether a profile's rule asks for the impact ratio.
    """

    labelled: bool = True
    decides: bool = True
    priced: bool = False
    balanced: bool = False
    regulated: bool = False

    @classmethod
    def of(cls, config: Config) -> "Basis":
        labelled, decides = bool(config.data.target), deployed_decides(config)
        by_default = labelled and decides and not config.criteria
        objective = config.selection.objective
        return cls(
            labelled=labelled,
            decides=decides,
            priced=bool(config.costs),
            balanced=objective == BALANCED if objective else by_default,
            regulated=not RATIO_PROFILES.isdisjoint(config.profiles),
        )


@dataclass(frozen=True)
class Outcome:
    """A kind of outcome.

    Attributes:
        read: gives the true values, if the config names them.
        strata: from each row's true value and person, each person's stratum in splits and folds.
        predict: gives a fitted estimator's score from 0 to 1 for each row of a matrix.
        tuning_score: how well decisions match the true values. Higher is better.
    """

    read: Callable[[Table, Data], Labels | None]
    strata: Callable[[Array, Array], Array]
    predict: Callable[["BaseEstimator", object], Array]
    tuning_score: Callable[[Array, Array], float]
    roles: Callable[[Basis], Roles]
    default_criteria: Callable[[Basis], list[CriterionSpec]]


def _read_classes(table: Table, data: Data) -> Labels | None:
    if data.target is None:
        return None
    return read_labels(table, data.target, "data.target", data.positive, "data.positive")


def _often_positive(label: Array, person: Array) -> Array:
    """Whether more of a person's rows are positive than of everyone's. With one row, its label."""
    return np.bincount(person, label) / np.bincount(person) > label.mean()


def _positive_score(estimator: "BaseEstimator", matrix: object) -> Array:
    """Probabilities; or else margins, squeezed so that 0 becomes 0.5; or else decisions."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(matrix), float)[:, 1]
    if hasattr(estimator, "decision_function"):
        return 0.5 + np.arctan(np.ravel(estimator.decision_function(matrix))) / np.pi
    return np.asarray(estimator.predict(matrix), float).ravel()


def _macro_f1(label: Array, decision: Array) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(label, decision.astype(int), average="macro", zero_division=0))


def _class_roles(basis: Basis) -> Roles:
    roles = _decision_roles(basis)
    if basis.decides:
        return roles
    of_scores = {Family.ACCURACY: "roc_auc", Family.ERROR_PARITY: "scoring_impact_ratio"}
    return roles.model_copy(
        update={
            "headline": roles.headline | of_scores,
            "rate": "scoring_rate",
            "rate_gaps": ["scoring_rate_difference"],
            "impact": "scoring_impact_ratio",
            "parity": ["scoring_impact_ratio", *roles.parity],
            "by_group": ["scoring_rate", "roc_auc", *roles.by_group],
            "group_errors": ["roc_auc"],
        }
    )


def _decision_roles(basis: Basis) -> Roles:
    errors = ["accuracy"]
    if basis.priced or basis.balanced:
        errors.append("cost" if basis.priced else BALANCED)
    error_gaps = ["fpr_difference", "fnr_difference"]
    stability_gaps = ["label_stability_ratio", "std_difference"]
    return Roles(
        headline={
            Family.ACCURACY: errors[-1],
            Family.ERROR_PARITY: error_gaps[0] if basis.labelled else "impact_ratio",
            Family.STABILITY: "label_stability",
            Family.STABILITY_PARITY: stability_gaps[0],
        },
        error_gaps=error_gaps,
        recall="tpr",
        denials=("fnr", "fpr"),
        rate="selection_rate",
        rate_gaps=["selection_rate_difference", "scoring_rate_ratio"],
        impact="impact_ratio",
        ordering="roc_auc",
        churn="jitter",
        spread="std",
        spread_gap=stability_gaps[1],
        complements=["tpr", "tnr"],
        overall=[*errors, "f1", "roc_auc", "label_stability", "jitter", "std"],
        parity=["impact_ratio", "accuracy_difference", *error_gaps, *stability_gaps],
        by_group=["selection_rate", *errors, "fpr", "fnr", "label_stability"],
        group_errors=["accuracy", "fpr", "fnr", "ppv"],
        by_share=[*errors, "label_stability", "impact_ratio", *error_gaps],
    )


def _class_criteria(basis: Basis) -> list[CriterionSpec]:
    roles = _class_roles(basis)
    error_gaps = [CriterionSpec(metric=name, min=-0.1, max=0.1) for name in roles.error_gaps]
    specs = []
    if basis.labelled:
        accuracy = [BALANCED] if basis.decides else [roles.accuracy, BALANCED]
        specs += [CriterionSpec(metric=name, min=0.55) for name in accuracy]
    if basis.regulated or not (basis.labelled and basis.decides):
        specs.append(CriterionSpec(metric=roles.impact, min=0.8))
    return [
        *specs,
        *(error_gaps if basis.labelled else []),
        CriterionSpec(metric=roles.stability, min=0.9),
        CriterionSpec(metric=roles.stability_parity, min=0.95, max=1.05),
    ]


CLASS = Outcome(
    read=_read_classes,
    strata=_often_positive,
    predict=_positive_score,
    tuning_score=_macro_f1,
    roles=_class_roles,
    default_criteria=_class_criteria,
)
