"""The report in real Chromium."""

import contextlib
import hashlib
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from helpers import (
    LOGISTIC,
    QUICK,
    TREE,
    cli,
    decisions,
    errors,
    example,
    people,
    recorded,
    required,
    run_audit,
)
from playwright.sync_api import sync_playwright

ODD = """<b>x</b> %{x} $x$ "q' &amp; 🙂"""
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
PHONE = 390
PRINTABLE_WIDTH = 688  # A4 less its margins, in CSS pixels. Letter is wider.


@pytest.fixture(scope="module")
def browser():
    program = required(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="module")
def report(small_audit, tmp_path_factory):
    return small_audit.to_html(tmp_path_factory.mktemp("report") / "report.html")


@contextlib.contextmanager
def opened(browser, path, width=1280, scripts=True):
    """The page, once drawn. On leaving, it must have logged nothing and asked for nothing."""
    with browser.new_context(
        viewport={"width": width, "height": 800},
        java_script_enabled=scripts,
        has_touch=width == PHONE,
        is_mobile=width == PHONE,
    ) as context:
        page, problems, address = context.new_page(), [], path.resolve().as_uri()
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request",
            lambda request: (
                request.url == address
                or request.url.startswith(("data:", "blob:"))
                or problems.append(request.url)
            ),
        )
        page.goto(address)
        if scripts and page.locator("script").count():
            page.wait_for_selector("html[data-ready]", state="attached", timeout=60_000)
        yield page
        assert problems == []


