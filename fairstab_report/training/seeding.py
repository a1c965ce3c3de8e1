"""Makes the copies of an estimator that are fitted: seeded throughout, and on one thread."""

import copy
from collections.abc import Mapping
from itertools import count
from typing import Any

from sklearn.base import BaseEstimator, clone

from fairstab_report.catalog.parts import comes_from, held_in, is_estimator, is_frozen, parts
from fairstab_report.training.parameters import set_parameters

THREAD_PARAMETERS = ("n_jobs", "nthread", "num_threads", "thread_count")
SEEDS = 2**31 - 1


def unfitted_copy(value: Any) -> Any:
    """As `clone`, which refuses CatBoost with a list among its parameters."""
    if not any(comes_from(part, "catboost") for part in parts(value)):
        return clone(value, safe=False) if is_estimator(value) else copy.deepcopy(value)
    if is_estimator(value):
        return type(value)(**unfitted_copy(value.get_params(deep=False)))
    if isinstance(value, Mapping):
        return {key: unfitted_copy(item) for key, item in value.items()}
    return type(value)(map(unfitted_copy, value))


def prepared(
    estimator: BaseEstimator, tuned: Mapping[str, object], seed: int, *, keep_own_seed: bool
) -> BaseEstimator:
    """A copy with the tuned parameters. Each part gets another seed, or twins would be one."""
    made = set_parameters(unfitted_copy(estimator), unfitted_copy(dict(tuned)))
    seeds = (number % SEEDS for number in count(seed))
    for part in list(held_in(made)):
        if is_estimator(part) and not is_frozen(part):
            changes: dict[str, object] = {}
            for name, value in part.get_params(deep=False).items():
                if _is_seed(name) and not (keep_own_seed and _is_set(value)):
                    changes[name] = next(seeds)
                # In scikit-learn None means one thread; in the boosting libraries it means all.
                elif name in THREAD_PARAMETERS and (
                    value is not None or not type(part).__module__.startswith("sklearn.")
                ):
                    changes[name] = 1
            if changes:
                part.set_params(**changes)
        elif _shuffles(part) and not (keep_own_seed and _is_set(part.random_state)):
            part.random_state = next(seeds)
    return made


def _is_seed(name: str) -> bool:
    return name in ("random_state", "seed") or name.endswith("_seed")


def _is_set(seed: object) -> bool:
    """scikit-learn marks a parameter that is on its way out with the default "deprecated"."""
    return seed is not None and not isinstance(seed, str)


def _shuffles(value: object) -> bool:
    """Whether it is a splitter that draws at random. One that does not refuses a seed."""
    return (
        hasattr(value, "get_n_splits")
        and hasattr(value, "random_state")
        and getattr(value, "shuffle", True)
    )
