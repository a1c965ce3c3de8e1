"""Lists the candidates: each model plain, and with each intervention at each level."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fairstab_report import limits
from fairstab_report.catalog.metrics import Need
from fairstab_report.catalog.models import (
    INTERVENTIONS,
    NO_INTERVENTION,
    RECORDED,
    InterventionType,
)
from fairstab_report.config.schema import Config, Model
from fairstab_report.errors import AuditError
from fairstab_report.result.findings import Finding, FindingKind

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model with one intervention at one level, or with none. A recorded one has no estimator."""

    model_name: str
    model: Model
    estimator: "BaseEstimator | None" = None
    raw: bool = False
    intervention_type: str = NO_INTERVENTION
    intervention_name: str | None = None
    level: float = 0.0
    attribute: str | None = None
    refit_on_test: bool = False

    @property
    def trained(self) -> bool:
        return self.estimator is not None

    @property
    def intervention(self) -> InterventionType:
        return INTERVENTIONS[self.intervention_type]

    @property
    def intervention_label(self) -> str:
        return self.intervention_name or self.intervention.label

    @property
    def name(self) -> str:
        if self.intervention_type == NO_INTERVENTION:
            return self.model_name
        level = f" {self.level:g}" if self.intervention.swept else ""
        return f"{self.model_name} + {self.intervention_label}{level}"

    @property
    def input_kind(self) -> tuple[str, str, float, bool, bool]:
        """Candidates of one kind train on the same matrices."""
        transformer = self.intervention.transformer or ""
        return (
            transformer,
            self.attribute or "",
            self.level if transformer else 0,
            self.refit_on_test,
            self.raw,
        )

    @property
    def provides(self) -> set[Need]:
        """What a trained candidate gives the metrics."""
        scores = self.intervention.gives_scores and hasattr(self.estimator, "predict_proba")
        return {"members", "scores", "probabilities"} if scores else {"members"}


def list_candidates(
    config: Config, estimators: Mapping[str, "BaseEstimator"]
) -> tuple[list[Candidate], list[Finding]]:
    """The candidates, and a finding for each model that an intervention had to pass over."""
    trained = sum(model.type != RECORDED for model in config.models.values())
    count = len(config.models) + sum(
        len(i.sweep) * len(i.models or range(trained)) for i in config.interventions
    )
    limits.require(count, limits.CANDIDATES, "candidates", "List fewer models or levels.")
    candidates, findings = [], []
    for name, model in config.models.items():
        plain = _plain(name, model, estimators.get(name))
        candidates.append(plain)
        for number, spec in enumerate(config.interventions):
            if model.type == RECORDED or (spec.models and name not in spec.models):
                continue
            changed = replace(
                plain,
                intervention_type=spec.type,
                intervention_name=spec.name,
                attribute=spec.group,
                refit_on_test=spec.refit_on_test,
            )
            if (obstacle := _obstacle(changed)) and spec.models:
                raise AuditError(
                    f"interventions[{number}].models: {name!r} {obstacle}. Take it off the list."
                )
            if obstacle:
                text = f"{name} was not tried with {changed.intervention_label}: it {obstacle}."
                findings.append(Finding.note(FindingKind.SKIPPED, text))
            else:
                candidates += [replace(changed, level=level) for level in spec.sweep]
    for name, repeats in Counter(candidate.name for candidate in candidates).items():
        if repeats > 1:
            raise AuditError(
                f"interventions: two candidates would be named {name!r}. Give one intervention a "
                "name."
            )
    return candidates, findings


def _plain(name: str, model: Model, given: "BaseEstimator | None") -> Candidate:
    if model.type == RECORDED:
        return Candidate(name, model)
    from fairstab_report.training.estimators import build_estimator, takes_raw_columns

    estimator = build_estimator(name, model, given)
    if model.threshold is not None and not hasattr(estimator, "predict_proba"):
        raise AuditError(
            f"models.{name}.threshold: the model gives no probabilities. Remove the key."
        )
    return Candidate(
        name,
        model,
        estimator,
        model.input == "raw" if model.input else takes_raw_columns(estimator),
    )


def _obstacle(candidate: Candidate) -> str | None:
    from fairstab_report.training.estimators import weight_keyword

    if candidate.raw and candidate.intervention.transformer:
        return "takes the raw columns, and this intervention acts on the encoded ones"
    if candidate.intervention.needs_sample_weight and not weight_keyword(candidate.estimator):
        return "takes no sample weights"
    return None