def overflow(page):
    return page.evaluate(
        "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    )


def after_scrolling(page):
    """A scroll hides the tip, and its event comes with the next frame."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def hover_text(page, figure):
    figure.scroll_into_view_if_needed()
    after_scrolling(page)
    box = figure.locator(".scatterlayer .point").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator("#tip:visible").text_content()


def printed(page, paper="A4"):
    """Each page's text, without its spaces."""
    pages = pypdf.PdfReader(io.BytesIO(page.pdf(format=paper))).pages
    return ["".join(each.extract_text().split()) for each in pages]


def test_the_first_screen_gives_the_verdict_and_the_page_is_accessible(
    browser, report, small_audit
):
    with opened(browser, report) as page:
        verdict = page.locator(".verdict")
        assert all(
            text in verdict.inner_text()
            for text in (small_audit.recommended.name, "How sure", "y = 1")
        )
        box = page.locator("table.criteria").bounding_box()
        assert box["y"] + box["height"] < 800
        assert Axe().run(page).response["violations"] == []


def test_charts_hover_and_zoom_with_no_cloud_button(browser, report):
    with opened(browser, report) as page:
        assert (
            page.locator("figure .js-plotly-plot").count()
            == page.locator("figure:visible").count()
            >= 16
        )
        assert set(
            page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
        ) == {"Zoom", "Pan", "Reset axes"}
        figure = page.locator("#tradeoffs figure").first
        assert "Accuracy: 0." in hover_text(page, figure)
        span = "figure => figure.querySelector('div.plot').layout.xaxis.range"
        before, box = figure.evaluate(span), figure.locator("div.plot").bounding_box()
        page.mouse.move(box["x"] + 150, box["y"] + 80)
        page.mouse.down()
        page.mouse.move(box["x"] + 250, box["y"] + 200, steps=3)
        page.mouse.up()
        assert np.ptp(figure.evaluate(span)) < np.ptp(before) / 2


def test_every_control_works(browser, report, small_audit):
    with opened(browser, report) as page:
        table = page.locator("#ranking table").nth(1)
        table.get_by_role("button", name="C3").click()
        values = [
            float(text.split()[0])
            for text in table.locator("tbody td:nth-child(4)").all_inner_texts()
        ]
        assert values == sorted(values)

        verdict, passing = (
            page.locator("#verdict").inner_text(),
            page.locator("#what-if-passing li"),
        )
        recorded_passing = small_audit.ranking.query("tier < 3").candidate.tolist()
        assert passing.all_inner_texts() == recorded_passing
        page.get_by_label("C3 Label stability: minimum", exact=True).fill("0")
        assert passing.count() > len(recorded_passing)
        page.get_by_label("C1 Accuracy: minimum, slider").press("End")
        assert passing.count() == 0
        assert page.locator("#verdict").inner_text() == verdict
        page.click("#what-if-reset")
        assert passing.all_inner_texts() == recorded_passing

        for name, value in (("candidate", "tree"), ("attribute", "race"), ("metric", "jitter")):
            page.select_option(f"#choose-{name}", value)
        expected = [
            f.value
            for attribute in ("overall", "race")
            for f in small_audit.result.figures("tree", "jitter", attribute)
        ]
        assert page.evaluate("document.querySelector('#explorer .plot').data[0].x") == expected
        assert page.locator("details[open] summary").all_inner_texts() == ["tree"]
        assert page.locator("details[open] tr[data-attribute=sex]:visible").count() == 0

        small_audit.save("out", static=True)
        with page.expect_download() as download:
            page.click("#download-json")
        download.value.save_as(download.value.suggested_filename)
        assert Path("results.json").read_bytes() == Path("out/results.json").read_bytes()


def test_it_is_complete_without_scripts(browser, report):
    with opened(browser, report, scripts=False) as page:
        assert (
            page.locator("figure .drawing svg:visible").count()
            == page.locator("figure:visible").count()
            >= 16
        )
        assert page.locator(".control:visible").count() == 0


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_print_has_every_chart_and_table_and_repeats_headers(browser, report, small_audit, paper):
    with opened(browser, report) as page:
        tick = page.locator("#funnel svg text", has_text="C1 + C2 + C3 + C4").first.text_content()
        page.select_option("#choose-candidate", "tree")  # Looking at another changes no page.
        pages = printed(page, paper)
    text, result = "".join(pages), small_audit.result
    assert text.count("".join(tick.split())) == 2  # in the chart, and in its table
    assert text.count("Ratesbygroup") == 1
    assert f"Group{result.subject}People".replace(" ", "") in text
    assert "Whatif" not in text
    assert all(f"Smallaudit{result.provenance.created[:10]}" in each for each in pages)
    small_audit.save("out", static=True)
    (signed,) = (each for each in pages if "Approver" in each)
    assert hashlib.sha256(Path("out/results.json").read_bytes()).hexdigest() in signed


def test_the_demo_prints_on_fourteen_pages(browser):
    done = run_audit(example("demo"), evaluation={"splits": 2, "members": 4})
    with opened(browser, done.to_html("demo.html", static=True)) as page:
        for paper in ("A4", "Letter"):
            assert ["Approver" in each for each in printed(page, paper)].index(True) < 14


def test_what_if_reads_limits_strictly_and_its_block_gives_its_answer(browser):
    frame = errors(a=(100, 1000, 1000), b=(30, 1000, 900)).rename(columns={"g": "no"})
    frame["even"] = frame.y * (frame.index % 4 > 0)
    config = {
        "data": {"target": "y"},
        "groups": ["no"],
        "models": {name: {"type": "recorded", "decision": name} for name in ("d", "even")},
        "criteria": [
            {"metric": "accuracy", "min": 0.9},
            {"metric": "fnr_difference", "min": -0.05, "max": 0.05},
        ],
    }
    with opened(browser, run_audit(config, frame).to_html("r.html")) as page:
        passing, said = page.locator("#what-if-passing li"), page.locator("#what-if-count")
        least = page.get_by_label("C2 False negative rate difference by no: minimum", exact=True)

        def answer():
            block = yaml.safe_load(page.locator("#what-if-config").inner_text())
            again = run_audit(config | block, frame).ranking.query("tier < 3")
            assert sorted(passing.all_inner_texts()) == sorted(again.candidate)
            return sorted(again.candidate)

        assert answer() == []
        least.fill("\u22120.06")
        assert answer() == []
        least.fill("\u22120.08")  # The gap of d is 0.03 - 0.1.
        assert answer() == ["d"]
        least.press("ArrowUp")
        assert -0.08 < float(least.input_value()) <= -0.07
        for text in ("-0,08", "--1", "1e999", "0.06"):
            least.fill(text)
            assert said.inner_text().startswith("No answer. C2")
            assert not passing.count()
            assert page.locator("#what-if-config").is_hidden()
        page.click("#what-if-reset")
        page.get_by_role("checkbox", name="C1").uncheck()
        assert answer() == ["even"]


def test_sorting_goes_by_the_value_where_the_text_is_the_same(browser):
    done = recorded(decisions(a=(5002, 10_000), b=(5003, 10_000), c=(5001, 10_000)))
    with opened(browser, done.to_html("r.html")) as page:
        table = page.locator("#subgroups table").first
        table.get_by_role("button", name="Selection rate").click()
        heads = table.locator("tbody th").all_inner_texts()
        assert [head for head in heads if head != "Everyone"] == ["g: c", "g: a", "g: b"]


def test_choosing_a_candidate_brings_its_charts_and_tables_into_view(browser, report):
    with opened(browser, report) as page:
        page.locator("#ranking").get_by_role("link", name="tree", exact=True).click()
        assert page.input_value("#choose-candidate") == "tree"
        assert 0 <= page.locator("#explorer").bounding_box()["y"] + 1 < 50
        assert page.locator("details[data-candidate=tree] table").first.bounding_box()["y"] < 800


def test_on_a_phone_a_swipe_scrolls_and_charts_and_tips_fit(browser):
    with opened(browser, crowded().to_html("crowded.html"), width=PHONE) as page:
        areas = page.locator(".nsewdrag").evaluate_all("all => all.map(a => a.width.baseVal.value)")
        assert min(areas) > PHONE / 3
        figure = page.locator("#subgroups figure").first
        point = figure.locator(".scatterlayer .point").nth(5)
        point.evaluate("point => point.scrollIntoView({block: 'center'})")
        after_scrolling(page)
        box = point.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.touchscreen.tap(x, y)
        tip = page.locator("#tip:visible").bounding_box()
        assert 0 <= tip["x"] < tip["x"] + tip["width"] <= PHONE
        assert "g: 005W" in page.inner_text("#tip")

        state = "figure => [scrollY, figure.querySelector('.plot').layout.xaxis.range]"
        before, touch = figure.evaluate(state), page.context.new_cdp_session(page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
            at = [] if kind == "touchEnd" else [{"x": x - 3 * step, "y": y - 30 * step}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": at})
        page.wait_for_function(f"() => scrollY > {before[0] + 80}")
        assert figure.evaluate(state)[1] == before[1]

        # In one call, since the page still glides after the swipe.
        scrolled, offsets = page.locator("#subgroups .scroll").first.evaluate(
            """frame => {
                frame.scrollTo(300, 900);
                const [own, heading, name] = [
                    frame,
                    frame.querySelector("thead th:last-child"),
                    frame.querySelector("tbody th"),
                ].map(part => part.getBoundingClientRect());
                return [[frame.scrollLeft, frame.scrollTop], [name.x - own.x, heading.y - own.y]];
            }"""
        )
        assert min(scrolled) > 50
        assert offsets == pytest.approx([0, 0], abs=1)


def test_markup_in_names_appears_as_typed(browser):
    frame = (
        people().rename(columns={"sex": ODD, "pay": ODD + "!"}).replace({"f": ODD, "m": "2020-01"})
    )
    repair = [{"type": "disparate_impact_remover", "group": ODD}]
    done = run_audit(
        QUICK,
        frame,
        title=ODD,
        groups=[ODD],
        models={ODD: LOGISTIC["lr"]} | TREE,
        interventions=repair,
    )
    with opened(browser, done.to_html("odd.html")) as page:
        assert page.title() == page.locator("h1").inner_text() == ODD
        assert (
            page.locator("b", has_text="x")
            .filter(has_not_text=" ")
            .filter(has_not_text="tree")
            .count()
            == 0
        )
        assert f"{ODD}: {ODD}" in page.locator("#data").inner_text()
        assert f"{ODD}!" in page.locator("#data").inner_text()
        assert ODD in page.locator("#families .ytick").all_text_contents()
        assert hover_text(page, page.locator("#families figure").first).startswith(
            ODD + "\nLabel stability"
        )
        assert f"{ODD}: 2020-01" in page.locator("#explorer .ytick").all_text_contents()


def crowded():
    """Many candidates and groups, all with 80-character names."""
    random = np.random.default_rng(0)
    names = [f"{at:03}".ljust(80, "W") for at in range(40)]
    frame = pd.DataFrame({"g": random.choice(names, 2000), "y": random.integers(2, size=2000)})
    frame = frame.assign(**{name: frame.y ^ (random.random(2000) < 0.2) for name in names[:12]})
    return recorded(
        frame,
        title=names[0],
        models={name: {"type": "recorded", "decision": name} for name in names[:12]},
        profiles=["us_four_fifths"],
    )


def test_nothing_scrolls_sideways_on_a_phone_or_is_clipped_in_print(browser, report):
    for path in (report, crowded().to_html("crowded.html")):
        with opened(browser, path, width=PHONE) as page:
            assert overflow(page) == 0
        with opened(browser, path, width=980) as page:
            assert overflow(page) == 0
            page.set_viewport_size({"width": PRINTABLE_WIDTH, "height": 800})
            page.emulate_media(media="print")
            assert overflow(page) == 0


def test_a_long_table_repeats_its_header_on_each_page(browser):
    done = recorded(decisions(**{f"group {at}": (5 + at % 3, 12) for at in range(70)}))
    with opened(browser, done.to_html("long.html")) as page:
        pages = printed(page)
    assert sum("GroupmPeopleSelectionrate" in text for text in pages) >= 2


def test_the_index_and_the_diff_are_accessible(browser):
    for folder, hits in (("site/a", 500), ("site/b", 300)):
        recorded(decisions(a=(hits, 1000), b=(550, 1100))).save(folder, static=True)
    cli("index", "site")
    cli("diff", "site/a", "site/b", "-o", "diff.html")
    for path in ("site/index.html", "diff.html"):
        with opened(browser, Path(path), width=PHONE) as page:
            assert overflow(page) == 0
            assert Axe().run(page).response["violations"] == []


def test_the_what_if_block_keeps_the_objective_and_a_further_test_set_counts(browser):
    frame = errors(a=(100, 2000, 2000), b=(100, 2000, 2000))
    errors(a=(100, 2000, 2000), b=(900, 2000, 2000)).assign(e=frame.d).to_csv("n.csv", index=False)
    config = {
        "data": {"target": "y", "test_sets": {"next": "n.csv"}},
        "groups": ["g"],
        "models": {name: {"type": "recorded", "decision": name} for name in "de"},
    }
    first = run_audit(config, frame := frame.assign(e=frame.d))
    with opened(browser, first.to_html("r.html")) as page:
        assert page.locator("#what-if-passing li").all_inner_texts() == ["e"]
        assert "d (not on next)" in page.locator("#what-if-count").inner_text()
        block = yaml.safe_load(page.locator("#what-if-config").inner_text())
    again = run_audit(config | block, frame).result
    assert again.selection.objective == first.result.selection.objective == "balanced_accuracy"
