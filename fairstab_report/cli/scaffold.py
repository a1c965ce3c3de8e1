"""Writes a first config for a data file."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairstab_report.catalog.declarations import Need
from fairstab_report.catalog.metrics import METRICS, describe_metrics
from fairstab_report.config.loading import load_config
from fairstab_report.config.schema import Config, Evaluation, Group
from fairstab_report.config.yaml_text import parse_yaml, yaml_line
from fairstab_report.data.attributes import without_unknowns
from fairstab_report.data.columns import Table
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.outcome import Basis
from fairstab_report.data.outcomes import outcome_of
from fairstab_report.data.splits import can_search
from fairstab_report.data.values import TRUTH, name_key, value_key
from fairstab_report.errors import AuditError
from fairstab_report.report.annexes.local_law_144 import named_kinds
from fairstab_report.result.rules import rounded_share
from fairstab_report.selection.criteria import objective_of

# A numeric attribute with more values than this is put into bins.
FEW_VALUES = 12
AGE_BINS = (25, 60)
# A label that fewer have is rare: a model's own `predict` would seldom give it.
RARE = 0.2

# Six splits leave the search a quarter of the people, and this allows for luck.
SEARCH_ROOM = 6

# A large table gets fewer splits: the fewest, from three up, that test so many people.
FEWEST_SPLITS, ENOUGH_TESTED = 3, 15_000

LOGISTIC = "logistic regression: {type: logistic_regression, params: {max_iter: 1000}}"
LINEAR = "linear regression: {type: linear_regression}"
QUICK_MODELS = """\
models:
  {linear}
  LightGBM: {{type: lightgbm}}
  # forest: {{type: random_forest, search: {{max_depth: [5, 10]}}}}
# interventions:
#   - {{type: {intervention}, group: {group}}}"""


@dataclass(frozen=True)
class Request:
    """What `init` was asked for. A group is COLUMN, or COLUMN=PRIVILEGED VALUE."""

    data: Path
    output: Path
    target: str | None
    decision: str | None
    score: str | None
    amount: str | None
    favorable: str | None
    positive: Sequence[str]
    groups: Sequence[str]
    threshold: str | None
    profiles: Sequence[str]
    sheet: str | None
    amounts: bool = False

    @property
    def trains(self) -> bool:
        return not (self.decision or self.score or self.amount)


def scaffold(table: Table, request: Request, dataset: Dataset | None = None) -> str:
    """What the config loads, its `dataset`, settles the person and whether a label is rare."""
    columns = dict(_split_group(table, group) for group in request.groups)
    name = " ".join(request.output.name.split())
    lines = [
        f"# Check it with `fairstab run {name} --dry-run`. docs/config.md explains every key.",
        f"title: {yaml_line(f'Audit of {request.data.name}')}",
        "data:",
        *_data_lines(table, request, list(columns), dataset.identity.column if dataset else None),
        "groups:  # Protected attributes. Models do not see these columns.",
        *(_group_line(table, name, privileged) for name, privileged in columns.items()),
        *_intersection_lines(list(columns), request.profiles),
        *_model_lines(table, request, next(iter(columns)), dataset),
        *([f"profiles: {yaml_line(list(request.profiles))}"] if request.profiles else []),
    ]
    config, _ = load_config(parse_yaml("\n".join(lines), request.output.name))
    return "\n".join([*lines, *_default_lines(config), ""])


def _data_lines(
    table: Table, request: Request, groups: Sequence[str], person: str | None
) -> Iterator[str]:
    target, favorable, positive = request.target, request.favorable, request.positive
    if (named := target or request.decision) and not request.amounts:
        outcome = table.column(named, "--target" if target else "--decision")
        found, target = outcome.categories(outcome=True), target and outcome.name
        assert favorable
        if not (set(found.keys) <= TRUTH.keys() and value_key(favorable) in TRUTH):
            favorable = found.names[found.position(favorable, "--favorable", outcome.name)]
            positive = positive or [favorable]
    mixed = _mixed_columns(table, {target or "", *groups}) if request.trains else []
    wanted = (
        "the outcome that people want"
        if named or request.amounts
        else "1 if a high score is, and 0 if a low one"
    )
    keys = {
        "path": _path_from(request.output, request.data),
        "sheet": (request.sheet, ""),
        "outcome": ("amount" if request.amounts else None, ""),
        "target": (target, f"the true {'amounts' if request.amounts else 'labels'}"),
        "positive": (
            positive[0] if len(positive) == 1 else list(positive),
            "the label that scores rise with" if request.score else "the label that models detect",
        ),
        "favorable": (favorable, wanted),
        "person": (person, "rows with the same value are one person; none makes each row one"),
        "categorical": (mixed, "these mix numbers and text"),
    }
    for key, (value, remark) in keys.items():
        if value:
            yield f"  {key}: {yaml_line(value)}" + (f"  # {remark}" if remark else "")
    if request.trains:
        yield "  drop: []  # columns that are not known when the decision is made"


