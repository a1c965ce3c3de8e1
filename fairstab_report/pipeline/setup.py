"""Everything that can be read and checked before any training."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import JsonValue

from fairstab_report import limits
from fairstab_report.catalog.declarations import Need
from fairstab_report.catalog.metrics import METRICS, describe_metrics
from fairstab_report.config.functions import function_file
from fairstab_report.config.loading import load_config, read_config
from fairstab_report.config.published import published_config
from fairstab_report.config.schema import Config
from fairstab_report.data.checks import data_findings
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.loading import load_dataset
from fairstab_report.data.outcome import Basis
from fairstab_report.data.sources import Given
from fairstab_report.data.splits import (
    Split,
    everyone_split,
    make_splits,
    search_folds,
    without_exposed,
)
from fairstab_report.errors import AuditError
from fairstab_report.files import read_bytes
from fairstab_report.report.page import environment
from fairstab_report.result.data import SegmentInfo
from fairstab_report.result.findings import Finding
from fairstab_report.result.metrics import MetricInfo, Roles
from fairstab_report.training.candidates import Candidate, build_estimators, list_candidates
from fairstab_report.training.outputs import provided

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

LOGO_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Setup:
    """An audit before any training.

    Attributes:
        everyone: the rows that recorded models are judged on, where those are not the test rows.
        folds: the search's rows, if there is a search.
        objects: the models that are objects: those from Python, and those from functions.
        inputs: the files that the audit reads or its config names.
        from_python: the models that were handed over as objects.
    """

    config: Config
    published: dict[str, JsonValue]
    dataset: Dataset
    splits: list[Split]
    everyone: Split | None
    folds: list[Split]
    objects: Mapping[str, object]
    candidates: list[Candidate]
    findings: list[Finding]
    logo: str | None
    templates: Path | None
    inputs: list[Path]
    from_python: list[str]

    @cached_property
    def roles(self) -> Roles:
        return self.dataset.outcome.roles(Basis.of(self.config))

    @cached_property
    def metrics(self) -> dict[str, MetricInfo]:
        """Those that this audit could have. An adjusted gap is not missed without controls."""
        described = describe_metrics(amounts=self.dataset.outcome.amounts)
        if self.config.controls:
            return described
        return {name: each for name, each in described.items() if name != self.roles.adjusted}

    @cached_property
    def segments(self) -> list[SegmentInfo]:
        return self.dataset.segments(self.config.evaluation.min_group_size)

    @property
    def provides(self) -> set[Need]:
        """What the data and the config give the metrics of every candidate."""
        given: dict[Need, object] = {
            "labels": self.dataset.labels,
            "costs": self.config.costs,
            "controls": self.config.controls,
        }
        return {need for need, value in given.items() if value}

    @property
    def config_sha256(self) -> str:
        """The hash of the config as published, so comments and layout do not change it."""
        return hashlib.sha256(json.dumps(self.published, sort_keys=True).encode()).hexdigest()

    @property
    def contenders(self) -> int:
        """How many candidates a choice is made among. The deployed model is there in any case."""
        return max(len(self.candidates) - bool(self.config.incumbent), 1)

    @property
    def search_share(self) -> float:
        """The rows that a trial learns from, over those that a candidate does."""
        return len(self.folds[0].train) / len(self.splits[0].train)

    @property
    def trained(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.trained]


def prepare(
    given: Path | Mapping[str, object],
    data: Given = None,
    estimators: Mapping[str, "BaseEstimator"] | None = None,
) -> Setup:
    folder = given.parent if isinstance(given, Path) else Path()
    content = read_config(given) if isinstance(given, Path) else given
    config, objects = load_config(content, estimators, folder)
    logo = _read_logo(folder / config.report.logo) if config.report.logo else None
    built = build_estimators(config, objects)
    dataset = load_dataset(config, folder, data, objects)
    dataset, splits = without_exposed(dataset, config, make_splits(dataset, config))
    candidates, findings = list_candidates(config, objects, built, dataset)
    if (
        dataset.features
        and not dataset.features.columns
        and (config.explore or not all(c.raw and c.raw.names for c in candidates if c.trained))
    ):
        raise AuditError(
            "Every remaining column holds ids, names, dates, free text, a copy of a protected "
            "attribute or nothing, so models have nothing to learn from. Add features, or list "
            "those to use under data.features."
        )
    _check_search(config, dataset)
    _check_profiles(config, dataset)
    _check_objective(config, dataset, candidates)
    _check_folds(config, dataset, splits)
    _check_rows(config, dataset, splits)
    templates = folder / config.report.templates if config.report.templates else None
    if templates:
        environment(templates)  # A misnamed or broken template is found now, not after training.
    published = published_config(config, objects)
    return Setup(
        config,
        published,
        dataset,
        splits,
        everyone_split(dataset, config, splits),
        search_folds(dataset, config, splits),
        objects,
        candidates,
        [*data_findings(dataset, config), *findings],
        logo,
        templates,
        _input_files(config, folder, [given, data]),
        list(estimators or ()),
    )


def _input_files(config: Config, folder: Path, given: list[object]) -> list[Path]:
    named = [config.data.path, *config.data.test_sets.values(), config.report.logo]
    named += [function_file(model.function or "") for model in config.models.values()]
    files = [path for path in given if isinstance(path, Path)]
    files += [folder / Path(name).expanduser() for name in named if name]
    if config.report.templates:
        files += (folder / config.report.templates).rglob("*")
    return [path.absolute() for path in files]


def _check_search(config: Config, dataset: Dataset) -> None:
    features = dataset.features
    if (
        config.explore
        and features
        and {each.name for each in features.columns} <= {*features.unsafe}
    ):
        raise AuditError(
            "explore: every feature is a protected attribute or nearly gives the label away, and "
            "the search uses neither. Add features, or remove explore."
        )


def _check_profiles(config: Config, dataset: Dataset) -> None:
    for name, grouping in dataset.population.groupings.items():
        if grouping.estimated and "nyc_ll144" in config.profiles:
            raise AuditError(
                f"profiles: nyc_ll144 counts the people in each category, and {name} has only "
                "probabilities. Remove the profile, or the attribute."
            )


def _check_folds(config: Config, dataset: Dataset, splits: list[Split]) -> None:
    searching = {name: model.folds for name, model in config.models.items() if model.search}
    for split in splits if searching else ():
        person = dataset.population.number_people(split.train)
        most = np.bincount(dataset.outcome.strata(dataset.label[split.train], person)).max()
        for name in (name for name, folds in searching.items() if folds > most):
            raise AuditError(
                f"models.{name}.search: split {split.seed} has too few people to train on in "
                f"{searching[name]} folds. Add rows, lower folds, or remove search."
            )


def _check_rows(config: Config, dataset: Dataset, splits: list[Split]) -> None:
    """Each model needs rows in every test set."""
    for test_set in splits[0].test_sets:
        rows = np.concatenate([split.test_sets[test_set] for split in splits])
        usable = {name: dataset.usable(name)[rows] for name in config.models}
        for name in (name for name, has in usable.items() if not has.any()):
            lack = "an output from it" if name in dataset.recorded else "a label"
            raise AuditError(f"models.{name}: no row of {test_set} has {lack}. Fill them in.")


def _check_objective(config: Config, dataset: Dataset, candidates: list[Candidate]) -> None:
    if (objective := config.selection.objective) and not config.explore:  # Its trials have all.
        metric = METRICS[describe_metrics()[objective].base]
        has = (provided(candidate, dataset) for candidate in candidates)
        if all(reasons := [metric.lacking({"labels", "costs", "controls", *each}) for each in has]):
            raise AuditError(
                f"selection.objective: no candidate has {objective}, as {reasons[0]}. Choose "
                "another."
            )


def _read_logo(path: Path) -> str:
    if path.suffix.lower() not in LOGO_TYPES:
        raise AuditError(
            f"report.logo: {path.name} is not a PNG, JPEG or SVG file. Give one that is."
        )
    content = read_bytes(path, limits.LOGO_BYTES, "Give report.logo a smaller image.")
    return f"data:{LOGO_TYPES[path.suffix.lower()]};base64,{base64.b64encode(content).decode()}"
