"""The criteria in force: the config's, or else the defaults."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from fairstab_report.config.schema import Config
from fairstab_report.records import OVERALL, Criterion, MetricInfo
from fairstab_report.selection.evidence import Evidence

ACCURACY_MARGIN = 0.01
DEFAULTS: tuple[dict[str, Any], ...] = (
    {"metric": "fpr_difference", "min": -0.1, "max": 0.1},
    {"metric": "fnr_difference", "min": -0.1, "max": 0.1},
    {"metric": "label_stability", "min": 0.9},
    {"metric": "label_stability_ratio", "min": 0.95, "max": 1.05},
)


def criteria_metrics(config: Config) -> set[str]:
    """Every metric that selection may compare candidates on."""
    usual = {"accuracy", "impact_ratio", *(default["metric"] for default in DEFAULTS)}
    return usual | {criterion.metric for criterion in config.criteria} | {objective_of(config)}


def objective_of(config: Config) -> str:
    return config.selection.objective or ("accuracy" if config.data.target else "impact_ratio")


def attributes_for(metric: MetricInfo, group: str | None, config: Config) -> list[str]:
    return [group] if group else config.attribute_names if metric.parity else [OVERALL]


def resolve_criteria(
    config: Config,
    metrics: Mapping[str, MetricInfo],
    evidence: Sequence[Evidence],
    majority_share: float | None,
) -> list[Criterion]:
    specs = [criterion.model_dump() for criterion in config.criteria] or _defaults(
        len(evidence), majority_share
    )
    drafts = []
    for spec in specs:
        metric = metrics[spec["metric"]]
        attributes = attributes_for(metric, spec.get("group"), config)
        if not config.criteria:
            figures = [
                figure for each in evidence for figure in each.select(metric.name, attributes)
            ]
            computed = {figure.attribute for figure in figures if figure.value is not None}
            attributes = [attribute for attribute in attributes if attribute in computed]
        if attributes:
            drafts.append(_draft(spec, metric, attributes, default=not config.criteria))
    drafts.sort(key=lambda criterion: criterion.family)
    total, seen = Counter(draft.family for draft in drafts), Counter[str]()
    criteria = []
    for draft in drafts:
        seen[draft.family] += 1
        suffix = f".{seen[draft.family]}" if total[draft.family] > 1 else ""
        criteria.append(draft.model_copy(update={"id": draft.family + suffix}))
    return criteria


def _defaults(candidates: int, majority_share: float | None) -> list[dict[str, Any]]:
    if majority_share is None:
        return [{"metric": "impact_ratio", "min": 0.8}, *DEFAULTS]
    # Ranges include their ends, and equalling the majority's share is not beating it.
    above = {
        "metric": "accuracy",
        "min": round(majority_share + 1e-9, 10),
        "label": "Accuracy, above the majority class's share",
    }
    behind = {
        "metric": "accuracy",
        "max": ACCURACY_MARGIN,
        "behind_best": True,
        "label": "Accuracy behind the best candidate",
    }
    return [*([behind] if candidates > 1 else []), above, *DEFAULTS]


def _draft(
    spec: Mapping[str, Any], metric: MetricInfo, attributes: list[str], *, default: bool
) -> Criterion:
    by_group = attributes != [OVERALL]
    stability = metric.family in ("stability", "uncertainty")
    where = f"by {attributes[0]}" if len(attributes) == 1 else "on every attribute"
    return Criterion(
        id="",
        family=(("C1", "C2"), ("C3", "C4"))[stability][by_group],
        label=spec.get("label") or (f"{metric.label} {where}" if by_group else metric.label),
        metric=metric.name,
        attributes=attributes,
        min=spec.get("min"),
        max=spec.get("max"),
        default=default,
        behind_best=spec.get("behind_best", False),
    )
