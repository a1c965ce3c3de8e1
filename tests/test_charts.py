"""What the charts and their sentences say, without a browser."""

import math
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import FNR_GAP, LOGISTIC, QUICK, decisions, errors, people, recorded, run_audit
from hypothesis import given, settings
from hypothesis import strategies as st

from fairstab_report.report.charts import Point, Series, make_chart
from fairstab_report.report.sections import ranking, sweep, tradeoffs
from fairstab_report.report.svg import Drawing
from fairstab_report.report.tags import LINE, place_tags, text_width
from fairstab_report.report.trends import Trend
from fairstab_report.report.wording import number
from fairstab_report.report.yardsticks import metric_yardstick


def numbers_in(lines):
    runs = re.findall(r"(\d+)(?:\u2013(\d+))?", " ".join(lines))
    return [n for first, last in runs for n in range(int(first), int(last or first) + 1)]


@pytest.fixture(scope="module")
def three_groups():
    """The repair acts on race, and the criterion is on sex."""
    frame = people(4000)
    frame["skill"] += frame.race.map({"Asian": 0.7, "Black": -0.7, "White": 0})
    return run_audit(
        QUICK,
        frame,
        groups={"sex": {}, "race": {"reference": "White"}},
        interventions=[{"type": "disparate_impact_remover", "group": "race", "levels": [0.5, 1]}],
        criteria=[FNR_GAP[0] | {"group": "sex"}],
    ).result


def test_the_sweep_follows_each_group_of_the_attribute_that_is_acted_on(three_groups):
    (part,) = sweep.build(three_groups).parts
    expected = {
        group: [
            three_groups.figure(c.name, "fnr_difference", "race", group).value
            for c in three_groups.candidates
        ]
        for group in ("Asian", "Black")
    }
    (chart,) = (c for c in part.charts if c.title.startswith("False negative rate difference"))
    assert {s.name: [p.y for p in s.points] for s in chart.series} == expected
    assert chart.region is None  # No criterion holds race to anything.
    rows = [row for row in part.tables[0].rows if row.head.text.startswith("False negative")]
    assert {row.head.note[6:]: [c.value for c in row.cells[:3]] for row in rows} == expected
    first, _, last = expected["Black"]
    assert f"({number(first)} to {number(last)}) for race: Black" in part.patterns[0][1]


@pytest.mark.parametrize(
    ("metric", "old", "new", "word"),
    [
        ("fnr_difference", 0.177, 0.142, "improved"),
        ("fnr_difference", 0.177, -0.143, "changed sign to a narrower gap"),
        ("fnr_difference", -0.1, 0.2, "changed sign to a wider gap"),
        ("fnr_difference", -0.1, -0.2, "worsened"),
        ("label_stability_ratio", 0.9, 1.05, "crossed 1 to a narrower gap"),
    ],
)
def test_a_change_of_sign_is_never_an_improvement(three_groups, metric, old, new, word):
    figure = three_groups.figure("lr", metric, "race", "Black")
    ends = (figure._replace(value=value) for value in (old, new))
    assert Trend(metric_yardstick(three_groups, metric), *ends, moved=True).word == word


def rivals(**deployed):
    """`twin` is `good` again, and `uneven` fails C2.2 alone."""
    frame = errors(a=(100, 2000, 2000), b=(100, 2000, 2000))
    frame = frame.assign(uneven=frame.d * ((frame.g == "a") | (frame.index % 3 > 0)))
    frame["s"] = frame.y + np.random.default_rng(0).normal(size=len(frame))
    columns = {"good": "d", "twin": "d", "uneven": "uneven"}
    return recorded(
        frame,
        models=deployed
        | {name: {"type": "recorded", "decision": d} for name, d in columns.items()},
        criteria=[
            {"metric": "accuracy", "min": 0.7},
            {"metric": "fpr_difference", "min": -0.1, "max": 0.1},
            *FNR_GAP,
        ],
    ).result


