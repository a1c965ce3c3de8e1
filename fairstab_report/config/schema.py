"""The config's keys, their types and their defaults. Descriptions reach the JSON Schema."""

from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from fairstab_report import limits
from fairstab_report.catalog.models import INTERVENTIONS, NO_INTERVENTION
from fairstab_report.config.blocks import Block, Classes, Seed, Some, Text, as_list
from fairstab_report.config.models import Model, Threshold
from fairstab_report.errors import suggest

NO_PERSON = "none"
INTERVENTION_TYPES = [name for name in INTERVENTIONS if name != NO_INTERVENTION]


def _as_mapping(value: object) -> object:
    names = as_list(value)
    return dict.fromkeys(names) if all(isinstance(name, str) for name in names) else value


class About(Block):
    purpose: Text | None = None
    owner: Text | None = None
    auditor: Text | None = None
    data_source: Text | None = None
    in_use_since: Text | None = None
    exclusions: Text | None = Field(None, description="Why categories under 2% are left out.")


class Folktables(Block):
    task: Literal["income", "public_coverage"]
    state: str = Field(pattern="^[A-Z]{2}$")
    year: int = Field(2018, ge=2014)


def _require_range(block: "Between | CriterionSpec") -> "Between | CriterionSpec":
    if block.min is None and block.max is None:
        raise ValueError("it needs a range. Add min, max or both.")
    if block.min is not None and block.max is not None and block.min > block.max:
        raise ValueError(f"min {block.min:g} is above max {block.max:g}. Swap them.")
    return block


class Between(Block):
    min: float | None = None
    max: float | None = None

    _has_range = model_validator(mode="after")(_require_range)


Condition = Annotated[
    Annotated[Between, Tag("[range]")]
    | Annotated[Some[Text], Field(min_length=1), Tag("[values]")],
    Discriminator(lambda given: "[range]" if isinstance(given, dict | Between) else "[values]"),
]


class Data(Block):
    path: Text | None = Field(None, description="A data file, relative to the config.")
    url: str | None = Field(None, description="Where to download the data. Needs sha256.")
    sha256: Text | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    folktables: Folktables | None = None
    generated: Literal["lending", "underwriting", "hiring", "pricing"] | None = Field(
        None, description="Synthetic data."
    )
    target: Text | None = Field(None, description="The column of true labels.")
    outcome: Literal["class", "amount"] = Field("class", description="What the models give.")
    positive: Classes | None = Field(None, description="The label or labels that models detect.")
    favorable: Text | None = Field(
        None, description="The outcome that people want. For an amount, lower or higher."
    )
    person: Text | None = Field(None, description="The column that tells people apart, or none.")
    where: dict[Text, Condition] = Field({}, description="Audit only the rows that meet these.")
    features: Some[Text] | None = Field(None, min_length=1, description="Only these are features.")
    categorical: Some[Text] = Field(
        [], description="Columns that are always fully one-hot encoded."
    )
    numeric: Some[Text] = Field(
        [], description="Columns to use as numbers though they look like ids."
    )
    drop: Some[Text] = Field([], description="Columns that are no features: ids and leaks.")
    weight: Text | None = Field(None, description="A column that weights each row in the figures.")
    sample: int | None = Field(None, ge=1, description="Audit this many rows, drawn at random.")
    sample_seed: Seed | None = None
    missing: Some[Text] = Field([], description="Tokens that mean no value.")
    sheet: Text | None = None
    decimal: Literal[".", ","] | None = Field(None, description="Settles numbers such as 1,234.")
    test_sets: dict[Text, Text] = Field({}, description="More files to score, by name.")

    @property
    def amounts(self) -> bool:
        return self.outcome == "amount"

    @property
    def person_column(self) -> str | None:
        return None if str(self.person).casefold() == NO_PERSON else self.person

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [key for key in ("path", "url", "folktables", "generated") if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} both name the data. Keep one.")
        if self.url and not self.sha256:
            raise ValueError(
                "url needs sha256, so that the audit is of known data. Add the file's hash."
            )
        return self


