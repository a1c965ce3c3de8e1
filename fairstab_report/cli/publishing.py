"""The commands that read a finished audit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairstab_report.cli.terminal import say
from fairstab_report.errors import AuditError
from fairstab_report.files import write_files

if TYPE_CHECKING:
    from fairstab_report.result.model import Result

Stored = Annotated[Path, typer.Argument(help="A results.json or a report.html.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The HTML file to write.")]
Static = Annotated[bool, typer.Option("--static", help="Leave scripts out of the report.")]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="FAIRSTAB_DATABASE",
        metavar="URL",
        help="A SQLAlchemy URL to store the audit at.",
    ),
]


def render(
    result: Stored,
    output: Output = None,
    static: Static = False,
    templates: Annotated[
        Path | None, typer.Option(help="A folder of templates that replace built-in ones.")
    ] = None,
) -> None:
    """Render the report again, without training."""
    from fairstab_report.api import load
    from fairstab_report.result.storage import result_file

    if output is None:
        report = (
            result if result.suffix == ".html" else result_file(result).with_name("report.html")
        )
        output = report.with_suffix(".rendered.html") if report.exists() else report
    say(f"Report: {load(result).to_html(output, static=static, templates=templates)}")


def check(
    result: Stored,
    model: Annotated[
        str | None,
        typer.Option(help="The candidate to check. [default: the incumbent, else the first]"),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on every inconclusive criterion.")
    ] = False,
    baseline: Annotated[
        Path | None,
        typer.Option(help="Also fail on a worsening or lost coverage since this audit."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here.")] = None,
    summary: Annotated[Path | None, typer.Option(help="Write a Markdown summary here.")] = None,
) -> None:
    """Gate a CI job: exit 1 unless the model meets the criteria."""
    from fairstab_report.publish.gate import run_gate
    from fairstab_report.publish.gate_files import to_junit, to_markdown
    from fairstab_report.publish.replacing import JUNIT, SUMMARY, keep_audits
    from fairstab_report.result.storage import load_result

    keep_audits([result, baseline], {JUNIT: junit, SUMMARY: summary})
    gate = run_gate(
        load_result(result),
        model,
        strict=strict,
        baseline=load_result(baseline) if baseline else None,
    )
    write_files(
        {path: write(gate) for path, write in ((junit, to_junit), (summary, to_markdown)) if path}
    )
    say(
        *(f"{'pass' if c.passed else 'FAIL'}  {c.name}: {c.kind}. {c.detail}" for c in gate.checks),
        *(f"note  {note}" for note in gate.notes),
        gate.headline,
    )
    raise typer.Exit(0 if gate.passed else 1)


def diff(old: Stored, new: Stored, output: Output = None) -> None:
    """Show what changed between two audits."""
    from fairstab_report.publish.diff import compare, diff_lines, diff_page
    from fairstab_report.publish.replacing import PAGE, keep_audits
    from fairstab_report.result.storage import load_result

    keep_audits([old, new], {PAGE: output})
    before, after = load_result(old), load_result(new)
    tables = compare(before, after)
    say(*diff_lines(tables))
    if output:
        write_files({output: diff_page(before, after, tables)})
        say(f"Page: {output}")


def index(
    folder: Annotated[Path, typer.Argument(help="A folder with audits anywhere below it.")],
) -> None:
    """Write index.html for a folder of audits."""
    from fairstab_report.publish.index import write_index

    page, listed, unreadable = write_index(folder)
    for message in unreadable:
        say(f"Warning: {message}", error=True)
    say(f"Index of {listed}: {page}")


def store(result: Stored, database: DatabaseUrl = None) -> None:
    """Store a finished audit in a database."""
    from fairstab_report.result.storage import load_result

    if not database:
        raise AuditError("No database is given. Pass --database, or set FAIRSTAB_DATABASE.")
    store_result(load_result(result), database)


def store_result(result: "Result", url: str) -> None:
    from fairstab_report.publish import database

    say(
        f"{'Stored' if database.store(result, url) else 'Already stored'} in the database as "
        f"{result.audit_id}"
    )
