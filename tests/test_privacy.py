"""What is published gives away no person of a small group, no cell and no secret."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, cli, decisions, errors, figure, people, recorded, run_audit, write_config
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from fairstab_report.config.parameters import published_parameters
from fairstab_report.data.population import Grouping, Population
from fairstab_report.data.subtraction import Guard

ALONE = "X (prefers no label)"


def published(done):
    done.save("out", static=True)
    return "".join(path.read_text() for path in sorted(Path("out").iterdir()))


def without_hashes(done):
    return done.result.model_dump(exclude={"data": {"sha256"}, "provenance": {"created"}})


@pytest.mark.parametrize("trained", [False, True])
def test_nothing_published_depends_on_a_person_who_is_alone_in_a_group(trained):
    frame = people().assign(g=lambda f: f.race, s=lambda f: 1 / (1 + np.exp(-f.skill)))
    models = {"m": {"type": "recorded", "score": "s", "threshold": 0.5}}
    models |= QUICK["models"] if trained else {}
    seen = []
    for label, score in ((0, 0.123), (1, 0.987)):
        frame.loc[7, ["g", "y", "s"]] = ALONE, label, score
        done = run_audit(QUICK, frame, groups=["g", "sex"], models=models, data={"drop": ["race"]})
        seen.append(without_hashes(done))
    assert seen[0] == seen[1]
    assert "prefers no" not in published(done)
    assert "In no figure, so that no total gives them away: 1 person" in done.verdict
    assert set(done.metrics.query("group == '(withheld 1)'").n) == {1}
    assert done.result.candidate("m").people[done.result.candidate("m").judged_on] == 399


def test_small_groups_that_hide_one_another_count_overall_and_show_only_their_size():
    done = recorded(errors(a=(10, 100, 100), b=(10, 100, 100), c=(1, 1, 2), d=(0, 2, 0)))
    assert (figure(done, "accuracy").n, done.result.data.withheld) == (405, 0)
    small = done.metrics.query("group in ('c', 'd')")
    assert small.groupby("group").n.unique().map(list).to_dict() == {"c": [3], "d": [2]}
    assert small.value.isna().all()


@pytest.mark.parametrize(
    "sections", [{"evaluation": {"min_group_size": 1}}, {"profiles": ["nyc_ll144"]}]
)
def test_two_settings_publish_every_category(sections):
    done = recorded(decisions(**{"a": (50, 100), "b": (50, 100), ALONE: (1, 1)}), **sections)
    assert figure(done, "selection_rate").n == 201
    assert ALONE in published(done)


def recoverable(sets, small, least):
    """Whether some sum or difference of the sets is under `least` people, one of them `small`."""
    rank = np.linalg.matrix_rank(sets)
    for size in range(1, least):
        for few in combinations(range(len(sets)), size):
            # A combination lies within these people if the rest no longer tell all sets apart.
            rest = np.delete(sets, few, axis=0)
            others = np.delete(sets, [at for at in few if not small[at]], axis=0)
            if np.linalg.matrix_rank(rest) < min(rank, np.linalg.matrix_rank(others)):
                return True
    return False


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.integers(0, 10_000))
def test_no_sum_or_difference_across_attributes_leaves_too_few(seed):
    random, least = np.random.default_rng(seed), 3
    first = np.r_[[0] * 6, [1] * 6, random.choice(5, 14, p=[0.2, 0.2, 0.3, 0.2, 0.1])]
    second = np.r_[[0, 1] * 6, random.choice([-1, 0, 1, 2], 14, p=[0.1, 0.4, 0.4, 0.1])]
    codes = [first, second, np.where(second < 0, -1, 3 * first + second)]
    groupings = {
        str(at): Grouping(str(at), tuple("x" * 15), 0, each) for at, each in enumerate(codes)
    }
    rows = np.arange(len(first))
    (kept,) = Guard(Population(rows, np.ones(len(rows)), groupings), least).safe_rows([rows])
    members = np.column_stack([each[kept, None] == np.arange(15) for each in codes])
    large = members.sum(axis=0) >= least
    sets = np.column_stack([np.ones(kept.sum()), members[:, large]])
    assert kept[:12].all()
    assert not recoverable(sets, members[:, ~large].any(axis=1), least)


def test_an_intersection_gives_nobody_away_by_row_or_by_column():
    cells = {("f", "a"): 100, ("m", "a"): 100, ("f", "b"): 50, ("m", "b"): 2, ("m", "c"): 4}
    cells |= {("f", "c"): 60}
    frame = pd.DataFrame([key for key, n in cells.items() for _ in range(n)], columns=["sex", "g"])
    done = recorded(
        frame.assign(d=frame.index % 2), groups=["sex", "g"], intersections=[["sex", "g"]]
    )
    # The men's remainder is six, but b less its women is two, and c less its women four.
    assert done.result.data.withheld == 6
    assert figure(done, "selection_rate", "b").n == 50


def test_a_group_that_loses_its_people_that_way_does_not_pass():
    cells = {("f", "a"): 500, ("m", "a"): 500, ("f", "b"): 500, ("m", "b"): 500}
    cells |= {("f", "c"): 4, ("m", "c"): 4}
    frame = pd.DataFrame([key for key, n in cells.items() for _ in range(n)], columns=["sex", "g"])
    frame["d"] = frame.index % 2 * (frame.g != "c")
    done = recorded(frame, groups=["sex", "g"], intersections=[["sex", "g"]])
    assert done.result.verdict == "unsettled"
    assert "for g: c, as too many are withheld" in done.verdict


@pytest.mark.parametrize(("races", "verdict"), [(1, "qualifies"), (80, "unsettled")])
def test_a_criterion_that_the_withheld_could_overturn_is_not_met(races, verdict):
    rows = [(sex, "a", at % 2) for sex in "fm" for at in range(1000)]
    for race in range(races):
        rows += [("f", race, 0)] * 4 + [("m", race, at % 2) for at in range(6)]
    done = recorded(
        pd.DataFrame(rows, columns=["sex", "g", "d"]),
        groups=["sex", "g"],
        intersections=[["sex", "g"]],
        criteria=[{"metric": "impact_ratio", "group": "sex", "min": 0.8}],
    )
    assert (done.result.data.withheld, done.result.verdict) == (4 * races, verdict)


@pytest.mark.parametrize("column", ["y", "s"])
def test_those_with_no_label_or_score_hide_nobody(column):
    frame = errors(a=(10, 100, 100), b=(10, 100, 100), c=(1, 1, 0), d=(0, 2, 2)).assign(s=0.4)
    frame[column] = frame[column].mask(frame.g == "d")
    assert figure(recorded(frame, {"decision": "d", "score": "s"}), "brier").n == 400


def test_all_rows_less_the_labelled_ones_leave_nobody_alone():
    frame = errors(a=(10, 50, 50), b=(10, 50, 50), s=(1, 2, 2), t=(1, 2, 2))
    done = recorded(frame.assign(y=frame.y.mask(frame.index == 200)))
    assert figure(done, "selection_rate").n == figure(done, "accuracy").n == 207


def test_one_models_totals_less_anothers_leave_nobody_alone():
    frame = errors(a=(10, 50, 50), b=(10, 50, 50), **dict.fromkeys("pqrst", (1, 2, 1)))
    frame = frame.assign(e=frame.d.mask(frame.index > 207), d=frame.d.mask(frame.index > 208))
    done = recorded(frame, models={name: {"type": "recorded", "decision": name} for name in "de"})
    assert set(done.metrics.query("metric == 'accuracy' and group == 'overall'").n) == {200, 209}


def test_the_share_called_positive_is_not_given_for_too_few():
    done = recorded(decisions(a=(2, 2), b=(1, 2)))
    assert done.result.candidates[0].rule.share is None
    assert "75" not in done.verdict


def test_a_base_rate_less_a_models_counts_leaves_nobody_alone():
    frame = people().assign(g=lambda f: f.race, d=lambda f: (f.skill > 0) * 1.0)
    frame.loc[:5, "g"], frame.loc[0, "d"] = list("pqqqrr"), np.nan
    models = {"m": {"type": "recorded", "decision": "d"}} | QUICK["models"]
    done = run_audit(QUICK, frame, groups=["g"], models=models, data={"drop": ["race"]})
    assert done.result.data.people - done.result.candidate("m").people["everyone"] == 6


@pytest.mark.parametrize("evaluation", [{"splits": 3}, {"splits": 1, "holdout": 0.3}])
def test_no_split_or_holdout_leaves_too_few_either(evaluation):
    frame = people(600)
    frame.loc[:11, "race"] = list("ppqqrrssttuu")
    done = run_audit(QUICK, frame, groups=["race"], evaluation=evaluation)
    table = done.metrics.query("metric == 'selection_rate' and split != 'all' and value.notna()")
    totals = table.groupby(["test_set", "split", "attribute"]).n.sum().unstack()
    assert not (totals.overall - totals.race).between(1, 4).any()
    assert "subtracting the published totals" in published(done)


def test_the_share_called_positive_leaves_out_whom_the_figures_do():
    frame = people(600)
    frame.loc[:11, "race"] = list("ppqqrrssttuu")
    done = run_audit(QUICK, frame, groups=["race"], evaluation={"splits": 3})
    assert done.result.candidates[0].withheld
    assert done.result.candidates[0].rule.share == figure(done, "selection_rate").value


def test_score_bands_are_left_out_where_they_would_tell_a_small_groups_scores():
    frame = people(3000).assign(g=lambda f: f.race)
    frame.loc[:5, "g"] = list("pppqqq")
    rates = recorded(frame, {"score": "skill"}, groups=["g", "sex"]).result.curves.rates
    assert {rate.attribute for rate in rates} == {"g"}


def test_text_that_few_people_have_reaches_no_file_but_the_terminal_may_show_it():
    frame = people().assign(y=lambda f: f.y.map({0: "no", 1: "yes"}), d="yes")
    frame.loc[0, "y"], frame.loc[1, "race"] = "see Zebedee", "ask Zebedee"
    frame.loc[2, "sex"], frame.loc[3, "job"] = "Declined, says Zebedee", "Zebedee's aide"
    config = {
        "data": {"target": "y", "positive": "yes"},
        "groups": {"race": {"privileged": ["White"]}, "sex": {}, "job": {}},
        "intersections": [["race", "job"]],
        "models": {"m": {"type": "recorded", "decision": "d", "positive": "yes"}},
    }
    outcome = cli("run", write_config(config, frame), "-o", "out", "--static")
    assert "Zebedee's aide" in outcome.output
    text = "".join(path.read_text() for path in Path("out").iterdir())
    assert "Zebedee" not in text
    assert "disadvantaged (Black, Asian, rare values)" in text


class Quoting(LogisticRegression):
    def fit(self, X, y):
        raise ValueError("cannot read Zebedee Jones")


def test_an_estimators_message_reaches_no_file():
    done = run_audit(QUICK, people(), {"own": Quoting()})
    assert done.errors == {"own": "ValueError: cannot read Zebedee Jones"}
    assert "Zebedee" not in published(done)
    assert done.result.candidate("own").error.startswith("ValueError")


def test_parameters_are_published_by_allow_list():
    shown = {"C": 0.5, "fit": True, "solver": "lbfgs", "grow_policy": "Depthwise", "none": None}
    shown |= {"sizes": [8, 4], "class_weight": {"0": 1, "1": 5}}
    secret = {
        "pwd": 123456,
        "dsn": "host=db user=ann password=hunter2",
        "headers": {"X-Key": "Bearer hunter2"},
        "folder": "/home/ann/My Files/hunter2",
        "place": Path("hunter2"),
        "weights": {"hunter2": 2},
    }
    assert published_parameters(shown | secret) == shown | dict.fromkeys(secret, "(withheld)")


def test_the_index_shows_no_path_of_the_machine():
    recorded(decisions(a=(5, 10), b=(5, 10))).save("site/fine", static=True)
    Path("site/gone.html").symlink_to("nowhere")
    cli("index", Path("site").absolute())
    page = Path("site/index.html").read_text()
    assert "gone.html cannot be read" in page
    assert str(Path.cwd()) not in page
