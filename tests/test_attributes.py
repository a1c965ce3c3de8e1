"""Values that name no group, values that are merged, and how groups are named."""

import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import QUICK, cli, decisions, figure, people, recorded, run_audit, write_config

from fairstab_report import AuditError, audit
from fairstab_report.data.unknowns import likely_twins, means_unknown

DECLINED = decisions(White=(400, 1000), Black=(150, 600), Unknown=(140, 200), Declined=(140, 200))


def names(done):
    return [group.name for group in done.result.data.attributes[0].groups]


def test_unknown_values_are_no_group_and_set_no_denominator():
    done = recorded(DECLINED, profiles=["nyc_ll144"])
    assert names(done) == ["Black", "White"]
    assert figure(done, "impact_ratio", "Black").value == 0.625
    assert "Unknown category: 400 people" in done.to_html("r.html", static=True).read_text()


def test_unknown_values_are_on_neither_side():
    done = recorded(DECLINED, groups={"g": {"privileged": ["White"]}})
    assessment = done.result.selection.ranking[0].assessments[0]
    assert (assessment.value, assessment.status) == (0.625, "failed")
    assert figure(done, "selection_rate", "disadvantaged").n == 600


@pytest.mark.parametrize(
    "value",
    [
        *("UNKNOWN", "Not provided", "Prefer not to say", "N/A", "NA", "?", "-", "Refused"),
        *("Declined to self-identify", "I don't wish to answer", "Race Not Available"),
        *("Did not respond", "I prefer to not answer", "No Selection", "Free Form Text Only"),
        *("Other/Unknown", "not_specified", "Unknown/Invalid", "Not applicable"),
        "Information not provided by applicant in mail, Internet, or telephone application",
    ],
)
def test_the_usual_words_for_no_answer_are_unknown(value):
    assert means_unknown(value)


@pytest.mark.parametrize(
    "value",
    [
        "None",
        "No",
        "Other",
        "Not Hispanic or Latino",
        "Asian - not specified",
        "Non-binary",
        "I do not have a disability",
        "I do not identify as a veteran",
        "N",
        "🙂",
    ],
)
def test_answers_are_not_unknown(value):
    assert not means_unknown(value)


def test_unknown_replaces_the_list_and_a_named_value_is_a_group():
    assert names(recorded(DECLINED, groups={"g": {"unknown": ["declined", "Absent"]}})) == [
        "Black",
        "Unknown",
        "White",
    ]
    assert len(names(recorded(DECLINED, groups={"g": {"unknown": []}}))) == 4
    done = recorded(DECLINED, groups={"g": {"disadvantaged": ["Declined"]}})
    assert figure(done, "selection_rate", "disadvantaged").n == 200
    with pytest.raises(AuditError, match="Did you mean 'Declined'"):
        recorded(DECLINED, groups={"g": {"unknown": ["Declind"]}})


def test_unknown_words_among_binned_numbers_are_no_error():
    frame = decisions(**{"20": (5, 10), "40": (5, 10), "Declined": (1, 3), "999": (1, 2)})
    for spec, unknown in (({}, 3), ({"unknown": [999, "Declined"]}, 5)):
        done = recorded(frame, groups={"g": {"bins": [30], **spec}})
        assert done.result.data.attributes[0].unknown == unknown


def test_merge_joins_values_before_sides_and_references_are_chosen():
    frame = decisions(M=(10, 20), Male=(10, 30), F=(5, 40), X=(5, 10))
    merge = {"Male": ["m"], "Not male": ["F", "X"]}
    done = recorded(frame, groups={"g": {"merge": merge, "reference": "not male"}})
    assert names(done) == ["Male", "Not male"]
    assert figure(done, "selection_rate_difference", "Male").value == 0.2
    sided = recorded(frame, groups={"g": {"merge": merge, "privileged": ["Male"]}})
    assert figure(sided, "selection_rate", "privileged").n == 50
    with pytest.raises(AuditError, match=r"groups\.g\.merge: no row"):
        recorded(frame, groups={"g": {"merge": {"Male": ["Man"]}}})
    with pytest.raises(AuditError, match="listed twice"):
        recorded(frame, groups={"g": {"merge": {"a": ["M"], "b": ["M"]}}})


