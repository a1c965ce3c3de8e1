"""Looks inside estimators, without importing any library of them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

# Steps that pick columns by name or turn text into numbers.
COLUMN_STEPS = ("ColumnTransformer", "Encoder", "Vectorizer", "FunctionTransformer")


def comes_from(part: object, package: str) -> bool:
    return any(base.__module__.partition(".")[0] == package for base in type(part).__mro__)


def is_a(part: object, *names: str) -> bool:
    """Whether its class, or one that it derives from, has one of the names."""
    return any(base.__name__ in names for base in type(part).__mro__)


def is_frozen(part: object) -> bool:
    return is_a(part, "FrozenEstimator")


def unwrapped(model: Any) -> Any:
    """The model inside a frozen estimator, or else the model itself."""
    return model.estimator if is_frozen(model) else model


def has_scores(estimator: object) -> bool:
    """Whether it has probabilities or margins, which a cut-off can divide."""
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def held_in(value: object) -> Iterator[Any]:
    """The value, and all that its parameters hold at any depth. A frozen estimator stays shut."""
    yield value
    if is_estimator(value):
        value = () if is_frozen(value) else value.get_params(deep=False)  # type: ignore[attr-defined]
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from held_in(item)


def is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def parts(estimator: object) -> list[Any]:
    """The estimator, and those inside it."""
    return list(filter(is_estimator, held_in(estimator)))


def fitted_names(estimator: object) -> list[str] | None:
    """The columns that it was fitted on. Libraries number those of an array."""
    found = (getattr(estimator, key, None) for key in ("feature_names_in_", "feature_names_"))
    names = next((list(map(str, names)) for names in found if names is not None), [])
    return None if all(re.fullmatch(r"(Column_)?\d+", name) for name in names) else names


def takes_raw_columns(estimator: object) -> bool:
    """Whether a part selects or encodes columns, is frozen, or is the user's own first step."""
    found = parts(estimator)
    firsts = [part[0] for part in found if is_a(part, "Pipeline") and len(part) > 1]
    return any(
        type(part).__name__.endswith(COLUMN_STEPS) or is_frozen(part) for part in found
    ) or any(
        not type(first).__module__.startswith(("sklearn.", "imblearn.", "builtins"))
        for first in firsts
    )


def takes_categories(estimator: object) -> bool:
    """Whether the columns go straight to a model that has its own way with categories."""
    found = parts(estimator)
    return not any(
        hasattr(part, "transform") and not hasattr(part, "predict") for part in found
    ) and any(
        is_a(part, "HistGradientBoostingClassifier", "HistGradientBoostingRegressor")
        or any(comes_from(part, package) for package in ("lightgbm", "xgboost", "catboost"))
        for part in found
    )
