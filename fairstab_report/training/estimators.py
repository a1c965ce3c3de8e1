"""Builds and checks the user's estimators, and tells what each can take."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairstab_report.catalog.models import MODEL_TYPES, RECORDED, REGRESSOR_TYPES
from fairstab_report.catalog.parts import comes_from, held_in, is_a, is_frozen, parts
from fairstab_report.config.models import Model
from fairstab_report.data.outcome import Outcome
from fairstab_report.errors import AuditError, describe, listing, suggest
from fairstab_report.training.parameters import check_names, set_parameters
from fairstab_report.training.seeding import unfitted_copy

BUILT_IN = {
    (path.partition(".")[0], path.rpartition(".")[2])
    for path in (*MODEL_TYPES.values(), *REGRESSOR_TYPES.values())
}
CATBOOST_LOGGING = {"verbose", "silent", "logging_level", "verbose_eval"}


def build_estimator(
    name: str, model: Model, outcome: Outcome, given: object = None
) -> BaseEstimator:
    """An unfitted estimator with the model's `params`, its `search` checked as well."""
    place = f"models.{name}"
    if given is not None and not hasattr(given, "get_params"):
        raise AuditError(
            f"{place}: a {type(given).__name__} has no get_params, so it cannot be retrained. "
            f"Give a scikit-learn-compatible {outcome.kind}, or set fitted to true."
        )
    try:
        if given is None:
            kind = _import_class(model.type, outcome, place)
            estimator = kind(**_required(kind, model))
        else:
            estimator = unfitted_copy(given)
        if not (is_regressor if outcome.amounts else is_classifier)(estimator):
            raise AuditError(
                f"{place}: {type(estimator).__name__} is not a {outcome.kind}. Give one that is, "
                "or change data.outcome."
            )
        check_names(estimator, model.params, f"{place}.params")
        check_names(estimator, [*model.params, *model.search], f"{place}.search")
        set_parameters(estimator, model.params)
        for variant in variants(estimator, model):
            _check_values(variant)
    except (TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise AuditError(
            f"{place}: {describe(error)}. Correct the model's type or parameters."
        ) from error
    for part in parts(estimator):
        _make_quiet(part)
        if is_a(part, "StackingClassifier") and part.final_estimator is None:
            # This is its default. Until it is named, it does not admit to having probabilities.
            part.set_params(final_estimator=LogisticRegression())
    return estimator


def variants(estimator: BaseEstimator, model: Model) -> Iterator[BaseEstimator]:
    """A copy of the estimator, and one with each value that its search may try."""
    yield unfitted_copy(estimator)
    for key, values in model.search.items():
        yield from (set_parameters(unfitted_copy(estimator), {key: value}) for value in values)


def settings_of(estimator: BaseEstimator, model: Model) -> list[tuple[str, object]]:
    """Each parameter of each part, with every value that our search or its own may give it."""
    held = parts(list(variants(estimator, model)))
    given = [pair for part in held for pair in part.get_params(deep=False).items()]
    grids = [value for key, value in given if key in ("param_grid", "param_distributions")]
    for grid in (each for each in held_in(grids) if isinstance(each, Mapping)):
        for key, values in grid.items():
            if isinstance(values, list | tuple):
                given += [(str(key).rpartition("__")[2], value) for value in values]
    return given


def _make_quiet(part: BaseEstimator) -> None:
    given = part.get_params(deep=False).keys()
    if comes_from(part, "lightgbm") and not {"verbose", "verbosity"} & given:
        part.set_params(verbose=-1)
    if comes_from(part, "catboost"):
        # It lists only the parameters that were given, so those that each fit sets are added.
        part.set_params(allow_writing_files=False, thread_count=1)
        if not {"random_seed", "random_state"} & given:
            part.set_params(random_seed=None)
        if not CATBOOST_LOGGING & given:
            part.set_params(verbose=False)


def _required(kind: type, model: Model) -> dict[str, object]:
    """The given parameters that the class cannot be built without."""
    signature = inspect.signature(kind).parameters
    return {
        k: v
        for k, v in model.params.items()
        if k in signature and signature[k].default is inspect.Parameter.empty
    }


def _import_class(kind: str, outcome: Outcome, place: str) -> type[BaseEstimator]:
    path = outcome.types.get(kind, kind)
    if path in {*MODEL_TYPES, *REGRESSOR_TYPES}:
        raise AuditError(
            f"{place}.type: {kind} is no {outcome.kind}. Change data.outcome, or choose from "
            f"{listing(outcome.types)}."
        )
    if "." not in path and ":" not in path:
        raise AuditError(
            f"{place}.type: unknown type {kind!r}. {suggest(kind, [*outcome.types, RECORDED])} "
            f"A {outcome.kind}'s import path works too."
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
            issubclass(found, RegressorMixin if outcome.amounts else ClassifierMixin)
            or getattr(found, "_estimator_type", None) == outcome.kind
        )
    ):
        raise AuditError(
            f"{place}.type: {path!r} is not a scikit-learn-compatible {outcome.kind} class. "
            f"Name one, like sklearn.svm.{'SVR' if outcome.amounts else 'SVC'}."
        )
    return found


def _check_values(estimator: BaseEstimator) -> None:
    """scikit-learn's `fit` checks the parameters' values before it misses its data."""
    for part in parts(estimator):
        if type(part).__module__.startswith("sklearn.") and not is_frozen(part):
            try:
                part.fit()
            except TypeError as error:
                if isinstance(error, ValueError):  # A bad value raises an error of both types.
                    raise


def is_built_in(estimator: BaseEstimator) -> bool:
    kind = type(estimator)
    return (kind.__module__.partition(".")[0], kind.__name__) in BUILT_IN


def takes_sparse(estimator: BaseEstimator) -> bool:
    """The built-in types learn the same from a sparse matrix. XGBoost, for one, does not."""
    if not is_built_in(estimator) or is_a(estimator, "LinearRegression"):  # It would only iterate.
        return False
    given = estimator.get_params()
    return not (
        given.get("zero_as_missing")
        or given.get("linear_tree")
        or given.get("solver") in ("sag", "saga")
    )


def weight_keyword(estimator: BaseEstimator) -> str | None:
    """The keyword under which `fit` takes sample weights and hands them to what learns, if any."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_keyword(last)
        return inner and f"{name}__{inner}"
    if is_a(estimator, "BaseSearchCV"):
        return weight_keyword(estimator.estimator)
    # These hand the weights on under their usual name only.
    if is_a(estimator, "VotingClassifier", "StackingClassifier"):
        held = [*dict(estimator.estimators).values(), getattr(estimator, "final_estimator", None)]
    elif is_a(estimator, "CalibratedClassifierCV"):
        held = [estimator.estimator]
    else:
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    learning = [each for each in held if each is not None and not isinstance(each, str)]
    taken = all(weight_keyword(each) == "sample_weight" for each in learning)
    return "sample_weight" if taken else None
