"""The config as a report may show it: with no local paths and no credentials."""

import math
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from fairstab_report.config.schema import Config
from fairstab_report.errors import without_paths

SECRET = re.compile(
    r"passw|secret|token(?!_pattern|izer)|credential|api_?key|access_?key|auth", re.IGNORECASE
)


def published_config(config: Config, objects: Mapping[str, Any]) -> dict[str, Any]:
    """`objects` holds the estimators given from Python, which bring their own parameters."""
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
    for key, text in shown.get("about", {}).items():
        shown["about"][key] = re.sub(r"\w+://\S*[@?]\S*", lambda url: without_paths(url[0]), text)
    for name, model in shown["models"].items():
        if name in objects:
            model["params"] = {**objects[name].get_params(), **model.get("params", {})}
        for key in model.keys() & {"params", "search"}:
            model[key] = published_parameters(model[key])
    return shown


def file_name(path: str) -> str:
    return PureWindowsPath(path).name


def published_parameters(value: Any) -> Any:
    """An estimator's parameters as plain JSON values."""
    if isinstance(value, Mapping):
        return {
            str(key): "(hidden)" if SECRET.search(str(key)) else published_parameters(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [published_parameters(item) for item in value]
    if isinstance(value, str):
        return without_paths(value)
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "tolist"):
        return published_parameters(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, int | float) else type(value).__name__
