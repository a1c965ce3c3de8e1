# A synthetic lending table, generated from a seed. It needs no download.
# Two things are planted: the credit score understates minority applicants,
# and whether applicants under 25 repay depends much more on chance.
title: Loan approval models (synthetic data)
about:
  purpose: Choose a model that predicts whether an applicant will repay a loan.
  data_source: Generated for this demo. No row is a real person.
data:
  generated: lending
  target: repaid
groups:
  ethnicity: {disadvantaged: [minority]}
  age: {bins: [25]}
models:
  logistic: {type: logistic_regression}
  boosting:  # any classifier works by its import path
    type: sklearn.ensemble.HistGradientBoostingClassifier
    params: {max_iter: 40, max_leaf_nodes: 8, max_bins: 64}
  forest: {type: random_forest, params: {n_estimators: 30, min_samples_leaf: 5}}
  tree: {type: decision_tree, search: {min_samples_leaf: [20, 50]}}
interventions:
  - {type: disparate_impact_remover, group: ethnicity, levels: [0.5, 1]}
criteria:
  - {metric: accuracy, min: 0.8}
  - {metric: fnr_difference, group: ethnicity, min: -0.08, max: 0.08}
  - {metric: label_stability, min: 0.93}
  - {metric: label_stability_ratio, group: ethnicity, min: 0.97, max: 1.03}
