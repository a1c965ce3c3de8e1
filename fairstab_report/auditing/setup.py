"""Everything that can be read and checked before any training."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairstab_report import limits
from fairstab_report.catalog.metrics import METRICS, describe_metrics
from fairstab_report.config.loading import load_config, read_config
from fairstab_report.config.published import published_config
from fairstab_report.config.schema import Config
from fairstab_report.data.dataset import Dataset, load_dataset
from fairstab_report.data.sources import Given
from fairstab_report.data.splits import Split, make_splits
from fairstab_report.errors import AuditError
from fairstab_report.files import read_bytes
from fairstab_report.records import Finding
from fairstab_report.report.page import environment
from fairstab_report.training.candidates import Candidate, list_candidates

LOGO_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Setup:
    config: Config
    published: dict[str, Any]
    dataset: Dataset
    splits: list[Split]
    candidates: list[Candidate]
    findings: list[Finding]
    logo: str | None
    templates: Path | None

    @property
    def config_sha256(self) -> str:
        """The hash of the config as published, so comments and layout do not change it."""
        return hashlib.sha256(json.dumps(self.published, sort_keys=True).encode()).hexdigest()

    @property
    def trained(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.estimator is not None]


def prepare(
    given: Path | Mapping[str, Any], data: Given = None, estimators: Mapping[str, Any] | None = None
) -> Setup:
    folder = given.parent if isinstance(given, Path) else Path()
    config = load_config(read_config(given) if isinstance(given, Path) else given, estimators)
    logo = _read_logo(folder / config.report.logo) if config.report.logo else None
    candidates, findings = list_candidates(config, estimators or {})
    dataset = load_dataset(config, folder, data)
    if (
        dataset.features
        and not dataset.features.columns
        and not all(c.raw for c in candidates if c.estimator is not None)
    ):
        raise AuditError(
            "Every remaining column holds ids, dates, free text or nothing, so models have "
            "nothing to learn from. Add features, or list a column under data.numeric or "
            "data.categorical."
        )
    _check_objective(config, dataset, candidates)
    templates = folder / config.report.templates if config.report.templates else None
    if templates:
        environment(templates)  # A misnamed or broken template is found now, not after training.
    published = published_config(config, estimators or {})
    return Setup(
        config,
        published,
        dataset,
        make_splits(dataset, config),
        candidates,
        findings,
        logo,
        templates,
    )


def _check_objective(config: Config, dataset: Dataset, candidates: list[Candidate]) -> None:
    if objective := config.selection.objective:
        metric = METRICS[describe_metrics()[objective].base]
        has = (
            c.provides if c.estimator is not None else dataset.recorded[c.name].provides
            for c in candidates
        )
        if all(reasons := [metric.lacking({"labels", *provided}) for provided in has]):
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
