"""Calls the functions that give the user's models, and tells fitted models from the rest."""

import importlib.util
import pkgutil
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from fairstab_report.catalog.parts import is_frozen
from fairstab_report.config.models import Model
from fairstab_report.errors import AuditError, describe, suggest

# The modules that were run from a file, with that file and its text.
_run_from: dict[str, tuple[Path, bytes]] = {}


def files_run() -> tuple[tuple[Path, bytes], ...]:
    return tuple(_run_from.values())


def function_file(function: str) -> str | None:
    """The file in `models.py:build`. The other form, `package.module:build`, has none."""
    source = function.rpartition(":")[0]
    return source if source.endswith(".py") else None


def call_function(function: str, folder: Path, place: str) -> object:
    source, _, name = function.rpartition(":")
    if not (source and name) or "__main__" in source:
        raise AuditError(
            f"{place}: got {function!r}. Name a function in a Python file or a module, like "
            "models.py:build. It may load a saved model."
        )
    file = folder / Path(source).expanduser() if function_file(function) else None
    if file and not file.is_file():
        raise AuditError(f"{place}: there is no file {file}. The path is relative to the config.")
    try:
        module = _run_file(file.resolve(), place) if file else pkgutil.resolve_name(f"{source}:")
        if not hasattr(module, name.partition(".")[0]):
            known = (key for key, value in vars(module).items() if callable(value))
            raise AuditError(f"{place}: {source} has no function {name!r}. {suggest(name, known)}")
        model = attrgetter(name)(module)()
    except AuditError:
        raise
    except (Exception, SystemExit) as error:
        raise AuditError(
            f"{place}: {function} failed with {describe(error)}. Correct it: it takes no "
            "arguments and returns the model."
        ) from error
    if not hasattr(model, "predict") and not hasattr(model, "fit"):
        raise AuditError(
            f"{place}: {function} returned a {type(model).__name__}. Return a classifier."
        )
    return model


def _run_file(file: Path, place: str) -> ModuleType:
    """Import it as if its folder were the script's, so that saved models find their classes."""
    name, text = file.stem, file.read_bytes()
    sys.path[:] = [str(file.parent), *(each for each in sys.path if each != str(file.parent))]
    if name in sys.modules and _run_from.get(name) == (file, text):
        return sys.modules[name]
    if name in sys.modules and name not in _run_from:
        if Path(getattr(sys.modules[name], "__file__", None) or "").resolve() == file:
            return sys.modules[name]
        raise AuditError(f"{place}: a module named {name!r} is in use already. Rename the file.")
    importlib.invalidate_caches()
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    _run_from[name] = (file, b"")  # It counts as run only if it runs to its end.
    # Compiling the text passes over stale bytecode, and leaves none in the user's folder.
    exec(compile(text, file, "exec", dont_inherit=True), vars(module))
    _run_from[name] = (file, text)
    return module


def is_scored_as_is(model: Model, estimator: object, place: str) -> bool:
    """Retraining a fitted model would audit another under its name, so the config must say."""
    if is_frozen(estimator):
        if model.fitted is False:
            raise AuditError(f"{place}: a FrozenEstimator cannot be retrained. Remove fitted.")
        return True
    if model.fitted is None and _is_fitted(estimator):
        raise AuditError(
            f"{place}: this {type(estimator).__name__} is fitted already. Set {place}.fitted to "
            "true to audit it as it is, or to false to retrain copies of it."
        )
    return bool(model.fitted)


def _is_fitted(estimator: object) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except (TypeError, AttributeError):  # It is no scikit-learn estimator.
        return not hasattr(estimator, "fit")
    return True
