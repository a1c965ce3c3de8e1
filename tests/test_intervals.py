"""Intervals and tests, against statsmodels, arithmetic and simulation."""

import deployed_coverage
import numpy as np
import pandas as pd
import pytest
import verdicts
from helpers import decisions, figure, recorded
from hypothesis import given, settings
from hypothesis import strategies as st
from interval_coverage import coverage, false_alarm_rate, impact_ratio_coverage, make_population
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats import multitest, proportion

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Rows
from fairstab_report.data.population import Population
from fairstab_report.measurement.estimates import Averager
from fairstab_report.measurement.intervals import compare_intervals, score_interval
from fairstab_report.measurement.members import row_values
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.measurement.refits import Refitter
from fairstab_report.measurement.significance import holm

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def test_a_rate_gets_wilsons_interval_and_a_difference_newcombes():
    done = recorded(decisions(a=(30, 80), b=(70, 120)))
    rate, gap = figure(done, "selection_rate", "a"), figure(done, "selection_rate_difference", "a")
    assert (rate.low, rate.high) == pytest.approx(
        proportion.proportion_confint(30, 80, method="wilson"), abs=2e-6
    )
    assert (gap.low, gap.high) == pytest.approx(
        proportion.confint_proportions_2indep(30, 80, 70, 120, method="newcomb"), abs=3e-5
    )


def test_a_ratio_gets_donner_and_zous_interval():
    (p, low_p, high_p), (q, low_q, high_q) = first, second = (0.3, 0.2, 0.45), (0.6, 0.5, 0.68)
    expected = [
        (p * q + sign * np.sqrt((p * q) ** 2 - a * b * (2 * p - a) * (2 * q - b)))
        / (b * (2 * q - b))
        for sign, a, b in ((-1, low_p, high_q), (1, high_p, low_q))
    ]
    found = compare_intervals(np.divide, np.array(first)[:, None], np.array(second)[:, None])
    assert np.ravel(found) == pytest.approx(expected, rel=1e-4)


def test_a_uniform_group_has_an_interval_with_width():
    done = recorded(decisions(a=(20, 20), b=(0, 20)))
    assert figure(done, "selection_rate", "a").low == pytest.approx(
        20 / (20 + 1.959964**2), abs=2e-6
    )
    assert figure(done, "selection_rate", "b").high == pytest.approx(
        1.959964**2 / (20 + 1.959964**2), abs=2e-6
    )


def test_a_perfect_auc_has_an_interval_with_width():
    frame = pd.DataFrame({"g": ["a", "b"] * 30, "s": np.linspace(0, 1, 60)})
    auc = figure(recorded(frame.assign(y=frame.s > 0.5), {"score": "s"}), "roc_auc", "a")
    assert auc.value == 1
    assert auc.low < 0.9


def test_the_interval_of_a_calibrated_score_reaches_zero():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"g": ["a", "b"] * 2000, "s": random.random(4000)})
    error = figure(
        recorded(frame.assign(y=random.random(4000) < frame.s), {"score": "s"}), "calibration_error"
    )
    assert error.value > 0.005
    assert error.low == 0


def test_testing_the_same_people_in_six_splits_narrows_nothing():
    values = np.random.default_rng(0).random(50) < 0.3
    limits = []
    for splits in (1, 6):
        everyone = Population(np.arange(50), np.ones(50), {})
        population = ScoredPopulation(everyone, [np.arange(50)] * splits, np.ones(50, bool), 0)
        with np.errstate(all="ignore"):
            averager = Averager(population, population.partitions[0], np.ones(50 * splits))
            limits.append(averager.estimate(np.tile(values, splits), (0, 1), (0, 1)).limits())
    np.testing.assert_allclose(*limits)


@seeded
@given(st.lists(st.floats(0, 1), min_size=2, max_size=60))
def test_an_interval_holds_its_mean_stays_in_bounds_and_mirrors(values):
    mean, variance, size = (
        np.array([x]) for x in (np.mean(values), np.var(values) / len(values), len(values))
    )
    with np.errstate(all="ignore"):
        low, high = score_interval(mean, variance, size, (0, 1))
        mirrored = score_interval(1 - mean, variance, size, (0, 1))
    assert 0 <= low <= mean <= high <= 1
    assert high - low > 0.01
    assert 1 - mirrored[1] == pytest.approx(low, abs=1e-6)


