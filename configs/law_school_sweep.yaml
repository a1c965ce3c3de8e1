# The paper's experiment 1: a random forest over repair levels, under the protocol of its code.
# The models are lighter than the authors' tuned ones: see docs/paper.md.
title: Bar passage models over repair levels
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
  forest:
    type: random_forest
    params: {n_estimators: 100}
    search: {bootstrap: [true, false], min_samples_split: [2, 5]}
interventions:
  - type: disparate_impact_remover
    group: race
    levels: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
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
