"""The commands that train: run and verify, and the cache that they use."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairstab_report.cli.publishing import DatabaseUrl, Static, store_result
from fairstab_report.cli.terminal import say, show_progress
from fairstab_report.errors import AuditError

if TYPE_CHECKING:
    from fairstab_report.auditing.setup import Setup

Data = Annotated[Path | None, typer.Option(help="A file that replaces the config's data source.")]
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
    data: Data = None,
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
    from fairstab_report.api import Audit
    from fairstab_report.report.render import plotly_bundle

    if not (static or dry_run):
        plotly_bundle()
    from fairstab_report.auditing.run import Resources, run_audit
    from fairstab_report.auditing.setup import prepare

    setup = prepare(config, data)
    _check_output(
        output,
        setup,
        [config, data or config.parent / (setup.config.data.path or "")],
        cache_dir,
        no_cache,
    )
    if dry_run:
        from fairstab_report.auditing.preview import preview

        say("\n".join(preview(setup, jobs)))
        return
    with show_progress(quiet) as progress:
        audit = Audit(
            run_audit(setup, Resources(jobs, not no_cache, cache_dir, scheduler, progress)), setup
        )
    report = audit.save(output, static=static)
    try:
        if database:
            store_result(audit.result, database)
    except AuditError as error:  # The report is written, so the run has succeeded.
        say(f"Warning: {error}", error=True)
    for finding in audit.result.findings:
        if finding.level == "warning":
            say(f"Warning: {finding.text}", error=True)
    say(f"{audit.verdict}\nReport: {report}")


def _check_output(
    output: Path, setup: "Setup", inputs: list[Path], cache_dir: Path | None, no_cache: bool
) -> None:
    from fairstab_report.api import OUTPUT_FILES
    from fairstab_report.training.cache import Cache

    folder = output.resolve()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise AuditError(
            f"Cannot write into {output}: {existing} is not a folder that you can write to. "
            "Change -o."
        )
    for path in [
        *inputs,
        *(inputs[0].parent / name for name in setup.config.data.test_sets.values()),
    ]:
        if path.resolve() in [folder / name for name in OUTPUT_FILES]:
            raise AuditError(f"The output would replace the input {path}. Give -o another folder.")
    if setup.trained and not no_cache and Cache(cache_dir).folder.resolve().is_relative_to(folder):
        raise AuditError(
            f"The cache holds each person's scores, and would be published with {output}. "
            "Give -o a folder of its own, or pass --cache-dir or --no-cache."
        )


def verify(
    report: Annotated[Path, typer.Argument(help="A report.html.")],
    config: Annotated[
        Path | None, typer.Option(help="Also check the data, and compute the audit again.")
    ] = None,
    digest: Annotated[
        str | None, typer.Option(help="The digest that you recorded earlier.")
    ] = None,
    data: Data = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Check that a report is unchanged. Exits 1 if not."""
    from fairstab_report.publish.verify import digest_problems, input_problems, result_problems
    from fairstab_report.result.storage import digest_of, parse_result, read_audit_file

    if data and not config:
        raise AuditError("--data is read as the config says. Pass --config too.")
    content = read_audit_file(report)
    problems = list(digest_problems(content, report.name, digest))
    say(f"Digest: {digest_of(content)}")
    if config and not problems:
        from fairstab_report.auditing.run import Resources, run_audit
        from fairstab_report.auditing.setup import prepare

        stored, setup = parse_result(content, report.name), prepare(config, data)
        problems += input_problems(
            stored, setup.dataset.source.sha256, setup.dataset.test_set_hashes, setup.config_sha256
        )
        if not problems:
            with show_progress(quiet) as progress:
                problems += result_problems(
                    stored, run_audit(setup, Resources(jobs, cache=False, progress=progress))
                )
    if problems:
        say("\n".join(f"FAIL: {problem}" for problem in problems))
        raise typer.Exit(1)
    say(
        "OK: the report matches its digest"
        + (", the data and a fresh computation." if config else ".")
    )
    say("A digest is no signature: record it somewhere that the report's author cannot change.")


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Remove every cached score.")] = False,
    cache_dir: CacheDir = None,
) -> None:
    """Show where the score cache is, or clear it."""
    from fairstab_report.training.cache import Cache

    scores = Cache(cache_dir)
    if clear:
        say(f"Removed {scores.trim(0) / 1024**2:,.1f} MB from {scores.folder}")
    else:
        say(
            f"{sum(path.stat().st_size for path in scores.folder.glob('*.npz')) / 1024**2:,.1f} "
            f"MB in {scores.folder}"
        )
