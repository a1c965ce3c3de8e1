"""Runs tasks in this process, on all cores, or on a Dask cluster."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor

import joblib

from fairstab_report.errors import AuditError
from fairstab_report.training.running.cache import Entry

Work = Callable[[], Entry]
# Starting workers means importing scikit-learn in each. Less work than this is done sooner without
# them.
WORTH_WORKERS_SECONDS = 2.5
AHEAD = "4*n_jobs"


class WorkerDiedError(Exception):
    """A task took its process down."""


class Pool(contextlib.ExitStack):
    def __init__(self, jobs: int | None, scheduler: str | None, code: object = None) -> None:
        """`code` stands for the user's own, which workers keep once they have imported it."""
        super().__init__()
        self._code = code
        self.jobs = joblib.effective_n_jobs(jobs or -1)
        self._scheduler = scheduler
        self._options: dict[str, object] | None = None

    def run(
        self, tasks: Sequence[Work], seconds: float, *, apart: bool = False
    ) -> Iterator[tuple[int, Entry]]:
        """Each task's position and result, as they finish.

        `seconds` guesses the work ahead on one core. Tasks that must run `apart` get a worker
        however little there is to do.
        """
        if not tasks:
            return
        worthwhile = self.jobs > 1 and (self._options or seconds >= WORTH_WORKERS_SECONDS)
        if not (self._scheduler or apart or worthwhile):
            yield from map(_numbered, range(len(tasks)), tasks)
            return
        if self._options is None:
            self._options = self._connect() if self._scheduler else self._start()
        # Workers outlive a Parallel. Its shared arrays do not, so each round gets a new one.
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, **self._options)
        try:
            yield from parallel(
                joblib.delayed(_numbered)(at, task) for at, task in enumerate(tasks)
            )
        except Exception as error:
            if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
                raise WorkerDiedError from error
            raise

    def _start(self) -> dict[str, object]:
        # Arrays past max_nbytes reach workers as shared memory.
        self.enter_context(joblib.parallel_config("loky", inner_max_num_threads=1))
        return {
            # With one job, joblib would use this process. So it has two, and one task at a time.
            "n_jobs": max(self.jobs, 2),
            "pre_dispatch": AHEAD if self.jobs > 1 else 1,
            "max_nbytes": "64K",
            "initializer": _follow_parent,
            # Workers outlive an audit. When these change, joblib starts new ones.
            "initargs": (os.getpid(), tuple(sys.path), self._code),
        }

    def _connect(self) -> dict[str, object]:
        try:
            from distributed import Client
        except ImportError as error:
            raise AuditError("--scheduler needs the extra named cluster. Install it.") from error
        try:
            client = self.enter_context(Client(self._scheduler, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise AuditError(
                "--scheduler: no Dask scheduler with a worker answers at that address. Check "
                "it, or leave it out."
            ) from error
        # Tasks carry their matrices: data scattered beforehand would be lost with a worker.
        self.enter_context(joblib.parallel_config("dask", client=client))
        return {"n_jobs": -1, "pre_dispatch": AHEAD}


def _numbered(position: int, task: Work) -> tuple[int, Entry]:
    return position, task()


def _follow_parent(parent: int, *imports: object) -> None:
    """End this worker when the run that started it is gone, even if that was killed outright."""
    sys.dont_write_bytecode = True  # As where the user's files are first imported.
    # Ctrl-C reaches workers too, and the parent handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
