"""Every built-in metric, declared once."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from fairstab_report.catalog import formulas
from fairstab_report.catalog.declarations import UNBOUNDED, Metric, Need
from fairstab_report.catalog.scales import Scale, centred, error


def _bounded(metric: Metric) -> Metric:
    free = metric.is_gap or "amounts" in metric.needs or metric.bounds != UNBOUNDED
    return metric if free else replace(metric, bounds=(0.0, 1.0))


# The one built-in metric that users may replace, since a cost can depend on more than the error.
COST = "cost"
ONE_LABEL = "everyone in the group has the same label"
NO_POSITIVES = "nobody in the group has the positive label"
NO_NEGATIVES = "nobody in the group has the negative label"
SPREAD: tuple[Need, ...] = ("members", "scores")
BELIEF: tuple[Need, ...] = ("members", "scores", "probabilities")
FORECAST: tuple[Need, ...] = ("labels", "scores", "probabilities")
AMOUNT: tuple[Need, ...] = ("amounts", "scores")
ESTIMATE: tuple[Need, ...] = ("labels", *AMOUNT)
FROM_ZERO = (0.0, math.inf)
ALL_ALIKE = "everyone has the same amount"
NO_TRUTH = "nobody in the group has a true amount, or everyone has the same"

# fmt: off
_DECLARED = (
    Metric("accuracy", "Accuracy", "The share of people whose label the model gets right.",
           per_row=lambda r: r.decision == r.label, gap_test="accuracy"),
    Metric("tpr", "True positive rate", "Of the truly positive, the share called positive.",
           per_row=lambda r: r.decision, over=lambda r: r.label,
           undefined=NO_POSITIVES, gap_test="fnr", one_sided=True),
    Metric("tnr", "True negative rate", "Of the truly negative, the share called negative.",
           per_row=lambda r: ~r.decision, over=lambda r: ~r.label,
           undefined=NO_NEGATIVES, gap_test="fpr", one_sided=True),
    Metric("fpr", "False positive rate", "Of the truly negative, the share called positive.",
           direction="lower", per_row=lambda r: r.decision, over=lambda r: ~r.label,
           undefined=NO_NEGATIVES, gap_test="fpr", one_sided=True),
    Metric("fnr", "False negative rate", "Of the truly positive, the share called negative.",
           direction="lower", per_row=lambda r: ~r.decision, over=lambda r: r.label,
           undefined=NO_POSITIVES, gap_test="fnr", one_sided=True),
    Metric("ppv", "Precision", "Of those called positive, the share who truly are.",
           per_row=lambda r: r.label, over=lambda r: r.decision,
           undefined="nobody in the group was called positive", gap_test="ppv", one_sided=True),
    Metric("npv", "Negative predictive value", "Of those called negative, the share who truly are.",
           per_row=lambda r: ~r.label, over=lambda r: ~r.decision,
           undefined="nobody in the group was called negative", one_sided=True),
    Metric("balanced_accuracy", "Balanced accuracy",
           "The mean of the true positive and true negative rates. Guessing gives 0.5.",
           mean_of=("tpr", "tnr"), undefined=ONE_LABEL),
    Metric(COST, "Cost", "The mean cost of the errors per row, at the config's costs.",
           direction="lower", needs=("labels", "costs"), per_row=formulas.cost,
           bounds=FROM_ZERO),
    # 2TP / (2TP + FP + FN) is the accuracy when a true positive counts twice and a true
    # negative not at all.
    Metric("f1", "F1 score", "The harmonic mean of precision and the true positive rate.",
           per_row=lambda r: r.decision == r.label,
           over=lambda r: r.decision.astype(int) + r.label,
           undefined="nobody in the group is, or was called, positive"),
    Metric("roc_auc", "ROC AUC", "The chance that a positive person outscores a negative one.",
           needs=("labels", "scores"), from_totals=formulas.roc_auc, compares_labels=True,
           undefined=ONE_LABEL, reads_decisions=False),
    Metric("brier", "Brier score", "The mean squared distance between score and label.",
           direction="lower", needs=FORECAST, per_row=lambda r: (r.score - r.label) ** 2,
           reads_decisions=False),
    Metric("calibration_error", "Calibration error",
           "How far scores lie from the observed share of positives, over ten score bands.",
           direction="lower", needs=FORECAST, from_totals=formulas.calibration_error,
           inflation=formulas.calibration_noise, reads_decisions=False),
    Metric("selection_rate", "Selection rate", "The share given the favorable outcome.",
           "outcome", "none", (), lambda r: r.decision == r.favorable, gap_test="selection_rate",
           in_annex=True),
    Metric("scoring_rate", "Scoring rate",
           "The share scored more favorably than the whole sample's median.",
           "outcome", "none", ("scores",), formulas.beyond_median, gap_test="scoring_rate",
           at_other_median=lambda shift: partial(formulas.beyond_median, shift=shift),
           in_annex=True, reads_decisions=False),
    Metric("impact_ratio", "Impact ratio",
           "A group's selection rate over the highest among groups with at least 2% of the people.",
           "outcome", "higher", (), over_highest="selection_rate",
           undefined="nobody was given the favorable outcome"),
    Metric("scoring_impact_ratio", "Scoring impact ratio",
           "A group's scoring rate over the highest among groups with at least 2% of the people.",
           "outcome", "higher", ("scores",), over_highest="scoring_rate",
           undefined="nobody scored more favorably than the median", reads_decisions=False),
    Metric("std", "Score spread (Std)",
           "The standard deviation of a person's score over retrainings.",
           "stability", "lower", SPREAD, lambda r: r.members.std(axis=0, ddof=1), biased=True,
           for_either=True),
    Metric("iqr", "Score spread (IQR)",
           "The width of the middle half of a person's scores over retrainings.",
           "stability", "lower", SPREAD, formulas.iqr, biased=True, for_either=True),
    Metric("label_stability", "Label stability",
           "How firmly retrainings agree on a person's decision: 1 is always, 0 a coin toss.",
           "stability", "higher", ("members",),
           lambda r: abs(2 * r.votes - len(r.members)) / len(r.members), biased=True),
    Metric("jitter", "Jitter", "The chance that two retrainings decide a person differently.",
           "stability", "lower", ("members",), formulas.jitter),
    Metric("mean_prediction", "Mean prediction",
           "The mean score for the positive class over retrainings.",
           "uncertainty", "none", SPREAD, lambda r: r.mean_score),
    Metric("statistical_bias", "Statistical bias",
           "The distance between a person's label and their mean score.",
           "uncertainty", "lower", ("labels", *BELIEF), lambda r: abs(r.label - r.mean_score)),
    Metric("overall_uncertainty", "Overall uncertainty",
           "How unsure the mean score is, as entropy in bits.",
           "uncertainty", "lower", BELIEF, lambda r: formulas.entropy(r.mean_score), biased=True),
    Metric("aleatoric_uncertainty", "Aleatoric uncertainty",
           "The uncertainty that each retraining sees in the data: its mean entropy in bits.",
           "uncertainty", "lower", BELIEF, formulas.aleatoric),
    Metric("epistemic_uncertainty", "Epistemic uncertainty",
           "The uncertainty that comes from retrainings disagreeing: overall minus aleatoric.",
           "uncertainty", "lower", BELIEF,
           lambda r: np.maximum(formulas.entropy(r.mean_score) - formulas.aleatoric(r), 0),
           biased=True),
    Metric("mean_amount", "Mean amount", "The mean of the amounts that the model gives.",
           "outcome", "none", AMOUNT, lambda r: r.score, gap_test="mean_amount"),
    Metric("standardized_gap", "Standardized gap",
           "A group's mean amount less the reference's, over the standard deviation of everyone's.",
           "outcome", "none", AMOUNT, lambda r: centred(r.score, r), undefined=ALL_ALIKE,
           scale=Scale(of_truth=False), is_gap=True),
    Metric("adjusted_gap", "Adjusted gap",
           "What a group receives less what the reference does, at equal values of the controls: "
           "the coefficient of a linear regression.",
           "outcome", "none", ("controls",), lambda r: r.received, for_either=True, is_gap=True,
           undefined="too few have every control, or the controls leave nobody to compare with",
           gap_test="adjusted_gap"),
    Metric("mae", "Mean absolute error", "The mean distance between the amount and the true one.",
           "error", "lower", ESTIMATE, lambda r: abs(error(r)), bounds=FROM_ZERO),
    Metric("rmse", "Root mean squared error", "The square root of the mean squared error.",
           "error", "lower", ESTIMATE, lambda r: error(r) ** 2, bounds=FROM_ZERO, root=True),
    Metric("mean_error", "Mean error", "The amount less the true one. Above 0 it is too high.",
           "error", "none", ESTIMATE, error, gap_test="mean_error"),
    Metric("relative_mae", "Relative error",
           "The mean absolute error over that of giving everyone the median true amount. Guessing "
           "gives 1.",
           "error", "lower", ESTIMATE, lambda r: abs(error(r)), bounds=FROM_ZERO,
           undefined=NO_TRUTH, scale=Scale(of_truth=True, squared=False)),
    Metric("standardized_error_gap", "Standardized error gap",
           "A group's mean error less the reference's, over the standard deviation of everyone's "
           "true amount.",
           "error", "none", ESTIMATE, error, undefined=NO_TRUTH, scale=Scale(of_truth=True),
           is_gap=True),
    Metric("relative_std", "Relative spread",
           "A person's Std over the standard deviation of everyone's amounts.",
           "stability", "lower", ("members", *AMOUNT), lambda r: r.members.std(axis=0, ddof=1),
           bounds=FROM_ZERO, undefined=ALL_ALIKE, scale=Scale(of_truth=False), biased=True),
)
# fmt: on


BUILT_IN = tuple(map(_bounded, _DECLARED))
