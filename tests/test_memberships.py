"""Groups from indicator columns, and from probabilities."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import QUICK, changed, cli, figure, people, run_audit

from fairstab_report import AuditError
from fairstab_report.api import plan
from fairstab_report.report.sections import subgroups
from fairstab_report.result.figures import within

CONFIG = {
    "data": {},
    "groups": {"g": {"columns": {"B": "b", "W": "w"}, "reference": "W"}},
    "models": {"m": {"type": "recorded", "decision": "d"}},
}


def ticked(rows=4000):
    """Many tick both boxes, and some neither."""
    random = np.random.default_rng(0)
    b, w = random.random((2, rows)) < [[0.7], [0.8]]
    return pd.DataFrame({"b": b * 1, "w": w * 1, "d": (random.random(rows) < 0.6 - 0.1 * ~w) * 1})


def guessed(rows=20_000, by_place=False):
    """The true gap is that of the hidden group. The outcome follows it, or else the place."""
    random = np.random.default_rng(0)
    chance = random.beta(0.5, 1.2, rows)
    black = random.random(rows) < chance
    d = random.random(rows) < 0.7 - 0.2 * (chance if by_place else black)
    table = pd.DataFrame({"b": chance, "w": 1 - chance, "d": d * 1, "x": random.normal(size=rows)})
    return table, d[black].mean() - d[~black].mean()


def test_someone_counts_in_each_group_that_they_tick_however_that_is_spelled():
    table = ticked()
    done = run_audit(CONFIG, table)
    for group, column in (("B", table.b), ("W", table.w)):
        found = figure(done, "selection_rate", group)
        assert (found.value, found.n) == (pytest.approx(table.d[column == 1].mean()), column.sum())
    assert done.result.data.attributes[0].unknown == (table.b + table.w == 0).sum()
    worded = table.assign(b=table.b.map({1: "Yes", 0: None}), w=table.w.astype(bool))
    assert run_audit(CONFIG, worded).result.candidates == done.result.candidates


def test_the_interval_and_the_test_allow_for_people_in_both_groups():
    table = ticked()
    found = figure(run_audit(CONFIG, table), "selection_rate_difference", "B")
    stacked = pd.concat([table[table.b == 1].assign(is_b=1), table[table.w == 1].assign(is_b=0)])
    model = sm.OLS(stacked.d, sm.add_constant(stacked.is_b))
    fit, naive = model.fit(cov_type="cluster", cov_kwds={"groups": stacked.index}), model.fit()
    assert found.value == pytest.approx(fit.params.is_b)
    assert (found.low, found.high) == pytest.approx(fit.conf_int().loc["is_b"].tolist(), abs=0.001)
    assert fit.bse.is_b < 0.6 * naive.bse.is_b
    assert found.p_value < naive.pvalues.is_b / 10


@pytest.mark.parametrize("by_place", [False, True])
def test_both_estimates_are_given_and_the_interval_spans_them(by_place):
    table, truth = guessed(by_place=by_place)
    done = run_audit(CONFIG, table, controls=["x"])
    weighted, regressed = (
        figure(done, "selection_rate_difference", "B", rows=rows) for rows in ("all", "regression")
    )
    means = [np.average(table.d, weights=table[column]) for column in "bw"]
    fit = sm.OLS(table.d, sm.add_constant(table.b)).fit(cov_type="HC3")
    assert weighted.value == pytest.approx(means[0] - means[1])
    assert regressed.value == pytest.approx(fit.params.b)
    assert (regressed.low, regressed.high) == pytest.approx(
        fit.conf_int().loc["b"].tolist(), abs=0.003
    )
    assert weighted.low == regressed.low < truth < weighted.high
    assert abs((weighted if by_place else regressed).value - truth) < 0.025
    assert weighted.n == round(table.b.sum())
    adjusted = sm.OLS(table.d, sm.add_constant(table[["b", "x"]])).fit().params.b
    assert figure(done, "adjusted_gap", "B", rows="regression").value == pytest.approx(adjusted)
    assert "by weighting and" in done.verdict


def test_a_gap_that_weighting_shrinks_into_range_does_not_pass():
    criteria = [{"metric": "impact_ratio", "min": 0.8}]
    done = run_audit(CONFIG, guessed()[0], criteria=criteria)
    (found,) = done.result.selection.ranking[0].assessments
    assert figure(done, "impact_ratio", "B").low < 0.8 < figure(done, "impact_ratio", "B").value
    assert (found.status, found.inside, found.by_regression) == ("inconclusive", False, True)
    assert done.result.verdict == "unsettled"


def surcharged(rows=20_000):
    """A surcharge of 0.3, where a score, a product and a label go with the hidden group."""
    random = np.random.default_rng(0)
    chance = random.beta(0.35, 1, rows)
    black = random.random(rows) < chance
    x, fha = random.normal(-1.0 * black), random.random(rows) < 0.2 + 0.5 * black
    y = random.random(rows) < 0.9 - 0.6 * black
    price = 5 - 0.3 * x + 0.4 * fha + 0.3 * black + random.normal(0, 0.1, rows)
    d = random.random(rows) < 0.45 + 0.5 * y - 0.4 * black
    table = {"b": chance, "w": 1 - chance, "x": x, "product": np.where(fha, "FHA", "Conv")}
    return pd.DataFrame(table | {"price": price, "y": y * 1, "d": d * 1})


def test_controls_and_segments_that_follow_the_true_group_let_no_surcharge_pass():
    done = run_audit(
        CONFIG | {"models": {"m": {"type": "recorded", "amount": "price"}}},
        surcharged(),
        data={"outcome": "amount"},
        controls=["x", "product"],
        segments=["product"],
        criteria=[{"metric": "adjusted_gap", "min": -0.27, "max": 0.27}],
    )
    for segment in ("", "product=Conv", "product=FHA"):
        found = done.result.figure("m", "adjusted_gap", within("g", segment), "B", "regression")
        assert found.value < 0.28 < 0.3 < found.high < 0.34
    (decided,) = done.result.selection.ranking[0].assessments
    assert decided.value == decided.value_span[1] == pytest.approx(0.3, abs=0.01)
    assert done.result.verdict == "unsettled"
    gate = cli("check", done.save("out", static=True))
    assert (gate.exit_code, "with its shrinking undone" in done.verdict) == (1, True)
    raw = [figure(done, "mean_amount_difference", "B", rows=r).value for r in ("all", "regression")]
    assert "against {:.3f} by weighting and {:.3f} by regression".format(*raw) in done.verdict


def test_an_error_gap_is_covered_when_the_label_follows_the_true_group():
    done = run_audit(CONFIG, surcharged(), data={"target": "y"})
    found = figure(done, "fnr_difference", "B", rows="regression")
    assert found.value < 0.3 < 0.4 < found.high < 0.45


def test_the_people_that_would_settle_it_allow_for_both_estimates():
    table = guessed(3000)[0]
    weighted = figure(run_audit(CONFIG, table), "impact_ratio", "B")
    limit = (weighted.value + weighted.high) / 2

    def assessed(copies, least):
        criteria = [{"metric": "impact_ratio", "min": least}]
        done = run_audit(CONFIG, pd.concat([table] * copies, ignore_index=True), criteria=criteria)
        return done.result.selection.ranking[0].assessments[0]

    copies = 1 + assessed(1, limit).more_people // len(table)
    assert assessed(copies - 2, limit).status == "inconclusive"
    assert assessed(copies + 1, limit).status == "failed"
    assert assessed(1, weighted.value - 0.05).more_people is None  # It lies between the two.


def test_the_lowest_ratio_and_the_charts_go_by_either_estimate():
    table = guessed()[0].assign(sex="M")
    table.loc[table.index % 100 < np.where(table.d, 45, 58), "sex"] = "F"
    groups = CONFIG["groups"] | {"sex": {"reference": "M"}}
    done = run_audit(CONFIG | {"groups": groups}, table)
    women = done.result.figure("m", "impact_ratio", "sex", "F").value
    ratios = [figure(done, "impact_ratio", "B", rows=r).value for r in ("all", "regression")]
    assert ratios[1] < women < ratios[0]
    assert f"Lowest impact ratio: {ratios[0]:.3f} by weighting" in done.verdict
    (chart,) = subgroups.build(done.result).candidates[0].charts
    assert ratios[1] in [point.x for series in chart.series for point in series.points]


def test_a_rate_that_the_regression_takes_below_zero_is_said_to_be_cut_off():
    table = guessed(3000)[0]
    assert "cut off" not in run_audit(CONFIG, table).verdict
    done = run_audit(CONFIG, table.assign(d=(table.b < 0.3) * 1))
    assert "The regression takes the rate of g: B" in done.verdict


def test_probabilities_that_are_the_same_for_everyone_settle_nothing():
    done = run_audit(CONFIG, ticked().assign(b=0.3, w=0.7))
    assert done.result.verdict == "unsettled"
    assert "do not tell the groups apart" in figure(done, "impact_ratio", "B").reason


def test_trained_models_do_not_see_the_columns_and_the_search_does_not_reweigh_by_them(tmp_path):
    table = (
        people(1500)
        .assign(b=guessed(1500)[0].b)
        .assign(w=lambda t: (1 - t.b) * (0.8 + 0.1 * (t.index % 3)))
    )
    done = run_audit(QUICK, table, groups=CONFIG["groups"], explore={"tries": 8}, segments=["job"])
    assert not {"b", "w"} & {each.name for each in done.result.data.features}
    assert not any(trial.level for trial in done.result.search.trials)
    for metric in ("fpr_difference", "balanced_accuracy_difference", "label_stability_ratio"):
        first, second = (figure(done, metric, "B", rows=rows) for rows in ("all", "regression"))
        assert first.low <= second.low < second.high <= first.high
    assert "cannot be estimated" in figure(done, "roc_auc", "B").reason
    assert "The same by regression" in done.save(tmp_path, static=True).read_text()


@pytest.mark.parametrize(
    ("columns", "more", "message"),
    [
        ({"b": 0.6, "w": 0.6}, {}, "add up to 1.2, which is over 1"),
        ({"b": 60, "w": 40}, {}, "divide a percentage by 100"),
        ({"b": 0}, {}, "nobody is in 'b'"),
        ({"b": "maybe"}, {}, "1 or 0, yes or no"),
        ({"b": 0.2, "w": 0.8}, {"profiles": ["nyc_ll144"]}, "has only probabilities"),
        ({}, {"groups": {"g": {"columns": {"B": "b"}}}}, "two or more groups"),
        ({}, {"groups": {"g": {"columns": {"B": "b", "W": "w"}, "bins": [1]}}}, "bins does not go"),
        ({}, {"groups": {"g": {"columns": {"B": "b", "W": "w"}, "reference": "X"}}}, "none of the"),
        ({}, {"groups": CONFIG["groups"] | {"d": {}}, "intersections": [["g", "d"]]}, "in several"),
        (
            {},
            {
                "data": {"target": "d"},
                "models": {"m": "lightgbm"},
                "interventions": [{"type": "reweighing", "group": "g"}],
            },
            "reweighing needs each person in one group",
        ),
    ],
)
def test_bad_columns_are_refused(columns, more, message):
    with pytest.raises(AuditError, match=message):
        plan(changed(CONFIG, **more), ticked(200).assign(**columns))


def test_the_annex_the_first_screen_and_the_baseline_do_not_go_by_weighting_alone(tmp_path):
    table = guessed(5000)[0]
    config = changed(
        CONFIG, criteria=[{"metric": "impact_ratio", "min": 0.5}], profiles=["us_four_fifths"]
    )
    done = run_audit(config, table)
    ratios = [
        f"{figure(done, 'impact_ratio', 'B', rows=r).value:.3f}" for r in ("all", "regression")
    ]
    assert ratios[1] < "0.8" < ratios[0]
    assert "impact ratio: {} by weighting and {} by regression".format(*ratios) in done.verdict
    new = done.save(tmp_path / "new", static=True)
    assert "<td>below, within noise" in new.read_text()
    old = run_audit(config, table.assign(d=table.d[::-1].to_numpy())).save(tmp_path / "old")
    gate = cli("check", new, "--baseline", old)
    assert gate.exit_code == 1
    assert "Impact ratio (g: B, by regression)" in gate.output
