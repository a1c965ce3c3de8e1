"""The commands that train: run and verify, and the cache that they use."""

from pathlib import Path
from typing import Annotated

import typer

from fairstab_report.cli.publishing import DatabaseUrl, Static, store_result
from fairstab_report.cli.terminal import say, show_progress
from fairstab_report.errors import AuditError

DataFile = Annotated[
    Path | None, typer.Option(help="A file that replaces the config's data source.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Cores to use. [default: all]", show_default=False)
]
CacheDir = Annotated[
    Path | None, typer.Option(help="Where scores are cached. [default: your cache folder]")
]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]


def run(
    config: Annotated[Path, typer.Argument(help="A YAML config.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to write into.")
    ] = Path("fairstab-output"),
    data: DataFile = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither read nor write the cache.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(help="The address of a Dask scheduler to train on.")
    ] = None,
    database: DatabaseUrl = None,
    static: Static = False,
    quiet: Quiet = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything and show the plan.")
    ] = False,
) -> None:
    """Write report.html, results.json and metrics.csv."""
    from fairstab_report.api import plan
    from fairstab_report.report.render import plotly_bundle
    from fairstab_report.result.findings import Severity

    if not (static or dry_run):
        plotly_bundle()
    planned = plan(
        config, data, jobs=jobs, cache=not no_cache, cache_dir=cache_dir, scheduler=scheduler
    )
    planned.check_output(output)
    from fairstab_report.cli.preview import preview, twin_hints

    if dry_run:
        say(*preview(planned.setup, jobs))
        return
    for hint in twin_hints(planned.setup.dataset):
        say(hint, error=True)
    with show_progress(quiet) as progress:
        audit = planned.run(progress)
    report = audit.save(output, static=static)
    for finding in audit.result.findings:
        if finding.level is Severity.WARNING:
            say(f"Warning: {finding.text}", error=True)
    for name, error in audit.errors.items():
        say(f"The error of {name}: {error}", error=True)
    say(*audit.verdict.split("\n"), f"Report: {report}")
    if database:
        store_result(audit.result, database)


def verify(
    report: Annotated[Path, typer.Argument(help="A report.html.")],
    config: Annotated[
        Path | None, typer.Option(help="Also check the data, and compute the audit again.")
    ] = None,
    digest: Annotated[
        str | None, typer.Option(help="The digest that you recorded earlier.")
    ] = None,
    data: DataFile = None,
    templates: Annotated[
        Path | None, typer.Option(help="The templates that made it, if not the config's.")
    ] = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Check that a report is unchanged. Exits 1 if not."""
    from fairstab_report.publish.verify import (
        digest_problems,
        input_problems,
        page_problems,
        result_problems,
        version_hints,
    )
    from fairstab_report.result.storage import digest_of, parse_result, read_audit_file

    if (data or templates) and not config:
        raise AuditError("--data and --templates are for computing it again. Pass --config too.")
    content = read_audit_file(report)
    problems = list(digest_problems(content, report.name, digest))
    say(f"Digest: {digest_of(content)}")
    if config and not problems:
        from fairstab_report.api import plan

        stored, planned = (
            parse_result(content, report.name),
            plan(config, data, jobs=jobs, cache=False),
        )
        setup = planned.setup
        problems += input_problems(
            stored, setup.dataset.source.sha256, setup.dataset.test_set_hashes, setup.config_sha256
        )
        if not problems:
            with show_progress(quiet) as progress:
                fresh = planned.run(progress).result
            problems += result_problems(stored, fresh, renamed=bool(data))
            problems += page_problems(content, stored, templates or setup.templates)
            problems += version_hints(stored, fresh) if problems else []
    if problems:
        say(*(f"FAIL: {problem}" for problem in problems))
        raise typer.Exit(1)
    say(
        "OK: the report matches its digest"
        + (" and the data, and its results and page match a fresh computation." if config else ".")
    )
    say("A digest is no signature: record it somewhere that the report's author cannot change.")


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Remove every cached score.")] = False,
    cache_dir: CacheDir = None,
) -> None:
    """Show where the score cache is, or clear it."""
    from fairstab_report.training.running.cache import Cache

    scores = Cache(cache_dir)
    if clear:
        say(f"Removed {scores.trim(0) / 1024**2:,.1f} MB from {scores.folder}")
    else:
        size = sum(path.stat().st_size for path in scores.folder.glob("*.npz"))
        say(f"{size / 1024**2:,.1f} MB in {scores.folder}")
