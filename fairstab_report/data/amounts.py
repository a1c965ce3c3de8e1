"""The outcome that is an amount. Its default criteria and objective are free of the unit."""

from typing import TYPE_CHECKING

import numpy as np

from fairstab_report.catalog.declarations import UNBOUNDED
from fairstab_report.catalog.models import REGRESSOR_TYPES
from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import CriterionSpec, Data
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels, read_amounts
from fairstab_report.data.outcome import Basis, Outcome
from fairstab_report.result.metrics import Family, Roles

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def _read(table: Table, data: Data) -> Labels | None:
    return read_amounts(table, data.target, "data.target") if data.target else None


def _upper_half(label: Array, person: Array) -> Array:
    """By rank, so that neither an outlier nor equal amounts can leave a half with one person."""
    means = np.bincount(person, np.nan_to_num(label)) / np.bincount(person)
    return np.argsort(np.argsort(means, kind="stable")) >= len(means) / 2


def _predict(estimator: "BaseEstimator", matrix: object) -> Array:
    return np.asarray(estimator.predict(matrix), float).ravel()


def _least_error(label: Array, score: Array, decision: Array) -> float:
    return -float(abs(score - label).mean())


def _roles(basis: Basis) -> Roles:
    error_gaps, gap = ["standardized_error_gap", "mae_ratio"], "standardized_gap"
    return Roles(
        headline={
            Family.ACCURACY: "relative_mae",
            Family.ERROR_PARITY: error_gaps[0] if basis.labelled else gap,
            Family.STABILITY: "relative_std",
            Family.STABILITY_PARITY: "std_ratio",
        },
        error_gaps=error_gaps,
        recall=None,
        denials=("mean_error", "mean_error"),
        rate="mean_amount",
        rate_gaps=["mean_amount_difference"],
        impact=gap,
        adjusted="adjusted_gap",
        ordering="relative_mae",
        churn="relative_std",
        spread="std",
        spread_gap="std_difference",
        complements=[],
        overall=["mae", "rmse", "relative_mae", "std", "relative_std"],
        parity=["mean_amount_difference", gap, "mean_error_difference", *error_gaps, "std_ratio"],
        by_group=["mean_amount", "mae", "rmse", "mean_error", "std"],
        group_errors=["mae", "rmse", "mean_error"],
    )


def _criteria(basis: Basis) -> list[CriterionSpec]:
    roles = _roles(basis)
    errors = [
        CriterionSpec(metric=roles.accuracy, max=0.95),
        CriterionSpec(metric=roles.error_gaps[0], min=-0.1, max=0.1),
        CriterionSpec(metric=roles.error_gaps[1], min=0.8, max=1.25),
    ]
    return [
        *(errors if basis.labelled else [CriterionSpec(metric=roles.impact, min=-0.2, max=0.2)]),
        CriterionSpec(metric=roles.stability, max=0.2),
        CriterionSpec(metric=roles.stability_parity, min=0.8, max=1.25),
    ]


AMOUNT = Outcome(
    amounts=True,
    kind="regressor",
    types=REGRESSOR_TYPES,
    bounds=UNBOUNDED,
    read=_read,
    strata=_upper_half,
    predict=_predict,
    tuning_score=_least_error,
    roles=_roles,
    default_criteria=_criteria,
)
