"""The state of the process while a task runs. Under Dask, several run at once as threads."""

import contextlib
import random
import threading
import warnings
from collections.abc import Iterator
from functools import cache

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

_entering, _generators = threading.Lock(), threading.RLock()
# The warnings of each thread that is in a task, and the settings to undo when the last one leaves.
_caught: dict[int, list[type[Warning]]] = {}
_settings = contextlib.ExitStack()


@cache
def _thread_pools(library: str) -> ThreadpoolController:
    """Finding the pools is slow, so it is done once for each library that may have loaded one."""
    return ThreadpoolController()


def _note(message: object, category: type[Warning], *place: object, **more: object) -> None:
    _caught.get(threading.get_ident(), []).append(category)


@contextlib.contextmanager
def one_thread(library: str) -> Iterator[list[type[Warning]]]:
    """Fit on one thread, so that sums always run in one order, and collect its warnings."""
    thread, caught = threading.get_ident(), list[type[Warning]]()
    with _entering:
        if not _caught:
            _settings.enter_context(warnings.catch_warnings())
        _caught[thread] = caught
        _settings.enter_context(_thread_pools(library).limit(limits=1))
        warnings.showwarning = _note
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
    try:
        yield caught
    finally:
        with _entering:
            del _caught[thread]
            if not _caught:
                _settings.close()


@contextlib.contextmanager
def shared_generators() -> Iterator[None]:
    """Hold NumPy's and Python's global generators for one task, and put them back as they were."""
    with _generators:
        states = np.random.get_state(), random.getstate()
        try:
            yield
        finally:
            np.random.set_state(states[0])
            random.setstate(states[1])


def seed_shared_generators(seed: int) -> None:
    """For code that draws from them, and so has no parameter to seed."""
    np.random.seed(seed)
    random.seed(seed)
