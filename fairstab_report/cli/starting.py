"""The commands that help with a first config."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from fairstab_report.cli.terminal import say
from fairstab_report.errors import AuditError, listing, suggest
from fairstab_report.files import keep_inputs, write_files


def init(
    data: Annotated[Path | None, typer.Argument(help="A CSV, Excel or Parquet file.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The config to write.")] = Path(
        "fairstab.yaml"
    ),
    example: Annotated[
        str | None, typer.Option(help="Copy an example instead, such as demo.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="The column of true labels.")] = None,
    favorable: Annotated[str | None, typer.Option(help="The label that people want.")] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(help="A protected column, or COLUMN=PRIVILEGED. Repeat it for more."),
    ] = None,
    positive: Annotated[
        list[str] | None,
        typer.Option(
            help="The label that models detect, if not the usual one. Repeat it for more."
        ),
    ] = None,
    decision: Annotated[
        str | None, typer.Option(help="Audit this column of recorded decisions, with no training.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the config if it exists.")
    ] = False,
) -> None:
    """Write a config for a data file, or copy an example."""
    keep_inputs([data], [output])
    if output.exists() and not force:
        raise AuditError(f"{output} exists already. Give -o another name, or pass --force.")
    if example and not data:
        content = _example(example)
    elif data and not example:
        content = _for_file(
            data, output, target, favorable, group or [], positive or [], decision, sheet
        ).encode()
    else:
        raise AuditError(
            "Give either a data file or --example, as in `fairstab init --example demo`."
        )
    write_files({output: content})
    say(f"Wrote {output}. Next: fairstab run {output}")


def _example(name: str) -> bytes:
    from importlib import resources

    examples = {
        file.name.removesuffix(".yaml"): file
        for file in (resources.files("fairstab_report") / "configs").iterdir()
    }
    if name not in examples:
        raise AuditError(
            f"--example: there is none named {name!r}. {suggest(name, sorted(examples))}"
        )
    return examples[name].read_bytes()


def _ask(question: str, option: str) -> str:
    try:
        answer = input(f"{question}: ").strip()
    except EOFError:
        answer = ""
        say("")
    if not answer:
        raise AuditError(f"No answer was given. Answer the question, or pass {option}.")
    return answer


def _for_file(
    data: Path,
    output: Path,
    target: str | None,
    favorable: str | None,
    groups: list[str],
    positive: list[str],
    decision: str | None,
    sheet: str | None,
) -> str:
    from fairstab_report.cli.preview import twin_hints
    from fairstab_report.cli.scaffold import scaffold
    from fairstab_report.config.loading import load_config
    from fairstab_report.config.schema import Data
    from fairstab_report.config.yaml_text import parse_yaml
    from fairstab_report.data.checks import data_findings
    from fairstab_report.data.dataset import load_dataset
    from fairstab_report.data.header import Wanted
    from fairstab_report.data.sources import load_file
    from fairstab_report.result.findings import FindingKind

    named = [
        name for name in (target, decision, *(group.partition("=")[0] for group in groups)) if name
    ]
    table = load_file(data, Data.model_validate({"sheet": sheet}), Wanted(named)).table
    if not ((target or decision) and groups):
        say(f"Columns: {listing(table.names, 200)}")
    outcome = (
        target or decision or (target := _ask("Which column holds the true outcome", "--target"))
    )
    values = table.column(outcome, "--target").categories(outcome=True).names
    favorable = favorable or _ask(
        f"Which outcome do people want ({listing(values)})", "--favorable"
    )
    groups = groups or [
        _ask("Which columns are protected attributes (separate them with commas)", "--group")
    ]
    groups = [
        part.strip()
        for group in groups
        for part in ([group] if table.has(group) or "=" in group else group.split(","))
        if part.strip()
    ]
    write = partial(
        scaffold,
        table,
        (data, output),
        target=target,
        decision=decision,
        favorable=favorable,
        positive=positive,
        groups=groups,
        sheet=sheet,
    )
    config, _ = load_config(parse_yaml(write(person=None), output.name))
    try:
        dataset = load_dataset(config, output.parent, data)
    except AuditError as error:  # Most fixes are keys of this config, so it is still written.
        say(f"Warning: before it runs, the config needs a change. {error}", error=True)
        return write(person=None)
    for finding in data_findings(dataset, config):
        if finding.kind in (FindingKind.PERSON, FindingKind.LEAK, FindingKind.COPY):
            say(f"{finding.level.capitalize()}: {finding.text}")
    for hint in twin_hints(dataset):
        say(hint)
    return write(person=dataset.identity.column)


def schema(
    of: Annotated[
        Literal["config", "results"], typer.Argument(help="Which file to describe.")
    ] = "config",
) -> None:
    """Print the JSON Schema of a config, or of results.json."""
    from fairstab_report.config.schema import Config
    from fairstab_report.result.model import Result

    described = (Config if of == "config" else Result).model_json_schema()
    sys.stdout.write(
        json.dumps(
            {"$schema": "https://json-schema.org/draft/2020-12/schema", **described}, indent=1
        )
        + "\n"
    )
