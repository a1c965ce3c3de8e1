"""Works out each model's decision rule from the config."""

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rules import MORE_LIKELY
from fairstab_report.config.models import OWN, Model, Threshold, ThresholdForm
from fairstab_report.config.schema import Config
from fairstab_report.errors import AuditError, suggest
from fairstab_report.result.rules import FIXED, DecisionRule, RuleKind


def rule_of(config: Config, name: str, *, changed: bool = False) -> DecisionRule:
    """The model's rule, or if `changed`, that of the model with an intervention.

    Beside recorded decisions, a rule is for the members only.
    """
    if config.data.amounts:
        return DecisionRule(kind=RuleKind.AMOUNT)
    model, deployed = config.models[name], config.incumbent
    given = _threshold(config, model)
    if model.decision and not model.members:
        return DecisionRule(kind=RuleKind.RECORDED)
    if given is not None and given != OWN:
        rule = _given_rule(given)
        # A threshold for all may name one of them, which then has nobody to match.
        return _own_rule(model) if rule.model == name and not changed else rule
    challenges = deployed and (changed or deployed != name) and not (model.decision or model.fitted)
    if given is None and challenges and deployed_decides(config):
        return DecisionRule(kind=RuleKind.MATCH, model=deployed, default=True)
    return _own_rule(model)


def deployed_decides(config: Config) -> bool:
    """False only where the deployed model is a score with no threshold."""
    return not config.incumbent or rule_of(config, config.incumbent).kind is not RuleKind.NONE


def threshold_place(config: Config, name: str) -> str:
    return "threshold" if config.models[name].threshold is None else f"models.{name}.threshold"


def _threshold(config: Config, model: Model) -> Threshold | None:
    return config.threshold if model.threshold is None and model.trained else model.threshold


def _given_rule(given: ThresholdForm | float) -> DecisionRule:
    if not isinstance(given, ThresholdForm):
        return DecisionRule(kind=RuleKind.ABOVE, value=given)
    (key,) = given.model_fields_set
    value = given.share if given.at_least is None else given.at_least
    return DecisionRule(kind=RuleKind(key), value=value, model=given.match, metric=given.best)


def _own_rule(model: Model) -> DecisionRule:
    if model.members:
        return DecisionRule(kind=RuleKind.ABOVE, value=MORE_LIKELY, default=True)
    return DecisionRule(kind=RuleKind.NONE if model.score else RuleKind.OWN)


def check_thresholds(config: Config) -> None:
    if config.threshold is not None and not config.trains:
        raise AuditError(
            "threshold: it is for trained models, and there is none. Move it under a model."
        )
    for name, model in config.models.items():
        rule, place = rule_of(config, name), threshold_place(config, name)
        if isinstance(model.threshold, ThresholdForm) and model.threshold.match == name:
            raise AuditError(f"{place}.match: a model cannot match itself. Name another.")
        if rule.kind in FIXED and model.trained and not 0 < (rule.value or 0) < 1:
            raise AuditError(
                f"{place}: threshold applies to a probability. Give a number between 0 and 1."
            )
        if rule.metric:
            _check_metric(config, name, rule.metric, f"{place}.best")
        _check_matches(config, name)


def _check_metric(config: Config, name: str, metric: str, place: str) -> None:
    known = [each.name for each in METRICS.values() if each.can_set_cut_off]
    if metric not in known:
        raise AuditError(
            f"{place}: {metric!r} is no metric that weighs one kind of error against the other. "
            f"{suggest(metric, known)}"
        )
    if not (config.models[name].trained or config.evaluation.split_column):
        raise AuditError(
            f"{place}: every row tests this model, and a cut-off that is chosen on their labels "
            "would flatter it. Mark rows to choose it on as train in evaluation.split_column, or "
            "give the cut-off."
        )


def _check_matches(config: Config, name: str) -> None:
    """Following `match` from a model must end at one that decides for itself."""
    chain = [name]
    while (matched := rule_of(config, chain[-1]).model) is not None:
        place = f"{threshold_place(config, chain[-1])}.match"
        if matched not in config.models:
            raise AuditError(
                f"{place}: {matched!r} is not a model. {suggest(matched, config.models)}"
            )
        if matched in chain:
            raise AuditError(
                f"{threshold_place(config, name)}: {' and '.join(map(repr, chain))} match one "
                "another's share, as a model does the deployed one's by default. Give one of them "
                "another threshold, such as own."
            )
        if rule_of(config, matched).kind is RuleKind.NONE:
            raise AuditError(
                f"{place}: {matched!r} is a score that decides nothing. Give it a threshold."
            )
        chain.append(matched)
