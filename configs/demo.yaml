# A synthetic lending table, generated from a seed. It needs no download.
# Two things are planted: the credit score understates minority applicants, as their cash flow
# does not, and whether applicants under 25 repay depends much more on chance.
title: Loan approval models (synthetic data)
about:
  purpose: Choose a model that predicts whether an applicant will repay a loan.
  data_source: Generated for this demo. No row is a real person.
data:
  generated: underwriting
  target: repaid
groups:
  ethnicity: {disadvantaged: [minority]}
  age: {bins: [25]}
models:
  logistic: {type: logistic_regression}
  boosting:  # any classifier works by its import path
    type: sklearn.ensemble.HistGradientBoostingClassifier
    params: {max_iter: 40, max_leaf_nodes: 8, max_bins: 64}
  tree: {type: decision_tree, search: {min_samples_leaf: [20, 50]}}
interventions:
  - {type: reweighing, group: ethnicity, levels: [1, 2], models: [logistic]}
explore: {}  # searches for a better model, which never needs ethnicity to decide
criteria:
  - {metric: accuracy, min: 0.8}
  - {metric: fnr_difference, group: ethnicity, min: -0.05, max: 0.05}
  - {metric: label_stability, min: 0.93}
  - {metric: label_stability_ratio, group: ethnicity, min: 0.97, max: 1.03}
