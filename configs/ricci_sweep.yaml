# The paper's experiment 1: a random forest over repair levels, under the protocol of its code.
# The models are lighter than the authors' tuned ones: see docs/paper.md.
title: Promotion models for the Ricci exams over repair levels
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
  forest:
    type: random_forest
    params: {n_estimators: 100, max_depth: 10}
    search: {bootstrap: [true, false], min_samples_split: [2, 5, 10]}
interventions:
  - type: disparate_impact_remover
    group: Race
    levels: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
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
