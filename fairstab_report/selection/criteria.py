"""The criteria in force: the config's, or else the defaults."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from fairstab_report.config.schema import Config, CriterionSpec
from fairstab_report.data.outcome import Basis, Outcome
from fairstab_report.result.data import SegmentInfo
from fairstab_report.result.figures import OVERALL, within
from fairstab_report.result.metrics import Family, MetricInfo, Roles
from fairstab_report.result.selection import Criterion


def compared_metrics(config: Config, outcome: Outcome, roles: Roles) -> set[str]:
    """Every metric that selection or the report may compare candidates on."""
    usual = {*roles.headline.values(), *roles.error_gaps, roles.impact}
    usual |= {spec.metric for spec in outcome.default_criteria(Basis.of(config))}
    usual |= {*search_metrics(roles)} if config.explore else set()
    usual |= {roles.adjusted} if config.controls else set()
    return usual | {spec.metric for spec in config.criteria} | {objective_of(config, roles)}


def search_metrics(roles: Roles) -> list[str]:
    """What a finalist's gain and cost are always given in."""
    return [roles.overall[0], roles.ordering, roles.churn, roles.rate]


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
    lacking: Sequence[Collection[str]],
    segments: Sequence[SegmentInfo],
) -> list[Criterion]:
    """A default goes only if no candidate is of a kind that has it, never for want of people.

    `lacking` has, for each candidate, the metrics that it cannot have.
    """
    if config.criteria:
        return _numbered(
            [
                _in_segments(_criterion(spec, metrics, config), spec.within, segments)
                for spec in config.criteria
            ]
        )
    return _numbered(
        [
            _criterion(spec, metrics, config).model_copy(update={"default": True})
            for spec in outcome.default_criteria(Basis.of(config))
            if any(metrics[spec.metric].base not in each for each in lacking)
        ]
    )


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


def _in_segments(
    criterion: Criterion, column: str | None, segments: Sequence[SegmentInfo]
) -> Criterion:
    if column is None:
        return criterion
    own = [segment for segment in segments if segment.column.casefold() == column.casefold()]
    column, names = own[0].column, [segment.name for segment in own]
    return criterion.model_copy(
        update={
            "within": column,
            "label": f"{criterion.label}, within each {column}",
            "attributes": [within(each, name) for name in names for each in criterion.attributes],
        }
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
