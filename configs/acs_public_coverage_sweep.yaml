# The paper's experiment 1: a random forest over repair levels, under the protocol of its code.
# The models are lighter than the authors' tuned ones: see docs/paper.md.
title: Public health coverage models for California, 2018 over repair levels
about:
  data_source: US Census ACS PUMS 2018, the Public Coverage task of folktables (Ding et al. 2021).
data:
  folktables: {task: public_coverage, state: CA, year: 2018}
  sample: 15000
  sample_seed: 42
  target: PUBCOV
  categorical: [SCHL, MAR, DIS, ESP, CIT, MIG, MIL, ANC, NATIVITY, DEAR, DEYE, DREM, ESR, FER]
groups:
  SEX: {disadvantaged: [2]}
  RAC1P: {privileged: [1]}
intersections: [[SEX, RAC1P]]
models:
  forest:
    type: random_forest
    params: {n_estimators: 100, max_depth: 30}
    search: {min_samples_leaf: [1, 2], min_samples_split: [2, 10]}
interventions:
  - type: disparate_impact_remover
    group: RAC1P
    levels: [0.3, 0.6, 1]
    refit_on_test: true
evaluation:
  splits: [100, 200, 300, 400, 500, 600]
  test_fraction: 0.1
  stratify: false
  predictor: ensemble
  tune: once
criteria:
  - {metric: accuracy, min: 0.705, max: 0.73}
  - {metric: fpr_difference, group: SEX&RAC1P, min: -0.01, max: 0.01}
  - {metric: label_stability, min: 0.85, max: 1}
  - {metric: label_stability_ratio, group: SEX&RAC1P, min: 0.97, max: 1.2}
