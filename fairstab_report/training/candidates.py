"""Lists the candidates: each model plain, and with each intervention at each level."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fairstab_report import limits
from fairstab_report.catalog.declarations import Need
from fairstab_report.catalog.models import INTERVENTIONS, NO_INTERVENTION, InterventionType
from fairstab_report.catalog.parts import has_scores, unwrapped
from fairstab_report.config.models import Model
from fairstab_report.config.schema import Config, Intervention
from fairstab_report.config.thresholds import rule_of, threshold_place
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.outcomes import outcome_of
from fairstab_report.data.raw import RawColumns
from fairstab_report.errors import AuditError
from fairstab_report.result.findings import Finding, FindingKind
from fairstab_report.result.rules import FIXED, DecisionRule, RuleKind

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model with one intervention at one level, or with none.

    Attributes:
        estimator: None if it is recorded or fitted.
        raw: the columns that it gets, if not the encoded matrix.
        labels: what it learns for the negative and the positive class, if not 0 and 1.
        foreign: whether it has code from outside the libraries that we know.
        dropped: the features that it does without.
        spec: its intervention as the config has it.
        origin: for one that the search made, the model that it is a setting of.
    """

    model_name: str
    model: Model
    type: str
    rule: DecisionRule
    estimator: "BaseEstimator | None" = None
    raw: RawColumns | None = None
    labels: tuple[object, ...] = ()
    foreign: bool = False
    dropped: tuple[str, ...] = ()
    spec: Intervention | None = None
    intervention_name: str | None = None
    level: float = 0.0
    origin: str | None = None

    @property
    def trained(self) -> bool:
        return self.estimator is not None

    @property
    def intervention_type(self) -> str:
        return self.spec.type if self.spec else NO_INTERVENTION

    @property
    def attribute(self) -> str | None:
        return self.spec.group if self.spec else None

    @property
    def refit_on_test(self) -> bool:
        return bool(self.spec and self.spec.refit_on_test)

    @property
    def has_levels(self) -> bool:
        return bool(self.spec and self.spec.has_levels)

    @property
    def strength(self) -> float:
        """What its learner is told: the level, or the size of a bag."""
        return (
            self.spec.size if self.spec and "size" in self.intervention.parameters else self.level
        )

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
        level = f" {self.level:g}" if self.has_levels else ""
        return f"{self.model_name} + {self.intervention_label}{level}"

    @property
    def input_kind(self) -> tuple[str, str, float, bool, str, tuple[str, ...]]:
        """Candidates of one kind train on the same matrices."""
        transformer = self.intervention.transformer or ""
        return (
            transformer,
            self.attribute or "",
            self.level if transformer else 0,
            self.refit_on_test,
            self.raw.kind if self.raw else "",
            self.dropped,
        )

    @property
    def provides(self) -> set[Need]:
        """What a trained candidate gives the metrics."""
        if self.rule.kind is RuleKind.AMOUNT:
            return {"amounts", "members", "scores"}
        if self.ranks and hasattr(self.estimator, "predict_proba"):
            return {"decisions", "members", "scores", "probabilities"}
        return {"decisions", "members"}

    @property
    def ranks(self) -> bool:
        """Whether a trained candidate's scores put people in order."""
        return has_scores(self.estimator) and not self.intervention.decides_at_random


def build_estimators(config: Config, objects: Mapping[str, object]) -> dict[str, "BaseEstimator"]:
    """Those of the models that are trained. This needs no data, so it can fail early."""
    trained = {name: model for name, model in config.models.items() if model.trained}
    count = len(config.models) + sum(
        len(i.sweep) * len(i.models or trained) for i in config.interventions
    )
    limits.require(count, limits.CANDIDATES, "candidates", "List fewer models or levels.")
    if not trained:
        return {}
    from fairstab_report.training.estimators import build_estimator

    outcome = outcome_of(config)
    return {
        name: build_estimator(name, m, outcome, objects.get(name)) for name, m in trained.items()
    }


