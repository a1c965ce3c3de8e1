"""Groups, labels and recorded models, including the inputs that other tools get wrong."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, decisions, figure, kinds, people, recorded, run_audit

from fairstab_report import AuditError
from fairstab_report.measurement.significance import gap_p_value
from fairstab_report.result.storage import to_json


def with_labels(negative, positive):
    truth = np.arange(100) % 2
    decided = np.where(np.arange(100) < 12, 1 - truth, truth)
    names = np.array([negative, positive], object)
    return pd.DataFrame({"g": np.repeat(["a", "b"], 50), "y": names[truth], "d": names[decided]})


@pytest.mark.parametrize(
    ("labels", "data"),
    [
        ((0, 1), {}),
        ((-1, 1), {}),
        (("No", "yes"), {}),
        ((False, True), {}),
        ((1, 2), {"positive": 2}),
        (("bad", "good"), {"positive": "Good"}),
    ],
)
def test_labels_give_the_same_result_however_spelt(labels, data):
    done = recorded(with_labels(*labels), data=data)
    assert figure(done, "accuracy").value == 0.88
    assert figure(done, "tpr").value == 44 / 50


@pytest.mark.parametrize("labels", [(1, 2), ("bad", "good")])
def test_other_labels_need_positive(labels):
    with pytest.raises(AuditError, match=r"Set data\.positive"):
        recorded(with_labels(*labels))


def test_three_classes_are_named_and_positive_picks_one():
    frame = pd.DataFrame(
        {"g": ["a", "b"] * 15, "y": ["low", "mid", "high"] * 10, "d": ["high", "mid", "high"] * 10}
    )
    with pytest.raises(AuditError, match="'high', 'low', 'mid'"):
        recorded(frame)
    done = recorded(frame, data={"positive": "high"})
    assert figure(done, "fpr").value == 0.5
    assert "classes" in kinds(done)


def test_favorable_may_differ_from_positive():
    frame = decisions(a=(10, 50), b=(30, 50)).assign(y=[0, 1] * 50)
    done = recorded(frame, data={"favorable": 0})
    assert figure(done, "selection_rate", "a").value == 0.8
    assert figure(done, "impact_ratio", "b").value == 0.5
    assert figure(done, "tpr", "a").value == 0.2
    assert "y = 0" in done.verdict


def test_a_missing_attribute_counts_overall_and_in_no_group():
    frame = decisions(a=(5, 10), b=(5, 10), x=(7, 7)).replace("x", None)
    done = recorded(frame, groups={"g": {"disadvantaged": ["a"]}})
    assert [figure(done, "selection_rate", group).n for group in ("overall", "privileged")] == [
        27,
        10,
    ]
    assert done.result.data.attributes[0].unknown == 7


def test_a_group_value_matches_however_typed_and_a_typo_is_an_error():
    frame = decisions(a=(2, 10), b=(5, 10))
    for value in (0, 0.0, "0"):
        done = recorded(
            frame.assign(g=np.repeat([0.0, 1.0], 10)), groups={"g": {"disadvantaged": [value]}}
        )
        assert figure(done, "selection_rate", "disadvantaged").value == 0.2
    with pytest.raises(AuditError, match="Did you mean 'White'"):
        recorded(decisions(White=(2, 10), Black=(5, 10)), groups={"g": {"privileged": ["Whte"]}})


def test_a_two_person_group_shows_its_count_only_and_decides_nothing():
    done = recorded(decisions(a=(40, 100), b=(45, 90), tiny=(2, 2)).assign(y=1))
    tiny = done.metrics.query("group == 'tiny'")
    assert tiny[["value", "low", "high"]].isna().all().all()
    assert figure(done, "selection_rate", "tiny").n == 2
    assert figure(done, "impact_ratio", "a").value == 0.8
    assert done.result.data.attributes[0].groups[2].base_rate is None
    assert done.result.candidates[0].annex == []
    assessment = done.result.selection.ranking[0].assessments[-1]
    assert (assessment.group, assessment.not_assessed) == ("b", [("g", "tiny")])


def test_a_small_group_cannot_be_the_reference():
    with pytest.raises(AuditError, match="Choose a larger group"):
        recorded(decisions(a=(4, 10), tiny=(2, 2)), groups={"g": {"reference": "tiny"}})


def test_a_group_left_alone_by_small_ones_passes_nothing():
    done = recorded(
        decisions(a=(40, 100), tiny=(0, 3)), criteria=[{"metric": "impact_ratio", "min": 0.8}]
    )
    assert done.recommended is None


def test_a_group_under_two_percent_does_not_set_the_denominator():
    done = recorded(decisions(a=(200, 500), b=(250, 500), few=(9, 10)))
    assert [figure(done, "impact_ratio", group).value for group in ("a", "b", "few")] == [
        0.8,
        1,
        1.8,
    ]


def test_a_group_with_no_positives_has_an_undefined_cell_that_never_passes():
    frame = decisions(a=(5, 20), b=(5, 30)).assign(y=[0] * 20 + [0, 1] * 15)
    done = recorded(frame, criteria=[{"metric": "tpr_difference", "min": -1, "max": 1}])
    assert figure(done, "tpr", "a")[4:9] == (
        None,
        None,
        None,
        0,
        "nobody in the group has the positive label",
    )
    assert figure(done, "fpr", "a").value == 0.25
    assert done.result.selection.ranking[0].assessments[0].status == "undefined"
    assert done.recommended is None


def test_with_nobody_selected_ratios_are_undefined():
    done = recorded(decisions(a=(0, 20), b=(0, 30)))
    assert figure(done, "impact_ratio", "a").reason == "nobody was given the favorable outcome"
    assert figure(done, "selection_rate_ratio", "a").reason == "the reference group's value is 0"
    assert figure(done, "selection_rate_difference", "a").value == 0
    assert b"NaN" not in to_json(done.result)


def test_a_gap_gets_fishers_test_and_holms_correction():
    assert gap_p_value(np.array([20 / 39, 22 / 47]), np.array([39, 47])) == pytest.approx(
        0.83, abs=0.005
    )
    assert figure(
        recorded(decisions(a=(20, 39), b=(22, 47))), "selection_rate_difference", "a"
    ).p_value == pytest.approx(0.83, abs=0.005)
    alone, among_two = (
        figure(
            recorded(decisions(a=(10, 50), b=(30, 60), **more)), "selection_rate_difference", "a"
        ).p_value
        for more in ({}, {"c": (25, 50)})
    )
    assert among_two == pytest.approx(2 * alone, rel=1e-4)


def test_rows_go_by_position_whatever_the_index():
    frame = people()
    expected = run_audit(QUICK, frame).metrics
    pd.testing.assert_frame_equal(
        run_audit(QUICK, frame.set_axis(np.arange(400) % 7)).metrics, expected
    )


def test_bins_include_their_lower_edge():
    frame = pd.DataFrame({"g": np.repeat([24, 25, 59, 60], 6), "d": np.repeat([1, 0, 0, 1], 6)})
    done = recorded(frame, groups={"g": {"bins": [25, 60]}})
    attribute = done.result.data.attributes[0]
    assert [(g.name, g.rows) for g in attribute.groups] == [
        ("under 25", 6),
        ("25 to under 60", 12),
        ("60 and over", 6),
    ]
    assert attribute.reference == "25 to under 60"


def test_intersections_have_two_sides_or_a_group_per_combination():
    frame = people().rename(columns={"y": "d"})
    both = ((frame.sex == "f") & (frame.race == "Asian")).sum()
    for race, group in (
        ({"disadvantaged": ["Asian"]}, "disadvantaged"),
        ({}, "disadvantaged&Asian"),
    ):
        done = recorded(
            frame,
            groups={"sex": {"privileged": ["m"]}, "race": race},
            intersections=[["sex", "race"]],
        )
        assert figure(done, "selection_rate", group, "sex&race").n == both


def test_a_score_on_any_scale_gives_scoring_rates():
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 10), "s": np.arange(20), "y": [0, 1] * 10})
    with pytest.raises(AuditError, match="Add threshold"):
        recorded(frame.assign(m1=frame.s, m2=frame.s), {"members": "m?"})
    done = recorded(frame, {"score": "s", "threshold": 7})
    assert figure(done, "selection_rate", "a").value == 0.2
    assert [figure(done, "scoring_rate", group).value for group in "ab"] == [0, 1]
    assert (
        done.result.candidates[0].not_computed["brier"]
        == "the model's scores are not probabilities"
    )
    risk = recorded(frame, {"score": "s", "threshold": 7}, data={"favorable": 0})
    assert [figure(risk, "scoring_rate", group).value for group in "ab"] == [1, 0]


def test_labels_known_only_for_the_hired_do_not_change_selection_rates():
    frame = decisions(a=(10, 50), b=(30, 60))
    done = recorded(frame.assign(y=frame.d.where(frame.d == 1)))
    assert figure(done, "selection_rate", "a").value == 0.2
    assert figure(done, "accuracy", "a").n == 10


def test_calibration_error_by_arithmetic():
    frame = pd.DataFrame(
        {
            "g": ["a", "b"] * 10,
            "s": [0.25] * 10 + [0.85] * 10,
            "y": [1] * 4 + [0] * 6 + [1] * 8 + [0] * 2,
        }
    )
    assert figure(recorded(frame, {"score": "s"}), "calibration_error").value == pytest.approx(
        (0.15 + 0.05) / 2
    )


def test_a_blank_score_does_not_discard_a_decision():
    frame = decisions(a=(50, 100), b=(50, 100)).assign(y=lambda f: f.d)
    frame["s"] = (0.2 + 0.6 * frame.d).where((frame.g == "b") | (frame.d == 1))
    done = recorded(frame, {"decision": "d", "score": "s"})
    assert figure(done, "impact_ratio", "a").value == 1
    assert (figure(done, "brier").value, figure(done, "brier").n) == (0.04, 150)
    assert figure(done, "roc_auc").value == 1
    assert "unscored" in kinds(done)


@pytest.mark.parametrize(
    ("columns", "model", "data", "message"),
    [
        ({"y": lambda f: 1 + f.d}, {}, {"positive": 1}, "Set models.m.positive"),
        (
            {"y": lambda f: f.d, "s": lambda f: 0.1 + 0.8 * f.d},
            {"score": "s"},
            {"positive": 0},
            "a score must rise",
        ),
        (
            {"d": ["hire", "wait", "reject"] * 20},
            {},
            {"positive": "reject", "favorable": "hire"},
            "cannot be told apart",
        ),
    ],
)
def test_an_outcome_that_may_be_misread_is_refused(columns, model, data, message):
    with pytest.raises(AuditError, match=message):
        recorded(
            decisions(a=(10, 30), b=(20, 30)).assign(**columns),
            {"decision": "d", **model},
            data=data,
        )


def test_nobody_selected_is_a_result_with_text_decisions_too():
    frame = decisions(a=(0, 20), b=(0, 30)).assign(d="rejected")
    assert figure(recorded(frame, data={"positive": "hired"}), "selection_rate").value == 0
    with pytest.raises(AuditError, match="Did you mean 'rejected'"):
        recorded(frame, data={"positive": "rejeced"})


def test_an_attribute_with_one_sizeable_group_leaves_it_unsettled():
    frame = decisions(a=(500, 1000), b=(500, 1000)).assign(h=["few"] * 4 + ["many"] * 1996)
    for criteria in ([], [{"metric": "impact_ratio", "min": 0.8}]):
        done = recorded(frame, groups=["g", "h"], criteria=criteria)
        assert done.result.verdict == "unsettled"
        assert "the groups of h have too few people" in done.verdict


def test_a_ratio_agrees_with_its_rates_when_the_reference_is_noisy():
    done = run_audit(QUICK, people(300), evaluation={"splits": 6, "min_group_size": 1})
    own, reference = (
        figure(done, "fnr", side, "sex").value for side in ("disadvantaged", "privileged")
    )
    assert figure(done, "fnr_ratio", "disadvantaged", "sex").value == pytest.approx(own / reference)
