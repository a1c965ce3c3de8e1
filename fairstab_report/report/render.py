"""Assembles report.html."""

import hashlib
import json
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import jinja2
from markupsafe import Markup

from fairstab_report.errors import AuditError, describe
from fairstab_report.report.charts import Chart
from fairstab_report.report.page import asset, environment, plain, security_policy
from fairstab_report.report.sections import (
    annexes,
    data,
    families,
    first_screen,
    funnel,
    further,
    method,
    provenance,
    ranking,
    search,
    segments,
    shares,
    subgroups,
    sweep,
    tradeoffs,
    trials,
)
from fairstab_report.report.svg import Drawing
from fairstab_report.report.what_if import adjustable
from fairstab_report.result.model import Result
from fairstab_report.result.storage import pack, seal, to_json


@dataclass(frozen=True)
class Section:
    """`build` gives templates/sections/<id>.html a dataclass, or None to leave the section out."""

    id: str
    title: str
    build: Callable[[Result], object | None]


SECTIONS = (
    Section("verdict", "Verdict", first_screen.build),
    Section("ranking", "Ranked recommendations", ranking.build),
    Section("further", "Further test sets", further.build),
    Section("search", "Search for a better model", search.build),
    Section("funnel", "Selection funnel", funnel.build),
    Section("tradeoffs", "Trade-offs", tradeoffs.build),
    Section("sweep", "Intervention sweep", sweep.build),
    Section("families", "Model families", families.build),
    Section("shares", "Other cut-offs", shares.build),
    Section("segments", "Segments and controls", segments.build),
    Section("subgroups", "Subgroup tables", subgroups.build),
    Section("data", "Data", data.build),
    Section("method", "Method and glossary", method.build),
    Section("provenance", "Provenance and sign-off", provenance.build),
    Section("trials", "Annex: every trial", trials.build),
    Section("annexes", "Review annexes", annexes.build),
)
SCRIPTS = ("common", "tables", "what_if", "charts", "explorer", "start")


@cache
def plotly_bundle() -> Future[tuple[bytes, str]]:
    """plotly.js as it is and packed. Packing takes a moment, so a caller may start it early."""

    def read() -> tuple[bytes, str]:
        script = (resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes()
        return script, pack(script)

    return ThreadPoolExecutor(1).submit(read)


def render_report(result: Result, *, static: bool = False, templates: Path | None = None) -> bytes:
    bundle = None if static else plotly_bundle()
    sections = [(section, content) for section in SECTIONS if (content := section.build(result))]
    drawings: list[Drawing] = []

    def draw(chart: Chart) -> tuple[Drawing, int]:
        drawings.append(Drawing(chart))
        return drawings[-1], len(drawings) - 1

    stored = to_json(result)
    context: dict[str, object] = {
        "draw": draw,
        "result": plain(result) if templates else result,
        "title": result.title,
        "sections": plain(sections) if templates else sections,
        "interactive": not static,
        "packed_results": pack(stored),
        "results_sha256": hashlib.sha256(stored).hexdigest(),
        "what_if": [] if static else adjustable(result),
    }
    if bundle:
        script = "".join(asset(f"scripts/{name}.js") for name in SCRIPTS)
        plotly, packed_plotly = bundle.result()
        context |= {
            "policy": security_policy([script.encode(), plotly]),
            "script": Markup(script),
            "licence": _plotly_notice(plotly),
            "packed_plotly": packed_plotly,
            "pack_charts": lambda: pack(
                json.dumps([_for_plotly(drawing) for drawing in drawings]).encode()
            ),
        }
    try:
        return seal(environment(templates).get_template("report.html").render(context).encode())
    except jinja2.TemplateError as error:
        raise AuditError(
            f"A template cannot be rendered: {describe(error)}. Correct it."
        ) from error


def _plotly_notice(script: bytes) -> str:
    """The comment that heads plotly.js, and the terms that it names."""
    header = script.partition(b"*/")[0].decode().replace("/*", "").replace("*", "")
    read = metadata.distribution("plotly").read_text
    terms = read("licenses/LICENSE.txt") or read("LICENSE.txt") or ""
    lines = filter(None, (line.strip(" .") for line in header.splitlines()))
    return f"Charts are drawn by {'. '.join(lines)}. {''.join(terms.partition('Permission')[1:])}"


def _for_plotly(drawing: Drawing) -> dict[str, object]:
    chart = drawing.chart
    return {
        "x": vars(chart.x),
        "y": vars(chart.y),
        "series": [
            vars(each) | {"points": [vars(p) for p in each.points], "joined": each.joined}
            for each in chart.series
        ],
        "region": chart.region,
        "tags": drawing.tags,
        "box": {
            k: getattr(drawing, k) for k in ("width", "height", "left", "right", "top", "bottom")
        },
    }
