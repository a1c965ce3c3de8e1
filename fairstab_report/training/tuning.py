"""Chooses a model's `search` setting for each split, on that split's training rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.model_selection import ParameterGrid

from fairstab_report.catalog.models import PLAIN_LEARNER
from fairstab_report.config.models import Model
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.outcome import Outcome
from fairstab_report.data.splits import Split
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.running.cache import Entry
from fairstab_report.training.tasks import Job, tuning_job


def settings_to_try(model: Model, seed: int) -> list[dict[str, object]]:
    """The whole grid if the budget allows, or else a seeded sample of it."""
    if not model.search:
        return []
    grid = ParameterGrid(model.search)
    size = min(math.prod(map(len, model.search.values())), 2**62)
    chosen = np.random.default_rng(seed).choice(size, min(model.tries, size), replace=False)
    return [grid[at] for at in sorted(chosen.tolist())]


@dataclass(frozen=True)
class Tuning:
    """One candidate's search. A model without `search` has no jobs, and keeps its parameters."""

    candidate: Candidate
    outcome: Outcome
    splits: Sequence[Split]
    settings: Evaluation

    @cached_property
    def _tries(self) -> list[dict[str, object]]:
        return settings_to_try(self.candidate.model, self.settings.seed)

    def _recipe(self, split: Split) -> Recipe:
        return Recipe.of(self.candidate, self.outcome, split, self.settings)

    @cached_property
    def jobs(self) -> list[Job]:
        searched = self.splits[:1] if self.settings.tune == "once" else self.splits
        return [
            tuning_job(
                split,
                replace(self._recipe(split), learner=PLAIN_LEARNER, strength=0, tuned=setting),
                self.candidate.model.folds,
            )
            for split in searched
            for setting in self._tries
        ]

    def error(self, entries: Sequence[Entry]) -> str | None:
        """A setting that fails only loses. The search fails if all do, on some split."""
        for tried in self._by_split(entries):
            if all(entry.error for entry in tried):
                return tried[0].error
        return None

    def recipes(self, entries: Sequence[Entry]) -> list[Recipe]:
        """Each split's recipe, with the best setting. Among equals, that is the first."""
        best = [
            self._tries[np.argmax([-np.inf if e.error else e.values.mean() for e in tried])]
            for tried in self._by_split(entries)
        ] or [{}]
        if len(best) == 1:
            best *= len(self.splits)
        pairs = zip(self.splits, best, strict=True)
        return [replace(self._recipe(split), tuned=setting) for split, setting in pairs]

    def _by_split(self, entries: Sequence[Entry]) -> list[Sequence[Entry]]:
        size = max(len(self._tries), 1)
        return [entries[start : start + size] for start in range(0, len(entries), size)]
