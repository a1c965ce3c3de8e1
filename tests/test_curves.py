"""Confusion counts, the metrics made of them, and the curves over shares and score bands."""

import numpy as np
import pandas as pd
import pytest
from helpers import LOGISTIC, QUICK, TREE, changed, figure, people, recorded, run_audit
from sklearn import metrics as oracle

from fairstab_report import load
from fairstab_report.pipeline import evaluation

COSTS = {"false_negative": 5, "false_positive": 1}


def scored(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"g": random.choice(["a", "b"], rows), "s": random.integers(1, 11, rows)})
    frame["y"] = (random.random(rows) < frame.s / 15 + 0.2 * (frame.g == "b")).astype(int)
    return frame.assign(w=random.uniform(0.5, 2, rows))


def test_propublicas_table_can_be_read_from_the_report():
    """The counts are from ProPublica, How We Analyzed the COMPAS Recidivism Algorithm (2016)."""
    published = {"Black": (990, 805, 532, 1369), "White": (1139, 349, 461, 505)}
    cases = [(0, 0), (0, 1), (1, 0), (1, 1)]
    rows = [
        (group, *case)
        for group, counts in published.items()
        for case, count in zip(cases, counts, strict=True)
        for _ in range(count)
    ]
    done = recorded(pd.DataFrame(rows, columns=["g", "y", "d"]))
    page = done.to_html("r.html", static=True).read_text()
    assert "g: Black<td>1,369<td>805<td>532<td>990" in page
    assert "g: White<td>505<td>349<td>461<td>1,139" in page
    assert [round(figure(done, "npv", group).value, 2) for group in published] == [0.65, 0.71]


def test_balanced_accuracy_npv_and_cost_equal_scikit_learns():
    frame = scored()
    done = recorded(frame, {"score": "s", "threshold": 6}, data={"weight": "w"}, costs=COSTS)
    for group, part in frame.groupby("g"):
        pair, weights = (part.y, part.s > 6), {"sample_weight": part.w}
        errors = oracle.confusion_matrix(*pair, **weights) * [[0, 1], [5, 0]]
        expected = {
            "balanced_accuracy": oracle.balanced_accuracy_score(*pair, **weights),
            "npv": oracle.precision_score(*pair, pos_label=0, **weights),
            "cost": errors.sum() / part.w.sum(),
        }
        assert {name: figure(done, name, group).value for name in expected} == pytest.approx(
            expected
        )


def test_a_group_with_no_costly_error_may_still_have_one():
    frame = pd.DataFrame({"g": ["a", "b"] * 10, "y": [0, 0, 1, 1] * 5}).assign(d=lambda f: f.y)
    assert 0.5 < figure(recorded(frame, costs=COSTS), "cost").high < 1.5


def test_a_small_group_has_no_counts_and_no_curve():
    frame = scored().assign(g=lambda f: np.select([f.index < 3, f.index < 25], ["c", "d"], f.g))
    done = recorded(frame, {"score": "s", "threshold": 6})
    assert {each.group for each in done.result.candidates[0].confusion} == {"overall", *"abd"}
    curves = done.result.curves
    assert {each.group for each in (*curves.lines, *curves.rates)} == {"overall", *"ab"}
    assert "There is none for g: c and g: d." in done.to_html("r.html").read_text()


@pytest.mark.parametrize("members", [6, "auto"])
def test_the_curves_give_what_an_audit_at_that_share_does(members):
    frame = people(2000).assign(w=lambda f: 1 + (f.job == "smith"))
    config = changed(
        QUICK, data={"weight": "w", "favorable": 0}, evaluation={"members": members}, costs=COSTS
    )
    curves = run_audit(config, frame).result.curves
    assert len(curves.lines) == 7
    for share in (0.1, 0.65):
        done = run_audit(config, frame, threshold={"share": share})
        at = np.argmin(abs(np.array(curves.shares) - share))
        for line in curves.lines:
            audited = figure(done, line.metric, line.group, line.attribute).value
            assert line.values[at] == pytest.approx(
                audited, abs=2e-3 if members == "auto" else 2e-4
            )


def test_curves_are_the_same_when_there_is_no_room_to_put_them_off(monkeypatch):
    config = changed(QUICK, models=LOGISTIC | TREE)
    expected = run_audit(config, people()).result.curves
    monkeypatch.setattr(evaluation, "KEPT_BYTES", 0)
    assert run_audit(config, people()).result.curves == expected is not None


def test_a_scale_of_ten_points_has_a_band_for_each():
    frame = scored()
    recorded(frame, {"score": "s"}).save("out")
    curves = load("out").result.curves
    assert {each.score - each.band for each in curves.rates} == {1}
    assert curves.shares == pytest.approx(
        [(frame.s > cut).mean() for cut in range(9, 0, -1)], abs=1e-6
    )
    rates = {
        (each.group, each.band + 1): each.value for each in curves.rates if each.attribute == "g"
    }
    assert rates == pytest.approx(frame.groupby(["g", "s"]).y.mean().to_dict(), abs=1e-6)


def test_a_bands_interval_is_that_of_the_same_rows_audited_alone():
    frame = scored().assign(person_id=lambda f: f.index // 2)
    data = {"weight": "w", "person": "person_id"}
    rates = recorded(frame, {"score": "s"}, data=data).result.curves.rates
    band = next(each for each in rates if (each.group, each.band) == ("b", 3))
    alone = figure(recorded(frame[frame.s == 4].assign(d=1), data=data), "accuracy", "b")
    assert (band.people, band.low, band.high) == pytest.approx(
        (alone.n, alone.low, alone.high), abs=2e-6
    )


def test_a_calibrated_score_lies_on_one_line_for_groups_that_differ_within_a_band():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"g": ["a", "b"] * 40_000})
    frame["s"] = 1 / (
        1 + np.exp(3.5 - random.normal(size=80_000) * np.where(frame.g == "a", 1, 1.6))
    )
    rates = recorded(
        frame.assign(y=random.random(80_000) < frame.s), {"score": "s"}
    ).result.curves.rates
    top = [each for each in rates if each.band == 9 and each.attribute == "g"]
    assert top[0].high < top[1].low
    assert [each.score for each in top] == pytest.approx([each.value for each in top], abs=0.02)


def test_the_section_says_whom_it_leaves_out():
    frame = scored().assign(d=lambda f: f.s > 6, s=lambda f: f.s.where(f.index >= 100))
    page = recorded(frame, {"score": "s", "decision": "d"}).to_html("r.html").read_text()
    assert "This leaves out 100 rows with a decision but no score" in page
