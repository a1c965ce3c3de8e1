"""The three answers, and whether each sentence of the verdict agrees with its numbers."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import verdicts
from helpers import (
    FNR_GAP,
    LOGISTIC,
    QUICK,
    cli,
    decisions,
    errors,
    figure,
    people,
    recorded,
    run_audit,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from fairstab_report.report.sections import funnel, ranking
from fairstab_report.report.verdict import make_verdict


def beside(frame, *columns, **sections):
    """An audit of these columns of decisions. The first is the deployed model."""
    models = {name: {"type": "recorded", "decision": name} for name in columns}
    return recorded(frame, models=models, **sections)


def lines(done):
    return dict(make_verdict(done.result).lines)


def test_a_figure_on_few_events_is_shown_and_can_fail():
    done = recorded(errors(a=(0, 500, 500), b=(0, 400, 400), c=(4, 4, 600)), criteria=FNR_GAP)
    missed = figure(done, "fnr", "c")
    assert (missed.value, missed.n) == (1, 4)
    assert missed.low < 0.5
    assert done.result.verdict == "fails"
    assert done.verdict.startswith("The deployed model, m, fails\nIt fails C2")
    assert lines(done)["Worst off"].startswith("g: c is wrongly denied")


@pytest.mark.parametrize("criteria", [[], FNR_GAP])
def test_a_group_with_no_events_leaves_it_unsettled(criteria):
    done = recorded(errors(a=(100, 1000, 1000), b=(0, 0, 600)), criteria=criteria)
    assert (done.result.verdict, done.recommended) == ("unsettled", None)
    assert "g: b, with no value" in lines(done)["Not assessed"]
    done.save("out", static=True)
    assert cli("check", "out").exit_code == 1


def test_the_worst_off_is_whoever_is_wrongly_denied_what_people_want():
    frame = errors(a=(50, 100, 100), b=(0, 100, 100))
    frame.loc[frame.query("g == 'b' and y == 0").index[:30], "d"] = 1
    assert lines(recorded(frame))["Worst off"].startswith("g: a")
    risk = lines(recorded(frame, data={"favorable": 0}))
    assert re.match(r"g: b .* false positive rate of 0\.300", risk["Worst off"])
    assert risk["Recall"].startswith("0.750")


@pytest.mark.parametrize("sizes", [verdicts.SIX_GROUPS, (3000, *[40] * 20, *[10] * 20)])
def test_an_exactly_even_model_is_seldom_said_to_fail(sizes):
    found = [verdicts.exactly_even(seed, sizes) for seed in range(40)]
    assert found.count("unsettled") >= 37


def test_a_narrow_pass_is_settled_alone_and_not_as_one_of_many():
    frame = pd.DataFrame({"g": ["a", "b"] * 500, "y": [0, 0, 1, 1] * 250})
    frame["narrow"] = frame.y ^ (frame.index < 172)
    poor = {f"poor{at}": frame.y ^ (frame.index < 400 + at) for at in range(20)}
    frame, criteria = frame.assign(**poor), [{"metric": "accuracy", "min": 0.8}]
    assert beside(frame, "poor0", "narrow", criteria=criteria).recommended.settled
    crowd = beside(frame, *poor, "narrow", criteria=criteria)
    assert (crowd.recommended.name, crowd.recommended.settled) == ("narrow", False)
    assert "one of 20 candidates could do it by luck" in lines(crowd)["A better model"]
    crowd.save("out", static=True)
    gates = [cli("check", "out", "--model", "narrow", *s).exit_code for s in ([], ["--strict"])]
    assert gates == [0, 1]
    # The deployed model was not picked from them.
    assert beside(frame, "narrow", *poor, criteria=criteria).result.verdict == "qualifies"


def test_without_labels_nothing_is_recommended():
    frame = decisions(a=(600, 1000), b=(300, 1000)).assign(coin=[0, 1] * 1000)
    done = beside(frame, "d", "coin")
    assert (done.result.verdict, done.recommended) == ("fails", None)
    assert done.result.standing("coin").verdict == "qualifies"
    assert "Recommended" not in done.to_html("r.html", static=True).read_text()


def test_a_model_that_finds_few_of_a_rare_label_is_not_recommended_until_init_sets_a_share():
    random = np.random.default_rng(0)
    frame = people(8000).assign(y=lambda f: (f.skill + random.logistic(size=8000) > 3.5) * 1)
    done = run_audit(QUICK, frame)
    assert (done.result.verdict, done.recommended) == ("fails", None)
    assert figure(done, "tpr").value < 0.05
    share = f"threshold: {{share: {frame.y.mean():.2g}}}"
    assert share in done.verdict
    frame.to_csv("rare.csv", index=False)
    cli("init", "rare.csv", "--target", "y", "--favorable", "1", "--group", "sex")
    assert f"\n{share}\n" in Path("fairstab.yaml").read_text()


def test_the_objective_is_not_overruled_by_a_rival_that_is_more_accurate():
    frame = pd.DataFrame({"g": ["a", "b"] * 2000, "y": [0, 0, 1, 1] * 1000})
    frame["exact"] = frame.y * (frame.index >= 200)
    frame["eager"] = frame.y | (frame.index < 800)
    done = beside(frame, "exact", "eager", selection={"objective": "tpr"})
    assert (done.recommended.name, done.recommended.settled) == ("eager", True)
    assert "0.050 better than exact, beyond noise" in lines(done)["A better model"]


def test_a_deployed_model_without_the_objective_is_not_beaten_on_it():
    frame = errors(a=(10, 1000, 1000), b=(10, 1000, 1000))
    frame["s"] = (frame.y ^ (frame.index % 4 == 0)) * 1.0
    models = {
        "old": {"type": "recorded", "decision": "d"},
        "new": {"type": "recorded", "score": "s", "threshold": 0.5},
    }
    done = recorded(frame, models=models, selection={"objective": "roc_auc"})
    assert done.recommended.name == "old"
    assert lines(done)["A better model"] == "None can be shown, as old has no ROC AUC."


def test_a_failure_on_a_further_test_set_leads_the_verdict_and_names_who_qualifies():
    frame = errors(a=(10, 1000, 1000), b=(10, 1000, 1000)).assign(new=lambda f: f.d)
    frame.assign(d=frame.d * (frame.g == "a")).to_csv("next.csv", index=False)
    done = beside(frame, "d", "new", data={"test_sets": {"next": "next.csv"}})
    assert re.match(r"The deployed model, d, fails\n.*, but on next it fails C2.2", done.verdict)
    assert lines(done)["A better model"].startswith("new qualifies, on every test set.")


def test_the_first_screen_gives_the_ratio_against_a_small_group_that_is_highest():
    done = recorded(decisions(a=(1500, 5000), b=(81, 90), c=(70, 90)))
    assert "Against g: b (90 people), that of g: a is 0.333." in done.verdict
    assert done.result.verdict == "unsettled"
    excused = recorded(decisions(a=(1500, 5000), b=(81, 90)), about={"exclusions": "Interns."})
    assert excused.result.verdict == "qualifies"


def test_identical_candidates_share_their_rank_and_their_first_places():
    done = run_audit(QUICK, people(), models={"a": LOGISTIC["lr"], "b": LOGISTIC["lr"]})
    assert done.ranking[["rank", "first_share"]].values.tolist() == [[1, 0.5], [1, 0.5]]


def test_a_minimum_ratio_of_one_gets_a_report():
    done = recorded(
        decisions(a=(48, 100), b=(50, 100)), criteria=[{"metric": "impact_ratio", "min": 1}]
    )
    assert done.result.verdict == "unsettled"
    assert "would qualify" not in done.to_html("r.html", static=True).read_text()


def test_the_people_asked_for_settle_every_group_or_none_are_asked_for():
    def assessed(times, b):
        groups = {"a": (1000, 2000), "b": b, "c": (900, 2000)}
        frame = decisions(**{g: (hits * times, n * times) for g, (hits, n) in groups.items()})
        return recorded(frame).result.selection.ranking[0].assessments[0], len(frame)

    # Group c is nearer to the threshold, and the small group b takes far more to settle.
    first, size = assessed(1, b=(19, 40))
    times = int(np.ceil(1 + first.more_people / size))
    assert first.status == "inconclusive"
    assert (assessed(times, (19, 40))[0].status, assessed(times // 2, (19, 40))[0].status) == (
        "met",
        "inconclusive",
    )
    assert assessed(1, b=(17, 40))[0].more_people is None


def test_the_funnel_leaves_out_constant_predictors_and_names_its_metrics():
    models = LOGISTIC | {"again": LOGISTIC["lr"], "same": {"type": "sklearn.dummy.DummyClassifier"}}
    criteria = [{"metric": "selection_rate", "min": 0.1}, {"metric": "label_stability", "min": 0.5}]
    text = funnel.build(run_audit(QUICK, people(), models=models, criteria=criteria).result).text
    assert text.startswith("Of 4 fitted models, 4 met C1 selection rate, and 4 met every")


@st.composite
def contests(draw):
    """Models of any quality, some equal and some without scores, under any criteria."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows = draw(st.sampled_from([60, 600, 3000]))
    frame = pd.DataFrame(
        {"g": random.choice(list("abc"), rows, p=[0.6, 0.35, 0.05]), "y": random.random(rows) < 0.4}
    )
    models, shared = {}, random.normal(size=rows)
    for at in range(draw(st.integers(1, 4))):
        noise, own, tilt = (
            draw(st.sampled_from(s)) for s in ([0.3, 0.32, 0.7], [0, 0.1], [0, 0.1])
        )
        score = frame.y + noise * shared + own * random.normal(size=rows) - tilt * (frame.g == "b")
        frame[f"s{at}"], frame[f"d{at}"] = score, score > 0.5
        scored = {"score": f"s{at}"} if at == 0 or draw(st.booleans()) else {}
        models[f"m{at}"] = {"type": "recorded", "decision": f"d{at}", **scored}
    criteria = draw(
        st.sampled_from(
            [[], [{"metric": "accuracy", "min": 0.7}], [{"metric": "accuracy", "min": 0.92}]]
        )
    )
    objective = draw(st.sampled_from(["accuracy", "roc_auc", "fnr_difference", "fpr"]))
    return recorded(frame, models=models, criteria=criteria, selection={"objective": objective})


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(contests())
def test_each_sentence_agrees_with_its_numbers(done):
    result, said, text = done.result, lines(done), done.verdict
    own, first = result.standing("m0"), result.selection.ranking[0]
    failed = any(a.status == "failed" and not a.marginal for a in own.assessments)
    met = all(a.status == "met" for a in own.assessments)
    assert result.verdict == ("fails" if failed else "qualifies" if met else "unsettled")
    word = {"fails": "fails", "qualifies": "qualifies", "unsettled": "Not settled"}[result.verdict]
    assert word in text.partition("\n")[0]
    if "Recommended" in text:
        assert done.recommended.settled
        assert all(a.status == "met" for a in first.assessments)

    def merit(name):
        objective = result.selection.objective
        where = "g" if objective == "fnr_difference" else "overall"
        values = [f.value for f in result.figures(name, objective, where) if f.value is not None]
        sign = 1 if objective in ("accuracy", "roc_auc") else -1
        return sign * max(map(abs, values)) if values else None

    def holds(sentence, name):
        for size, way, other in re.findall(r"([\d.]+) (better|worse) .*?than .*?(m\d)", sentence):
            gap = float(size) * (1 if way == "better" else -1)
            assert merit(name) - merit(other) == pytest.approx(gap, abs=6e-4)
        if "It ties" in sentence:
            assert abs(merit(name) - merit(first.candidate)) <= result.selection.tie_margin + 1e-9
        if "It has no" in sentence and "value for" not in sentence:
            assert merit(name) is None

    holds(said["A better model"] + said.get("What the choice costs", ""), first.candidate)
    if said.get("What the choice costs", "").startswith("Nothing"):
        merits = [merit(each.name) for each in result.candidates]
        assert merit(first.candidate) == max(each for each in merits if each is not None)
    for row in ranking.build(result).order.rows if len(result.candidates) > 1 else ():
        holds(row.cells[2].text, row.head.text)
    ratios = [f.value for f in result.figures("m0", "impact_ratio", "g") if f.value is not None]
    assert float(said["Lowest impact ratio"].split()[0]) == pytest.approx(min(ratios), abs=6e-4)
    assert sum(s.first_share for s in result.selection.ranking) == pytest.approx(1)
