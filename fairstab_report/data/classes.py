"""The outcome that is a class."""

from typing import TYPE_CHECKING

import numpy as np

from fairstab_report.catalog.models import MODEL_TYPES
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import CriterionSpec, Data
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels, read_labels
from fairstab_report.data.outcome import BALANCED, Basis, Outcome
from fairstab_report.result.metrics import Family, Roles

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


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


def _macro_f1(label: Array, score: Array, decision: Array) -> float:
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
        adjusted="adjusted_gap",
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
    amounts=False,
    kind="classifier",
    types=MODEL_TYPES,
    bounds=(0, 1),
    read=_read_classes,
    strata=_often_positive,
    predict=_positive_score,
    tuning_score=_macro_f1,
    roles=_class_roles,
    default_criteria=_class_criteria,
)