class Group(Block):
    column: Text | None = Field(None, description="By default, the attribute's name.")
    columns: dict[Text, Text] = Field(
        {}, max_length=limits.GROUPS, description="For each group, its indicator or probability."
    )
    privileged: Some[Text] | None = Field(None, min_length=1)
    disadvantaged: Some[Text] | None = Field(None, min_length=1)
    reference: Text | None = Field(None, description="By default, the largest group.")
    bins: Some[float] | None = Field(None, min_length=1, max_length=limits.GROUPS - 1)
    unknown: Some[Text] | None = Field(None, description="Replaces the usual words for no answer.")
    merge: dict[Text, Annotated[Some[Text], Field(min_length=1)]] = Field(
        {}, description="Joins values under a new name."
    )
    feature: bool = Field(False, description="Let models see the column.")

    def read_from(self, name: str) -> list[str]:
        """The columns of the attribute that has this name."""
        return list(self.columns.values()) or [self.column or name]

    @model_validator(mode="after")
    def _fits_columns(self) -> Self:
        if "columns" not in self.model_fields_set:
            return self
        for key in sorted(self.model_fields_set - {"columns", "reference", "feature"}):
            raise ValueError(f"{key} does not go with columns. Remove it.")
        if len({name.casefold() for name in self.columns.values()}) < max(len(self.columns), 2):
            raise ValueError("columns needs two or more groups, each with a column of its own.")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reference is not None and (self.privileged or self.disadvantaged):
            raise ValueError("the privileged side is the reference already. Remove reference.")
        sided = [*(self.privileged or ()), *(self.disadvantaged or ()), self.reference]
        for value in set(self.unknown or ()).intersection([*sided, *chain(*self.merge.values())]):
            raise ValueError(f"{value!r} is both unknown and in a group. Keep it in one place.")
        if self.bins and self.bins != sorted(set(self.bins)):
            raise ValueError("bins must rise from left to right. Sort them and remove repeats.")
        return self


class Intervention(Block):
    type: str = Field(json_schema_extra={"enum": [*INTERVENTION_TYPES]})
    group: Text | None = Field(None, description="The attribute that it acts on.")
    levels: Some[Annotated[float, Field(ge=0)]] = Field([1.0], min_length=1)
    size: int = Field(10, ge=2, le=limits.BAG, description="Bagging: the fits in a bag.")
    models: Some[Text] | None = Field(None, description="By default, every model that can take it.")
    refit_on_test: bool = False
    name: Text | None = Field(None, description="Tells apart two interventions of one type.")

    @model_validator(mode="after")
    def _fits_type(self) -> Self:
        if self.type not in INTERVENTION_TYPES:
            raise ValueError(
                f"unknown type {self.type!r}. {suggest(self.type, INTERVENTION_TYPES)}"
            )
        kind = INTERVENTIONS[self.type]
        for key in sorted({key for each in INTERVENTIONS.values() for key in each.parameters}):
            changed = getattr(self, key) != type(self).model_fields[key].default
            if changed and key not in kind.parameters:
                raise ValueError(f"{key} does not apply to {self.type}. Remove it.")
        if self.group is None and "group" in kind.parameters:
            raise ValueError("group is missing. Name the attribute that it acts on.")
        if max(self.levels) > kind.most_level:
            raise ValueError(
                f"levels of {self.type} run from 0 to {kind.most_level:g}. Lower "
                f"{max(self.levels):g}."
            )
        return self

    @property
    def has_levels(self) -> bool:
        kind = INTERVENTIONS[self.type]
        return bool(kind.swept) and (kind.swept in self.model_fields_set or not kind.usual_level)

    @property
    def sweep(self) -> list[float]:
        """The level of each candidate that it makes. Level 0 is the plain model itself."""
        swept = INTERVENTIONS[self.type].swept
        return sorted(set(getattr(self, swept)) - {0}) if swept else [1.0]


class Explore(Block):
    tries: int = Field(60, ge=1, le=limits.TRIES, description="How many trials the search makes.")


def _as_switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


class Costs(Block):
    false_negative: float = Field(ge=0, description="The cost of missing a positive.")
    false_positive: float = Field(ge=0, description="The cost of calling a negative positive.")

    @model_validator(mode="after")
    def _not_free(self) -> Self:
        if not (self.false_negative or self.false_positive):
            raise ValueError("both are 0, so every decision is free. Raise one.")
        return self


