"""The built-in model types and the interventions. Each names its class by import path."""

from dataclasses import dataclass
from enum import StrEnum

RECORDED = "recorded"
NO_INTERVENTION = "none"
REPAIR = "disparate_impact_remover"
REWEIGHING = "reweighing"

MODEL_TYPES = {
    "logistic_regression": "sklearn.linear_model.LogisticRegression",
    "random_forest": "sklearn.ensemble.RandomForestClassifier",
    "lightgbm": "lightgbm.LGBMClassifier",
    "mlp": "sklearn.neural_network.MLPClassifier",
    "decision_tree": "sklearn.tree.DecisionTreeClassifier",
}
REGRESSOR_TYPES = {
    "linear_regression": "sklearn.linear_model.LinearRegression",
    "random_forest": "sklearn.ensemble.RandomForestRegressor",
    "lightgbm": "lightgbm.LGBMRegressor",
    "mlp": "fairstab_report.training.regressors.MLPRegressor",
    "decision_tree": "sklearn.tree.DecisionTreeRegressor",
}


class Stage(StrEnum):
    """What an intervention changes."""

    NOTHING = "nothing"
    FEATURES = "features"
    FIT = "fit"
    RULE = "rule"


@dataclass(frozen=True)
class InterventionType:
    """An intervention's declaration.

    Attributes:
        implementation: at the FEATURES stage a transformer of the encoded matrix, else a learner.
        parameters: the config keys that it takes, beside `models` and `name`.
        swept: the one among them that lists values, each of which makes a candidate.
        usual_level: whether level 1 is the method as it is known, which needs no level in its name.
    """

    label: str
    stage: Stage
    implementation: str
    parameters: tuple[str, ...] = ("group",)
    swept: str | None = None
    most_level: float = 1
    usual_level: bool = False
    needs_attribute: bool = False
    needs_sample_weight: bool = False
    needs_classes: bool = False
    decides_at_random: bool = False

    @property
    def transformer(self) -> str | None:
        return self.implementation if self.stage is Stage.FEATURES else None

    @property
    def learner(self) -> str:
        return PLAIN_LEARNER if self.stage is Stage.FEATURES else self.implementation


PLAIN_LEARNER = "fairstab_report.training.learners.Plain"
_PACKAGE = "fairstab_report.training.interventions"

INTERVENTIONS = {
    NO_INTERVENTION: InterventionType("none", Stage.NOTHING, PLAIN_LEARNER),
    REPAIR: InterventionType(
        "repair",
        Stage.FEATURES,
        f"{_PACKAGE}.repair.Repair",
        parameters=("group", "levels", "refit_on_test"),
        swept="levels",
        needs_attribute=True,
    ),
    "correlation_remover": InterventionType(
        "decorrelation",
        Stage.FEATURES,
        f"{_PACKAGE}.decorrelation.Decorrelation",
        parameters=("group", "levels"),
        swept="levels",
        needs_attribute=True,
    ),
    REWEIGHING: InterventionType(
        "reweighing",
        Stage.FIT,
        f"{_PACKAGE}.reweighing.Reweighed",
        parameters=("group", "levels"),
        swept="levels",
        most_level=3,
        usual_level=True,
        needs_classes=True,
        needs_sample_weight=True,
    ),
    "bagging": InterventionType(
        "bagging", Stage.FIT, f"{_PACKAGE}.bagging.Bagged", parameters=("size",)
    ),
    "equalized_odds": InterventionType(
        "equalized odds",
        Stage.RULE,
        f"{_PACKAGE}.equalized_odds.GroupThresholds",
        needs_attribute=True,
        needs_classes=True,
        decides_at_random=True,
    ),
    "exponentiated_gradient": InterventionType(
        "reduction",
        Stage.FIT,
        f"{_PACKAGE}.equalized_odds.Reduction",
        needs_sample_weight=True,
        needs_classes=True,
        decides_at_random=True,
    ),
}
