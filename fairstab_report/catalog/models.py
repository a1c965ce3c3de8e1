"""The built-in model types and the interventions. Each names its class by import path."""

from dataclasses import dataclass

RECORDED = "recorded"
NO_INTERVENTION = "none"
REPAIR = "disparate_impact_remover"

MODEL_TYPES = {
    "logistic_regression": "sklearn.linear_model.LogisticRegression",
    "random_forest": "sklearn.ensemble.RandomForestClassifier",
    "lightgbm": "lightgbm.LGBMClassifier",
    "mlp": "sklearn.neural_network.MLPClassifier",
    "decision_tree": "sklearn.tree.DecisionTreeClassifier",
}


@dataclass(frozen=True)
class InterventionType:
    """An intervention either transforms the encoded matrix, at a level, or changes the fit."""

    label: str
    transformer: str | None = None
    learner: str = "fairstab_report.training.learners.Plain"
    needs_attribute: bool = False
    needs_sample_weight: bool = False
    gives_scores: bool = True


INTERVENTIONS = {
    NO_INTERVENTION: InterventionType("none"),
    REPAIR: InterventionType(
        "repair", transformer="fairstab_report.training.repair.Repair", needs_attribute=True
    ),
    "correlation_remover": InterventionType(
        "decorrelation",
        transformer="fairstab_report.training.decorrelation.Decorrelation",
        needs_attribute=True,
    ),
    "reweighing": InterventionType(
        "reweighing",
        learner="fairstab_report.training.learners.Reweighed",
        needs_sample_weight=True,
    ),
    "equalized_odds": InterventionType(
        "equalized odds",
        learner="fairstab_report.training.learners.GroupThresholds",
        needs_attribute=True,
        gives_scores=False,
    ),
    "exponentiated_gradient": InterventionType(
        "reduction",
        learner="fairstab_report.training.learners.Reduction",
        needs_sample_weight=True,
        gives_scores=False,
    ),
}
