"""A static index page for a folder of audits."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fairstab_report.errors import AuditError
from fairstab_report.files import write_files
from fairstab_report.report.charts import (
    COLOURS,
    Axis,
    Chart,
    Point,
    Series,
    make_chart,
    thinned,
)
from fairstab_report.report.decisions import costs_words
from fairstab_report.report.page import environment
from fairstab_report.report.standings import VERDICT_STATUS, VERDICT_WORDS
from fairstab_report.report.tables import Cell, PageTable, TableRow, headings, in_parts
from fairstab_report.report.verdict import headline
from fairstab_report.report.wording import interval, notes, number, where
from fairstab_report.report.yardsticks import Yardstick, criterion_yardsticks
from fairstab_report.result.figures import Figure
from fairstab_report.result.metrics import Accepted
from fairstab_report.result.model import Result
from fairstab_report.result.storage import DIGEST, parse_result, read_audit_file

MARKER = b'id="fairstab-index"'
MOST_DATES = 4


@dataclass(frozen=True)
class Listed:
    """The little that the index keeps of one audit."""

    title: str
    created: str
    row: TableRow
    model: str
    trends: dict[str, "Mark"]


class Mark(NamedTuple):
    """A criterion's deciding figure, the group that it is of, and the range."""

    figure: Figure | None
    group: str
    accepted: Accepted


def write_index(folder: Path) -> tuple[Path, int, list[str]]:
    """Returns the page, the number of audits on it, and what could not be read."""
    page = folder / "index.html"
    if page.is_file() and MARKER not in read_audit_file(page):
        raise AuditError(
            f"{page} is not an index made by fairstab, so it is kept. Move it, or index another "
            "folder."
        )
    unreadable: list[str] = []
    audits = sorted(_find(folder, unreadable), key=lambda audit: audit.created)
    if not audits:
        raise AuditError(
            f"{folder} holds no readable report.html or results.json. Give a folder of audits."
        )
    titles = dict.fromkeys(audit.title for audit in reversed(audits))
    histories = {title: [audit for audit in audits if audit.title == title] for title in titles}
    columns = [
        Cell(text, style="left")
        for text in ("Audit", "Date (UTC)", "Verdict", "Model under review")
    ]
    content = (
        environment()
        .get_template("index.html")
        .render(
            title="Model audits",
            audits=PageTable(
                "Audits, newest first", columns, [audit.row for audit in reversed(audits)], "text"
            ),
            trends={
                title: (list(_trends(history)), _trend_tables(history))
                for title, history in histories.items()
                if len(history) > 1
            },
            unreadable=unreadable,
        )
    )
    write_files({page: content.encode()})
    return page, len(audits), unreadable


def _find(folder: Path, unreadable: list[str]) -> Iterator[Listed]:
    """Every audit once, however many copies there are, by its report where it has one."""
    seen = set()
    pages = sorted(folder.rglob("*.html"), key=lambda path: (path.name != "report.html", path))
    for path in [*pages, *sorted(folder.rglob("results.json"))]:
        place = path.relative_to(folder).as_posix()
        if path.suffix == ".json" and path.with_name("report.html").exists():
            continue
        try:
            content = read_audit_file(path)
        except AuditError:  # Its message has the whole path.
            unreadable.append(f"{place} cannot be read, or is too large.")
            continue
        if not (path.name in ("results.json", "report.html") or DIGEST.search(content)):
            continue
        try:
            result = parse_result(content, place)
        except AuditError as error:
            unreadable.append(str(error))
            continue
        if (key := (result.audit_id, result.provenance.created)) not in seen:
            seen.add(key)
            yield _listed(result, place)


def _listed(result: Result, place: str) -> Listed:
    cells = [
        Cell(result.provenance.created[:16].replace("T", " ")),
        Cell(headline(result)),
        Cell(
            result.subject,
            status=VERDICT_STATUS[result.verdict],
            word=VERDICT_WORDS[result.verdict],
        ),
    ]
    trends = {}
    for yardstick in criterion_yardsticks(result):
        figure = yardstick.figure(result.subject)
        group = where(result, figure) if figure else ""
        trends[_trend_title(yardstick)] = Mark(figure, group, yardstick.shaded)
    return Listed(
        result.title,
        result.provenance.created,
        TableRow(Cell(result.title, place, link=quote(place)), cells),
        result.subject,
        trends,
    )


def _trend_title(yardstick: Yardstick) -> str:
    """Audits are joined by it, so a cost is never followed across other costs."""
    if yardstick.metric.priced:
        return f"{yardstick.title}, with {costs_words(yardstick.result)}"
    return yardstick.title


def _trends(history: list[Listed]) -> Iterator[Chart]:
    ticks = thinned([(at, audit.created[:10]) for at, audit in enumerate(history)], MOST_DATES)
    margin = 0.15 * len(history)
    axis = Axis("Audits in order of date", (-margin, len(history) - 1 + margin), ticks)
    for label, (*_, accepted) in history[-1].trends.items():
        figures = [
            (at, each.trends[label].figure)
            for at, each in enumerate(history)
            if label in each.trends
        ]
        points = [
            Point(at, f.value, "", y_span=f.limits)
            for at, f in figures
            if f and f.value is not None
        ]
        if chart := make_chart(
            label, [Series("", COLOURS[0], "circle", "line", points)], axis, "", y_range=accepted
        ):
            yield chart


def _trend_tables(history: list[Listed]) -> list[PageTable]:
    """The points of the charts. The worst group, and the model, may differ from one to the next."""

    def cell(mark: Mark | None) -> Cell:
        if mark is None or mark.figure is None:
            return Cell("no value" if mark else "not checked", style="quiet")
        return Cell(number(mark.figure.value), notes(interval(mark.figure), mark.group))

    labels = list(history[-1].trends)
    rows = [
        TableRow(
            Cell(audit.created[:10], audit.model), [cell(audit.trends.get(each)) for each in labels]
        )
        for audit in history
    ]
    return in_parts(PageTable("The figures", headings("Audit and model", *labels), rows))
