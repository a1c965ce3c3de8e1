"""Calls the functions that give the user's models, and tells fitted models from the rest."""

import importlib
import pkgutil
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from fairstab_report.catalog.parts import is_frozen
from fairstab_report.config.models import Model
from fairstab_report.errors import AuditError, describe, suggest

# The folder that function files were last imported from, and the modules that were there before.
_entered: dict[Path, set[str]] = {}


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
            f"{place}: {function} returned a {type(model).__name__}. Return an estimator."
        )
    return model


def forget_imports() -> None:
    """In a notebook, an earlier audit may have left modules of another project, or since edited."""
    for folder, before in _entered.items():
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
            if top not in before and (file == folder / f"{top}.py" or folder / top in file.parents):
                del sys.modules[name]
    _entered.clear()


def _enter_folder(folder: Path) -> None:
    """Make it the one that imports come from, as a script's is."""
    if folder not in _entered:
        forget_imports()
        _entered[folder] = set(sys.modules)
    sys.path[:] = [str(folder), *(each for each in sys.path if each != str(folder))]
    importlib.invalidate_caches()


def _run_file(file: Path, place: str) -> ModuleType:
    """Import it under its own name, so that saved models and workers find its classes."""
    _enter_folder(file.parent)
    # Bytecode goes by a file's size and second, so it could outlive a quick edit.
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = importlib.import_module(file.stem)
    finally:
        sys.dont_write_bytecode = writes
    if Path(getattr(module, "__file__", None) or "").resolve() != file:
        raise AuditError(
            f"{place}: a module named {file.stem!r} is in use already. Rename the file."
        )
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
