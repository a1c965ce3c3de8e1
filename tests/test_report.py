"""The report's content and size, without a browser."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    QUICK,
    changed,
    cli,
    decisions,
    example,
    figure,
    people,
    recorded,
    run_audit,
    write_config,
)

import fairstab_report
from fairstab_report.report.wording import number


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def test_the_sections_stand_in_order_and_empty_ones_are_left_out(small_audit):
    page = small_audit.to_html("r.html", static=True).read_text()
    assert sections(page) == [
        "verdict",
        "ranking",
        "further",
        "funnel",
        "tradeoffs",
        "sweep",
        "families",
        "shares",
        "subgroups",
        "data",
        "method",
        "provenance",
    ]
    assert "<script" not in page
    assert not re.search(
        r"\b(un)?fair\b|\bcompliant\b", re.sub(r"<template.*", "", page), re.IGNORECASE
    )
    alone = recorded(decisions(a=(5, 10), b=(5, 10))).to_html("r.html", static=True).read_text()
    assert sections(alone) == ["verdict", "subgroups", "data", "method", "provenance"]


def test_the_demo_keeps_to_its_size():
    demo = example("demo")
    # Size follows the number of figures, so quick models stand in for the demo's own.
    models = {
        name: {"type": "logistic_regression", "params": {"C": 10.0**-at}}
        for at, name in enumerate(demo["models"])
    }
    done = run_audit(demo | {"models": models})
    assert done.to_html("full.html").stat().st_size <= 2_600_000
    assert done.to_html("static.html", static=True).stat().st_size <= 600_000


def test_size_does_not_grow_with_rows():
    small, large = (
        recorded(decisions(a=(n, 3 * n), b=(n, 2 * n)))
        .to_html("r.html", static=True)
        .stat()
        .st_size
        for n in (50, 30_000)
    )
    assert large < small * 1.02


def test_the_paper_switches_are_disclosed():
    config = changed(
        QUICK,
        evaluation={"tune": "once"},
        models={"lr": {"type": "logistic_regression", "search": {"C": [1, 2]}}},
    )
    done = run_audit(
        config,
        people(),
        interventions=[{"type": "disparate_impact_remover", "group": "sex", "refit_on_test": True}],
    )
    page = done.to_html("r.html", static=True).read_text()
    assert "refit_on_test is on" in page
    assert "tune: once is on" in page


def test_a_value_never_prints_as_the_threshold_that_it_misses():
    assert [number(value, [0.8]) for value in (0.79996, 0.8, 0.75, -1e-9)] == [
        "0.79996",
        "0.800",
        "0.750",
        "0.000",
    ]


def test_a_team_adds_its_name_logo_and_templates_and_no_path_is_stored():
    Path("ours/parts").mkdir(parents=True)
    Path("ours/parts/footer.html").write_text(
        '<footer>Internal: {{ result.title }}</footer>{% include "default/parts/footer.html" %}'
    )
    Path("logo.svg").write_text("<svg/>")
    here = Path.cwd()
    report = {
        "organization": "Acme Bank",
        "logo": str(here / "logo.svg"),
        "templates": str(here / "ours"),
    }
    people().to_csv("d.csv", index=False)
    assert (
        cli(
            "run",
            write_config(
                changed(QUICK, title="<i>", report=report, data={"path": str(here / "d.csv")})
            ),
            "-o",
            "out",
            "--static",
        ).exit_code
        == 0
    )
    page = Path("out/report.html").read_text()
    assert all(
        text in page
        for text in (
            "Acme Bank",
            base64.b64encode(b"<svg/>").decode(),
            "Internal: &lt;i&gt;",
            "Made with",
        )
    )
    assert str(here) not in page + Path("out/results.json").read_text()
    assert cli("verify", "out/report.html").exit_code == 0


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("parts/foter.html", "", "Did you mean 'parts/footer.html'"),
        ("parts/footer.html", "{% if %}", "cannot be read"),
        ("parts/footer.html", "{{ draw.__globals__ }}", "unsafe"),
        ("parts/footer.html", "{{ result.parse_file('x', allow_pickle=True) }}", "no attribute"),
        ("sections/verdict.html", "{{ view.criteria[0].criterion.parse_raw('') }}", "no attribute"),
    ],
)
def test_a_bad_template_gets_a_message(name, text, message, small_audit):
    Path("ours", name).parent.mkdir(parents=True)
    Path("ours", name).write_text(text)
    with pytest.raises(fairstab_report.AuditError, match=message):
        small_audit.to_html("r.html", static=True, templates="ours")


def test_every_built_in_template_reads_the_same_from_plain_data(small_audit):
    Path("none").mkdir()
    pages = [small_audit.to_html(f"{name}.html", templates=name) for name in (None, "none")]
    assert pages[0].read_bytes() == pages[1].read_bytes()


def test_a_report_with_plotly_shows_its_licence(small_audit):
    pages = [small_audit.to_html(f"{at}.html", static=bool(at)).read_text() for at in range(2)]
    notice = r"plotly\.js v[\d.]+\. Copyright .*Plotly, Inc.* MIT license\. Permission is hereby"
    assert [bool(re.search(notice, page)) for page in pages] == [True, False]


def test_a_report_never_replaces_a_template(small_audit):
    Path("ours").mkdir()
    Path("ours/report.html").write_text("Ours")
    with pytest.raises(fairstab_report.AuditError, match="would replace an input"):
        small_audit.to_html("ours/report.html", templates="ours")


def test_the_sweep_compares_levels_on_the_same_people():
    frame = people(2000)
    repair = [{"type": "disparate_impact_remover", "group": "sex"}]
    criteria = [{"metric": "selection_rate_difference", "min": -1}]
    done = run_audit(QUICK, frame, interventions=repair, criteria=criteria)
    before, after = (
        done.result.figure(c.name, "selection_rate_difference", "sex", "disadvantaged")
        for c in done.result.candidates
    )
    assert before.value < after.value
    assert after.low < before.high
    # The repair takes away the planted edge of men, and overshoots a little.
    assert abs(after.value) < abs(before.value)
    change = f"{number(before.value)} to {number(after.value)}"
    page = done.to_html("r.html", static=True).read_text()
    assert f"selection rate difference changed sign to a narrower gap ({change})" in page


def test_the_sweep_calls_a_loss_worse():
    frame = people(2000).assign(y=lambda f: (f.skill + 2 * (f.sex == "m") > 1.2).astype(int))
    frame["skill"] += 2 * (frame.sex == "m") + np.random.default_rng(1).normal(0, 1.2, 2000)
    done = run_audit(QUICK, frame, interventions=[{"type": "correlation_remover", "group": "sex"}])
    before, after = (figure(done, "accuracy", candidate=c.name) for c in done.result.candidates)
    assert after.value < before.value - 0.05
    assert "accuracy worsened (" in done.to_html("r.html", static=True).read_text()


def test_a_constant_predictor_gets_no_rank_in_the_heatmaps():
    models = {name: {"type": "recorded", "decision": name} for name in ("d", "always")}
    done = recorded(decisions(a=(5, 20), b=(9, 20)).assign(always=1), models=models)
    assert 'always<td class="quiet">not ranked' in done.to_html("r.html", static=True).read_text()
