"""A trial: one setting of a model, perhaps reweighed, and perhaps without some features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fairstab_report.catalog.models import REWEIGHING
from fairstab_report.config.models import Model
from fairstab_report.config.parameters import WITHHELD
from fairstab_report.config.published import published_model
from fairstab_report.config.schema import Config, Intervention
from fairstab_report.config.yaml_text import yaml_line
from fairstab_report.data.dataset import Dataset
from fairstab_report.explore.spaces import Place, Space, entry_of
from fairstab_report.training.candidates import Candidate, plain_candidate, with_intervention
from fairstab_report.training.estimators import build_estimator


@dataclass(frozen=True, eq=False)
class Trial:
    """`settings` are those of its `place`. Without a `number`, it is not among the tries."""

    space: Space
    place: Place = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    dropped: tuple[str, ...] = ()
    attribute: str | None = None
    level: float = 0
    number: int = 0

    def at(self, place: Place) -> "Trial":
        return replace(self, place=place, settings=self.space.settings(place))

    def on_share(self, share: float) -> "Trial":
        """What stands for it on this share of the audit's training rows."""
        return replace(self, settings=self.space.scaled(self.settings, share))

    def without(self, *features: str) -> "Trial":
        return replace(self, dropped=tuple(dict.fromkeys([*self.dropped, *features])))

    @property
    def entry(self) -> dict[str, Any]:
        entry: dict[str, Any] = dict(self.space.entry)
        entry["params"] = {**self.settings, **entry["params"]}
        entry["drop"] = list(dict.fromkeys([*entry.get("drop", ()), *self.dropped]))
        return {key: value for key, value in entry.items() if value not in ([], {})}

    @property
    def signature(self) -> str:
        return _signature(self.entry, self.space.given, self.attribute, self.level)

    def name(self, config: Config) -> str:
        """A finalist that was pasted into the config may have taken it."""
        name = f"{self.space.name} trial {self.number}"
        while name in config.models:
            name += "b"
        return name

    def _intervention(self, name: str) -> dict[str, object]:
        return {
            "type": REWEIGHING,
            "group": self.attribute,
            "levels": [self.level],
            "models": [name],
        }

    def candidate(self, config: Config, dataset: Dataset) -> Candidate:
        """Just what a config with its `block` would have."""
        name, model, given = self.name(config), Model.model_validate(self.entry), self.space.given
        specs = [Intervention.model_validate(self._intervention(name))] if self.level else []
        config = config.model_copy(
            update={
                "models": {**config.models, name: model},
                "interventions": [*config.interventions, *specs],
            }
        )
        built = build_estimator(name, model, dataset.outcome, given)
        made, _ = plain_candidate(name, config, given, built, dataset)
        for spec in specs:
            made = with_intervention(made, spec, config)
        return replace(made, origin=self.space.name)

    def block(self, config: Config) -> str:
        name, entry = self.name(config), published_model(self.entry)
        lines = ["models:", f"  {yaml_line(name)}:"]
        if self.space.given is not None and "type" in entry:
            del entry["type"]
            lines.append(f"    # From Python, give it the object of {yaml_line(self.space.name)}.")
        if "function" in entry or WITHHELD in str(entry):
            lines.append(
                f"    # Copy any folder or withheld value from {yaml_line(self.space.name)}."
            )
        lines += [f"    {key}: {yaml_line(value)}" for key, value in entry.items()]
        given = any(
            (each.type, each.group) == (REWEIGHING, self.attribute)
            and self.level in each.sweep
            and each.has_levels
            for each in config.interventions
            if not (each.models or each.name)
        )
        if self.level and not given:
            lines += ["interventions:", f"  - {yaml_line(self._intervention(name))}"]
        return "\n".join(lines)


def signature_of(candidate: Candidate, given: object) -> str | None:
    """That of the trial which would only repeat one of the config's candidates, if one could."""
    other = candidate.spec and candidate.intervention_type != REWEIGHING
    if other or candidate.model.search:
        return None
    return _signature(entry_of(candidate.model), given, candidate.attribute, candidate.level)


def _signature(entry: Mapping[str, Any], given: object, attribute: str | None, level: float) -> str:
    rest = {key: value for key, value in entry.items() if key not in ("params", "drop")}
    parts = (rest.items(), entry.get("params", {}).items(), entry.get("drop", ()))
    return repr(([sorted(part, key=repr) for part in parts], id(given), attribute, float(level)))
