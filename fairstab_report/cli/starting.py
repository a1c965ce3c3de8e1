"""The commands that help with a first config."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fairstab_report.cli.terminal import say
from fairstab_report.errors import AuditError, listing, suggest
from fairstab_report.files import keep_inputs, write_files

if TYPE_CHECKING:
    from fairstab_report.cli.scaffold import Request
    from fairstab_report.data.columns import Table

# With neither labels nor decisions, the positive class is that of high scores.
SCORE_ENDS = {"high": "1", "higher": "1", "low": "0", "lower": "0"}
AMOUNT_ENDS = {"high": "higher", "low": "lower"}


def init(
    data: Annotated[Path | None, typer.Argument(help="A CSV, Excel or Parquet file.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The config to write.")] = Path(
        "fairstab.yaml"
    ),
    example: Annotated[
        str | None, typer.Option(help="Copy an example instead, such as demo.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="The column of true labels.")] = None,
    favorable: Annotated[
        str | None,
        typer.Option(help="The label that people want. For a score or an amount, high or low."),
    ] = None,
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
    score: Annotated[
        str | None, typer.Option(help="Audit this column of recorded scores, with no training.")
    ] = None,
    amount: Annotated[
        str | None, typer.Option(help="Audit this column of recorded amounts, such as prices.")
    ] = None,
    threshold: Annotated[
        str | None,
        typer.Option(help="How scores become decisions, like 0.5, at_least=5 or share=0.2."),
    ] = None,
    profile: Annotated[
        list[str] | None,
        typer.Option(
            help="Add an annex: nyc_ll144, us_four_fifths or eu_ai_act. Repeat it for more."
        ),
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
        from fairstab_report.cli.scaffold import Request

        request = Request(
            data=data,
            output=output,
            target=target,
            decision=decision,
            score=score,
            amount=amount,
            favorable=favorable,
            positive=positive or [],
            groups=group or [],
            threshold=threshold,
            profiles=profile or [],
            sheet=sheet,
        )
        content = _for_file(request).encode()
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


def _completed(request: "Request", table: "Table") -> "Request":
    """The request, with the answers to whatever it leaves out."""
    from fairstab_report.data.labels import MOST_CLASSES

    target, favorable, groups = request.target, request.favorable, request.groups
    if not (groups and (target or not request.trains)):
        say(f"Columns: {listing(table.names, 200)}")
    if request.trains and not target:
        target = _ask("Which column holds the true outcome", "--target")
    truth = table.column(target, "--target") if target else None
    many = bool(truth and truth.is_numeric and len(truth.categories().keys) > MOST_CLASSES)
    directed = favorable is None or favorable.casefold() in SCORE_ENDS
    of_classes = request.positive or request.decision or request.score
    amounts = bool(request.amount) or (many and directed and not of_classes)
    if amounts:
        favorable = favorable or _ask("Which amount do people want (lower, higher)", "--favorable")
        favorable = AMOUNT_ENDS.get(favorable.casefold(), favorable)
    elif outcome := target or request.decision:
        values = table.column(outcome, "--target").categories(outcome=True).names
        question = f"Which outcome do people want ({listing(values)})"
        favorable = favorable or _ask(question, "--favorable")
    else:
        favorable = favorable or _ask("Which score do people want (high, low)", "--favorable")
        favorable = SCORE_ENDS.get(favorable.casefold(), favorable)
    groups = groups or [
        _ask("Which columns are protected attributes (separate them with commas)", "--group")
    ]
    groups = [
        part.strip()
        for group in groups
        for part in ([group] if table.has(group) or "=" in group else group.split(","))
        if part.strip()
    ]
    return replace(request, target=target, favorable=favorable, groups=groups, amounts=amounts)


def _for_file(request: "Request") -> str:
    from fairstab_report.cli.preview import twin_hints
    from fairstab_report.cli.scaffold import scaffold
    from fairstab_report.config.loading import load_config
    from fairstab_report.config.schema import Data
    from fairstab_report.config.yaml_text import parse_yaml
    from fairstab_report.data.checks import data_findings
    from fairstab_report.data.header import Wanted
    from fairstab_report.data.loading import load_dataset
    from fairstab_report.data.sources import load_file
    from fairstab_report.result.findings import FindingKind

    named = [request.target, request.decision, request.score, request.amount]
    named += [group.partition("=")[0] for group in request.groups]
    settings = Data.model_validate({"sheet": request.sheet})
    table = load_file(request.data, settings, Wanted(list(filter(None, named)))).table
    request = _completed(request, table)
    draft = scaffold(table, request)
    config, _ = load_config(parse_yaml(draft, request.output.name))
    try:
        dataset = load_dataset(config, request.output.parent, request.data)
    except AuditError as error:  # Most fixes are keys of this config, so it is still written.
        say(f"Warning: before it runs, the config needs a change. {error}", error=True)
        return draft
    for finding in data_findings(dataset, config):
        if finding.kind in (FindingKind.PERSON, FindingKind.LEAK, FindingKind.COPY):
            say(f"{finding.level.capitalize()}: {finding.text}")
    for hint in twin_hints(dataset):
        say(hint)
    return scaffold(table, request, dataset)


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
