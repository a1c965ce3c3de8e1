"""Cache keys: hashes of everything that a score depends on."""

import sys
from functools import cache, cached_property
from importlib import metadata

import joblib

from fairstab_report.training.candidates import Candidate
from fairstab_report.training.matrices import Inputs
from fairstab_report.training.running.code import digest, estimator_fingerprint
from fairstab_report.training.tasks import Job

# Raise it whenever a change to this package alters any score.
METHOD = 3
LIBRARIES = ("fairstab-report", "numpy", "scipy", "pandas", "scikit-learn", "fairlearn")


@cache
def environment() -> str:
    return digest(METHOD, sys.version_info[:2], [metadata.version(name) for name in LIBRARIES])


class Keys:
    """Makes the keys of one audit's jobs, hashing each part once."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._fingerprints: dict[Candidate, str | None] = {}
        self._splits: dict[int, str] = {}
        self._raw: dict[str, str] = {}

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
            (self._columns(candidate), self._splits[split.seed]),
            (candidate.input_kind, self._groups.get(candidate.attribute or "")),
            (
                recipe.learner,
                recipe.strength,
                recipe.labels,
                recipe.options,
                recipe.entropy,
                recipe.bootstrap_fraction,
            ),
            (job.function.__name__, job.arguments),
        )

    @cached_property
    def _encoded(self) -> str:
        features = self._inputs.features
        kinds = [(feature.keys is None, feature.capped) for feature in features.columns]
        return digest(joblib.hash((features.matrix, self._inputs.dataset.label)), kinds)

    def _columns(self, candidate: Candidate) -> str:
        if (raw := candidate.raw) is None:
            return self._encoded
        if raw.kind not in self._raw:
            self._raw[raw.kind] = joblib.hash((self._inputs.raw(raw), self._inputs.dataset.label))
        return self._raw[raw.kind]

    @cached_property
    def _groups(self) -> dict[str, str]:
        return {
            name: digest(joblib.hash(grouping.codes), self._inputs.min_group_size)
            for name, grouping in self._inputs.dataset.population.groupings.items()
        }
