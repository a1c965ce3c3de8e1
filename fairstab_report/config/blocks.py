"""The kinds of value that the config is made of, as people type them."""

import contextlib
from typing import Annotated, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from fairstab_report.errors import suggest

T = TypeVar("T")
WORDS = {"yes": True, "on": True, "no": False, "off": False, "None": None}
# Reports print this sign, so numbers that are pasted from one have it.
MINUS = "\u2212"


def as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _as_text(value: object) -> object:
    value = value.item() if hasattr(value, "item") else value
    return str(value) if isinstance(value, int | float) or hasattr(value, "__fspath__") else value


def _with_minus_read(value: object) -> object:
    """The value, with a number for any text in it that is a number written with MINUS."""
    if type(value) is dict:
        return {_with_minus_read(key): _with_minus_read(item) for key, item in value.items()}
    if type(value) is list or type(value) is tuple:
        return type(value)(map(_with_minus_read, value))
    if isinstance(value, str) and MINUS in value:
        for number in (int, float):
            with contextlib.suppress(ValueError):
                return number(value.replace(MINUS, "-"))
    return value


def _takes_numbers(annotation: object) -> bool:
    return annotation in (int, float) or any(map(_takes_numbers, get_args(annotation)))


def _as_parameter(value: object) -> object:
    return WORDS[value] if isinstance(value, str) and value in WORDS else _with_minus_read(value)


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Some = Annotated[list[T], BeforeValidator(as_list)]
Parameter = Annotated[object, BeforeValidator(_as_parameter)]
# One value is published as itself, whether or not it was written as a list.
Classes = Annotated[
    Some[Text],
    Field(min_length=1),
    PlainSerializer(lambda values: values[0] if len(values) == 1 else values),
]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Block(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        """Name a misspelt key, and read a key with nothing after it as not given."""
        if not isinstance(given, dict):
            return {} if given is None else given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
        return {key: cls._typed(key, value) for key, value in given.items() if value is not None}

    @classmethod
    def _typed(cls, key: str, value: object) -> object:
        """Only where a number belongs is MINUS a sign. A block within reads its own keys."""
        numeric = _takes_numbers(cls.model_fields[key].annotation) and not isinstance(value, dict)
        return _with_minus_read(value) if numeric else value