class Evaluation(Block):
    splits: (
        Annotated[int, Field(ge=1, le=limits.SPLITS)]
        | Annotated[list[Seed], Field(min_length=1, max_length=limits.SPLITS)]
    ) = Field(6, description="A count, or a list of seeds.")
    test_fraction: float = Field(0.2, gt=0, lt=1)
    split_column: Text | None = Field(None, description="A column of train / test marks.")
    stratify: bool = True
    holdout: float = Field(0, ge=0, lt=1, description="The share set aside to confirm the choice.")
    members: Annotated[int, Field(ge=2, le=limits.MEMBERS)] | Literal["auto"] = "auto"
    bootstrap_fraction: float = Field(0.8, gt=0, le=1)
    predictor: Literal["single", "ensemble"] = "single"
    tune: Literal["per_split", "once"] = "per_split"
    min_group_size: int = Field(5, ge=1)
    seed: Seed = 0

    @property
    def seeds(self) -> list[int]:
        if isinstance(self.splits, list):
            return self.splits
        return [self.seed + 100 * (number + 1) for number in range(self.splits)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("splits lists a seed twice. Remove the repeat.")
        if self.split_column and "splits" in self.model_fields_set and len(self.seeds) > 1:
            raise ValueError("split_column gives one split. Remove splits, or split_column.")
        return self


class CriterionSpec(Block):
    metric: str
    group: Text | None = Field(None, description="An attribute. A parity metric defaults to all.")
    within: Text | None = Field(None, description="One of segments. It must hold in each of them.")
    min: float | None = None
    max: float | None = None

    _has_range = model_validator(mode="after")(_require_range)


class SelectionSpec(Block):
    objective: str | None = Field(None, description="What orders the candidates that qualify.")
    tie_margin: float = Field(0.01, ge=0)
    incumbent: Text | None = None


class Report(Block):
    organization: Text | None = None
    logo: Text | None = Field(None, description="A PNG, JPEG or SVG file, relative to the config.")
    templates: Text | None = Field(
        None, description="A folder of templates that replace built-in ones."
    )


class Config(Block):
    title: Text = "Model audit"
    about: About = Field(default_factory=About)
    data: Data
    groups: Annotated[dict[Text, Group], BeforeValidator(_as_mapping)] = Field(
        min_length=1, max_length=limits.ATTRIBUTES
    )
    intersections: list[Annotated[list[Text], Field(min_length=2)]] = Field(
        [], max_length=limits.ATTRIBUTES
    )
    segments: Some[Text] = Field(
        [], max_length=10, description="Repeat the figures within each value of these columns."
    )
    controls: Some[Text] = Field(
        [], max_length=100, description="The columns that adjusted_gap holds equal."
    )
    models: dict[Text, Model] = Field({}, max_length=limits.CANDIDATES)
    threshold: Threshold | None = Field(None, description="For trained models without their own.")
    costs: Costs | None = None
    interventions: Some[Intervention] = []
    explore: Annotated[Explore | None, BeforeValidator(_as_switch)] = Field(
        None, description="Search for a better model. {} takes the defaults."
    )
    evaluation: Evaluation = Field(default_factory=Evaluation)
    criteria: Some[CriterionSpec] = Field([], max_length=100)
    selection: SelectionSpec = Field(default_factory=SelectionSpec)
    profiles: Some[Literal["nyc_ll144", "us_four_fifths", "eu_ai_act"]] = []
    report: Report = Field(default_factory=Report)

    @property
    def attribute_names(self) -> list[str]:
        return [*self.groups, *("&".join(parts) for parts in self.intersections)]

    @property
    def trains(self) -> bool:
        return bool(self.explore) or any(model.trained for model in self.models.values())

    @property
    def incumbent(self) -> str | None:
        """The deployed model: the one named, or else the first that is not trained here."""
        recorded = (name for name, model in self.models.items() if not model.trained)
        return self.selection.incumbent or next(recorded, None)

    @property
    def least_in_a_total(self) -> int:
        """How many people of small groups a published total must leave, if it leaves any.

        Local Law 144 publishes every category.
        """
        return 1 if "nyc_ll144" in self.profiles else self.evaluation.min_group_size

    @property
    def error_costs(self) -> tuple[float, float]:
        return (self.costs.false_negative, self.costs.false_positive) if self.costs else (1, 1)

    @property
    def role_columns(self) -> list[str]:
        """The columns of labels, weights, marks, attributes and recorded outputs."""
        names = [self.data.target, self.data.weight, self.evaluation.split_column]
        names += [each for name, group in self.groups.items() for each in group.read_from(name)]
        names += [
            name
            for model in self.models.values()
            for name in (model.decision, model.score, model.amount)
        ]
        return [name for name in names if name]

    @property
    def named_columns(self) -> list[str]:
        """Every column that the audit is told to read."""
        data = self.data
        others = [data.person_column, *data.where, *(data.features or ()), *data.categorical]
        return [*self.role_columns, *self.segments, *self.controls, *filter(None, others)]
