"""Finds the code that an estimator is made of."""

import ast
import contextlib
import hashlib
import importlib.util
import inspect
import io
import pickle
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

KNOWN = {
    "sklearn",
    "lightgbm",
    "xgboost",
    "catboost",
    "numpy",
    "scipy",
    "pandas",
    "fairstab_report",
}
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
    sources = _sources(objects)
    return None if sources is None else digest(joblib.hash(objects), sources)


def code_version(objects: object) -> str:
    """It stays the same only while the objects' code is known to."""
    return _sources(objects) or uuid.uuid4().hex


def _sources(objects: object) -> str | None:
    if (modules := _modules(objects)) is None:
        return None
    sources: dict[str, str | None] = {}
    for name in modules:
        _note_source(name, sources)
    return None if None in sources.values() else digest(sorted(sources.items()))


def _note_source(name: str, sources: dict[str, str | None]) -> None:
    """Note an installed package by its version, and other code by all that it may rest on."""
    package = name.partition(".")[0]
    if name in sources or (package in sys.stdlib_module_names and name != "__main__"):
        return
    file = _file_of(name)
    if file is None:
        sources[name] = None
        return
    text = file.read_bytes() if file.is_file() else b""
    sources[name] = digest(text, getattr(sys.modules.get(package), "__version__", None))
    if _is_installed(file):
        return
    for imported in _imports(name, file, text) if file.suffix == ".py" else ():
        _note_source(imported, sources)
    # What runs may be older than the file, or hold values that were read from elsewhere.
    for key, value in list(vars(sys.modules[name]).items()) if name in sys.modules else ():
        if isinstance(value, ModuleType):
            _note_source(value.__name__, sources)
        elif not key.startswith("__"):
            if inspect.isclass(value) or inspect.isfunction(value):
                _note_source(value.__module__, sources)
            sources[f"{name}:{key}"] = _state(value, name)


def _is_installed(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts))


def _file_of(name: str) -> Path | None:
    """A package without a file of its own gives its folder. A notebook or a script gives None."""
    with contextlib.suppress(ImportError, ValueError, AttributeError):
        spec = None if name == "__main__" else importlib.util.find_spec(name)
        if spec and (places := [spec.origin] if spec.origin else spec.submodule_search_locations):
            return Path(next(iter(places)))
    return None


def _imports(name: str, file: Path, text: bytes) -> Iterator[str]:
    """The user's own modules that a file imports anywhere, also inside its functions."""
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    named = []
    with contextlib.suppress(SyntaxError, ImportError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                named += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                named += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    for each in named:
        # Looking inside a package imports it, so an installed one is passed over first.
        top = _file_of(each.partition(".")[0])
        if top and not _is_installed(top) and _file_of(each):
            yield each


def _state(value: object, module: str) -> str:
    """A module's variable, as far as it can be told apart from another."""
    if isinstance(value, CodeType):
        return digest(value.co_code, value.co_names, [_state(c, module) for c in value.co_consts])
    if inspect.isclass(value) or inspect.isroutine(value):
        if getattr(value, "__module__", None) != module:
            return str(getattr(value, "__module__", None))
        held = vars(value).values() if inspect.isclass(value) else [value]
        code = (getattr(inspect.unwrap(each), "__code__", None) for each in held if callable(each))
        return digest([_state(each, module) for each in code])
    try:
        return str(joblib.hash(sorted(value, key=repr) if isinstance(value, frozenset) else value))
    except (pickle.PicklingError, AttributeError, TypeError):
        return type(value).__name__
