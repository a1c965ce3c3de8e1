"""The criteria in force: the config's, or else the defaults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from fairstab_report.config.schema import Config, CriterionSpec
from fairstab_report.data.outcome import Basis, Outcome
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.figures import OVERALL
from fairstab_report.result.metrics import Family, MetricInfo, Roles
from fairstab_report.result.selection import Criterion

ACCURACY_MARGIN = 0.01


def compared_metrics(config: Config, outcome: Outcome, roles: Roles) -> set[str]:
    """Every metric that selection or the report may compare candidates on."""
    usual = {*roles.headline.values(), *roles.error_gaps, roles.impact}
    usual |= {spec.metric for spec in outcome.default_criteria(Basis.of(config))}
    usual.add(outcome.roles(Basis()).accuracy)  # The default C1, also beside a bare score.
    return usual | {spec.metric for spec in config.criteria} | {objective_of(config, roles)}


def objective_of(config: Config, roles: Roles) -> str:
    return config.selection.objective or (roles.accuracy if config.data.target else roles.impact)


def attributes_for(metric: MetricInfo, group: str | None, config: Config) -> list[str]:
    if group:
        return [group]
    return config.attribute_names if metric.parity else [OVERALL]


def resolve_criteria(
    config: Config,
    outcome: Outcome,
    metrics: Mapping[str, MetricInfo],
    candidates: Sequence[CandidateRecord],
    trivial_score: float | None,
) -> list[Criterion]:
    """`trivial_score` is the accuracy of ignoring the features, or None without labels."""
    if config.criteria:
        return _numbered([_criterion(spec, metrics, config) for spec in config.criteria])
    basis = replace(Basis.of(config), labelled=trivial_score is not None)
    specs = outcome.default_criteria(basis)
    defaults = [_criterion(spec, metrics, config) for spec in specs]
    if trivial_score is not None and not basis.trades_errors:
        accuracy = metrics[outcome.roles(Basis()).accuracy]
        defaults += _accuracy_defaults(accuracy, trivial_score, rivals=len(candidates) > 1)
    criteria = []
    for default in defaults:
        attributes = [
            attribute
            for attribute in default.attributes
            if any(has_value(each, default.metric, attribute) for each in candidates)
        ]
        if attributes:
            update = {"default": True, "attributes": attributes}
            if default.family in (Family.ERROR_PARITY, Family.STABILITY_PARITY):
                update["label"] = _label(metrics[default.metric], attributes)
            criteria.append(default.model_copy(update=update))
    return _numbered(criteria)


def has_value(candidate: CandidateRecord, metric: str, attribute: str) -> bool:
    return any(figure.value is not None for figure in candidate.select(metric, [attribute]))


def _accuracy_defaults(
    metric: MetricInfo, trivial_score: float, *, rivals: bool
) -> list[Criterion]:
    above = Criterion(
        id="",
        family=Family.ACCURACY,
        label=f"{metric.label}, above the majority class's share",
        metric=metric.name,
        attributes=[OVERALL],
        # Ranges include their ends, and equalling the majority's share is not beating it.
        min=round(trivial_score + 1e-9, 10),
        max=None,
    )
    behind = {
        "label": f"{metric.label} behind the best candidate",
        "min": None,
        "max": ACCURACY_MARGIN,
        "behind_best": True,
    }
    return [above.model_copy(update=behind), above] if rivals else [above]


def _criterion(spec: CriterionSpec, metrics: Mapping[str, MetricInfo], config: Config) -> Criterion:
    metric = metrics[spec.metric]
    attributes = attributes_for(metric, spec.group, config)
    by_group = attributes != [OVERALL]
    if metric.family in ("stability", "uncertainty"):
        family = Family.STABILITY_PARITY if by_group else Family.STABILITY
    else:
        family = Family.ERROR_PARITY if by_group else Family.ACCURACY
    return Criterion(
        id="",
        family=family,
        label=_label(metric, attributes),
        metric=metric.name,
        attributes=attributes,
        min=spec.min,
        max=spec.max,
    )


def _label(metric: MetricInfo, attributes: list[str]) -> str:
    if attributes == [OVERALL]:
        return metric.label
    where = f"by {attributes[0]}" if len(attributes) == 1 else "on every attribute"
    return f"{metric.label} {where}"


def _numbered(criteria: Sequence[Criterion]) -> list[Criterion]:
    """In order of family, with ids like C1, or C2.1 and C2.2 where a family has several."""
    total, seen = Counter(criterion.family for criterion in criteria), Counter[Family]()
    numbered = []
    for criterion in sorted(criteria, key=lambda criterion: criterion.family):
        family = criterion.family
        seen[family] += 1
        name = f"{family}.{seen[family]}" if total[family] > 1 else family.value
        numbered.append(criterion.model_copy(update={"id": name}))
    return numbered
