"""Chooses the columns that an estimator gets, so that its parameters land where they were meant."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain

import numpy as np
from sklearn.base import BaseEstimator

from fairstab_report.catalog.models import INTERVENTIONS
from fairstab_report.catalog.parts import (
    comes_from,
    fitted_names,
    held_in,
    is_a,
    parts,
    takes_categories,
    takes_raw_columns,
)
from fairstab_report.config.models import Model
from fairstab_report.config.schema import Config
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.raw import RawColumns
from fairstab_report.data.values import feature_key
from fairstab_report.errors import AuditError, listing, suggest
from fairstab_report.result.findings import Finding, FindingKind
from fairstab_report.training.estimators import settings_of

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


def dropped_features(name: str, model: Model, dataset: Dataset) -> tuple[str, ...]:
    """Those under the model's `drop`, as the data spells and orders them."""
    assert dataset.features
    place, known = f"models.{name}.drop", dataset.features.raw_columns
    named = {dataset.table.resolve(each, place) for each in model.drop}
    for other in sorted(named - {*known}):
        raise AuditError(f"{place}: {other!r} is no feature. {suggest(other, known)}")
    if named and named >= {feature.name for feature in dataset.features.columns}:
        raise AuditError(f"{place}: no feature is left to learn from. Take one off the list.")
    return tuple(each for each in known if each in named)


def choose_columns(
    name: str,
    config: Config,
    given: object,
    estimator: BaseEstimator,
    dataset: Dataset,
    dropped: Collection[str],
) -> RawColumns | None:
    """None stands for the encoded matrix. An estimator that gets categories is told of them.

    If it was `given` as an object that is fitted on named columns, it is retrained on those.
    """
    assert dataset.features
    model, features, fitted_on = config.models[name], dataset.features, fitted_names(given)
    place, typed = f"models.{name}", dataset.table.typed
    available = [each for each in features.raw_columns if each not in dropped]
    if fitted_on:
        fitted_on = [n for n in fitted_on if feature_key(n) not in map(feature_key, dropped)]
    if takes_raw_columns(estimator):  # Its later steps see what its own steps make.
        columns = _among(fitted_on, available)
        return None if model.input == "encoded" else RawColumns(columns, as_given=typed)
    every = [feature.name for feature in features.columns if feature.name not in dropped]
    names = _among(fitted_on, every)
    if len(names) < len(fitted_on or ()) or (names != every and model.input == "encoded"):
        raise AuditError(
            f"{place}: it was fitted on {listing(fitted_on or (), 30)}, and the features are "
            f"{listing(every, 30)}. List the same under data.features, or give an unfitted model."
        )
    categorical = [f.name for f in features.columns if f.keys is not None and f.name in names]
    pointing, native = pointing_at_columns(estimator, model), takes_categories(estimator)
    if not any(is_a(part, "Pipeline") for part in parts(estimator)):
        _check_lengths(pointing, names, place)
    # With numbers only, encoding keeps each column in its place, but it loses their names.
    spoilt = [k for k, value in pointing if categorical or k in FOR_CATEGORIES or _names(value)]
    if spoilt and (model.input == "encoded" or (categorical and not native and not model.input)):
        raise _misplaced(place, spoilt[0], categorical, native=native)
    imputes = any(type(part).__name__.endswith("Imputer") for part in parts(estimator))
    takes_blanks = given is not None and (native or (imputes and not categorical))
    raw_by_default = (
        spoilt
        or names != every
        or (categorical and any(map(_asks_for_categories, parts(estimator))))
        or (takes_blanks and _with_blanks(dataset) and not _is_transformed(name, config))
    )
    if model.input == "encoded" or not (model.input or raw_by_default):
        return None
    if native:
        return _with_categories(estimator, dataset, names, categorical)
    return RawColumns(names if raw_by_default or pointing else available, as_given=typed)


def feeding_findings(
    name: str, model: Model, estimator: BaseEstimator, raw: RawColumns | None, dataset: Dataset
) -> Iterator[Finding]:
    """Where the user's own object may get other columns than it would by hand."""
    if raw is None and not model.input and (blank := _with_blanks(dataset)):
        text = (
            f"{name} never sees the blanks in {listing(blank)}: they are filled with the median. "
            "If it handles them itself, set its input to raw."
        )
        yield Finding.warning(FindingKind.PROTOCOL, text, [name])
    steps = [part.transformers for part in parts(estimator) if is_a(part, "ColumnTransformer")]
    by_position = any(
        isinstance(each, int | slice) for each in held_in([s[2] for s in chain(*steps)])
    )
    if raw and by_position and dataset.table.names[: len(raw.names)] != raw.names:
        text = (
            f"{name} picks columns by position. Positions count its features only, from 0: "
            f"{listing(raw.names, 30)}. Pick them by name if that is not what was meant."
        )
        yield Finding.warning(FindingKind.PROTOCOL, text, [name])


def _with_blanks(dataset: Dataset) -> list[str]:
    assert dataset.features
    pairs = zip(dataset.features.columns, dataset.features.matrix.T, strict=True)
    return [feature.name for feature, values in pairs if np.isnan(values).any()]


def _is_transformed(name: str, config: Config) -> bool:
    """Whether an intervention acts on its encoded matrix, which it then needs."""
    return any(
        INTERVENTIONS[each.type].transformer and name in (each.models or [name])
        for each in config.interventions
    )


def _among(fitted_on: list[str] | None, available: list[str]) -> list[str]:
    if fitted_on is None:
        return available
    spelled = {feature_key(name): name for name in available}
    return [spelled[key] for key in map(feature_key, fitted_on) if key in spelled]


def _misplaced(place: str, key: str, categorical: list[str], *, native: bool) -> AuditError:
    cause = f"gives each value of {listing(categorical)} a column" if categorical else "drops names"
    fix = "Encode them in a pipeline of your own, or drop them."
    return AuditError(
        f"{place}: {key} points at columns, and encoding {cause}. "
        f"{'Remove input.' if native or not categorical else fix}"
    )


def pointing_at_columns(estimator: BaseEstimator, model: Model) -> list[tuple[str, object]]:
    """The parameters that refer to columns."""
    keys = FOR_EACH_COLUMN | FOR_SOME_COLUMNS | FOR_CATEGORIES
    return [
        (key, value)
        for key, value in settings_of(estimator, model)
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
