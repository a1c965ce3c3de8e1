"""The names of an estimator's parameters, and the other names that its library has for them."""

import inspect
from collections.abc import Collection, Mapping

from sklearn.base import BaseEstimator

from fairstab_report.catalog.parts import comes_from
from fairstab_report.errors import AuditError, listing, suggest
from fairstab_report.training.libraries import private

XGBOOST_ALIASES = [
    ["learning_rate", "eta"],
    ["reg_lambda", "lambda"],
    ["reg_alpha", "alpha"],
    ["gamma", "min_split_loss"],
    ["random_state", "seed"],
    ["n_jobs", "nthread"],
    # Those of its other boosters, which its class takes without naming them.
    *([name] for name in ("rate_drop", "skip_drop", "one_drop", "sample_type", "normalize_type")),
    *([name] for name in ("updater", "feature_selector", "top_k")),
]
CATBOOST_ALIASES = [
    ["iterations", "n_estimators", "num_boost_round", "num_trees"],
    ["learning_rate", "eta"],
    ["depth", "max_depth"],
    ["border_count", "max_bin"],
    ["rsm", "colsample_bylevel"],
    ["random_seed", "random_state"],
    ["l2_leaf_reg", "reg_lambda"],
    ["max_leaves", "num_leaves"],
    ["min_data_in_leaf", "min_child_samples"],
]


def set_parameters(estimator: BaseEstimator, given: Mapping[str, object]) -> BaseEstimator:
    """An alias is set under the class's own name, or the class's default would overrule it."""
    for name, value in given.items():
        estimator.set_params(**{_own_name(estimator, name) or name: value})
    return estimator


def check_names(estimator: BaseEstimator, given: Collection[str], place: str) -> None:
    """LightGBM, XGBoost and CatBoost take any keyword, and may ignore one that they do not know."""
    seen: dict[str, str] = {}
    for name in given:
        if (own := _own_name(estimator, name)) is None:
            prefix, owner, last = _owner(estimator, name)
            known = {*estimator.get_params(), *(prefix + each for each in _declared(owner))}
            replaced = last == "penalty" and f"{prefix}l1_ratio" in known  # scikit-learn 1.10
            hint = "Use l1_ratio: 0 is l2, 1 is l1." if replaced else suggest(name, known)
            raise AuditError(
                f"{place}: {type(estimator).__name__} has no parameter {name!r}. {hint}"
            )
        if seen.setdefault(own, name) != name:
            raise AuditError(
                f"{place}: {listing([seen[own], name])} are two names of one parameter. Keep one."
            )


def _owner(estimator: BaseEstimator, name: str) -> tuple[str, BaseEstimator | None, str]:
    """The path to the step that a parameter belongs to, that step, and the rest of the name."""
    step, link, last = name.rpartition("__")
    return step + link, estimator.get_params().get(step) if step else estimator, last


def _declared(owner: BaseEstimator | None) -> Collection[str]:
    if comes_from(owner, "catboost"):  # Its get_params has only those that were given.
        return inspect.signature(type(owner)).parameters
    return owner.get_params() if owner is not None and hasattr(owner, "get_params") else ()


def _own_name(estimator: BaseEstimator, name: str) -> str | None:
    prefix, owner, last = _owner(estimator, name)
    declared = _declared(owner)
    if owner is not None and comes_from(owner, "catboost"):  # It refuses two names of one thing.
        names = next((names for names in CATBOOST_ALIASES if last in names), [])
        name = prefix + next((each for each in names if each in owner.get_params()), last)
    if last in declared:
        return name
    for names in _aliases(owner, last):
        if last in names:
            return prefix + next((each for each in names if each in declared), names[0])
    return None


def _aliases(owner: BaseEstimator | None, wanted: str) -> Collection[list[str]]:
    if comes_from(owner, "lightgbm"):
        import lightgbm

        table = "basic._ConfigAliases._get_all_param_aliases"
        return private(lightgbm, table, "LightGBM", f"check the parameter {wanted!r}")().values()
    return XGBOOST_ALIASES if comes_from(owner, "xgboost") else []
