"""The kinds of model that the search tries, and the range of each one's settings."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.linear_model import LogisticRegression

from fairstab_report.catalog.parts import takes_categories, takes_raw_columns
from fairstab_report.config.models import Model
from fairstab_report.config.schema import Config
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.estimators import weight_keyword
from fairstab_report.training.feeding import pointing_at_columns

# A place in a space: one number from 0 up to 1 for each of its dimensions.
Place = Sequence[float]
Settings = Mapping[str, Any]
RIDGE = "sklearn.linear_model.Ridge"
TUNING_KEYS = {"search", "tries", "folds"}


@dataclass(frozen=True, eq=False)
class Space:
    """`entry` is the model as a config has it, before the `settings` of a place are added.

    Attributes:
        scaled: the settings that do the same on a share of the rows.
        given: the model as an object, if it is one.
    """

    name: str
    entry: Mapping[str, object]
    dimensions: int
    settings: Callable[[Place], Settings]
    scaled: Callable[[Settings, float], Settings] = lambda settings, share: settings
    given: object = None
    can_drop: bool = True
    can_weigh: bool = True


def _between(low: float, high: float, at: float) -> float:
    """Evenly on a scale of logarithms, and to two digits."""
    return float(f"{low * (high / low) ** at:.2g}")


def _boosting(rows: int, place: Place) -> Settings:
    """Small trees and a strong L2 penalty are what steadies it at little cost in accuracy."""
    leaves, trees, travel, penalty, leaf, columns, at_random = place
    count = round(_between(50, 200, trees))
    return {
        "num_leaves": round(_between(3, 20, leaves)),
        "n_estimators": count,
        "learning_rate": _between(6 / count, 24 / count, travel),
        "reg_lambda": _between(0.1 * rows**0.5, min(8 * rows**0.5, rows / 15), penalty),
        "min_child_samples": round(_between(5, min(150, 5 + rows / 30), leaf)),
        "colsample_bytree": min(1.0, round(0.55 + 0.7 * columns, 1)),
        "extra_trees": at_random > 0.6,
    }


def _logistic(rows: int, place: Place) -> Settings:
    inverse = _between(30 / rows, 10_000 / rows, place[0])
    if "alpha" in LogisticRegression().get_params():  # Its name since scikit-learn 1.10.
        return {"alpha": float(f"{1 / inverse:.2g}")}
    return {"C": inverse}


def _ridge(rows: int, place: Place) -> Settings:
    return {"alpha": _between(rows / 10_000, rows / 3, place[0])}


def _per_row(settings: Settings, share: float) -> Settings:
    """A penalty weighs against a sum over rows.

    Unscaled, it would flatten a trial far more than the finalist, and hide its gaps.
    """
    scales = {"reg_lambda": share, "alpha": share, "C": 1 / share}
    scaled = {key: settings[key] * scale for key, scale in scales.items() if key in settings}
    if leaf := settings.get("min_child_samples"):
        scaled["min_child_samples"] = math.ceil(leaf * share)
    return {**settings, **scaled}


def built_in_spaces(config: Config, rows: int) -> tuple[Space, Space]:
    """LightGBM and a linear model, for fits on so many rows.

    They decide as any new model would. Where the config says nothing of that, they take the
    threshold of its first model, so that like is compared with like.
    """
    first = next(iter(config.models.values()))
    unsaid = config.threshold is None and not config.incumbent
    rule = first.model_dump(include={"threshold"}, exclude_unset=True) if unsaid else {}
    boosting = {"type": "lightgbm", "params": {"max_bin": 63}, **rule}
    logistic = {"type": "logistic_regression", "params": {"max_iter": 1000}, **rule}
    linear = Space("logistic", logistic, 1, partial(_logistic, rows), _per_row)
    if config.data.amounts:
        linear = Space("ridge", {"type": RIDGE, "params": {}}, 1, partial(_ridge, rows), _per_row)
    return Space("LightGBM", boosting, 7, partial(_boosting, rows), _per_row), linear


def entry_of(model: Model) -> dict[str, object]:
    """Its parameters stay the objects that they are."""
    entry = model.model_dump(exclude_unset=True, exclude={*TUNING_KEYS, "params"})
    return entry | {"params": dict(model.params)}


def own_space(plain: Candidate, given: object) -> Space:
    """One of the config's models, through its `search` values."""
    search, estimator = plain.model.search, plain.estimator

    def settings(place: Place) -> Settings:
        pairs = zip(search.items(), place, strict=True)
        return {key: values[int(at * len(values))] for (key, values), at in pairs}

    # One that picks or counts its columns would break without one, or shift to the next.
    any_columns = (plain.raw is None or takes_categories(estimator)) and not (
        takes_raw_columns(estimator) or pointing_at_columns(estimator, plain.model)
    )
    return Space(
        plain.model_name,
        entry_of(plain.model),
        len(search),
        settings,
        given=given,
        can_drop=any_columns,
        can_weigh=bool(weight_keyword(estimator)),
    )
