"""Gaps within segments, and at equal controls."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from helpers import QUICK, changed, cli, decisions, example, figure, people, recorded, run_audit

from fairstab_report import AuditError
from fairstab_report.api import plan
from fairstab_report.data.generated import pricing

PRICING = changed(example("pricing"), data={"generated": None})
WITHIN = [{"metric": "impact_ratio", "group": "g", "within": "product", "min": 0.8}]


def products(**segments):
    parts = (decisions(**groups).assign(product=name) for name, groups in segments.items())
    return pd.concat(parts, ignore_index=True)


def mixed():
    """Each product is even, and the groups differ in which they apply for."""
    return products(
        easy={"a": (1600, 2000), "b": (400, 500)}, hard={"a": (150, 500), "b": (600, 2000)}
    )


@pytest.fixture(scope="module")
def prices():
    return run_audit(example("pricing"))


def test_the_example_finds_the_planted_gap_and_the_planted_reversal(prices):
    for product in ("FHA", "conventional"):
        for attribute, group, truth in (
            ("race", "Black", 0.15),
            ("race", "Asian", 0),
            ("sex", "Female", 0.1),
        ):
            found = figure(prices, "adjusted_gap", group, f"{attribute} within product={product}")
            assert found.low < truth < found.high < found.low + 0.1
    assert figure(prices, "mean_amount_difference", "Female", "sex").high < 0
    assert "on average within each product: it reverses" in prices.verdict
    assert "held equal, the mean amount difference of race: Black is 0.1" in prices.verdict
    assert prices.result.verdict == "fails"


def test_a_segments_figures_are_those_of_its_rows_alone(prices):
    alone = run_audit(
        PRICING, pricing(), data={"where": {"product": ["FHA"]}}, segments=[], criteria=[]
    )
    own = prices.metrics[prices.metrics.segment == "product=FHA"].reset_index(drop=True)
    assert list(prices.metrics)[-1] == "segment"
    assert {*prices.metrics.segment} == {"", "product=FHA", "product=conventional"}
    pd.testing.assert_frame_equal(own.assign(segment=""), alone.metrics, atol=2e-6)


def test_a_criterion_within_holds_where_the_pooled_one_fails():
    pooled = recorded(mixed(), segments=["product"])
    within = recorded(mixed(), segments=["product"], criteria=WITHIN)
    assert figure(pooled, "impact_ratio", "b").value == pytest.approx(0.4 / 0.7)
    assert (pooled.result.verdict, within.result.verdict) == ("fails", "qualifies")
    assert "is \u22120.300 pooled, and 0.000 on average within each product" in within.verdict


def test_a_gap_in_one_segment_fails_the_criterion_and_is_named():
    table = products(x={"a": (500, 1000), "b": (300, 1000)}, y={"a": (300, 1000), "b": (500, 1000)})
    done = recorded(table, segments=["product"], criteria=WITHIN)
    assert done.result.verdict == "fails"
    assert "impact ratio of 0.600 for g: b in product=x" in done.verdict
    assert "is 0.000 pooled, but \u22120.200 in product=x and 0.200 in product=y" in done.verdict


def test_noise_in_many_segments_is_neither_a_failure_nor_a_disagreement():
    for seed in range(5):
        random = np.random.default_rng(seed)
        columns = {"g": ["a", "b"], "product": 40, "d": 2}
        table = pd.DataFrame({name: random.choice(among, 4000) for name, among in columns.items()})
        done = recorded(table, segments=["product"], criteria=WITHIN)
        assert done.result.verdict == "unsettled"
        assert "disagree" not in done.verdict


def test_a_segment_with_one_group_is_named_and_decides_nothing():
    table = pd.concat([mixed(), products(rare={"a": (20, 40)})])
    done = recorded(table, segments=["product"], criteria=WITHIN)
    assert done.result.verdict == "qualifies"
    assert any(
        "In 'product=rare' there is at most one group of g" in f.text for f in done.result.findings
    )


def test_a_segment_with_no_output_does_not_pass():
    table = mixed()
    table["d"] = table.d.where(table["product"] == "easy")
    done = recorded(table, segments=["product"], criteria=WITHIN)
    assert done.result.verdict == "unsettled"
    assert "it has no output in product=hard" in done.verdict


def test_those_alone_in_their_segment_stay_in_the_pooled_figures_and_cannot_be_subtracted():
    jobs = {f"job{at}": {"a": (10, 20), "b": (at % 2, 1)} for at in range(12)}
    table = products(**jobs, large={"a": (10, 20), "b": (10, 20)})
    done = recorded(table, segments=["product"])
    assert figure(done, "selection_rate", "b").value == (6 + 10) / (12 + 20)
    totals = done.metrics.query(
        "segment == 'product=job1' and metric == 'selection_rate' and split == 'all'"
    )
    assert totals.set_index("group").n.to_dict() == {"overall": 20, "a": 20, "b": 1}
    assert totals.value.dropna().tolist() == [0.5, 0.5]


def test_the_name_of_a_segment_with_one_person_is_not_published(tmp_path):
    table = pd.concat([mixed(), products(chairman={"a": (1, 1)})])
    done = recorded(table, segments=["product"])
    done.save(tmp_path, static=True)
    assert figure(done, "selection_rate").n == 5001
    parts = (f"overall within product={name}" for name in ("easy", "hard"))
    assert sum(f.n for f in done.result.figures("m", "selection_rate", *parts)) == 5001 - 5
    assert not any(
        b"chairman" in path.read_bytes() for path in tmp_path.iterdir() if path.is_file()
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("amounts", [False, True])
def test_the_adjusted_gap_equals_statsmodels(amounts, weighted):
    table = pricing(6000).assign(w=lambda t: 1 + (t.index % 3) * weighted)
    table["approved"] = (table.rate_spread < 1.4).astype(int)
    table.loc[::50, "debt_to_income"] = np.nan
    config = changed(
        PRICING,
        data={"weight": "w"},
        segments=[],
        criteria=[],
        controls=["product", "debt_to_income"],
    )
    if not amounts:
        config = changed(
            config,
            data={"outcome": "class", "favorable": None},
            models={"m": {"type": "recorded", "decision": "approved"}},
        )
    done, known = run_audit(config, table), table.dropna()
    terms = "C(race, Treatment('White')) + product + debt_to_income"
    formula = f"{'rate_spread' if amounts else 'approved'} ~ {terms}"
    fit = smf.wls(formula, known, weights=known.w).fit(cov_type="HC3")
    for group in ("Black", "Asian"):
        term, found = (
            f"C(race, Treatment('White'))[T.{group}]",
            figure(done, "adjusted_gap", group, "race"),
        )
        low, high = fit.conf_int().loc[term]
        assert found.value == pytest.approx(fit.params[term], abs=1e-9)
        assert found.n == (known.race == group).sum()
        assert high - low <= found.high - found.low < 1.2 * (high - low)
    assert any("'debt_to_income' for 120" in each.text for each in done.result.findings)


def test_repeating_each_persons_row_does_not_narrow_the_adjusted_gap():
    table = pricing(1500).assign(id=range(1500))
    once, thrice = (
        figure(run_audit(PRICING, each, data={"person": "id"}), "adjusted_gap", "Black", "race")
        for each in (table, pd.concat([table] * 3))
    )
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high), abs=1e-3)


def test_a_group_that_a_control_singles_out_has_no_adjusted_gap():
    table = pricing(3000)
    table["branch"] = np.where(table.race == "Asian", "east", np.where(table.index % 2, "x", "y"))
    done = run_audit(PRICING, table, controls=["branch"])
    assert "leave nobody to compare" in figure(done, "adjusted_gap", "Asian", "race").reason
    assert figure(done, "adjusted_gap", "Black", "race").value > 0.1
    assert "a protected attribute goes strongly with branch" in done.verdict
    assert any("'branch' is itself a strong proxy for race" in f.text for f in done.result.findings)


def test_trained_models_the_search_and_the_holdout_follow_a_criterion_within(tmp_path):
    criteria = [{"metric": "adjusted_gap", "within": "job", "min": -0.3, "max": 0.3}]
    done = run_audit(
        QUICK,
        people(2500),
        segments=["job"],
        controls=["pay"],
        criteria=criteria,
        explore={"tries": 6},
        evaluation={"holdout": 0.2},
    )
    first = done.result.selection.ranking[0]
    assert "within job=" in first.assessments[0].attribute
    assert "within job=" in first.confirmations["holdout"][0].attribute
    assert "within job=" in done.result.search.carriers.gap.attribute
    assert "pooled and within each job" in done.save(tmp_path, static=True).read_text()


def test_the_gate_and_the_diff_see_a_segment_worsen_and_the_controls_change(prices, tmp_path):
    table, old = pricing(), prices.save(tmp_path / "old").with_name("results.json")
    table["rate_spread"] += 0.2 * ((table.race == "Asian") & (table["product"] == "FHA"))
    worse = run_audit(PRICING, table).save(tmp_path / "worse").with_name("results.json")
    for printed in (cli("check", worse, "--baseline", old).output, cli("diff", old, worse).output):
        assert "race: Asian in product=FHA" in printed
        assert "worsened" in printed
    other = run_audit(PRICING, pricing(), controls=["loan_to_value"]).save(tmp_path / "other")
    assert "The controls were" in cli("check", other, "--baseline", old).output


def test_a_database_of_format_version_1_gains_the_column(prices, tmp_path):
    with sqlite3.connect(tmp_path / "a.db") as old:
        columns = 'run_id, model, intervention, level, test_set, split, attribute, "group", "rows"'
        old.execute(f"create table fairstab_metrics ({columns}, metric, value, low, high, n)")
        old.execute("insert into fairstab_metrics (run_id, n) values ('old', 7)")
    assert (
        cli(
            "store", prices.save(tmp_path / "out"), "--database", f"sqlite:///{tmp_path}/a.db"
        ).exit_code
        == 0
    )
    found = dict(old.execute("select segment, max(n) from fairstab_metrics group by segment"))
    assert (found[None], found[""], len(found)) == (7, 12_000, 4)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"controls": ["race"]}, "'race' is the attribute race, or a copy"),
        ({"controls": ["is_female"]}, "'is_female' is the attribute sex, or a copy"),
        ({"controls": ["rate_spread"]}, "the output of rate sheet itself"),
        (
            {"controls": ["rate_spread"], "data": {"categorical": ["rate_spread"]}},
            "the output of rate sheet itself",
        ),
        ({"controls": ["serial"]}, "holds ids or free text"),
        ({"controls": ["serial"], "data": {"categorical": ["serial"]}}, "more than 500 numbers"),
        ({"controls": ["apr"]}, "the same on another scale"),
        ({"controls": ["ltv"]}, "no column 'ltv'"),
        ({"controls": []}, "adjusted_gap needs controls"),
        ({"segments": ["sex"], "criteria": []}, "no value of 'sex' has two groups of sex"),
        ({"segments": ["serial"], "criteria": []}, "more than 200 segments"),
        ({"segments": []}, "the config has no segments"),
        ({"segments": ["race"]}, "'product' is not one of segments"),
    ],
)
def test_bad_segments_and_controls_are_refused(more, message):
    table = pricing(1000).assign(
        apr=lambda t: 100 * t.rate_spread + 3,
        is_female=lambda t: t.sex == "Female",
        serial=lambda t: t.index.map("s{}".format),
    )
    with pytest.raises(AuditError, match=message):
        plan(changed(PRICING, **more), table)


@pytest.mark.parametrize("trained", [False, True])
def test_segments_change_no_pooled_figure(trained):
    table = people(800).assign(d=lambda t: t.skill > 0)
    table["unit"] = np.random.default_rng(0).geometric(0.12, 800)
    models = {} if trained else {"models": {"m": {"type": "recorded", "decision": "d"}}}
    config = changed(QUICK, groups=["sex", "race"], **models)
    whole, divided = (run_audit(config, table, segments=each).metrics for each in ([], ["unit"]))
    pd.testing.assert_frame_equal(whole, divided[divided.segment == ""].reset_index(drop=True))
    counts = divided.query("metric == 'selection_rate' and split == 'all'").dropna(subset="value")
    for _, own in counts.groupby(["attribute", "group"]):
        rest = own.n[own.segment == ""].sum() - own.n[own.segment != ""].sum()
        assert rest == 0 or rest >= 5


def test_a_segment_without_the_reference_does_not_pass():
    table = pd.concat([mixed(), products(va={"b": (10, 100), "c": (90, 100)})])
    criteria = [{"metric": "selection_rate_difference", "within": "Product", "min": -0.1}]
    done = recorded(
        table, segments=["product"], criteria=criteria, groups={"g": {"reference": "a"}}
    )
    assert done.result.verdict == "unsettled"
    assert "in product=va, as in the reference group: too few people" in done.verdict


@pytest.mark.parametrize("complete", [1, 100])
def test_an_adjusted_gap_is_undefined_where_few_have_every_control(complete):
    table = pricing(3000)
    table.loc[table.index[table.race == "Black"][complete:], "loan_to_value"] = np.nan
    done = run_audit(PRICING, table)
    found = figure(done, "adjusted_gap", "Black", "race")
    assert (found.value, found.split_values, found.n) == (None, (None,), complete)
    assert figure(done, "adjusted_gap", "Asian", "race").value is not None
    assert done.result.selection.ranking[0].assessments[0].status == "undefined"


def test_a_segment_that_only_a_further_test_set_has_is_held_to_the_criterion():
    pd.concat([mixed(), products(new={"a": (350, 500), "b": (100, 500)})]).to_csv(
        "next.csv", index=False
    )
    done = recorded(
        mixed(), segments=["product"], criteria=WITHIN, data={"test_sets": {"next": "next.csv"}}
    )
    assert done.result.verdict == "fails"
    assert "impact ratio of 0.286 for g: b in product=new" in done.verdict


def test_two_columns_that_differ_in_one_person_do_not_give_them_away():
    table = mixed().assign(desk=lambda t: t["product"])
    table.loc[0, "desk"] = "hard"
    done = recorded(table, segments=["product", "desk"])
    by_product, by_desk = (
        figure(done, "selection_rate", "a", f"g within {each}=easy").n
        for each in ("product", "desk")
    )
    assert by_product == by_desk
    assert by_desk + figure(done, "selection_rate", "a", "g within desk=hard").n == 2500 - 5