def _intersection_lines(groups: list[str], profiles: Sequence[str]) -> Iterator[str]:
    asked = [name for name in groups if named_kinds(name)] if "nyc_ll144" in profiles else []
    if len(asked) > 1:
        yield f"intersections: {yaml_line([asked])}"
    elif len(groups) > 1:
        yield f"# intersections: {yaml_line([groups[:2]])}"


def _model_lines(
    table: Table, request: Request, group: str, dataset: Dataset | None
) -> Iterator[str]:
    threshold = None
    if request.threshold and request.decision:
        raise AuditError("--threshold would do nothing, as --decision has the decisions. Drop one.")
    if request.threshold:
        threshold = yaml_line(parse_yaml(request.threshold.replace("=", ": "), "--threshold"))
    if not request.trains:
        outputs = {"decision": request.decision, "score": request.score, "amount": request.amount}
        keys = [f"{k}: {yaml_line(table.resolve(v, f'--{k}'))}" for k, v in outputs.items() if v]
        keys += [f"threshold: {threshold}"] if threshold else []
        yield f"models:\n  deployed: {{type: recorded, {', '.join(keys)}}}"
        if request.target:
            yield "# explore: {}  # searches for a better model; list its inputs in data.features"
        return
    linear, change = (
        (LINEAR, "correlation_remover") if request.amounts else (LOGISTIC, "reweighing")
    )
    yield QUICK_MODELS.format(linear=linear, intervention=change, group=yaml_line(group))
    if dataset is None or can_search(dataset, dataset.used, SEARCH_ROOM):
        yield "explore: {}  # searches for a fairer and steadier model"
    else:
        yield "# explore: {}  # searches for a fairer and steadier model, given more rows"
    if dataset:
        yield from _split_lines(dataset.population.count(dataset.used))
    share = float(dataset.label[dataset.used].mean()) if dataset and not request.amounts else 0.5
    if threshold:
        yield f"threshold: {threshold}"
    elif 0 < min(share, 1 - share) < RARE:
        yield "# One label is rare, so this calls as many positive as are. Set your real share."
        yield f"threshold: {{share: {rounded_share(share)}}}"


def _split_lines(people: int) -> Iterator[str]:
    usual = Evaluation()
    for splits in range(FEWEST_SPLITS, len(usual.seeds)):
        tested = 1 - (1 - usual.test_fraction) ** splits
        if people * tested >= ENOUGH_TESTED:
            yield f"# These splits test {tested:.0%} of the people. More would narrow intervals."
            yield f"evaluation: {{splits: {splits}}}"
            return


def _default_lines(config: Config) -> Iterator[str]:
    """The default criteria that such a model can have, and the objective."""
    basis, metrics, outcome = Basis.of(config), describe_metrics(), outcome_of(config)
    has: set[Need] = {"labels", "scores"}
    if basis.decides:
        has.add("amounts" if outcome.amounts else "decisions")
    if config.trains:
        has.add("members")
    yield "criteria:  # These are the tool's defaults, not anyone's policy. Set your own."
    for spec in outcome.default_criteria(basis):
        if not METRICS[metrics[spec.metric].base].lacking(has):
            yield f"  - {yaml_line(spec.model_dump(exclude_none=True))}"
    yield f"selection: {{objective: {objective_of(config, outcome.roles(basis))}}}"


def _path_from(config: Path, data: Path) -> tuple[str, str]:
    """How the config names the data, and a remark on that."""
    try:
        relative = os.path.relpath(data.resolve(), config.resolve().parent)
    except ValueError:  # On Windows, no relative path leads to another drive.
        return data.resolve().as_posix(), ""
    return Path(relative).as_posix(), "relative to this file"


def _split_group(table: Table, group: str) -> tuple[str, str]:
    name, _, privileged = (group, "", "") if table.has(group) else group.partition("=")
    return table.resolve(name, "--group"), privileged.strip()


def _mixed_columns(table: Table, taken: set[str]) -> list[str]:
    """Columns such as 0, 1, 2, 3+ : a few values, mostly numbers."""
    columns = (
        table.column(name)
        for name in table.names
        if name not in taken and not table.is_ambiguous(name)
    )
    return [
        column.name for column in columns if column.has_strays and column.filled.sum() <= FEW_VALUES
    ]


def _group_line(table: Table, name: str, privileged: str) -> str:
    column = without_unknowns(table, name, Group())
    if privileged:
        return f"  {yaml_line(name)}: {{privileged: {yaml_line([privileged])}}}"
    if column.is_numeric and column.filled.sum() > FEW_VALUES:
        numbers = column.numbers()
        edges = [
            edge
            for edge in AGE_BINS
            if re.search(r"\bagep?\b", name_key(name))
            and np.nanmin(numbers) < edge <= np.nanmax(numbers)
        ]
        edges = (
            edges
            or np.unique(
                np.nanquantile(
                    numbers[numbers > np.nanmin(numbers)], [1 / 3, 2 / 3], method="lower"
                )
            ).tolist()
        )
        return (
            f"  {yaml_line(name)}: {{bins: [{', '.join(f'{edge:.15g}' for edge in edges)}]}}  # "
            "change the edges to suit"
        )
    return f"  {yaml_line(name)}: {{}}  # a group per value; for two sides, {{privileged: [VALUE]}}"
