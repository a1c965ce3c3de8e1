"""The config as a report may show it: with no local paths and no credentials."""

import math
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath

from pydantic import JsonValue

from fairstab_report.config.schema import Config
from fairstab_report.errors import without_paths

SECRET = re.compile(
    r"passw|secret|token(?!_pattern|izer)|credential|api_?key|access_?key|auth", re.IGNORECASE
)


def published_config(config: Config, objects: Mapping[str, object]) -> dict[str, JsonValue]:
    """`objects` holds the models that are objects, which bring their own parameters."""
    shown = config.model_dump(exclude_unset=True)
    data = shown["data"]
    for section, key in (
        (data, "path"),
        *((shown.get("report", {}), k) for k in ("logo", "templates")),
    ):
        if section.get(key):
            section[key] = file_name(section[key])
    if data.get("url"):
        data["url"] = without_paths(data["url"])
    for name, path in data.get("test_sets", {}).items():
        data["test_sets"][name] = file_name(path)
    if "about" in shown:
        shown["about"] = published_about(config)
    for name, model in shown["models"].items():
        if "function" in model:
            model["function"] = file_name(model["function"])
        if own_parameters := getattr(objects.get(name), "get_params", None):
            model["params"] = {**own_parameters(), **model.get("params", {})}
        for key in model.keys() & {"params", "search"}:
            model[key] = published_parameters(model[key])
    return shown


def published_about(config: Config) -> dict[str, str]:
    return {
        key: re.sub(r"\w+://\S*[@?]\S*", lambda url: without_paths(url[0]), text)
        for key, text in config.about.model_dump(exclude_unset=True).items()
    }


def file_name(path: str) -> str:
    return PureWindowsPath(path).name


def published_parameters(parameters: Mapping[str, object]) -> dict[str, JsonValue]:
    """An estimator's parameters as plain JSON values."""
    return {
        str(key): "(hidden)" if SECRET.search(str(key)) else _published(value)
        for key, value in parameters.items()
    }


def _published(value: object) -> JsonValue:
    if isinstance(value, Mapping):
        return published_parameters(value)
    if isinstance(value, list | tuple):
        return [_published(item) for item in value]
    if isinstance(value, str):
        return without_paths(value)
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "tolist"):
        return _published(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, int | float) else type(value).__name__