def list_candidates(
    config: Config,
    objects: Mapping[str, object],
    built: Mapping[str, "BaseEstimator"],
    dataset: Dataset,
) -> tuple[list[Candidate], list[Finding]]:
    """The candidates, and findings such as a model that an intervention had to pass over.

    `objects` has the models as the user gave them, and `built` those that are trained.
    """
    candidates, findings = [], []
    for name, model in config.models.items():
        plain, doubts = plain_candidate(name, config, objects.get(name), built.get(name), dataset)
        candidates.append(plain)
        findings += doubts
        for number, spec in enumerate(config.interventions):
            if not model.trained or (spec.models and name not in spec.models):
                continue
            changed = with_intervention(plain, spec, config)
            if (obstacle := _obstacle(changed)) and spec.models:
                raise AuditError(
                    f"interventions[{number}].models: {name!r} {obstacle}. Take it off the list."
                )
            if obstacle:
                text = f"{name} was not tried with {changed.intervention_label}: it {obstacle}."
                findings.append(Finding.note(FindingKind.SKIPPED, text))
            else:
                changed = _with_possible_rule(changed, config)
                candidates += [replace(changed, level=level) for level in spec.sweep]
    for name, repeats in Counter(candidate.name for candidate in candidates).items():
        if repeats > 1:
            raise AuditError(
                f"interventions: two candidates would be named {name!r}. Give one intervention a "
                "name."
            )
    return candidates, findings


def with_intervention(plain: Candidate, spec: Intervention, config: Config) -> Candidate:
    """At the intervention's first level."""
    return replace(
        plain,
        rule=rule_of(config, plain.model_name, changed=True),
        spec=spec,
        intervention_name=_intervention_name(spec, config),
        level=min(spec.sweep, default=0),
    )


def _intervention_name(spec: Intervention, config: Config) -> str | None:
    """Two of one name on different attributes are told apart, so that they are never one sweep."""
    alike = [i for i in config.interventions if (i.name or i.type) == (spec.name or spec.type)]
    if all(other.group == spec.group for other in alike):
        return spec.name
    return f"{spec.name or INTERVENTIONS[spec.type].label} by {spec.group}"


def plain_candidate(
    name: str, config: Config, given: object, built: "BaseEstimator | None", dataset: Dataset
) -> tuple[Candidate, list[Finding]]:
    model = config.models[name]
    kind = type(unwrapped(given)).__name__ if model.function or model.fitted else model.type
    candidate = Candidate(name, model, kind, rule_of(config, name))
    if not model.trained:
        return candidate, []
    from fairstab_report.training.feeding import choose_columns, dropped_features, feeding_findings
    from fairstab_report.training.relabelling import labels_to_learn
    from fairstab_report.training.running.code import is_foreign

    dropped = dropped_features(name, model, dataset)
    candidate = replace(
        candidate,
        estimator=built,
        dropped=dropped,
        raw=choose_columns(name, config, given, built, dataset, dropped),
        foreign=is_foreign(built, model.search),
    )
    if not dataset.outcome.amounts:
        labels = labels_to_learn(
            name, model, built, dataset.spelled_labels, written_for_us=given is None
        )
        candidate = replace(candidate, labels=labels)
    doubts = () if given is None else feeding_findings(name, model, built, candidate.raw, dataset)
    return _with_possible_rule(candidate, config), list(doubts)


def _with_possible_rule(candidate: Candidate, config: Config) -> Candidate:
    """A rule that it cannot follow is refused. If that was only the default, it keeps its own."""
    rule, at_random = candidate.rule, candidate.intervention.decides_at_random
    if {"probabilities", "amounts"} & candidate.provides or (
        candidate.ranks and rule.kind not in FIXED
    ):
        return candidate
    if rule.default or rule.kind is RuleKind.OWN:
        own = RuleKind.RANDOM if at_random else RuleKind.OWN
        return replace(candidate, rule=rule.model_copy(update={"kind": own}))
    place, name = threshold_place(config, candidate.model_name), candidate.model_name
    if at_random:
        raise AuditError(
            f"{place}: {candidate.name} makes its own decisions, and cannot follow a threshold. "
            "Limit the intervention's models to one that has `threshold: own`."
        )
    raise AuditError(
        f"{place}: {name} gives no {'probabilities' if candidate.ranks else 'scores'} to cut. Set "
        f"models.{name}.threshold to own{', or to a share' if candidate.ranks else ''}."
    )


def _obstacle(candidate: Candidate) -> str | None:
    from fairstab_report.training.estimators import weight_keyword

    if candidate.raw and candidate.intervention.transformer:
        return "takes the raw columns, and this intervention acts on the encoded ones"
    if candidate.intervention.needs_sample_weight and not weight_keyword(candidate.estimator):
        return "takes no sample weights"
    return None
