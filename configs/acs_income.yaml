# The paper's experiment 2: four model types, under the protocol of its code.
# The models are lighter than the authors' tuned ones: see docs/paper.md.
title: Income models for Georgia, 2018
about:
  data_source: US Census ACS PUMS 2018, the Income task of folktables (Ding et al. 2021).
data:
  folktables: {task: income, state: GA, year: 2018}
  sample: 15000
  sample_seed: 42
  target: PINCP
  categorical: [COW, SCHL, MAR, OCCP, POBP, RELP]
groups:
  SEX: {disadvantaged: [2]}
  RAC1P: {privileged: [1]}
intersections: [[SEX, RAC1P]]
models:
  lightgbm:
    type: lightgbm
    params: {max_depth: 11, min_child_samples: 100}
    search: {num_leaves: [20, 351]}
  logistic:
    type: logistic_regression
    params: {solver: newton-cg}
    search: {C: [0.1, 1]}
  mlp:
    type: mlp
    params: {hidden_layer_sizes: [32], solver: sgd, learning_rate_init: 0.01, max_iter: 40}
    search: {activation: [tanh, relu]}
  forest:
    type: random_forest
    params: {n_estimators: 50, min_samples_split: 10}
    search: {max_depth: [60, 90]}
interventions:
  - type: disparate_impact_remover
    group: RAC1P
    levels: [0.4, 0.7]
    refit_on_test: true
evaluation:
  splits: [100, 200, 300, 400, 500, 600]
  test_fraction: 0.1
  stratify: false
  predictor: ensemble
  tune: once
criteria:
  - {metric: accuracy, min: 0.815, max: 0.85}
  - {metric: fpr_difference, group: SEX&RAC1P, min: -0.03, max: 0.03}
  - {metric: label_stability, min: 0.9, max: 0.94}
  - {metric: label_stability_ratio, group: SEX&RAC1P, min: 1, max: 1.03}
