"""Runs an audit from its setup to its result."""

import os
import platform
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from fairstab_report.auditing.evaluation import Evaluated, Evaluator
from fairstab_report.auditing.findings import fit_findings, protocol_findings
from fairstab_report.auditing.setup import Setup
from fairstab_report.catalog.metrics import describe_metrics
from fairstab_report.data.summary import data_findings, describe_data
from fairstab_report.errors import AuditError
from fairstab_report.metrics.panel import RESAMPLES
from fairstab_report.records import Finding, RepairEffect
from fairstab_report.result.model import Method, Provenance, Recommended, Result
from fairstab_report.selection.ranking import MISSES
from fairstab_report.selection.select import select
from fairstab_report.training.cache import Cache
from fairstab_report.training.scores import recorded_scores

if TYPE_CHECKING:
    from fairstab_report.training.trainer import Tally

LIBRARIES = (
    "fairstab-report",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "lightgbm",
    "fairlearn",
    "aif360",
)


@dataclass(frozen=True)
class Resources:
    """How the work is done. None of it changes the result."""

    jobs: int | None = None
    cache: bool = True
    cache_dir: Path | None = None
    scheduler: str | None = None
    progress: Callable[["Tally"], None] = lambda tally: None


def run_audit(setup: Setup, resources: Resources) -> Result:
    created = _now()
    evaluator = Evaluator(setup)
    recorded = [candidate for candidate in setup.candidates if candidate.estimator is None]
    # The workers have the cores, and one thread adds up numbers in the same order on every machine.
    with threadpool_limits(1):
        done = [
            evaluator.evaluate(recorded_scores(c, setup.dataset, setup.splits)) for c in recorded
        ]
        trained, effects, repairs = (
            _train(setup, resources, evaluator) if setup.trained else ([], [], [])
        )
    position = {candidate.name: at for at, candidate in enumerate(setup.candidates)}
    done = sorted(done + trained, key=lambda each: position[each.record.name])
    findings = [
        *fit_findings(done),
        *protocol_findings(setup.config),
        *data_findings(setup.dataset),
    ]
    return _result(setup, evaluator, done, effects, findings + setup.findings + repairs, created)


def _train(
    setup: Setup, resources: Resources, evaluator: Evaluator
) -> tuple[list[Evaluated], list[RepairEffect], list[Finding]]:
    """The trained candidates, measured, and what the repair did."""
    from fairstab_report.training.effects import repair_effects
    from fairstab_report.training.matrices import Views
    from fairstab_report.training.pool import Pool
    from fairstab_report.training.trainer import Trainer

    assert setup.dataset.features
    settings = setup.config.evaluation
    views = Views(setup.dataset, settings.min_group_size)
    repairs = repair_effects(setup.trained, setup.dataset.features, views, setup.splits[0])
    cache = Cache(resources.cache_dir) if resources.cache else None
    if cache:
        cache.open()
    with Pool(resources.jobs, resources.scheduler) as pool:
        trainer = Trainer(
            setup.dataset, setup.splits, settings, views, pool, cache, resources.progress
        )
        done = list(
            map(evaluator.evaluate, trainer.train(setup.trained, evaluator.has_enough_members))
        )
    if cache and trainer.tally.fitted:
        cache.trim()
    return done, *repairs


def _result(
    setup: Setup,
    evaluator: Evaluator,
    done: Sequence[Evaluated],
    effects: list[RepairEffect],
    findings: list[Finding],
    created: str,
) -> Result:
    config, metrics = setup.config, describe_metrics()
    ranked = sorted(
        (each for each in done if not each.record.error), key=lambda each: each.record.name
    )
    if not ranked:
        first = done[0].record
        raise AuditError(
            f"No candidate could be trained. models.{first.model}: {first.error}. Correct its "
            "settings."
        )
    selection = select(
        config,
        metrics,
        {name: [each.evidence[name] for each in ranked] for name in evaluator.panels},
        evaluator.panels,
        {each.record.name: each.decisions for each in ranked},
        evaluator.majority_share(),
    )
    first = next(
        each.record for each in ranked if each.record.name == selection.ranking[0].candidate
    )
    recommended = Recommended(
        name=first.name, model=first.model, intervention=first.intervention, level=first.level
    )
    return Result(
        format_version=1,
        title=config.title,
        about=setup.published.get("about", {}),
        organization=config.report.organization,
        logo=setup.logo,
        profiles=list(dict.fromkeys(config.profiles)),
        recommended=None if selection.ranking[0].tier == MISSES else recommended,
        selection=selection,
        findings=findings,
        data=describe_data(setup.dataset, config),
        repair_effects=effects,
        method=_method(setup, evaluator),
        provenance=_provenance(setup, created),
        metrics=metrics,
        candidates=[each.record for each in done],
    )


def _method(setup: Setup, evaluator: Evaluator) -> Method:
    settings = setup.config.evaluation
    return Method(
        seeds=[split.seed for split in setup.splits],
        people={name: len(panel.people) for name, panel in evaluator.panels.items()},
        trained=setup.config.trains,
        test_fraction=settings.test_fraction
        if setup.config.trains and not settings.split_column
        else None,
        members=settings.members,
        bootstrap_fraction=settings.bootstrap_fraction,
        predictor=settings.predictor,
        min_group_size=settings.min_group_size,
        seed=settings.seed,
        resamples=RESAMPLES,
    )


def _provenance(setup: Setup, created: str) -> Provenance:
    versions = {
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in LIBRARIES},
    }
    for candidate in setup.trained:
        package = type(candidate.estimator).__module__.partition(".")[0]
        if package != "sklearn" and (
            version := getattr(sys.modules.get(package), "__version__", None)
        ):
            versions[package] = str(version)
    return Provenance(
        created=created,
        versions=versions,
        config=setup.published,
        config_sha256=setup.config_sha256,
    )


def _now() -> str:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(fixed), UTC) if fixed else datetime.now(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise AuditError(
            f"SOURCE_DATE_EPOCH is {fixed!r}. Set it to seconds since 1970, or unset it."
        ) from error
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
