"""Trains the candidates: tune, fit a batch of members, check whether that is enough."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.result.candidates import RepairEffect
from fairstab_report.result.findings import Finding
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.fitting import SCOUTS, Recipe, pool, pool_by_chance
from fairstab_report.training.interventions.effects import repair_effects
from fairstab_report.training.matrices import Inputs
from fairstab_report.training.outputs import Outputs, Predictions
from fairstab_report.training.running.cache import Entry
from fairstab_report.training.running.runner import Runner
from fairstab_report.training.tasks import Job, full_fit_job, member_jobs
from fairstab_report.training.tuning import Tuning

# `auto` looks at these member counts, and no others.
BATCHES = (24, 32, 48, 64, 96, 136, 200)
MEMBERS_PER_JOB = SCOUTS  # So each split's first job has all its scouts.
# Candidates train together while their scores and matrices fit in this much memory.
WINDOW_BYTES = 128 * 1024**2


def member_counts(settings: Evaluation) -> tuple[int, ...]:
    return BATCHES if settings.members == "auto" else (settings.members,)


def first_batch_fits(splits: int, settings: Evaluation) -> int:
    full_fits = 1 if settings.predictor == "single" else 0
    return splits * (member_counts(settings)[0] + full_fits)


def least_fits(tuning: Tuning) -> int:
    """The fits that a candidate takes if `auto` stops at the first batch."""
    searching = sum(job.fits for job in tuning.jobs)
    return searching + first_batch_fits(len(tuning.splits), tuning.settings)


@dataclass
class _Fits:
    """A tuned candidate's scores so far. Each list has an entry for every split."""

    candidate: Candidate
    splits: Sequence[Split]
    recipes: list[Recipe]
    with_full_fit: bool
    inputs: Inputs
    full: list[Entry] = field(default_factory=list)
    members: list[Array] = field(init=False)
    decisions: list[Array] = field(init=False)
    unseen: list[Array] = field(init=False)
    one_class: bool = False
    unconverged: bool = False

    def __post_init__(self) -> None:
        self.members = [np.empty((0, len(split.scored))) for split in self.splits]
        self.decisions = [members.astype(bool) for members in self.members]
        self.unseen = [np.empty(0)] * len(self.splits)

    @property
    def _lacks_full_fit(self) -> bool:
        return self.with_full_fit and not self.full

    def jobs(self, count: int) -> list[Job]:
        """What it takes to have `count` members: any full fits, then each split's members."""
        starts = range(len(self.members[0]), count, MEMBERS_PER_JOB)
        chunks = [range(start, min(start + MEMBERS_PER_JOB, count)) for start in starts]
        pairs = list(zip(self.splits, self.recipes, strict=True))
        jobs = [full_fit_job(*pair) for pair in pairs] if self._lacks_full_fit else []
        return jobs + [job for pair in pairs for job in member_jobs(*pair, chunks)]

    def add(self, entries: list[Entry]) -> None:
        """Take in the results of `jobs`. Popping them frees each as soon as it is copied."""
        self.one_class |= any(entry.one_class for entry in entries)
        self.unconverged |= any(entry.unconverged for entry in entries)
        if self._lacks_full_fit:
            self.full = [entries.pop(0) for _ in self.splits]
        if not (chunks := len(entries) // len(self.splits)):
            return
        if not len(self.members[0]):
            self.unseen = [entry.unseen for entry in entries[::chunks]]
        for at in range(len(self.splits)):
            batch = [entries.pop(0) for _ in range(chunks)]
            self.members[at] = np.vstack([self.members[at], *(each.values for each in batch)])
            self.decisions[at] = np.vstack([self.decisions[at], *(e.decisions for e in batch)])

    def _predictions(self, at: int) -> Predictions:
        members = self.members[at], self.decisions[at]
        if self.with_full_fit:
            own = self.full[at].values[0], self.full[at].decisions[0]
        elif self.candidate.intervention.decides_at_random:
            scored = self.inputs.get(self.candidate, self.splits[at]).matrices.scored
            own = pool_by_chance(self.recipes[at], members[1], scored)
        else:
            own = pool(*members)
        return Predictions(*own, *members, self.unseen[at])

    def outputs(self) -> Outputs:
        return Outputs(
            self.candidate,
            self.candidate.provides,
            [self._predictions(at) for at in range(len(self.splits))],
            tuned=[recipe.tuned for recipe in self.recipes if recipe.tuned],
            one_class=self.one_class,
            unconverged=self.unconverged,
        )


@dataclass
class Trainer:
    dataset: Dataset
    splits: Sequence[Split]
    settings: Evaluation
    runner: Runner

    def least_fits(self, candidates: Sequence[Candidate]) -> int:
        return sum(least_fits(self._tuning(each)) for each in candidates)

    def repair_effects(
        self, candidates: Sequence[Candidate]
    ) -> tuple[list[RepairEffect], list[Finding]]:
        return repair_effects(candidates, self.runner.inputs, self.splits[0])

    def _tuning(self, candidate: Candidate) -> Tuning:
        return Tuning(candidate, self.dataset.outcome, self.splits, self.settings)

    def train(
        self, candidates: Sequence[Candidate], enough: Callable[[Outputs], bool]
    ) -> Iterator[Outputs]:
        """Each candidate's outputs, as soon as it has them all or has failed."""
        counts = member_counts(self.settings)
        for window in self._windows(candidates):
            self.runner.inputs.keep_only(window)
            training, failed = self._tune([self._tuning(candidate) for candidate in window])
            yield from failed
            for count in counts:
                for outputs in self._fit_batch(training, count):
                    if outputs.error or count == counts[-1] or enough(outputs):
                        del training[outputs.candidate]
                        yield outputs

    def _tune(self, tunings: Sequence[Tuning]) -> tuple[dict[Candidate, _Fits], list[Outputs]]:
        """The candidates that are ready for their first batch, and those whose search failed."""
        batch = first_batch_fits(len(self.splits), self.settings)
        work = {tuning.candidate: tuning.jobs for tuning in tunings}
        results = dict(self.runner.run(work, fits_to_follow=batch))
        ready, failed = {}, []
        for tuning in tunings:
            candidate, entries = tuning.candidate, results[tuning.candidate]
            if error := tuning.error(entries):
                self.runner.tally.planned -= batch
                failed.append(Outputs(candidate, error=error))
            else:
                single = self.settings.predictor == "single"
                ready[candidate] = _Fits(
                    candidate, self.splits, tuning.recipes(entries), single, self.runner.inputs
                )
        return ready, failed

    def _fit_batch(self, training: dict[Candidate, _Fits], count: int) -> Iterator[Outputs]:
        """Bring each candidate up to `count` members. The workers go on while one is checked."""
        work = {candidate: fits.jobs(count) for candidate, fits in training.items()}
        if count != member_counts(self.settings)[0]:
            self.runner.tally.planned += sum(job.fits for jobs in work.values() for job in jobs)
        for candidate, entries in self.runner.run(work):
            if error := next((entry.error for entry in entries if entry.error), None):
                yield Outputs(candidate, error=error)
            else:
                training[candidate].add(entries)
                yield training[candidate].outputs()

    def _windows(self, candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
        assert self.dataset.features
        scored = sum(len(split.scored) for split in self.splits)
        score_bytes = 8 * member_counts(self.settings)[0] * scored
        matrix_bytes = 3 * self.dataset.features.matrix.nbytes * len(self.splits)
        window: list[Candidate] = []
        for candidate in sorted(candidates, key=lambda candidate: candidate.input_kind):
            kinds = {other.input_kind for other in (*window, candidate)}
            needed = (len(window) + 1) * score_bytes + (len(kinds) - 1) * matrix_bytes
            if window and needed > WINDOW_BYTES:
                yield window
                window = []
            window.append(candidate)
        yield window
