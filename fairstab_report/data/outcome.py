"""What depends on the kind of outcome. classes.py and amounts.py each declare it once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config, CriterionSpec, Data
from fairstab_report.config.thresholds import deployed_decides
from fairstab_report.data.columns import Table
from fairstab_report.data.labels import Labels
from fairstab_report.result.metrics import Roles

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

BALANCED = "balanced_accuracy"
RATIO_PROFILES = frozenset(["nyc_ll144", "us_four_fifths"])


@dataclass(frozen=True)
class Basis:
    """What an audit has to go on.

    Attributes:
        decides: False if the deployed model is a score with no threshold.
        balanced: whether candidates are ordered by a metric that counts each label alike.
        regulated: whether a profile's rule asks for the impact ratio.
    """

    labelled: bool = True
    decides: bool = True
    priced: bool = False
    balanced: bool = False
    regulated: bool = False

    @classmethod
    def of(cls, config: Config) -> "Basis":
        labelled, decides = bool(config.data.target), deployed_decides(config)
        by_default = labelled and decides and not config.criteria
        objective = config.selection.objective
        return cls(
            labelled=labelled,
            decides=decides,
            priced=bool(config.costs),
            balanced=objective == BALANCED if objective else by_default,
            regulated=not RATIO_PROFILES.isdisjoint(config.profiles),
        )


@dataclass(frozen=True)
class Outcome:
    """A kind of outcome.

    Attributes:
        kind: scikit-learn's word for an estimator of it.
        types: the class of each built-in model type.
        bounds: what a score lies between.
        read: gives the true values, if the config names them.
        strata: from each row's true value and person, each person's stratum in splits and folds.
        predict: gives a fitted estimator's score for each row of a matrix.
        tuning_score: how well scores and decisions match the true values. Higher is better.
    """

    amounts: bool
    kind: str
    types: Mapping[str, str]
    bounds: tuple[float, float]
    read: Callable[[Table, Data], Labels | None]
    strata: Callable[[Array, Array], Array]
    predict: Callable[["BaseEstimator", object], Array]
    tuning_score: Callable[[Array, Array, Array], float]
    roles: Callable[[Basis], Roles]
    default_criteria: Callable[[Basis], list[CriterionSpec]]
