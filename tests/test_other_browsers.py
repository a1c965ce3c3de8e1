"""The report in real Firefox and WebKit, through WebDriver."""

import base64
import contextlib
import io
import os
import shutil
import subprocess
import unicodedata
from collections import Counter

import pypdf
import pytest
from helpers import required
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.ui import Select, WebDriverWait

# geckodriver turns off updates and telemetry. Offline, Firefox fetches nothing else either.
OFFLINE = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}
ON_PAPER = """return [...document.querySelectorAll(
    'main :is(h2, h3, p, li, dd, caption, tbody tr, figcaption, .drawing text)'
)].filter(e => !e.closest('.control, details:not(.in-full)')).map(e => e.textContent)"""


def program(name):
    """Given a driver's path, Selenium downloads nothing."""
    return required(shutil.which(name), name)


@contextlib.contextmanager
def firefox(env):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or program("firefox")
    options.add_argument("-headless")
    options.preferences.update(OFFLINE)
    service = webdriver.FirefoxService(program("geckodriver"), env=env)
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextlib.contextmanager
def webkit(env):
    """WebKitGTK has no headless mode, so it gets a screen of its own."""
    path = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            env = env | {"DISPLAY": f":{int(screen.stdout.readline())}", "GDK_BACKEND": "x11"}
            with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(path, env=env)) as driver:
                yield driver
        finally:
            screen.terminate()


@pytest.fixture(scope="module", params=[firefox, webkit])
def page(request, small_audit, tmp_path_factory):
    home = tmp_path_factory.mktemp("browser")
    with request.param(os.environ | {"HOME": str(home)}) as driver:
        driver.set_window_size(1280, 900)
        driver.get(small_audit.to_html(home / "report.html").as_uri())
        until(driver, "document.querySelector('html[data-ready]')")
        yield driver


def until(page, condition):
    WebDriverWait(page, 60, 0.1).until(
        lambda _: page.execute_script(f"return {condition}"), condition
    )


def every(page, selector):
    return page.find_elements("css selector", selector)


def reach(page, selector):
    element = page.find_element("css selector", selector)
    scroll = "arguments[0].scrollIntoView({block: 'center'}); setTimeout(arguments[1], 200)"
    page.execute_async_script(scroll, element)
    return element


def bare(text):
    """Without spaces or ligatures."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def test_every_figure_is_plotted_and_a_point_has_a_tip(page):
    figures = [figure for figure in every(page, "figure") if figure.is_displayed()]
    assert len(figures) >= 16
    assert all(every(figure, ".js-plotly-plot .trace .point") for figure in figures)
    point = reach(page, "#tradeoffs .scatterlayer .point")
    # WebKit's driver will not move to an element of an SVG, so it is given the place.
    box = page.execute_script("return arguments[0].getBoundingClientRect()", point)
    actions = ActionBuilder(page)
    actions.pointer_action.move_to_location(
        box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    )
    actions.perform()
    until(page, "!document.getElementById('tip').hidden")
    assert "Accuracy: 0." in every(page, "#tip")[0].text


def test_a_table_sorts_both_ways(page):
    table = "#ranking > :nth-child(2 of .scroll)"
    for descending in (False, True):
        reach(page, f"{table} th:nth-child(4) button").click()
        values = [float(cell.text.split()[0]) for cell in every(page, f"{table} td:nth-child(4)")]
        assert len(set(values)) > 1
        assert values == sorted(values, reverse=descending)


def test_what_if_reads_a_minus_sign_and_drops_a_criterion(page, small_audit):
    def passing():
        return [item.text for item in every(page, "#what-if-passing li")]

    recorded = small_audit.ranking.query("tier < 3").candidate.tolist()
    assert passing() == recorded
    box = reach(page, "[data-id=C3] [type=text][name=min]")
    box.clear()
    box.send_keys("\u22120.5")
    assert "min: -0.5" in every(page, "#what-if-config")[0].text
    relaxed = passing()
    assert set(relaxed) > set(recorded)
    reach(page, "#what-if-reset").click()
    assert passing() == recorded
    reach(page, "[data-id=C3] [type=checkbox]").click()
    assert passing() == relaxed


def test_choosing_a_candidate_shows_its_figures(page, small_audit):
    for name, value in (("candidate", "tree"), ("attribute", "race"), ("metric", "jitter")):
        Select(reach(page, f"#choose-{name}")).select_by_value(value)
    figures = small_audit.result.figures
    expected = [f.value for by in ("overall", "race") for f in figures("tree", "jitter", by)]
    drawn = page.execute_script("return document.querySelector('#explorer .plot').data[0].x")
    assert drawn == pytest.approx(expected)
    assert [each.text for each in every(page, "details[open] summary")] == ["tree"]


def test_nothing_scrolls_sideways_in_the_narrowest_window(page):
    page.set_window_size(320, 900)  # Each browser stops at its own least width.
    until(page, "innerWidth <= 500")
    until(page, "document.documentElement.scrollWidth == document.documentElement.clientWidth")
    page.set_window_size(1280, 900)


def test_print_loses_nothing_and_heads_every_page(page, small_audit):
    if page.name != "firefox":
        pytest.skip("WebKit's driver cannot print")
    options = PrintOptions()
    options.page_width, options.page_height, options.shrink_to_fit = 21.0, 29.7, False
    document = pypdf.PdfReader(io.BytesIO(base64.b64decode(page.print_page(options))))
    pages = [bare(each.extract_text()) for each in document.pages]
    heading = f"Smallaudit{small_audit.result.provenance.created[:10]}"
    assert all(heading in each for each in pages)
    text = "".join(pages)
    wanted = Counter(map(bare, page.execute_script(ON_PAPER)))
    assert len(wanted) > 200
    assert [each for each, times in wanted.items() if text.count(each) < times] == []
    (signed,) = (each for each in pages if "Approver" in each)
    assert "Sign-offAuditSmallaudit" in signed