def test_each_criterion_has_a_chart_and_only_what_meets_them_all_is_filled():
    section = tradeoffs.build(rivals())
    assert [(chart.title, chart.region_name) for chart in section.charts] == [
        ("Accuracy against false positive rate difference by g", "accepted by C1 and C2.1"),
        ("Accuracy against false negative rate difference by g", "accepted by C1 and C2.2"),
    ]
    assert {mark.name for mark in section.key if mark.shape == "hollow"} == {"uneven"}
    (left, right), _ = section.charts[1].region
    (uneven,) = (s.points[0] for s in section.charts[1].series if s.shape == "hollow")
    assert not left <= uneven.x <= right


def test_tied_candidates_share_a_label_and_one_with_no_value_is_named():
    section = tradeoffs.build(rivals())
    assert [mark.name for mark in section.key[:2]] == ["good", "twin"]
    assert section.key[0].symbol == "star"
    labels = [" ".join(tag.lines) for tag in Drawing(section.charts[1]).tags]
    assert sorted(labels) == ["1 (deployed and recommended), 2", "3"]
    section = tradeoffs.build(rivals(score={"type": "recorded", "score": "s"}))
    assert [chart.caption for chart in section.charts] == ["No value: score."] * 2


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(2, 80), st.sampled_from([0, 4, 25, 200]), st.integers(0, 99))
def test_every_mark_gets_a_label_that_overlaps_no_other(count, spread, seed):
    places = np.clip(
        np.random.default_rng(seed).normal((800, 60), spread, (count, 2)), 5, (900, 430)
    )
    marks = [(tuple(place), str(at)) for at, place in enumerate(places.tolist())]
    tags = place_tags(marks, ((0, 0), (932, 440)))
    named = {at: tag.mark for tag in tags for at in numbers_in(tag.lines)}
    assert all(math.dist(named[at], places[at]) < 5 for at in range(count))
    for one, other in combinations(tags, 2):
        across = sum(max(map(text_width, tag.lines)) for tag in (one, other)) / 2
        down = LINE * (len(one.lines) + len(other.lines)) / 2
        apart = abs(np.subtract(one.middle, other.middle))
        assert apart[0] >= across or apart[1] >= down


def test_an_open_interval_runs_to_the_edge_and_ends_in_an_arrow():
    points = [Point(1, 0, "open", (0.5, math.inf)), Point(2, 1, "closed", (1.5, 3))]
    chart = make_chart("", [Series("", "#000000", "circle", "dots", points)], "", "")
    marks, arrow = chart.series
    assert [point.x_span for point in marks.points] == [(0.5, chart.x.span[1]), (1.5, 3)]
    assert (arrow.symbol, arrow.points[0].x, len(arrow.points)) == (
        "arrow-right",
        chart.x.span[1],
        1,
    )


def test_a_weighted_share_is_not_called_a_share_of_rows():
    frame = pd.DataFrame({"g": ["a", "b"] * 100, "y": [1, 1, 0, 0] * 50})
    frame = frame.assign(d=frame.y, w=1 + 2 * frame.y)
    page = recorded(frame, data={"weight": "w"}).to_html("r.html", static=True).read_text()
    assert "true of 75.0% of the total weight" in page
    assert "% of rows" not in page


def test_one_candidate_has_no_ranking_funnel_or_trade_offs():
    for done in (
        run_audit(QUICK, people(), models=LOGISTIC),
        recorded(decisions(a=(5, 9), b=(5, 9))),
    ):
        page = done.to_html("r.html").read_text()
        assert not re.findall(r'<section id="(ranking|funnel|tradeoffs|families)"', page)
        assert page.count('id="what-if"') == 1


def misses_by_group(criteria, **models):
    """Each model wrongly denies so many of the 1,000 positives of a and b, and the 12 of c."""
    frames = {
        name: errors(a=(a, 1000, 300), b=(b, 1000, 300), c=(c, 12, 40))
        for name, (a, b, c) in models.items()
    }
    frame = next(iter(frames.values())).assign(**{name: each.d for name, each in frames.items()})
    return recorded(
        frame,
        groups={"g": {"reference": "a"}},
        models={name: {"type": "recorded", "decision": name} for name in models},
        criteria=[{"metric": "accuracy", "min": 0.5}, *criteria],
    ).result


