"""Every metric and parity operation, declared once."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from fairstab_report.catalog import formulas
from fairstab_report.catalog.rows import Array, Rows
from fairstab_report.errors import AuditError
from fairstab_report.result.metrics import Direction, MetricFamily, MetricInfo

Need = Literal["labels", "costs", "decisions", "scores", "probabilities", "members"]
LACKING: dict[Need, str] = {
    "labels": "the data has no true labels",
    "costs": "the config sets no costs",
    "members": "the model has no retrained members",
    "decisions": "the model has a score but no threshold, and so decides nothing",
    "scores": "the model gives decisions but no scores",
    "probabilities": "the model's scores are not probabilities",
}
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    """A metric: either the mean of `per_row` over a group, or a `statistic` of its rows.

    Attributes:
        name: the word used in criteria and metrics.csv.
        label: the words used in the report.
        meaning: one plain sentence, for the glossary.
        family: decides which of C1 to C4 a criterion on it belongs to.
        direction: which way is better: "higher", "lower" or "none".
        needs: what a candidate must have for the metric to be computed.
        per_row: gives each row's value.
        over: gives how much each row counts in the mean. By default all rows count alike.
        statistic: gives one number for a group's rows, using their `weight`, or NaN.
        bounds: the lowest and highest possible values.
        undefined: the reason to print where there is no value.
        reads_decisions: False lets a score with no threshold have the metric.
    """

    name: str
    label: str
    meaning: str
    family: MetricFamily = "error"
    direction: Direction = "higher"
    needs: tuple[Need, ...] = ("labels",)
    per_row: Callable[[Rows], Array] | None = None
    over: Callable[[Rows], Array] | None = None
    statistic: Callable[[Rows], float] | None = None
    bounds: tuple[float, float] = UNBOUNDED
    undefined: str = "no row of the group counts towards it"
    reads_decisions: bool = True
    # The fields below serve the built-in metrics.
    # It is the plain mean of these two.
    mean_of: tuple[str, str] | None = None
    # It looks at one label or one decision only, so its best cut-off is at an extreme.
    one_sided: bool = False
    # A statistic that is built from sums, so that all resamples come at once.
    from_totals: Callable[[Rows, formulas.Totals], Array] | None = None
    # How much of such a statistic noise may account for, where noise can only raise it.
    inflation: Callable[[Rows, formulas.Totals], float] | None = None
    # Gives `per_row`, if the sample's median were another by so much of the rows.
    at_other_median: Callable[[float], Callable[[Rows], Array]] | None = None
    # It rests on as many people as the rarer label has.
    compares_labels: bool = False
    # It is this rate over the attribute's highest.
    over_highest: str | None = None
    # Gaps in it are tested under this name. A rate and its complement share one test.
    gap_test: str | None = None
    # The Local Law 144 annex gives it for groups of every size.
    in_annex: bool = False
    # With m members it is biased by about c/m.
    biased: bool = False

    @property
    def reads_scores(self) -> bool:
        return "scores" in self.needs or "members" in self.needs

    @property
    def can_set_cut_off(self) -> bool:
        """Whether it weighs one kind of error against the other."""
        return (
            bool(self.per_row or self.mean_of)
            and self.reads_decisions
            and not (self.one_sided or self.reads_scores)
            and "labels" in self.needs
            and self.direction in ("higher", "lower")
        )

    def lacking(self, has: Collection[Need]) -> str | None:
        """Why a candidate that has these things cannot have this metric."""
        needs = {*self.needs, "decisions"} if self.reads_decisions else self.needs
        return next(
            (why for need, why in LACKING.items() if need in needs and need not in has), None
        )


@dataclass(frozen=True)
class Parity:
    """A way to compare a group with the reference. It adds `_<name>` to every metric's name.

    Attributes:
        compare: takes arrays of the group's and the reference's values.
        ideal: its value when the two are treated alike.
    """

    name: str
    label: str
    meaning: str
    compare: Callable[[Array, Array], Array]
    ideal: float


def _bounded(metric: Metric) -> Metric:
    return replace(metric, bounds=(0.0, 1.0)) if metric.bounds == UNBOUNDED else metric


# The one built-in metric that users may replace, since a cost can depend on more than the error.
COST = "cost"
ONE_LABEL = "everyone in the group has the same label"
NO_POSITIVES = "nobody in the group has the positive label"
NO_NEGATIVES = "nobody in the group has the negative label"
SPREAD: tuple[Need, ...] = ("members", "scores")
BELIEF: tuple[Need, ...] = ("members", "scores", "probabilities")
FORECAST: tuple[Need, ...] = ("labels", "scores", "probabilities")

# fmt: off
_BUILT_IN = (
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
           bounds=(0.0, math.inf)),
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
           "stability", "lower", SPREAD, lambda r: r.members.std(axis=0, ddof=1), biased=True),
    Metric("iqr", "Score spread (IQR)",
           "The width of the middle half of a person's scores over retrainings.",
           "stability", "lower", SPREAD, formulas.iqr, biased=True),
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
)
# fmt: on

METRICS: dict[str, Metric] = {metric.name: _bounded(metric) for metric in _BUILT_IN}
PARITIES: dict[str, Parity] = {
    "difference": Parity(
        "difference", "difference", "The group minus the reference.", np.subtract, 0
    ),
    "ratio": Parity("ratio", "ratio", "The group over the reference.", np.divide, 1),
}
_BUILT_IN_METRICS, _BUILT_IN_PARITIES = dict(METRICS), frozenset(PARITIES)


def register_metric(metric: Metric) -> None:
    """Add a metric to every later audit in this process, or replace one that you added."""
    if (metric.per_row is None) == (metric.statistic is None):
        raise AuditError(f"Metric {metric.name!r} needs exactly one of per_row and statistic.")
    if metric.name != COST:
        _check_name(metric.name)
    METRICS[metric.name] = metric


def register_parity(parity: Parity) -> None:
    """Add a parity operation to later audits in this process, or replace one that you added."""
    _check_name(parity.name)
    PARITIES[parity.name] = parity


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise AuditError(f"{name!r} cannot be a name. Use lower-case letters, digits and _.")
    known = describe_metrics().get(name)
    if name in _BUILT_IN_PARITIES or (known and (known.parity or not known.custom)):
        raise AuditError(f"The name {name!r} is taken. Choose another.")


def describe_metrics() -> dict[str, MetricInfo]:
    """Every name that a criterion or a table may use, parity metrics included."""
    described = {}
    for metric in METRICS.values():
        best = {"lower": metric.bounds[0], "higher": metric.bounds[1]}.get(
            metric.direction, math.nan
        )
        described[metric.name] = info = MetricInfo(
            name=metric.name,
            label=metric.label,
            meaning=metric.meaning,
            family=metric.family,
            direction=metric.direction,
            ideal=best if math.isfinite(best) else None,
            base=metric.name,
            parity=metric.over_highest is not None,
            custom=metric is not _BUILT_IN_METRICS.get(metric.name),
            priced="costs" in metric.needs,
        )
        for parity in () if info.parity else PARITIES.values():
            name = f"{metric.name}_{parity.name}"
            described[name] = info.model_copy(
                update={
                    "name": name,
                    "label": f"{metric.label} {parity.label}",
                    "meaning": parity.meaning,
                    "direction": "equal",
                    "ideal": float(parity.ideal),
                    "parity": True,
                    "custom": info.custom or parity.name not in _BUILT_IN_PARITIES,
                }
            )
    return described
