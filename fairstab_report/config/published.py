"""The config as a report may show it: with no local paths and no credentials."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from pydantic import JsonValue

from fairstab_report.config.parameters import published_parameters
from fairstab_report.config.schema import Config
from fairstab_report.errors import without_paths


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
        if own_parameters := getattr(objects.get(name), "get_params", None):
            model["params"] = {**own_parameters(), **model.get("params", {})}
        shown["models"][name] = published_model(model)
    return shown


def published_model(entry: Mapping[str, Any]) -> dict[str, Any]:
    shown = dict(entry)
    if "function" in shown:
        shown["function"] = file_name(shown["function"])
    for key in shown.keys() & {"params", "search"}:
        shown[key] = published_parameters(shown[key])
    return shown


def published_about(config: Config) -> dict[str, str]:
    return {
        key: re.sub(r"\w+://\S*[@?]\S*", lambda url: without_paths(url[0]), text)
        for key, text in config.about.model_dump(exclude_unset=True).items()
    }


def file_name(path: str) -> str:
    return PureWindowsPath(path).name
