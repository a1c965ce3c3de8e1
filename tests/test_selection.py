"""Statuses, the ranking, and what is offered when nothing qualifies."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, SMALL, decisions, example, figure, kinds, people, recorded, run_audit
from scipy import stats

from fairstab_report.result.figures import FigureKey
from fairstab_report.selection.ranking import pareto_front


def contest(criteria, rows=2000, tie_margin=0.01, **wrong):
    """Recorded models that each get the listed rows wrong. Even rows are in group a."""
    frame = pd.DataFrame({"g": ["a", "b"] * (rows // 2), "y": [0, 0, 1, 1] * (rows // 4)})
    for name, at in wrong.items():
        frame[name] = np.where(np.isin(np.arange(rows), at), 1 - frame.y, frame.y)
    models = {name: {"type": "recorded", "decision": name} for name in wrong}
    return run_audit(
        {"data": {"target": "y"}, "groups": ["g"], "models": models, "criteria": criteria},
        frame,
        selection={"tie_margin": tie_margin},
    )


def order(done):
    return [(s.candidate, s.rank, s.tier) for s in done.result.selection.ranking]


@pytest.mark.parametrize(
    ("least", "status", "inside"),
    [
        (0.3, "met", True),
        (0.48, "inconclusive", True),
        (0.5, "inconclusive", True),
        (0.52, "inconclusive", False),
        (0.7, "failed", False),
    ],
)
def test_the_interval_decides_the_status(least, status, inside):
    done = recorded(
        decisions(a=(50, 100), b=(50, 100)), criteria=[{"metric": "selection_rate", "min": least}]
    )
    assessment = done.result.selection.ranking[0].assessments[0]
    assert (assessment.status, assessment.inside, assessment.splits_met) == (
        status,
        inside,
        [inside],
    )
    assert done.result.verdict == {"met": "qualifies", "failed": "fails"}.get(status, "unsettled")


@pytest.mark.parametrize("selected", range(30, 100, 7))
def test_an_interval_that_ends_on_the_threshold_meets_it(selected):
    table = decisions(a=(selected, 100), b=(selected, 100))
    rate = figure(recorded(table), "selection_rate")
    criteria = [{"metric": "selection_rate", "min": rate.low, "max": rate.high}]
    result = recorded(table, criteria=criteria).result
    assessment = result.selection.ranking[0].assessments[0]
    assert (assessment.status, assessment.marginal, result.verdict) == ("met", False, "qualifies")


def test_the_people_asked_for_would_settle_it():
    criteria = [{"metric": "selection_rate", "min": 0.47}]
    more = (
        recorded(decisions(a=(50, 100), b=(50, 100)), criteria=criteria)
        .result.selection.ranking[0]
        .assessments[0]
        .more_people
    )
    assert 200 + more == pytest.approx(1.96**2 * 0.25 / 0.03**2, rel=0.05)


def test_the_worst_group_decides_and_is_named():
    done = recorded(decisions(a=(500, 1000), b=(480, 900), c=(200, 800)))
    assessment = done.result.selection.ranking[0].assessments[0]
    assert (assessment.status, assessment.group) == ("failed", "c")


def test_tiers_come_before_the_objective_and_the_rest_go_by_their_miss():
    criteria = [
        {"metric": "accuracy", "min": 0.8},
        {"metric": "accuracy_difference", "min": -0.05, "max": 0.05},
    ]
    done = contest(
        criteria, sure=range(200), close=range(0, 90, 2), near=range(420), far=range(700)
    )
    assert order(done) == [("sure", 1, 1), ("close", 2, 2), ("near", 3, 3), ("far", 4, 3)]


def test_coming_first_is_as_likely_as_the_paired_gap_says():
    # Each is wrong on people of its own. The lead is 7 people, with a standard error of root 49.
    done = contest(
        [{"metric": "accuracy", "min": 0.5}],
        ahead=range(21),
        behind=range(100, 128),
        far=range(900),
    )
    shares = {s.candidate: s.first_share for s in done.result.selection.ranking}
    # Within noise, allowing for two challengers, they tie. That keeps the deployed one.
    assert shares["far"] == 0
    assert shares["ahead"] == pytest.approx(stats.norm.cdf(1 + 2.24), abs=0.02)
    untied = contest(
        [{"metric": "accuracy", "min": 0.5}], tie_margin=0, ahead=range(21), behind=range(100, 128)
    )
    assert untied.ranking.first_share.tolist() == pytest.approx(stats.norm.cdf([1, -1]), abs=0.06)


def test_a_tie_goes_to_the_most_slack_then_the_name():
    criteria = [
        {"metric": "accuracy", "min": 0.8},
        {"metric": "accuracy_difference", "min": -0.2, "max": 0.2},
    ]
    done = contest(
        criteria,
        worse=range(200),
        lopsided=range(0, 196, 2),
        even_b=range(500, 600),
        even_a=range(700, 800),
    )
    assert order(done) == [("even_a", 1, 1), ("even_b", 1, 1), ("lopsided", 1, 1), ("worse", 4, 1)]
    alternatives = done.result.selection.alternatives
    assert alternatives.baseline == "worse"
    assert alternatives.candidates == []
    deployed = contest(criteria, lopsided=range(0, 196, 2), even=range(500, 600))
    assert order(deployed) == [("lopsided", 1, 1), ("even", 1, 1)]
    assert "a tie keeps the deployed model" in deployed.verdict
    (found,) = deployed.result.selection.alternatives.candidates
    assert (found.candidate, found.beyond_noise) == ("even", True)
    assert done.result.selection.multiplicity.figures[0].value == (98 + 100 + 100) / 2000


def test_a_small_gap_is_no_tie_when_the_pairing_shows_it():
    done = contest([{"metric": "accuracy", "min": 0.8}], a=range(116), b=range(100))
    assert order(done) == [("b", 1, 1), ("a", 2, 1)]


def test_the_nearest_miss_is_admitted_by_the_change_that_it_names():
    done = contest([{"metric": "accuracy", "min": 0.99}], near=range(101), far=range(300))
    miss = done.result.selection.nearest_miss
    assert (done.recommended, miss.candidate, miss.changes[0].new) == (None, "near", 0.9495)
    assert (
        contest(
            [{"metric": "accuracy", "min": 0.9495}], near=range(101), far=range(300)
        ).recommended.name
        == "near"
    )


def test_a_constant_predictor_is_flagged_and_never_recommended():
    dummy = {
        "dummy": {
            "type": "sklearn.dummy.DummyClassifier",
            "params": {"strategy": "constant", "constant": 1},
        }
    }
    done = run_audit(
        QUICK | {"models": dummy}, people(), criteria=[{"metric": "label_stability", "min": 0.5}]
    )
    assert done.result.selection.ranking[0].assessments[0].status == "met"
    assert done.recommended is None
    assert "constant" in kinds(done)


def test_default_criteria_are_those_that_can_be_computed():
    def metrics(done):
        return [(c.id, c.metric, c.default) for c in done.result.selection.criteria]

    assert metrics(recorded(decisions(a=(5, 10), b=(5, 10)))) == [("C2", "impact_ratio", True)]
    done = contest([], best=range(100), behind=range(160))
    assert [c[:2] for c in metrics(done)] == [
        ("C1", "balanced_accuracy"),
        ("C2.1", "fpr_difference"),
        ("C2.2", "fnr_difference"),
    ]
    assert done.result.selection.criteria[0].accepted == (0.55, None)
    assert done.result.selection.objective == "balanced_accuracy"
    assert [s.verdict for s in done.result.selection.ranking] == ["qualifies"] * 2
    assert (
        contest([{"metric": "accuracy", "min": 0}], m=[0]).result.selection.objective == "accuracy"
    )


def test_the_pareto_front():
    assert pareto_front(np.array([[1, 1], [2, 0], [1, 0], [1, 1], [np.nan, 1]])).tolist() == [
        True,
        True,
        False,
        True,
        False,
    ]


def test_the_funnel_counts_each_candidate_in_each_split(small_audit):
    per_split = small_audit.metrics.query(
        "test_set == 'test' and split != 'all' and rows == 'all' and attribute == 'overall'"
    )
    stable = (
        per_split.query("metric == 'label_stability' and value >= 0.88")
        .groupby("model")
        .size()
        .to_dict()
    )
    funnel = {tuple(step.families): step.counts for step in small_audit.result.selection.funnel}
    assert funnel[()] == {"lr": 9, "tree": 9}
    assert funnel["C3",] == {"lr": 0, "tree": 0} | stable


def test_an_all_figure_is_the_mean_over_splits(small_audit):
    table = small_audit.metrics.query(
        "rows == 'all' and metric in ('accuracy', 'fpr_difference', 'label_stability_ratio') "
        "and attribute != 'race'"
    )
    keys = ["model", "level", "test_set", "attribute", "group", "metric"]
    means = table.query("split != 'all'").groupby(keys).value.mean()
    pd.testing.assert_series_equal(
        table.query("split == 'all'").groupby(keys).value.first(), means, atol=1e-9
    )


def test_another_test_set_is_scored_but_never_chooses():
    frame = people(800)
    frame.assign(y=1 - frame.y).to_csv("flipped.csv", index=False)
    config = SMALL | {"interventions": [], "evaluation": {"splits": 2, "members": 4}}
    plain, more = (
        run_audit(config, frame),
        run_audit(config, frame, data={"test_sets": {"flipped": "flipped.csv"}}),
    )
    pd.testing.assert_frame_equal(*(each.ranking.drop(columns="verdict") for each in (more, plain)))
    assert (plain.result.verdict, more.result.verdict) == ("qualifies", "fails")
    assert (plain.recommended.settled, more.recommended.settled) == (True, False)
    assert "Recommended" not in more.verdict
    pd.testing.assert_frame_equal(
        more.metrics.query("test_set == 'test'").reset_index(drop=True), plain.metrics
    )
    assert "On flipped (800 people, never used for the choice) lr did not hold" in more.verdict


def test_a_recorded_model_stands_beside_challengers_on_the_same_rows():
    frame = people().assign(vendor=lambda f: f.y)
    done = run_audit(
        QUICK | {"models": {**QUICK["models"], "old": {"type": "recorded", "decision": "vendor"}}},
        frame,
    )
    assert done.result.selection.incumbent == "old"
    tested = [each.figure(FigureKey("accuracy")).split_n for each in done.result.candidates]
    assert tested == [(80, 80), (80, 80)]
    assert "vendor" not in [feature.name for feature in done.result.data.features]


def test_the_demo_finds_what_was_planted():
    demo = example("demo")
    done = run_audit(demo, evaluation={"members": 4})
    assert figure(done, "fnr_difference", "disadvantaged", "ethnicity").p_value < 0.001
    noisier = figure(done, "accuracy_difference", "under 25", "age")
    assert noisier.high < 0
    assert noisier.p_value < 0.001
    chosen = done.result.candidate(done.recommended.name)
    assert done.recommended.settled
    assert (chosen.dropped[0], chosen.needs_attributes) == ("credit_score", [])
