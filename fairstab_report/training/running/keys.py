"""Cache keys: hashes of everything that a score depends on."""

import hashlib
import inspect
import io
import pickle
import sys
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import joblib

from fairstab_report.training.candidates import Candidate
from fairstab_report.training.matrices import Inputs
from fairstab_report.training.tasks import Job

# Raise it whenever a change to this package alters any score.
METHOD = 2
LIBRARIES = ("fairstab-report", "numpy", "scipy", "pandas", "scikit-learn", "fairlearn", "aif360")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def environment() -> str:
    return digest(METHOD, sys.version_info[:2], [metadata.version(name) for name in LIBRARIES])


class Keys:
    """Makes the keys of one audit's jobs, hashing each part once."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._fingerprints: dict[Candidate, str | None] = {}
        self._splits: dict[int, str] = {}

    def of(self, candidate: Candidate, job: Job) -> str | None:
        """None where the estimator's code cannot be pinned down, so that it is never cached."""
        recipe, split = job.recipe, job.split
        if candidate not in self._fingerprints:
            search = candidate.model.search
            self._fingerprints[candidate] = estimator_fingerprint(candidate.estimator, search)
        if (fingerprint := self._fingerprints[candidate]) is None:
            return None
        if split.seed not in self._splits:
            person = self._inputs.dataset.population.number_people(split.train)
            self._splits[split.seed] = joblib.hash([split.train, person, *split.test_sets.values()])
        return digest(
            (environment(), fingerprint, joblib.hash(recipe.tuned) if recipe.tuned else None),
            (self._raw if candidate.raw else self._encoded, self._splits[split.seed]),
            (candidate.input_kind, self._groups.get(candidate.attribute or "")),
            (recipe.learner, recipe.rule, recipe.entropy, recipe.bootstrap_fraction),
            (job.function.__name__, job.arguments),
        )

    @cached_property
    def _encoded(self) -> str:
        features = self._inputs.features
        kinds = [(feature.keys is None, feature.capped) for feature in features.columns]
        return digest(joblib.hash((features.matrix, self._inputs.dataset.label)), kinds)

    @cached_property
    def _raw(self) -> str:
        return digest(joblib.hash((self._inputs.raw, self._inputs.dataset.label)))

    @cached_property
    def _groups(self) -> dict[str, str]:
        return {
            name: digest(joblib.hash(grouping.codes), self._inputs.min_group_size)
            for name, grouping in self._inputs.dataset.population.groupings.items()
        }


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


def estimator_fingerprint(*objects: object) -> str | None:
    """A hash of parameters and code, or None where the code cannot be pinned down.

    That is so for a lambda, and for a class from a notebook or the running script, whose
    behaviour may rest on variables that no file records.
    """
    finder = _CodeFinder()
    try:
        finder.dump(objects)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    sources: dict[str, str | None] = {}
    for name in finder.modules:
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
