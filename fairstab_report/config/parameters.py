"""Estimators' parameters as a report may show them. Any text in them may be a secret or a path."""

import math
import re
from collections.abc import Mapping

from pydantic import JsonValue

WITHHELD = "(withheld)"
LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost", "imblearn", "numpy")
# A number under such a name is withheld too.
SECRET = re.compile(
    r"passw|secret|token(?!_pattern|izer)|credential|api_?key|access_?key|auth|(^|_)(pwd|pin)($|_)",
    re.IGNORECASE,
)
_SCIKIT_LEARN = """
    accuracy adam adaptive all arpack auto average_precision balanced balanced_accuracy
    balanced_subsample ball_tree best box-cox brute chebyshev constant cosine crammer_singer
    decision_function distance drop eigen elasticnet empirical entropy error euclidean exponential
    f1 f1_macro first from_dtype full gini hard hinge huber identity if_binary ignore
    infrequent_if_exist invscaling isotonic kd_tree kmeans l1 l2 lbfgs liblinear linear log2
    log_loss logistic loss lsqr manhattan max mean median minkowski modified_huber most_frequent
    multinomial neg_brier_score neg_log_loss newton-cg newton-cholesky no_interactions none normal
    onehot optimal ordinal ovo ovr pairwise passthrough perceptron poly precision predict
    predict_proba prefit prior quantile random randomized rbf recall relu roc_auc sag saga scale
    sgd sigmoid soft sqrt squared_error squared_hinge stratified svd tanh temperature uniform
    use_encoded_value warn yeo-johnson
"""
_BOOSTING = """
    approx auc aucpr bagging basic intermediate advanced bayesian bernoulli binary binary:hinge
    binary:logistic binary:logitraw binary_error binary_logloss coord_descent cover cpu
    cross_entropy crossentropy cuda dart depthwise exact forest gain gblinear gbdt gbtree goss gpu
    gradient gradient_based hist logloss lossguide min mvs newton no ordered plain poisson rf
    shotgun silent split sqrtbalanced symmetrictree total_cover total_gain tree verbose weight
    weighted
"""
OPTION_WORDS = frozenset((_SCIKIT_LEARN + _BOOSTING).split())


def published_parameters(parameters: Mapping[str, object]) -> dict[str, JsonValue]:
    """Numbers, booleans and the tested libraries' option words and classes. Nothing else."""
    return {
        str(name): WITHHELD if SECRET.search(str(name)) else _published(value)
        for name, value in parameters.items()
    }


def _published(value: object) -> JsonValue:
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, str):
        return value if value.casefold() in OPTION_WORDS else WITHHELD
    if isinstance(value, list | tuple):
        return [_published(item) for item in value]
    if isinstance(value, Mapping):
        # Its keys are no parameters' names. They may be labels, as in class_weight.
        plain = all(re.fullmatch(r"-?\d|True|False", str(key)) for key in value)
        return {str(key): _published(item) for key, item in value.items()} if plain else WITHHELD
    kind = value if isinstance(value, type) else type(value)
    return kind.__name__ if kind.__module__.partition(".")[0] in LIBRARIES else WITHHELD