def drawn(chart):
    return {p.hover.split("\n")[0]: p.x for s in chart.series[1:] for p in s.points if p.tag}


def test_the_worst_group_is_the_one_with_the_widest_gap_not_the_least_certain():
    within = {"metric": "fnr_difference", "min": -0.15, "max": 0.15}
    result = misses_by_group([within], hidden=(150, 250, 2), fair=(210, 210, 3))
    assert result.standing("hidden").assessments[1].group == "c"
    assert drawn(tradeoffs.build(result).charts[0]) == pytest.approx({"hidden": 0.1, "fair": 0.04})
    table = ranking.build(result).heatmaps[1]
    at = [cell.text for cell in table.columns[1:]].index("False negative rate difference")
    assert {row.head.text: row.cells[at].text for row in table.rows} == {"fair": "1", "hidden": "2"}


def test_a_candidate_is_drawn_outside_whichever_criterion_on_the_metric_it_misses():
    gap = {"metric": "fnr_difference"}
    result = misses_by_group(
        [gap | {"max": 0.4}, gap | {"min": -0.1}], low=(200, 50, 6), fair=(210, 210, 3)
    )
    assert drawn(tradeoffs.build(result).charts[0])["low"] == pytest.approx(-0.15)


def test_a_mark_whose_criterion_is_undefined_is_named():
    frame = errors(a=(100, 500, 500), b=(100, 500, 500), c=(0, 0, 100))
    models = {name: {"type": "recorded", "decision": "d"} for name in ("one", "two")}
    (chart,) = tradeoffs.build(recorded(frame, models=models, criteria=FNR_GAP).result).charts
    assert chart.caption == "C2 is undefined for one and two, wherever drawn."


def test_a_mark_is_hollow_if_it_misses_on_a_further_test_set():
    frame = errors(a=(100, 2000, 2000), b=(100, 2000, 2000))
    errors(a=(100, 2000, 2000), b=(900, 2000, 2000)).assign(e=frame.d).to_csv("n.csv", index=False)
    result = recorded(
        frame.assign(e=frame.d),
        data={"test_sets": {"next": "n.csv"}},
        models={name: {"type": "recorded", "decision": name} for name in "de"},
        criteria=FNR_GAP,
    ).result
    assert {m.name: m.shape for m in tradeoffs.build(result).key} == {"d": "hollow", "e": "dots"}


def test_a_criterion_within_segments_names_them_in_its_chart_and_its_cells():
    frame = errors(a=(100, 500, 500), b=(150, 500, 500))
    result = recorded(
        frame.assign(job=np.where(frame.index % 2, "x", "z")),
        segments=["job"],
        models={name: {"type": "recorded", "decision": "d"} for name in ("one", "two")},
        criteria=[FNR_GAP[0] | {"within": "job"}],
    ).result
    chart = tradeoffs.build(result).charts[0]
    assert chart.x.title == "False negative rate difference by g, within each job"
    assert "in job=" in ranking.build(result).criteria[0].rows[0].cells[0].note


def test_a_group_keeps_its_mark_from_one_sweep_chart_to_the_next():
    result = run_audit(
        QUICK,
        people(1500),
        groups={"race": {"reference": "Asian"}},
        interventions=[{"type": "reweighing", "group": "race", "levels": [0.5, 1]}],
        criteria=[*FNR_GAP, {"metric": "impact_ratio", "min": 0.8}],
    ).result
    (part,) = sweep.build(result).parts
    gap, ratio = (
        {each.name: (each.colour, each.symbol) for each in chart.legend}
        for chart in part.charts[1:3]
    )
    assert (len(gap), len(ratio)) == (2, 3)
    assert gap.items() < ratio.items()
