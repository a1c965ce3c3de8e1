"""Prices, limits and salaries: recorded, fitted and trained."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from helpers import changed, cli, figure, run_audit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

from fairstab_report import AuditError, load
from fairstab_report.api import plan
from fairstab_report.report.wording import number

RECORDED = {
    "data": {"outcome": "amount", "favorable": "lower", "target": "cost"},
    "groups": {"g": {"reference": "a"}},
    "models": {"m": {"type": "recorded", "amount": "price"}},
}
TRAINED = changed(
    RECORDED,
    data={"drop": ["price"]},
    models={"m": {"type": "linear_regression"}},
    evaluation={"splits": 2, "members": 4},
)


def quotes(rows=900, seed=0, unit=1):
    random = np.random.default_rng(seed)
    g = random.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2])
    size, age = random.normal(size=(2, rows))
    fair = 500 + 80 * size + 30 * age
    return pd.DataFrame(
        {
            "g": g,
            "size": size,
            "age": age,
            "cost": unit * (fair + 25 * random.standard_gamma(2, rows)),
            "price": unit * (fair + 50 + 40 * (g == "b")),
            "w": random.integers(1, 4, rows),
        }
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_figures_equal_scikit_learns_and_fairlearns(weighted):
    table = quotes()
    done = run_audit(RECORDED, table, data={"weight": "w"} if weighted else {})
    weight = table.w if weighted else pd.Series(1, table.index)
    oracles = {
        "mae": metrics.mean_absolute_error,
        "rmse": metrics.root_mean_squared_error,
        "mean_amount": lambda _, given, sample_weight: np.average(given, weights=sample_weight),
        "mean_error": lambda y, p, sample_weight: np.average(p - y, weights=sample_weight),
    }
    frame = MetricFrame(
        metrics=oracles,
        y_true=table.cost,
        y_pred=table.price,
        sensitive_features=table.g,
        sample_params={name: {"sample_weight": weight} for name in oracles},
    )
    for name in oracles:
        assert figure(done, name).value == pytest.approx(frame.overall[name])
        for group in "abc":
            found = figure(done, name, group)
            assert found.value == pytest.approx(frame.by_group[name][group])
            assert found.low < found.value < found.high
        assert figure(done, f"{name}_difference", "b").value == pytest.approx(
            frame.by_group[name]["b"] - frame.by_group[name]["a"]
        )
    skill = metrics.d2_absolute_error_score(table.cost, table.price, sample_weight=weight)
    assert figure(done, "relative_mae").value == pytest.approx(1 - skill)


def test_standardized_gaps_are_over_everyones_standard_deviation():
    table = quotes()
    done, means = run_audit(RECORDED, table), table.groupby("g")[["price", "cost"]].mean()
    gaps = means - means.loc["a"]
    assert figure(done, "standardized_gap", "b").value == pytest.approx(
        gaps.price.b / table.price.std()
    )
    assert figure(done, "standardized_error_gap", "b").value == pytest.approx(
        (gaps.price.b - gaps.cost.b) / table.cost.std()
    )
    assert figure(done, "mean_amount_difference", "b").p_value < 0.001
    assert figure(done, "mean_amount_difference", "c").p_value > 0.05
    assert done.result.verdict == "fails"
    assert "g: b has the highest mean error" in done.verdict


@pytest.mark.parametrize(
    "config",
    [
        RECORDED,
        changed(TRAINED, evaluation={"members": "auto"}),
        changed(TRAINED, models={"m": {"type": "mlp", "params": {"max_iter": 10}}}),
    ],
)
def test_the_defaults_do_not_depend_on_the_unit(config):
    one, other = (run_audit(config, quotes(unit=unit)).result for unit in (1e-3, 1e3))
    assert one.candidates[0].members == other.candidates[0].members
    pairs = zip(*(each.selection.ranking[0].assessments for each in (one, other)), strict=True)
    for first, second in pairs:
        assert first.status == second.status
        assert (first.value, first.high) == pytest.approx((second.value, second.high), abs=2e-6)


def test_without_true_amounts_it_is_held_to_the_standardized_gap():
    done = run_audit(RECORDED, quotes(), data={"target": None, "favorable": "higher"})
    assert [each.metric for each in done.result.selection.criteria] == ["standardized_gap"]
    assert done.recommended is None
    assert "has the lowest mean amount" in done.verdict
    assert not {"accuracy", "selection_rate", "mae"} & {*done.metrics.metric}


def test_rows_with_no_true_amount_count_in_the_amount_and_not_in_the_error():
    table = quotes()
    table.loc[::3, "cost"] = np.nan
    done, known = run_audit(RECORDED, table), table.dropna()
    assert figure(done, "mean_amount").value == pytest.approx(table.price.mean())
    assert figure(done, "mae").value == pytest.approx((known.price - known.cost).abs().mean())
    assert figure(done, "mae").n == 600


def test_one_amount_for_everyone_is_never_called_even():
    done = run_audit(RECORDED, quotes().assign(price=0.1))
    assert figure(done, "standardized_gap", "b").reason == "everyone has the same amount"
    assert done.result.verdict == "fails"
    assert "gives everyone the same amount" in done.verdict


def test_a_trained_regressor_equals_a_fit_by_hand_and_deploys():
    table, columns = quotes(), ["size", "age", "w"]
    done, split = run_audit(TRAINED, table), plan(TRAINED, table).setup.splits[0]
    train, test = table.iloc[split.train], table.iloc[split.test_sets["test"]]
    given = LinearRegression().fit(train[columns], train.cost).predict(test[columns])
    assert figure(done, "rmse").split_values[0] == pytest.approx(
        metrics.root_mean_squared_error(test.cost, given)
    )
    assert done.pipeline("m", split=split.seed).predict(test[columns]) == pytest.approx(given)
    assert 1 < figure(done, "std").value < 6
    assert figure(done, "relative_std").value == pytest.approx(
        figure(done, "std").value / given.std(), rel=0.1
    )
    assert [each.family for each in done.result.selection.criteria] == [
        "C1",
        "C2",
        "C2",
        "C3",
        "C4",
    ]


def test_every_kind_of_candidate_and_the_search_reach_the_report(tmp_path):
    table = quotes(1500)
    fitted = LinearRegression().fit(table[["size"]], table.cost)
    done = run_audit(
        TRAINED,
        table,
        {"live": fitted},
        models={
            "live": {"fitted": True},
            "tree": {"type": "decision_tree", "search": {"max_depth": [1, 5]}},
        },
        interventions=[
            {"type": "correlation_remover", "group": "g"},
            {"type": "bagging", "size": 3},
        ],
        explore={"tries": 6},
        profiles=["eu_ai_act"],
    )
    result = done.result
    assert done.errors == {}
    assert figure(done, "mae").value == pytest.approx(
        abs(fitted.predict(table[["size"]]) - table.cost).mean()
    )
    assert result.candidate("tree").tuned == [{"max_depth": 5}] * 2
    assert result.search.finalists[0].candidate.startswith("ridge")
    assert "gains on relative error" in done.verdict
    page = done.save(tmp_path, static=True).read_text()
    assert "Positive class" not in page
    assert load(tmp_path).result == result
    assert cli("diff", tmp_path / "results.json", tmp_path / "results.json").exit_code == 0
    gate = cli("check", tmp_path / "results.json", "--baseline", tmp_path / "results.json")
    assert "no worsening" in gate.output


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"data": {"outcome": "class", "favorable": None}}, "Set data.outcome to amount"),
        (
            {"data": {"outcome": "class", "favorable": None}, "models": {"m": "lightgbm"}},
            "900 different numbers.*data.outcome to amount",
        ),
        ({"data": {"favorable": "yes"}}, "lower or higher"),
        ({"data": {"target": "g"}}, "data.missing"),
        ({"threshold": 0.5}, "threshold is for classes"),
        ({"profiles": ["nyc_ll144"]}, "nyc_ll144 is for classes"),
        ({"criteria": [{"metric": "accuracy", "min": 0.5}]}, "no metric of the outcome amount"),
        ({"models": {"m": {"type": "recorded", "score": "price"}}}, "Rename the key to amount"),
        ({"models": {"m": "logistic_regression"}}, "no regressor.*linear_regression"),
        (
            {"models": {"m": "lightgbm"}, "interventions": [{"type": "reweighing", "group": "g"}]},
            "reweighing, is for classes",
        ),
    ],
)
def test_what_does_not_suit_an_amount_is_refused(more, message):
    with pytest.raises(AuditError, match=message):
        plan(changed(RECORDED, **more), quotes())


def test_a_classifier_is_refused():
    with pytest.raises(AuditError, match="LogisticRegression is not a regressor"):
        plan(TRAINED, quotes(), {"own": LogisticRegression()})


@pytest.mark.parametrize("column", [["--amount", "price"], ["--target", "cost"]])
def test_init_writes_a_config_for_an_amount(column):
    quotes().to_csv("q.csv", index=False)
    assert cli("init", "q.csv", *column, "--favorable", "low", "--group", "g").exit_code == 0
    planned = cli("run", "fairstab.yaml", "--dry-run").output
    assert "The outcome is an amount. Favorable: a lower amount." in planned


def test_those_who_are_withheld_could_overturn_a_criterion_by_their_real_amounts():
    table = quotes(3000).assign(price=lambda t: t.cost, sex=lambda t: t.index % 2)
    rich = table[:3].assign(g="rare", sex=1, price=1e6)
    criteria = [{"metric": "mean_amount_ratio", "group": "sex", "min": 0.9, "max": 1.1}]
    done = run_audit(RECORDED, pd.concat([table, rich]), groups=["g", "sex"], criteria=criteria)
    assert done.result.data.withheld == 3
    assert "the people who are withheld could overturn it" in done.verdict


def test_a_ratio_of_negative_means_is_undefined():
    done = run_audit(RECORDED, quotes().assign(price=lambda t: t.price - 700))
    assert "clearly above 0" in figure(done, "mean_amount_ratio", "b").reason
    assert figure(done, "mean_amount_difference", "b").low > 0


def test_percentages_and_codes_for_no_value_are_pointed_out():
    table = quotes().round(2)
    signed = table.assign(price=table.price.map("{}%".format))
    assert any(
        "1% is read as 0.01" in each.text for each in run_audit(RECORDED, signed).result.findings
    )
    with pytest.raises(AuditError, match="a number with no % sign"):
        run_audit(RECORDED, pd.concat([signed, table.astype({"price": str})]))
    table.loc[:2, "price"] = 888_888
    assert any(
        "has 3 values so far" in each.text for each in run_audit(RECORDED, table).result.findings
    )


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.000012345, "0.000012"),
        (0.0057, "0.0057"),
        (0.25, "0.250"),
        (123.456, "123.46"),
        (52341.5, "52,342"),
    ],
)
def test_a_number_keeps_its_digits_in_any_unit(value, shown):
    assert number(value) == shown


def test_one_outlier_in_a_small_group_widens_its_interval_downwards_too():
    table = quotes(2000)
    small = table[:20].assign(g="small")
    small.loc[0, "price"] += 3000
    found = figure(run_audit(RECORDED, pd.concat([table, small])), "mean_amount", "small")
    assert found.value - found.low > 0.75 * 1.96 * small.price.sem()


def test_histogram_boosting_on_raw_columns_gets_categories():
    table = quotes().assign(job=lambda rows: np.resize(["p", "q", "r"], len(rows)))
    table["cost"] += 300 * (table.job == "q")
    model = {"type": "sklearn.ensemble.HistGradientBoostingRegressor", "input": "raw"}
    model["params"] = {"max_iter": 40}
    deployed = run_audit(TRAINED, table, models={"m": model}).pipeline("m")
    gap = deployed.predict(table.assign(job="q")) - deployed.predict(table.assign(job="p"))
    assert gap.mean() == pytest.approx(300, abs=20)
