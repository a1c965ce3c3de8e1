"""A shortcut for the members of a ridge logistic regression.

Its optimum is unique, so where the search starts and which solver runs do not change the model.
A few Newton steps from the fit on all rows, with repeats as weights, reach it several times sooner.
"""

import copy

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from fairstab_report.catalog.rows import Array
from fairstab_report.training.learners import Sample, take

MOST_COLUMNS = 64
# scikit-learn 1.10 gives the penalty's strength as alpha, and earlier versions as C.
FREE_PARAMETERS = {"C", "alpha", "solver", "max_iter", "random_state", "n_jobs", "fit_intercept"}
WEAKEST_PENALTY = 1e-4
# How close the user's solver must come to the optimum, in probability: on average, and at worst.
MEAN_GAP, WORST_GAP = 1e-3, 0.025
# The gradient is a mean over rows, so a looser tolerance would accept the start itself on a large
# table.
TOLERANCE = 0.05


def applies(estimator: BaseEstimator) -> bool:
    if type(estimator) is not LogisticRegression:
        return False
    given, defaults = estimator.get_params(), LogisticRegression().get_params()
    return bool(
        all(given[key] == defaults[key] for key in given.keys() - FREE_PARAMETERS)
        and given["solver"] in ("auto", "lbfgs", "newton-cg", "newton-cholesky")
        and (isinstance(given.get("C", ""), str) or 1 / given["C"] >= WEAKEST_PENALTY)
        and given.get("alpha", 1) >= WEAKEST_PENALTY
    )


def _newton(estimator: LogisticRegression, rows: int) -> LogisticRegression:
    newton = copy.copy(estimator)
    newton.solver, newton.warm_start, newton.max_iter = "newton-cholesky", True, 100
    newton.tol = min(estimator.tol, TOLERANCE / rows)
    return newton


def find_start(estimator: LogisticRegression, train: Sample) -> Array | None:
    """The optimum on all rows, provided that the user's own solver reaches it too."""
    if not isinstance(train.matrix, np.ndarray) or train.matrix.shape[1] > MOST_COLUMNS:
        return None
    optimum = _newton(estimator, len(train.label)).fit(train.matrix, train.label)
    estimator.fit(train.matrix, train.label)
    gaps = abs(optimum.predict_proba(train.matrix) - estimator.predict_proba(train.matrix))
    if (
        estimator.n_iter_[0] > 0.7 * estimator.max_iter
        or gaps.mean() > MEAN_GAP
        or gaps.max() > WORST_GAP
    ):
        return None
    return np.append(optimum.coef_, optimum.intercept_)


def fit_from(
    start: Array, estimator: LogisticRegression, train: Sample, drawn: Array
) -> LogisticRegression:
    counts = np.bincount(drawn)
    rows = np.flatnonzero(counts)
    member = _newton(estimator, len(drawn))
    member.coef_, member.intercept_ = start[None, :-1].copy(), start[-1:].copy()
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return member.fit(take(train.matrix, rows), train.label[rows], counts[rows].astype(float))
