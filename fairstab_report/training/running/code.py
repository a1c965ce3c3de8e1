"""Finds the code that an estimator is made of."""

import hashlib
import inspect
import io
import pickle
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import joblib

KNOWN = {"sklearn", "lightgbm", "xgboost", "catboost", "numpy", "scipy", "pandas"}
KNOWN |= {"builtins", "abc", "copyreg", "typing", "collections", "functools"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class _CodeFinder(pickle.Pickler):
    """Walks an object as pickling does, only to note the modules of its classes and functions."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.modules: set[str] = set()

    def reducer_override(self, found: object) -> Any:
        if isinstance(found, type):
            self.modules.update(base.__module__ for base in found.__mro__)
        elif isinstance(found, FunctionType):
            self.modules.add(found.__module__)
        return NotImplemented


def _modules(objects: object) -> set[str] | None:
    finder = _CodeFinder()
    try:
        finder.dump(objects)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return finder.modules


def is_foreign(*objects: object) -> bool:
    """Whether any of the code may do what the known libraries do not, such as end its process."""
    modules = _modules(objects)
    return modules is None or any(name.partition(".")[0] not in KNOWN for name in modules)


def estimator_fingerprint(*objects: object) -> str | None:
    """A hash of parameters and code, or None where the code cannot be pinned down.

    That is so for a lambda, and for a class from a notebook or the running script, whose
    behaviour may rest on variables that no file records.
    """
    if (modules := _modules(objects)) is None:
        return None
    sources: dict[str, str | None] = {}
    for name in modules:
        _note_source(name, sources)
    return (
        None if None in sources.values() else digest(joblib.hash(objects), sorted(sources.items()))
    )


def _note_source(name: str, sources: dict[str, str | None]) -> None:
    """Note an installed package by its version, and other code by its text and what it imports."""
    package = name.partition(".")[0]
    if name in sources or (package in sys.stdlib_module_names and name != "__main__"):
        return
    module = sys.modules.get(name)
    file = Path(getattr(module, "__file__", None) or "")
    if module is None or name == "__main__" or not (file.is_file() or hasattr(module, "__path__")):
        sources[name] = None
        return
    text = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""
    sources[name] = digest(text, getattr(sys.modules.get(package), "__version__", None))
    if {"site-packages", "dist-packages"} & set(file.parts):
        return
    for key, value in list(vars(module).items()):
        if isinstance(value, ModuleType):
            _note_source(value.__name__, sources)
        elif inspect.isclass(value) or inspect.isfunction(value):
            _note_source(value.__module__, sources)
        elif isinstance(value, int | float | str) and not key.startswith("__"):
            # It may have come from another module, or the environment.
            sources[f"{name}.{key}"] = repr(value)
