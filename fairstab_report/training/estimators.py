"""Builds and checks the user's estimators, and seeds copies of them."""

import inspect
import pkgutil
from collections.abc import Collection, Iterator, Mapping

from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairstab_report.catalog.models import MODEL_TYPES, RECORDED
from fairstab_report.config.schema import Model
from fairstab_report.errors import AuditError, describe, listing, suggest
from fairstab_report.training.libraries import private

SEED_PARAMETERS = ("random_state", "random_seed", "seed")
THREAD_PARAMETERS = ("n_jobs", "nthread", "num_threads", "thread_count")
# Steps that pick columns by name or turn text into numbers.
COLUMN_STEPS = ("ColumnTransformer", "Encoder", "Vectorizer", "FunctionTransformer")


def build_estimator(name: str, model: Model, given: BaseEstimator | None = None) -> BaseEstimator:
    """An unfitted estimator with the model's `params`, its `search` checked as well."""
    place = f"models.{name}"
    try:
        estimator = (
            _import_classifier(model.type, place)(**_required(model))
            if given is None
            else clone(given)
        )
        if not is_classifier(estimator):
            raise AuditError(
                f"{place}: {type(estimator).__name__} is not a classifier. Give one that is."
            )
        _check_names(estimator, model.params, f"{place}.params")
        _check_names(estimator, model.search, f"{place}.search")
        estimator.set_params(**model.params)
        for setting in [
            {},
            *({key: value} for key, values in model.search.items() for value in values),
        ]:
            _check_values(clone(estimator).set_params(**setting))
    except (TypeError, ValueError, AttributeError) as error:
        raise AuditError(
            f"{place}: {describe(error)}. Correct the model's type or parameters."
        ) from error
    if _is_lightgbm(estimator) and not {"verbose", "verbosity"} & estimator.get_params().keys():
        estimator.set_params(verbose=-1)
    return estimator


def _required(model: Model) -> dict[str, object]:
    """The given parameters that the class cannot be built without."""
    signature = inspect.signature(
        pkgutil.resolve_name(MODEL_TYPES.get(model.type, model.type))
    ).parameters
    return {
        k: v
        for k, v in model.params.items()
        if k in signature and signature[k].default is inspect.Parameter.empty
    }


def _import_classifier(kind: str, place: str) -> type[BaseEstimator]:
    path = MODEL_TYPES.get(kind, kind)
    if "." not in path and ":" not in path:
        raise AuditError(
            f"{place}.type: unknown type {kind!r}. {suggest(kind, [*MODEL_TYPES, RECORDED])} "
            "A classifier's import path works too."
        )
    if "__main__" in path:  # Importing a package's __main__ runs its program.
        raise AuditError(f"{place}.type: {kind!r} is a script. Move the class to a module.")
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError, OSError) as error:
        raise AuditError(
            f"{place}.type: cannot import {path!r} ({describe(error)}). Check the spelling, and "
            "that it is installed or on PYTHONPATH"
            + (", with the system's OpenMP library." if kind == "lightgbm" else ".")
        ) from error
    if not (
        inspect.isclass(found)
        and all(hasattr(found, method) for method in ("fit", "predict", "get_params"))
        and (
            issubclass(found, ClassifierMixin)
            or getattr(found, "_estimator_type", None) == "classifier"
        )
    ):
        raise AuditError(
            f"{place}.type: {path!r} is not a scikit-learn-compatible classifier class. "
            "Name one, like sklearn.svm.SVC."
        )
    return found


def _is_lightgbm(estimator: BaseEstimator) -> bool:
    return any(base.__module__.startswith("lightgbm.") for base in type(estimator).__mro__)


def _parameter_names(estimator: BaseEstimator, given: Collection[str]) -> Collection[str]:
    names = set(estimator.get_params())
    # LightGBM takes any keyword, and ignores those that it does not know.
    if _is_lightgbm(estimator) and not names.issuperset(given):
        import lightgbm

        aliases = private(
            lightgbm,
            "basic._ConfigAliases._get_all_param_aliases",
            "LightGBM",
            f"check the parameters {listing(sorted(set(given) - names))}",
        )
        names.update(*aliases().values())
    return names


def _check_names(estimator: BaseEstimator, given: Collection[str], place: str) -> None:
    known = _parameter_names(estimator, given)
    for name in (name for name in given if name not in known):
        replaced = name == "penalty" and "l1_ratio" in known  # scikit-learn 1.10 removed it.
        hint = "Use l1_ratio: 0 is l2, 1 is l1." if replaced else suggest(name, known)
        raise AuditError(f"{place}: {type(estimator).__name__} has no parameter {name!r}. {hint}")


def _check_values(estimator: BaseEstimator) -> None:
    """scikit-learn's `fit` checks the parameters' values before it misses its data."""
    for part in _parts(estimator):
        if type(part).__module__.startswith("sklearn."):
            try:
                part.fit()
            except TypeError as error:
                if isinstance(error, ValueError):  # A bad value raises an error of both types.
                    raise


def _parts(estimator: BaseEstimator) -> Iterator[BaseEstimator]:
    yield estimator
    yield from (
        value for value in estimator.get_params().values() if isinstance(value, BaseEstimator)
    )


def takes_raw_columns(estimator: BaseEstimator) -> bool:
    """Whether it has a step that selects or encodes columns, or a first step of the user's own."""
    pipelines = [part for part in _parts(estimator) if isinstance(part, Pipeline) and len(part) > 1]
    return any(type(part).__name__.endswith(COLUMN_STEPS) for part in _parts(estimator)) or any(
        not type(pipeline[0]).__module__.startswith(("sklearn.", "imblearn.", "builtins"))
        for pipeline in pipelines
    )


def takes_sparse(estimator: BaseEstimator) -> bool:
    """The built-in types learn the same from a sparse matrix. XGBoost, for one, does not."""
    kind = type(estimator)
    built_in = {(path.partition(".")[0], path.rpartition(".")[2]) for path in MODEL_TYPES.values()}
    return (
        (kind.__module__.partition(".")[0], kind.__name__) in built_in
        and not any(estimator.get_params().get(key) for key in ("zero_as_missing", "linear_tree"))
        and estimator.get_params().get("solver") not in ("sag", "saga")
    )


def weight_keyword(estimator: BaseEstimator) -> str | None:
    """The keyword under which `fit` takes sample weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_keyword(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def prepared(
    estimator: BaseEstimator, tuned: Mapping[str, object], seed: int, *, keep_own_seed: bool
) -> BaseEstimator:
    """A single-threaded copy with the tuned parameters and a seed in every place that takes one."""
    copy = clone(estimator).set_params(**clone(dict(tuned), safe=False))
    changes = {}
    for name, value in copy.get_params().items():
        last = name.rpartition("__")[2]
        if last in SEED_PARAMETERS and not (keep_own_seed and value is not None):
            changes[name] = seed
        # In scikit-learn None means one thread already; in LightGBM and XGBoost it means all.
        elif last in THREAD_PARAMETERS and (
            value is not None or not _owner(copy, name).startswith("sklearn.")
        ):
            changes[name] = 1
    return copy.set_params(**changes)


def _owner(estimator: BaseEstimator, parameter: str) -> str:
    """The module of the step that a nested parameter belongs to."""
    step = parameter.rpartition("__")[0]
    return str(type(estimator.get_params()[step] if step else estimator).__module__)
