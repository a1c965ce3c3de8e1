# The paper's experiment 2: four model types, under the protocol of its code.
# The models are lighter than the authors' tuned ones: see docs/paper.md.
title: Promotion models for the Ricci exams
about:
  data_source: Exam results in Ricci v. DeStefano, from the survey by Le Quy et al. (2022).
data:
  url: https://raw.githubusercontent.com/tailequy/fairness_dataset/abb5a18b822ba56a221c5311082e192e85000b95/experiments/data/ricci_race.csv
  sha256: 0b3dc16c73bbf784b5e7a36e7299c3b7cd7ab81c738a25d932157002d3112bf5
  target: Promoted
  features: [Oral, Written, Combine, Position]  # The label is Combine >= 70; the paper uses it too.
groups:
  Race: {privileged: [White]}
models:
  lightgbm:
    type: lightgbm
    params: {max_depth: 3, num_leaves: 20, min_child_samples: 100}  # the authors' choice: it cannot split 79 rows
  logistic:
    type: logistic_regression
    params: {solver: newton-cg}
    search: {C: [0.1, 1, 10]}
  mlp:
    type: mlp
    params: {solver: lbfgs, max_iter: 1000}
    search: {activation: [logistic, relu]}
  forest:
    type: random_forest
    params: {n_estimators: 100, max_depth: 10}
    search: {bootstrap: [true, false], min_samples_split: [2, 5, 10]}
interventions:
  - type: disparate_impact_remover
    group: Race
    levels: [0.4, 0.7]
    refit_on_test: true
evaluation:
  splits: [100, 200, 300, 400, 500, 600]
  test_fraction: 0.33
  stratify: false
  predictor: ensemble
  tune: once
criteria:
  - {metric: accuracy, min: 0.95, max: 1}
  - {metric: fpr_difference, group: Race, min: -0.03, max: 0.03}
  - {metric: label_stability, min: 0.95, max: 1}
  - {metric: label_stability_ratio, group: Race, min: 0.98, max: 1.02}
