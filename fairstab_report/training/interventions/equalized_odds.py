"""Fairlearn's two ways to equalized odds. Both give each row a chance, and decide at random."""

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient

from fairstab_report.catalog.rows import Array
from fairstab_report.training.chance import draw_decisions
from fairstab_report.training.estimators import weight_keyword
from fairstab_report.training.learners import Matrix, Plain, Sample, dense, take
from fairstab_report.training.libraries import private

THRESHOLD_SHARE = 0.3


class _AtRandom(Plain):
    """Its scores are the decisions that were drawn."""

    _decides_by_score = True


class GroupThresholds(_AtRandom):
    """Fairlearn's ThresholdOptimizer.

    Thresholds are set on training rows that the estimator did not see, since its errors on the
    others understate the real ones. A group without both labels there keeps the plain decision.
    """

    def _fit(self, sample: Sample) -> None:
        lots = np.random.default_rng(self.seed).random(sample.person.max() + 1)
        aside = lots[sample.person] < THRESHOLD_SHARE
        if aside.all():  # The estimator would have nothing to learn from.
            aside = ~aside
        self.base_ = Plain(self.estimator, self.outcome, self.seed)
        self.base_.fit(sample.take(np.flatnonzero(~aside)))
        with_label = [
            sample.groups[aside & (sample.label == label) & (sample.groups >= 0)]
            for label in (0, 1)
        ]
        self.groups_ = (
            np.intersect1d(*with_label) if self.base_.only_label is None else sample.groups[:0]
        )
        if len(self.groups_):
            rows = sample.take(np.flatnonzero(aside & np.isin(sample.groups, self.groups_)))
            self.optimizer_ = ThresholdOptimizer(
                estimator=self.estimator, constraints="equalized_odds", prefit=True
            )
            self.optimizer_.fit(dense(rows.matrix), rows.label, sensitive_features=rows.groups)

    def _score(self, matrix: Matrix, groups: Array) -> Array:
        decisions = self.base_.predict(matrix, groups)[1].astype(float)
        if len(rows := np.flatnonzero(np.isin(groups, self.groups_))):
            chosen = dense(take(matrix, rows))
            chances = private(self.optimizer_, "_pmf_predict", "Fairlearn", "run equalized_odds")
            positive = chances(chosen, sensitive_features=groups[rows])[:, 1]
            decisions[rows] = draw_decisions(positive, chosen, self.seed)
        return decisions


class Reduction(_AtRandom):
    """Fairlearn's exponentiated gradient, on the rows of known group."""

    def _fit(self, sample: Sample) -> None:
        rows = sample.take(np.flatnonzero(sample.groups >= 0))
        self.reduction_ = ExponentiatedGradient(
            self.estimator, EqualizedOdds(), sample_weight_name=weight_keyword(self.estimator)
        )
        self.reduction_.fit(dense(rows.matrix), rows.label, sensitive_features=rows.groups)

    def _score(self, matrix: Matrix, groups: Array) -> Array:
        matrix, chances = dense(matrix), np.zeros(len(groups))
        for number, weight in self.reduction_.weights_.items():
            if weight:
                chances += weight * self.reduction_.predictors_[number].predict(matrix)
        return draw_decisions(chances, matrix, self.seed)