@seeded
@given(st.integers(2, 12), st.integers(0, 10_000))
def test_stability_metrics_follow_their_definitions(members, seed):
    scores = np.random.default_rng(seed).random((members, 7))
    rows = Rows(np.ones(7, bool), np.ones(7, bool), scores[0], scores, scores > 0.5, np.ones(7))
    labels = scores > 0.5
    disagreeing = [labels[a] != labels[b] for a in range(members) for b in range(a)]
    np.testing.assert_allclose(METRICS["jitter"].per_row(rows), np.mean(disagreeing, axis=0))
    np.testing.assert_allclose(METRICS["iqr"].per_row(rows), stats.iqr(scores, axis=0))
    np.testing.assert_allclose(
        METRICS["label_stability"].per_row(rows), abs((2 * labels - 1).mean(axis=0)), atol=1e-12
    )


@seeded
@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm_equals_statsmodels(p_values):
    np.testing.assert_allclose(
        holm(np.array(p_values)), multitest.multipletests(p_values, method="holm")[1]
    )


@pytest.mark.parametrize("name", ["label_stability", "std", "iqr", "epistemic_uncertainty"])
def test_24_corrected_members_estimate_200(name):
    random = np.random.default_rng(0)
    scores = np.clip(random.random(20_000) + random.normal(0, 0.15, (200, 20_000)), 0, 1)

    def mean(members, correct):
        some = scores[:members]
        rows = Rows(scores[0] > 2, scores[0] > 2, scores[0], some, some > 0.5, np.ones(20_000))
        return row_values(METRICS[name], [rows], few_members=correct).values.mean()

    assert abs(mean(24, True) - mean(200, False)) < abs(mean(24, False) - mean(200, False)) / 2


@pytest.mark.parametrize(("splits", "repeats"), [(1, False), (6, False), (1, True)])
def test_intervals_cover_the_truth(splits, repeats):
    found = coverage(people=50, splits=splits, runs=250, repeats=repeats)
    assert min(share for share, _ in found.values()) >= 0.91  # 93%, less simulation error


def test_the_impact_ratio_of_equal_groups_is_rarely_found_below_one():
    assert impact_ratio_coverage(runs=150)["coverage"] >= 0.93


def test_no_disparity_is_found_where_none_was_planted():
    assert false_alarm_rate(runs=60, splits=6) <= 0.1  # 5%, plus simulation error


def test_the_width_of_an_auc_interval_is_its_spread_over_samples():
    random = np.random.default_rng(0)
    label = np.arange(600) % 3 == 0
    samples = label + random.normal(size=(400, 600))
    spread = np.std([roc_auc_score(label, scores) for scores in samples])
    frame = pd.DataFrame({"g": ["a", "b"] * 300, "y": label, "s": samples[0]})
    auc = figure(recorded(frame, {"score": "s", "threshold": 0}), "roc_auc")
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * spread, rel=0.25)


def test_intervals_hold_the_figures_of_the_tree_that_is_deployed():
    settings = {"splits": 3, "members": 8}
    found = [
        deployed_coverage.one_audit(deployed_coverage.TREE, 6000, settings, seed, 30_000)
        for seed in range(15)
    ]
    covered = deployed_coverage.coverage(found)
    assert covered.min() >= 0.85  # 93%, less simulation error
    widths = dict(zip(deployed_coverage.COLUMNS, np.diff(found)[..., 1].mean(axis=0), strict=True))
    # Fits move both groups' rates together, so their gap is surer than either.
    assert widths["FPR gap"] < widths["FPR"]


def test_members_that_differ_by_luck_alone_hardly_widen_an_interval():
    random = np.random.default_rng(0)
    population, rows, _ = make_population(random, (300, 300), splits=6)
    parts = []
    for at in rows:
        votes = random.random((24, len(at))) < 0.5
        parts.append(Rows(votes[0], votes[0], votes[0] * 1.0, votes * 1.0, votes, np.ones(len(at))))
    with np.errstate(all="ignore"):
        refits = Refitter(population, parts, ensemble=False).refits(METRICS["selection_rate"])[1]
    assert (refits.moves**2).sum(axis=0) == pytest.approx(7 / 6 * 0.25 / 300, rel=0.6)
    assert (refits.variance(lambda moves: moves) < 0.25 / 300 / 2).all()


@pytest.mark.parametrize(
    ("simulate", "arguments"),
    [
        (verdicts.calibration, (200, 1)),
        (verdicts.banded, (1000, 0.5)),
        (verdicts.weighted, (200, 0.05)),
    ],
)
def test_awkward_figures_are_covered_too(simulate, arguments):
    assert np.mean([simulate(seed, *arguments) for seed in range(60)], axis=0).min() >= 0.9


def test_scores_without_ties_pay_nothing_for_the_median():
    frame = pd.DataFrame({"g": ["a", "b"] * 200, "s": np.random.default_rng(0).random(400)})
    rate = figure(recorded(frame, {"score": "s"}), "scoring_rate", "a")
    assert (rate.low, rate.high) == pytest.approx(
        proportion.proportion_confint(round(rate.value * 200), 200, method="wilson"), abs=2e-6
    )
