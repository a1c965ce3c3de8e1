# Synthetic mortgage prices, generated from a seed. It needs no download.
# Two things are planted: Black borrowers pay 0.15 points more at equal risk, and women pay more
# within each product although they pay less pooled.
title: Mortgage pricing (synthetic data)
about:
  purpose: Review the rate spreads that were given, for gaps that risk does not explain.
  data_source: Generated for this example. No row is a real person.
data:
  generated: pricing
  outcome: amount
  favorable: lower
groups:
  race: {reference: White}
  sex: {reference: Male}
segments: [product]
controls: [loan_to_value, debt_to_income]
models:
  rate sheet: {type: recorded, amount: rate_spread}
criteria:
  - {metric: adjusted_gap, group: race, within: product, min: -0.05, max: 0.05}
  - {metric: adjusted_gap, group: sex, within: product, min: -0.05, max: 0.05}