def test_a_deployed_pipeline_groups_new_rows_as_the_audit_did():
    frame = people().replace({"race": {"Asian": "Declined"}})
    repair = [{"type": "disparate_impact_remover", "group": "race"}]
    done = run_audit(QUICK, frame, groups={"race": {"privileged": ["White"]}}, interventions=repair)
    new = frame[:4].assign(race=["white", "Refused", "Declined", "Martian"])
    assert done.pipeline("lr + repair 1")[0].transform(new).groups.tolist() == [1, -1, -1, 0]


def test_twins_are_pointed_out_and_different_answers_are_not():
    values = [
        "M",
        "Male",
        "Female",
        "Woman",
        "Hispanic",
        "Non-Hispanic",
        "25-34",
        "35-44",
        "01",
        "1",
    ]
    assert list(likely_twins(values)) == [("M", "Male"), ("Female", "Woman"), ("01", "1")]
    config = {
        "data": {},
        "groups": {"g": {"privileged": ["Male"]}},
        "models": {"m": {"type": "recorded", "decision": "d"}},
    }
    path = write_config(config, decisions(M=(10, 20), Male=(10, 30), F=(5, 40)))
    assert re.search("'M' and 'Male'.*groups.g.merge", cli("run", path, "--dry-run").output)


def test_a_side_shows_its_values_wherever_it_is_named(small_audit):
    page = small_audit.save("out", static=True).read_text()
    visible = re.sub(r"<pre>.*</pre>|<template.*", "", page, flags=re.DOTALL)
    both = {"sex": {"privileged": ["m"]}, "race": {"privileged": ["White"]}}
    crossed = run_audit(QUICK, people(), groups=both, intersections=[["sex", "race"]])
    crossed.save("crossed", static=True)
    for text in (visible, cli("check", "out").output, cli("diff", "out", "crossed").output):
        assert "disadvantaged (f)" in text or "disadvantaged (Black, Asian)" in text
        assert not re.search(r"(: |>)(disadvantaged|privileged)\b(?! \()", text)
    assert (
        crossed.result.group_label("sex&race", "disadvantaged")
        == "disadvantaged (f & Black, Asian)"
    )


@pytest.mark.parametrize(
    "codes",
    [
        ["250.1", "250.10", "V45"],
        ["250", "250.0", "250.00", "250.1"],
        ["001", "01", "1"],
        ["4000000000000001", "4000000000000002"],
        ["40000000000000000001", "40000000000000000002"],
    ],
)
def test_codes_that_are_equal_as_numbers_are_different_groups(codes):
    frame = decisions(**dict.fromkeys(codes, (5, 10)))
    frame.to_csv("d.csv", index=False)
    config = {
        "data": {"test_sets": {"again": "d.csv"}},
        "groups": ["g"],
        "models": {"m": {"type": "recorded", "decision": "d"}},
    }
    assert names(recorded(frame)) == names(run_audit(config, "d.csv")) == codes


def test_long_whole_numbers_in_a_dataframe_are_different_groups():
    frame = decisions(a=(5, 10), b=(5, 10)).assign(g=[10**17 + 1] * 10 + [10**17 + 2] * 10)
    assert names(recorded(frame)) == ["100000000000000001", "100000000000000002"]


def test_a_code_in_the_config_keeps_its_digits():
    decisions(**{"250.1": (5, 10), "250.10": (3, 30)}).to_csv("d.csv", index=False)
    Path("c.yaml").write_text(
        "data: {path: d.csv}\ngroups: {g: {disadvantaged: [250.10]}}\n"
        "models: {m: {type: recorded, decision: d}}"
    )
    assert figure(audit("c.yaml"), "selection_rate", "disadvantaged").n == 30


def test_whole_numbers_are_one_group_however_spelt():
    frame = pd.DataFrame({"g": ["1", "1.0", "2.00", "2"] * 5, "d": [0, 1] * 10})
    assert names(recorded(frame)) == ["1", "2"]


def test_a_full_stop_or_wide_letters_make_no_new_group():
    frame = pd.DataFrame({"g": ["Black", "White", "White", "White.", "\uff37hite"] * 5, "d": 1})
    assert names(recorded(frame)) == ["Black", "White"]
