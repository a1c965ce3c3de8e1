"""Answers jobs from the cache where it can, and from the pool otherwise."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fairstab_report.catalog.models import PLAIN_LEARNER
from fairstab_report.catalog.rows import Array
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.matrices import Inputs
from fairstab_report.training.running.cache import Cache, Entry
from fairstab_report.training.running.keys import Keys
from fairstab_report.training.running.pool import Pool, WorkerDiedError
from fairstab_report.training.tasks import Job, Task

DIED = "its worker process died, through a crash or an exit in the estimator, or for lack of memory"
# Seconds per fit and cell of the training matrix, for the model types that are quick.
SECONDS_PER_CELL = {"logistic_regression": 2e-8, "decision_tree": 2e-7}


@dataclass
class Tally:
    """Fits planned so far, and how many of them were done or found in the cache."""

    planned: int = 0
    fitted: int = 0
    cached: int = 0


@dataclass(eq=False)
class _Order:
    """One candidate's jobs, and the results so far by position."""

    candidate: Candidate
    jobs: Sequence[Job]
    entries: dict[int, Entry]

    @property
    def missing(self) -> list[int]:
        return [at for at in range(len(self.jobs)) if at not in self.entries]

    def hand_over(self) -> tuple[Candidate, list[Entry]]:
        return self.candidate, [self.entries.pop(at) for at in range(len(self.jobs))]


class Runner:
    def __init__(
        self,
        inputs: Inputs,
        pool: Pool,
        cache: Cache | None = None,
        progress: Callable[[Tally], None] = lambda tally: None,
        apart: Callable[[Candidate], bool] = lambda candidate: False,
    ) -> None:
        """The candidates that are kept `apart` never run in this process, which they might end."""
        self._apart = apart
        self.inputs, self.tally = inputs, Tally()
        self._pool, self._cache, self._progress = pool, cache, progress
        self._keys = Keys(inputs)
        self._warmed: dict[tuple[Candidate, int], Array] = {}

    def run(
        self, work: Mapping[Candidate, Sequence[Job]], fits_to_follow: int = 0
    ) -> Iterator[tuple[Candidate, list[Entry]]]:
        """Each candidate with its jobs' results in order, as soon as it has them all.

        `fits_to_follow` is how many fits each then will need, which may be worth starting workers.
        """
        waiting = []
        for candidate, jobs in work.items():
            order = _Order(candidate, jobs, self._cached(candidate, jobs))
            if order.missing:
                waiting.append(order)
            else:
                yield order.hand_over()
        if self.tally.cached or waiting:
            self._progress(self.tally)
        seconds = sum(self._guess_seconds(order, fits_to_follow) for order in waiting)
        try:
            yield from self._compute(waiting, seconds)
        except WorkerDiedError:
            # Each is tried alone, to learn whose fault that was.
            for order in list(waiting):
                try:
                    yield from self._compute([order], seconds)
                except WorkerDiedError:
                    yield order.candidate, [Entry.failure(DIED)] * len(order.jobs)

    def _key(self, candidate: Candidate, job: Job) -> str | None:
        return self._keys.of(candidate, job) if self._cache else None

    def _cached(self, candidate: Candidate, jobs: Sequence[Job]) -> dict[int, Entry]:
        found = {}
        for at, job in enumerate(jobs):
            key = self._key(candidate, job)
            if self._cache and key and (entry := self._cache.get(key)):
                found[at] = entry
                self.tally.cached += job.fits
        return found

    def _compute(
        self, waiting: list[_Order], seconds: float
    ) -> Iterator[tuple[Candidate, list[Entry]]]:
        """Run the missing jobs. An order is taken off `waiting` when it is complete."""
        places = [(order, at) for order in waiting for at in order.missing]
        jobs = [(order.candidate, order.jobs[at]) for order, at in places]
        self._warm_up(jobs, seconds)
        tasks = [self._task(*job) for job in jobs]
        apart = any(self._apart(order.candidate) for order in waiting)
        for position, entry in self._pool.run(tasks, seconds, apart=apart):
            order, at = places[position]
            order.entries[at] = entry
            if self._cache and not entry.error and (key := self._key(*jobs[position])):
                self._cache.put(key, entry)
            self.tally.fitted += order.jobs[at].fits
            self._progress(self.tally)
            if len(order.entries) == len(order.jobs):
                waiting.remove(order)
                yield order.hand_over()

    def _warm_up(self, jobs: Sequence[tuple[Candidate, Job]], seconds: float) -> None:
        tasks = {
            (candidate, job.split.seed): Task(
                job.warm_up, job.recipe, self.inputs.get(candidate, job.split).matrices
            )
            for candidate, job in jobs
            if job.warm_up and (candidate, job.split.seed) not in self._warmed
        }
        owners = list(tasks)
        for position, entry in self._pool.run(list(tasks.values()), seconds):
            self._warmed[owners[position]] = entry.values

    def _task(self, candidate: Candidate, job: Job) -> Task:
        warmed = (self._warmed[candidate, job.split.seed],) if job.warm_up else ()
        matrices = self.inputs.get(candidate, job.split).matrices
        return Task(job.function, job.recipe, matrices, (*job.arguments, *warmed))

    def _guess_seconds(self, order: _Order, fits_to_follow: int) -> float:
        """A rough cost on one core, which decides only whether to start workers."""
        candidate, rows = order.candidate, len(order.jobs[0].split.train)
        fits = fits_to_follow + sum(order.jobs[at].fits for at in order.missing)
        per_cell = SECONDS_PER_CELL.get(candidate.type)
        if per_cell is None or candidate.intervention.learner != PLAIN_LEARNER:
            return fits * (0.05 + rows * 1e-5)
        return fits * (0.002 + rows * self.inputs.features.matrix.shape[1] * per_cell)
