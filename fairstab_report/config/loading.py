"""Loads a config, and checks that its parts agree with one another."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from pydantic import ValidationError

from fairstab_report import limits
from fairstab_report.catalog.built_in import COST
from fairstab_report.catalog.metrics import METRICS, describe_metrics
from fairstab_report.catalog.models import REGRESSOR_TYPES
from fairstab_report.config.amounts import check_outcome
from fairstab_report.config.functions import call_function, forget_imports, is_scored_as_is
from fairstab_report.config.schema import Config
from fairstab_report.config.thresholds import check_thresholds, rule_of, threshold_place
from fairstab_report.config.yaml_text import parse_yaml
from fairstab_report.errors import AuditError, suggest
from fairstab_report.files import decode, read_bytes
from fairstab_report.result.figures import EVERYONE, HOLDOUT, OVERALL, SHARED, TEST

DEFAULT_MODELS: dict[str, dict[str, object]] = {
    "logistic regression": {"type": "logistic_regression", "params": {"max_iter": 1000}},
    "random forest": {"type": "random_forest", "params": {"min_samples_leaf": 5}},
    "LightGBM": {"type": "lightgbm"},
}
DEFAULT_REGRESSORS = {"linear regression": {"type": "linear_regression"}} | {
    name: entry for name, entry in DEFAULT_MODELS.items() if entry["type"] in REGRESSOR_TYPES
}
NO_HARD_GROUP = "comes from columns, which may put a person in several, or in part."


def read_config(path: Path) -> object:
    content = read_bytes(path, limits.CONFIG_BYTES, "Is this the data, and not the config?")
    return parse_yaml(decode(content, path.name), path.name)


def load_config(
    given: object, estimators: Mapping[str, object] | None = None, folder: Path = Path()
) -> tuple[Config, dict[str, object]]:
    """A checked config, and the models that are objects: those given, and those from functions."""
    if not isinstance(given, Mapping):
        raise AuditError(
            "The config needs the keys data and groups. Make one with `fairstab init`."
        )
    given, estimators = dict(given), estimators or {}
    data = given.get("data")
    amounts = isinstance(data, Mapping) and data.get("outcome") == "amount"
    usual = DEFAULT_REGRESSORS if amounts else DEFAULT_MODELS
    models = given.get("models") or ({} if estimators else usual)
    if isinstance(models, Mapping):
        models = {
            name: {"type": entry} if isinstance(entry, str) else entry
            for name, entry in models.items()
        }
        for name, estimator in estimators.items():
            models[name] = {**(models.get(name) or {}), "type": type(estimator).__name__}
    config, objects = _validated({**given, "models": models}), dict(estimators)
    if any(model.function for model in config.models.values()):
        forget_imports()
    for name, model in config.models.items():
        if model.function:
            objects[name] = call_function(model.function, folder, f"models.{name}.function")
        elif model.fitted and name not in objects:
            raise AuditError(
                f"models.{name}.fitted: a type is only a class. Replace it with a function that "
                "returns the fitted model."
            )
    entries = {name: model.model_dump(exclude_unset=True) for name, model in config.models.items()}
    for name, estimator in objects.items():
        if is_scored_as_is(config.models[name], estimator, f"models.{name}"):
            entries[name]["fitted"] = True
    config = _validated({**given, "models": entries}) if objects else config
    _check_names(config)
    check_outcome(config)
    check_thresholds(config)
    _check_metrics(config)
    return config, objects


def _validated(given: Mapping[str, object]) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise AuditError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}"
        for part in problem["loc"]
        if not str(part).startswith(("constrained-", "function-", "list[", "literal[", "["))
    ).lstrip(".")
    if problem["type"] == "value_error":
        return f"{place or 'The config'}: {problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"{place} is missing from the config. Add it."
    rule = problem["msg"].replace("Input should", "it should")
    if problem["type"] in ("model_type", "dict_type"):
        rule = "it should hold keys and values, like {key: value}"
    if place.startswith("intersections"):
        rule += ". Write intersections like [[sex, race]]"
    if place.endswith("threshold"):
        rule = "it should be a number, own, or a form such as {share: 0.2}"
    if place.endswith("threshold.share"):
        rule += ". The top fifth is 0.2"
    if place == "evaluation.members":
        rule += ", or auto"
    return f"{place}: got {str(problem['input'])[:60]!r}, but {rule[0].lower()}{rule[1:]}."


def _require_known(name: str | None, known: Collection[str], place: str, what: str) -> None:
    if name is not None and name not in known:
        raise AuditError(f"{place}: {name!r} is not {what}. {suggest(name, known)}")


def _check_names(config: Config) -> None:
    for parts in config.intersections:
        for part in parts:
            _require_known(part, config.groups, "intersections", "an attribute under groups")
            if config.groups[part].columns:
                raise AuditError(
                    f"intersections: {part} {NO_HARD_GROUP} Give the intersection columns of its "
                    "own."
                )
        if len(set(parts)) < len(parts):
            raise AuditError(
                f"intersections: {'&'.join(parts)} repeats an attribute. Remove the repeat."
            )
    for name, count in Counter([OVERALL, *config.attribute_names]).items():
        if count > 1:
            raise AuditError(f"groups: the attribute name {name!r} is taken. Rename or remove one.")
    for name in {TEST, HOLDOUT, EVERYONE, SHARED} & config.data.test_sets.keys():
        raise AuditError(f"data.test_sets: the name {name!r} is taken. Choose another.")
    trained = [name for name, model in config.models.items() if model.trained]
    for number, intervention in enumerate(config.interventions):
        place = f"interventions[{number}]"
        if not trained:
            raise AuditError(
                f"{place}: every model is recorded or fitted, so none can be changed. Remove it."
            )
        _require_known(intervention.group, config.attribute_names, f"{place}.group", "an attribute")
        if (group := config.groups.get(intervention.group or "")) and group.columns:
            raise AuditError(
                f"{place}: {intervention.type} needs each person in one group, and "
                f"{intervention.group} {NO_HARD_GROUP} Choose another attribute, or remove it."
            )
        for name in intervention.models or ():
            _require_known(name, trained, f"{place}.models", "a trained model")
    _require_known(config.selection.incumbent, config.models, "selection.incumbent", "a model")
    if config.trains and config.data.target is None:
        raise AuditError(
            "data.target is missing. Name the column of true labels that models learn."
        )


def _check_metrics(config: Config) -> None:
    known, suitable = describe_metrics(), describe_metrics(amounts=config.data.amounts)
    named = {f"criteria[{number}].metric": c.metric for number, c in enumerate(config.criteria)}
    if objective := config.selection.objective:
        named["selection.objective"] = objective
    for name in config.models:
        if best := rule_of(config, name).metric:
            named[f"{threshold_place(config, name)}.best"] = best
    if config.costs:
        named["costs"] = COST
        if known[COST].custom:
            raise AuditError("costs: your own metric named cost does not use it. Remove one.")
    for place, name in named.items():
        if name in known and name not in suitable:
            raise AuditError(
                f"{place}: {name} is no metric of the outcome {config.data.outcome}. Change "
                f"data.outcome, or the metric. {suggest(name, suitable)}"
            )
        _require_known(name, suitable, place, "a metric")
        if "labels" in METRICS[known[name].base].needs and config.data.target is None:
            raise AuditError(
                f"{place}: {name} needs true labels. Add data.target, or use another metric."
            )
        if "controls" in METRICS[known[name].base].needs and not config.controls:
            raise AuditError(f"{place}: {name} needs controls. List the columns to hold equal.")
        if known[name].priced and not config.costs:
            raise AuditError(
                f"{place}: {name} needs the cost of each error. Add costs, like "
                "{false_negative: 5, false_positive: 1}."
            )
    if objective and known[objective].direction == "none":
        raise AuditError(
            f"selection.objective: neither more nor less {objective} is better. "
            "Choose a metric with a direction, such as accuracy."
        )
    for number, criterion in enumerate(config.criteria):
        _require_known(
            criterion.group, config.attribute_names, f"criteria[{number}].group", "an attribute"
        )
        place = f"criteria[{number}].within"
        if criterion.within and not config.segments:
            raise AuditError(
                f"{place}: the config has no segments. List {criterion.within!r} there."
            )
        if str(criterion.within).casefold() not in map(str.casefold, config.segments):
            _require_known(criterion.within, config.segments, place, "one of segments")
