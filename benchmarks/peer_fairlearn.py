"""Fairlearn's MetricFrame on recorded decisions: three metrics, 14 groups, 20 resamples."""

import sys

import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate
from sklearn.metrics import accuracy_score

table = pd.read_csv(sys.argv[1])
frame = MetricFrame(
    metrics={
        "accuracy": accuracy_score,
        "selection_rate": selection_rate,
        "fpr": false_positive_rate,
    },
    y_true=table.label,
    y_pred=table.decision,
    sensitive_features=table[["sex", "race"]],
    n_boot=20,
    ci_quantiles=[0.025, 0.975],
    random_state=0,
)
print(frame.by_group_ci)
