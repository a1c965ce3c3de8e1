# The paper's experiment 2: four model types, under the protocol of its code.
# The models are lighter than the authors' tuned ones: see docs/paper.md.
title: Bar passage models
about:
  data_source: LSAC National Longitudinal Bar Passage Study (Wightman 1998), as cleaned by Le Quy et al. (2022).
data:
  url: https://raw.githubusercontent.com/tailequy/fairness_dataset/abb5a18b822ba56a221c5311082e192e85000b95/experiments/data/law_school_clean.csv
  sha256: 23c1b173f3480beb7afc4957b107a9917dfc4a8dc9d87ea6034ec35222152452
  target: pass_bar
  categorical: [fulltime, fam_inc, tier]
groups:
  race: {privileged: [White]}
  male: {disadvantaged: [0]}
intersections: [[male, race]]
models:
  lightgbm:
    type: lightgbm
    params: {num_leaves: 20, min_child_samples: 600}
    search: {max_depth: [5, 9]}
  logistic:
    type: logistic_regression
    params: {solver: newton-cg}
    search: {C: [0.1, 1]}
  mlp:
    type: mlp
    params: {hidden_layer_sizes: [24], solver: lbfgs, max_iter: 150}
    search: {activation: [logistic, relu]}
  forest:
    type: random_forest
    params: {n_estimators: 100}
    search: {bootstrap: [true, false], min_samples_split: [2, 5]}
interventions:
  - type: disparate_impact_remover
    group: race
    levels: [0.6]
    refit_on_test: true
evaluation:
  splits: [100, 200, 300, 400, 500, 600]
  test_fraction: 0.1
  stratify: false
  predictor: ensemble
  tune: once
criteria:
  - {metric: accuracy, min: 0.91, max: 0.93}
  - {metric: fpr_difference, group: race, min: -0.27, max: 0}
  - {metric: label_stability, min: 0.92, max: 1}
  - {metric: label_stability_ratio, group: race, min: 0.95, max: 1.05}
