# A deployed screening tool, audited from its recorded output. Nothing is trained.
# The applicants are synthetic, with one group's scores planted lower.
title: Applicant screening tool (synthetic data)
about:
  purpose: Check who a deployed screening tool advances to interview.
  data_source: Generated for this example. No row is a real person.
data:
  generated: hiring
groups:
  sex: {}
  race: {}
intersections: [[sex, race]]
models:
  screening tool: {type: recorded, decision: advanced, score: score}
criteria:
  - {metric: impact_ratio, group: sex, min: 0.8}
  - {metric: impact_ratio, group: race, min: 0.8}
profiles: [nyc_ll144, us_four_fifths, eu_ai_act]
