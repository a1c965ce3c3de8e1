"""The config's entry for a model, and the forms of `threshold`."""

from fnmatch import fnmatchcase
from typing import Annotated, Final, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from fairstab_report import limits
from fairstab_report.catalog.models import RECORDED
from fairstab_report.config.blocks import Block, Classes, Parameter, Some, Text

OWN: Final = "own"


class ThresholdForm(Block):
    at_least: float | None = Field(None, description="This score or more is positive.")
    share: float | None = Field(None, gt=0, lt=1, description="The top share is positive.")
    match: Text | None = Field(None, description="As share, at this model's share.")
    best: str | None = Field(None, description="The cut-off that is best on this metric.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("it takes one of at_least, share, match and best. Give just one.")
        return self


def _form_of(given: object) -> str:
    if isinstance(given, dict | ThresholdForm):
        return "[form]"
    return "[own]" if given == OWN or isinstance(given, bool) else "[number]"


Threshold = Annotated[
    Annotated[ThresholdForm, Tag("[form]")]
    | Annotated[Literal["own"], Tag("[own]")]
    | Annotated[float, Tag("[number]")],
    Discriminator(_form_of),
]


class Model(Block):
    type: str = Field("", description="A built-in type, recorded, or an estimator's import path.")
    function: Text | None = Field(None, description="Returns the model, like models.py:build.")
    fitted: bool | None = Field(None, description="Score it as it is, and do not retrain it.")
    params: dict[str, Parameter] = {}
    search: dict[str, Annotated[Some[Parameter], Field(min_length=1)]] = {}
    tries: int = Field(
        10, ge=1, le=limits.TRIES, description="The most settings that search tries."
    )
    folds: int = Field(3, ge=2, le=20)
    drop: Some[Text] = Field([], description="Features that this model does without.")
    input: Literal["encoded", "raw"] | None = None
    labels: Literal["data", "binary"] | None = Field(
        None, description="Learn the labels as the data has them, or 1 for the positive one."
    )
    decision: Text | None = Field(None, description="Recorded: a column of decisions.")
    score: Text | None = Field(None, description="Recorded: a column of scores.")
    amount: Text | None = Field(None, description="Recorded: a column of amounts.")
    members: Text | None = Field(
        None, description="Recorded: a pattern for score columns, like m_*."
    )
    threshold: Threshold | None = Field(None, description="A number: a score above it is positive.")
    positive: Classes | None = Field(None, description="Recorded: what means a positive decision.")

    @model_validator(mode="after")
    def _fits_type(self) -> Self:
        if bool(self.type) == bool(self.function):
            raise ValueError("it needs either type or function. Give one of the two.")
        columns = {"decision", "score", "amount", "members"}
        training = {"params", "search", "tries", "folds", "labels", "drop"}
        if self.type == RECORDED:
            kind, foreign = f"type {RECORDED}", {*training, "input", "fitted"}
        elif self.fitted:
            kind, foreign = "a fitted model", {*training, *columns}
        else:
            kind, foreign = "a model that is trained", {*columns, "positive"}
        if wrong := sorted(self.model_fields_set & foreign):
            raise ValueError(f"{wrong[0]} does not apply to {kind}. Remove it.")
        if self.decision and not self.members and isinstance(self.threshold, ThresholdForm):
            raise ValueError(
                "its decisions are recorded, so threshold would do nothing. Remove decision, or "
                "list the score again as a second model."
            )
        if self.fitted and self.input == "encoded":
            raise ValueError("a fitted model gets the columns as they are. Remove input.")
        if self.type == RECORDED and not (
            self.decision or self.score or self.amount or self.members
        ):
            raise ValueError(
                "a recorded model needs its column. Add decision, score, amount or members."
            )
        if both := sorted(self.params.keys() & self.search.keys()):
            raise ValueError(f"{both[0]} is in both params and search. Keep one.")
        return self

    @property
    def trained(self) -> bool:
        """Whether the audit fits it. Any other is judged by its output as it stands."""
        return self.type != RECORDED and not self.fitted

    @property
    def has_threshold(self) -> bool:
        return self.threshold not in (None, OWN)

    def has_member_column(self, name: str) -> bool:
        return bool(self.members) and fnmatchcase(name.casefold(), str(self.members).casefold())
