"""Trains all candidates, a few at a time, from the cache where it can."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import joblib

from fairstab_report.config.schema import Evaluation
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.training import plan, tasks
from fairstab_report.training.cache import Cache, Entry
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.fingerprint import digest, environment, estimator_fingerprint
from fairstab_report.training.matrices import Views
from fairstab_report.training.pool import Pool, WorkerDiedError
from fairstab_report.training.scores import Scores

# Candidates train together while their scores and matrices fit in this much memory.
WINDOW_BYTES = 128 * 1024**2
DIED = "its worker process died, through a crash in the estimator or for lack of memory"


@dataclass
class Tally:
    """Fits planned so far, and how many of them were done or found in the cache."""

    planned: int = 0
    fitted: int = 0
    cached: int = 0


@dataclass(eq=False)
class _Run:
    """A candidate in training, and its current round."""

    candidate: Candidate
    rounds: plan.Rounds
    prepaid: int
    fingerprint: str | None
    jobs: list[plan.Job] = field(default_factory=list)
    entries: dict[int, Entry] = field(default_factory=dict)
    starts: dict[int, Any] = field(default_factory=dict)
    finished: bool = False

    @property
    def missing(self) -> list[int]:
        return [at for at in range(len(self.jobs)) if at not in self.entries]


@dataclass
class Trainer:
    dataset: Dataset
    splits: Sequence[Split]
    settings: Evaluation
    views: Views
    pool: Pool
    cache: Cache | None
    progress: Callable[[Tally], None]
    tally: Tally = field(default_factory=Tally)

    def train(
        self, candidates: Sequence[Candidate], enough: Callable[[Scores], bool]
    ) -> Iterator[Scores]:
        """Each candidate's scores, as soon as it has them all."""
        self.tally.planned = sum(
            plan.least_fits(c, len(self.splits), self.settings) for c in candidates
        )
        for window in self._windows(candidates):
            self.views.keep_only(window)
            runs = [self._begin(candidate, enough) for candidate in window]
            for run in runs:
                yield from self._advance(run, None)
            while runs := [run for run in runs if not run.finished]:
                try:
                    yield from self._work(runs)
                except WorkerDiedError:
                    yield from self._work_apart(runs)

    def _windows(self, candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
        assert self.dataset.features
        scores = (
            8
            * plan.member_counts(self.settings)[0]
            * sum(len(split.scored) for split in self.splits)
        )
        matrices = 3 * self.dataset.features.matrix.nbytes * len(self.splits)
        window: list[Candidate] = []
        for candidate in sorted(candidates, key=lambda candidate: candidate.view):
            views = {other.view for other in (*window, candidate)}
            if window and (len(window) + 1) * scores + (len(views) - 1) * matrices > WINDOW_BYTES:
                yield window
                window = []
            window.append(candidate)
        yield window

    def _begin(self, candidate: Candidate, enough: Callable[[Scores], bool]) -> _Run:
        return _Run(
            candidate,
            plan.train(candidate, self.splits, self.settings, enough),
            plan.least_fits(candidate, len(self.splits), self.settings),
            estimator_fingerprint(candidate.estimator, candidate.model.search)
            if self.cache
            else None,
        )

    def _advance(self, run: _Run, entries: list[Entry] | None) -> Iterator[Scores]:
        """Move on to the run's next round that the cache cannot answer, or finish it."""
        while True:
            try:
                run.jobs = next(run.rounds) if entries is None else run.rounds.send(entries)
            except StopIteration as stop:
                yield self._finish(run, stop.value)
                return
            except plan.FailedError as error:
                yield self._finish(run, Scores(run.candidate, error=str(error)))
                return
            fits = sum(job.fits for job in run.jobs)
            self.tally.planned += max(0, fits - run.prepaid)
            run.prepaid = max(0, run.prepaid - fits)
            for at, job in enumerate(run.jobs):
                if (
                    self.cache
                    and run.fingerprint
                    and (entry := self.cache.get(self._key(run, job)))
                ):
                    run.entries[at] = entry
                    self.tally.cached += job.fits
            if run.missing:
                return
            entries = self._take_entries(run)

    @staticmethod
    def _take_entries(run: _Run) -> list[Entry]:
        return [run.entries.pop(at) for at in range(len(run.jobs))]

    def _finish(self, run: _Run, scores: Scores) -> Scores:
        run.finished = True
        self.tally.planned -= run.prepaid
        self.progress(self.tally)
        return scores

    def _work(self, runs: Sequence[_Run]) -> Iterator[Scores]:
        """Do one round of each run."""
        waiting = [(run, at) for run in runs for at in run.missing]
        left = {run: len(run.missing) for run in runs}
        seconds = sum(self._guess_seconds(run, run.jobs[at]) for run, at in waiting)
        self.progress(self.tally)
        self._find_starts(waiting, seconds)
        for position, entry in self.pool.run(
            [self._task(run, run.jobs[at]) for run, at in waiting], seconds
        ):
            run, at = waiting[position]
            run.entries[at] = entry
            if self.cache and run.fingerprint and not entry.error:
                self.cache.put(self._key(run, run.jobs[at]), entry)
            self.tally.fitted += run.jobs[at].fits
            self.progress(self.tally)
            left[run] -= 1
            if not left[run]:
                yield from self._advance(run, self._take_entries(run))

    def _work_apart(self, runs: Sequence[_Run]) -> Iterator[Scores]:
        """After a worker has died, try each run alone to learn whose fault that was."""
        for run in runs:
            try:
                if not run.finished:
                    yield from self._work([run])
            except WorkerDiedError:
                yield self._finish(run, Scores(run.candidate, error=DIED))

    def _task(self, run: _Run, job: plan.Job) -> tasks.Task:
        recipe = replace(job.recipe, start=run.starts.get(job.split.seed))
        return tasks.Task(
            job.function, recipe, self.views.get(run.candidate, job.split).matrices, job.arguments
        )

    def _find_starts(self, waiting: Sequence[tuple[_Run, int]], seconds: float) -> None:
        """Prepare the logistic shortcut.

        A start is a model's coefficients, so it is never cached.
        """
        wanted = {}
        for run, at in waiting:
            job = run.jobs[at]
            if job.function is tasks.score_members and job.split.seed not in run.starts:
                wanted[run, job.split.seed] = job
        places, searches = [], []
        for (run, seed), job in wanted.items():
            matrices = self.views.get(run.candidate, job.split).matrices
            if plan.wants_start(job.recipe, matrices):
                places.append((run, seed))
                searches.append(tasks.Task(tasks.find_start, job.recipe, matrices))
        for position, entry in self.pool.run(searches, seconds):
            run, seed = places[position]
            run.starts[seed] = entry.values if entry.values.size else None

    def _guess_seconds(self, run: _Run, job: plan.Job) -> float:
        """A rough cost on one core, which decides only whether to start workers."""
        assert self.dataset.features
        if (
            run.candidate.model.type not in ("logistic_regression", "decision_tree")
            or not job.recipe.plain
        ):
            return job.fits * (0.05 + len(job.split.train) * 1e-5)
        per_cell = 2e-8 if run.candidate.model.type == "logistic_regression" else 2e-7
        return job.fits * (
            0.002 + len(job.split.train) * self.dataset.features.matrix.shape[1] * per_cell
        )

    def _key(self, run: _Run, job: plan.Job) -> str:
        candidate, recipe = run.candidate, job.recipe
        groups = self._group_hashes.get(candidate.attribute or "")
        inputs = self._raw_hash if candidate.raw else self._encoded_hash
        return digest(
            (environment(), run.fingerprint, joblib.hash(recipe.tuned) if recipe.tuned else None),
            (inputs, self._split_hashes[job.split.seed], candidate.view, groups),
            (recipe.learner, recipe.threshold, recipe.entropy, recipe.bootstrap_fraction),
            (job.function.__name__, job.arguments),
        )

    @cached_property
    def _encoded_hash(self) -> str:
        features = self.dataset.features
        assert features
        kinds = [(feature.keys is None, feature.capped) for feature in features.columns]
        return digest(joblib.hash((features.matrix, self.dataset.label)), kinds)

    @cached_property
    def _raw_hash(self) -> str:
        return digest(joblib.hash((self.views.raw, self.dataset.label)))

    @cached_property
    def _split_hashes(self) -> dict[int, str]:
        return {
            split.seed: digest(joblib.hash([split.train, *split.test_sets.values()]))
            for split in self.splits
        }

    @cached_property
    def _group_hashes(self) -> dict[str, str]:
        size = self.settings.min_group_size
        return {
            name: digest(joblib.hash(codes), size) for name, codes in self.dataset.groups.items()
        }
