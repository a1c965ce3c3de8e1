"""Chooses the columns that an estimator gets, so that its parameters land where they were meant."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator

from fairstab_report.catalog.parts import (
    comes_from,
    held_in,
    is_a,
    parts,
    takes_categories,
    takes_raw_columns,
)
from fairstab_report.config.models import Model
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.raw import RawColumns
from fairstab_report.errors import AuditError, listing
from fairstab_report.training.estimators import variants

# Parameters that have an entry for every column, that point at some, and that mark categories.
FOR_EACH_COLUMN = {
    *("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc", "feature_types"),
    *("feature_contri", "feature_contrib", "feature_penalty", "fc", "fp", "feature_weights"),
    *("max_bin_by_feature", "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"),
    *("first_feature_use_penalties", "per_object_feature_penalties"),
}
FOR_SOME_COLUMNS = {
    *("interaction_constraints", "interaction_cst", "ignored_features"),
    *("per_float_feature_quantization", "forcedsplits_filename", "forcedbins_filename"),
}
FOR_CATEGORIES = {
    *("cat_features", "categorical_features", "categorical_feature", "cat_feature"),
    *("categorical_column", "cat_column", "text_features"),
}
FOR_NO_COLUMN = ("from_dtype", "auto", "pairwise", "no_interactions", "")
CATBOOST_BLANK = "(missing)"


def choose_columns(
    name: str, model: Model, estimator: BaseEstimator, dataset: Dataset
) -> RawColumns | None:
    """None stands for the encoded matrix. An estimator that gets categories is told of them."""
    assert dataset.features
    features, place = dataset.features, f"models.{name}"
    if takes_raw_columns(estimator):  # Its later steps see what its own steps make.
        return None if model.input == "encoded" else RawColumns(features.raw_columns)
    names = [feature.name for feature in features.columns]
    categorical = [feature.name for feature in features.columns if feature.keys is not None]
    pointing = [each for variant in variants(estimator, model) for each in _pointing(variant)]
    if not any(is_a(part, "Pipeline") for part in parts(estimator)):
        _check_lengths(pointing, names, place)
    # With numbers only, encoding keeps each column in its place, but it loses their names.
    spoilt = [
        key for key, value in pointing if categorical or key in FOR_CATEGORIES or _names(value)
    ]
    native = takes_categories(estimator)
    if spoilt and (model.input == "encoded" or (categorical and not native and not model.input)):
        raise _misplaced(place, spoilt[0], categorical, native=native)
    asks = categorical and not model.input and any(map(_asks_for_categories, parts(estimator)))
    if not (spoilt or asks or model.input == "raw"):
        return None
    if not native:
        return RawColumns(names if pointing else features.raw_columns)
    return _with_categories(estimator, dataset, names, categorical)


def _misplaced(place: str, key: str, categorical: list[str], *, native: bool) -> AuditError:
    cause = f"gives each value of {listing(categorical)} a column" if categorical else "drops names"
    fix = "Encode them in a pipeline of your own, or drop them."
    return AuditError(
        f"{place}: {key} points at columns, and encoding {cause}. "
        f"{'Remove input.' if native or not categorical else fix}"
    )


def _pointing(estimator: BaseEstimator) -> list[tuple[str, object]]:
    """The parameters that refer to columns, also in the grid of a search of its own."""
    keys = FOR_EACH_COLUMN | FOR_SOME_COLUMNS | FOR_CATEGORIES
    given = [pair for part in parts(estimator) for pair in part.get_params(deep=False).items()]
    grids = [value for key, value in given if key in ("param_grid", "param_distributions")]
    for grid in (each for each in held_in(grids) if isinstance(each, Mapping)):
        for key, values in grid.items():
            if isinstance(values, list | tuple):
                given += [(str(key).rpartition("__")[2], value) for value in values]
    return [
        (key, value)
        for key, value in given
        if key in keys
        and value is not None
        and not (isinstance(value, str) and value in FOR_NO_COLUMN)
    ]


def _names(value: object) -> bool:
    """Whether it refers to a column by name."""
    texts = [
        each
        for each in held_in([*value] if isinstance(value, Mapping) else value)
        if isinstance(each, str)
    ]
    return any(letter.isalpha() for text in texts for letter in text)


def _check_lengths(pointing: list[tuple[str, object]], names: list[str], place: str) -> None:
    for key, value in pointing:
        if isinstance(value, str) and ":" not in value:
            value = value.strip("()[], ").split(",")
        if key not in FOR_EACH_COLUMN or not isinstance(value, list | tuple | np.ndarray):
            continue
        if len(value) != len(names):
            raise AuditError(
                f"{place}: {key} has {len(value)} entries, and the model has {len(names)} "
                f"features: {listing(names, 30)}. Give one for each, in that order."
            )


def _asks_for_categories(part: BaseEstimator) -> bool:
    given = comes_from(part, "xgboost") and part.enable_categorical
    return bool(given and not type(part)().enable_categorical)


def _with_categories(
    estimator: BaseEstimator, dataset: Dataset, names: list[str], categorical: list[str]
) -> RawColumns:
    blank = None
    for part in parts(estimator) if categorical else ():
        if comes_from(part, "xgboost"):
            part.set_params(enable_categorical=True)
        if comes_from(part, "catboost"):
            blank, given = CATBOOST_BLANK, part.get_params()  # It refuses a missing category.
            texts = given.get("text_features") or ()
            categorical = [n for n in categorical if n not in texts and names.index(n) not in texts]
            # Its wrappers clone it, which works with a tuple and not with a list.
            part.set_params(cat_features=tuple(given.get("cat_features") or categorical))
    return RawColumns.with_categories(dataset.table, names, categorical, blank)
