"""Runs an audit from its setup to its result."""

import contextlib
import os
import platform
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from fairstab_report.catalog.parts import parts
from fairstab_report.config.published import published_about
from fairstab_report.data.description import describe_data
from fairstab_report.errors import AuditError
from fairstab_report.explore.contrasts import Contraster
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.measurement.population import RESAMPLES
from fairstab_report.pipeline.evaluation import Evaluator
from fairstab_report.pipeline.findings import fit_findings, protocol_findings
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.candidates import CandidateRecord, RepairEffect
from fairstab_report.result.findings import Finding
from fairstab_report.result.model import FORMAT_VERSION, Method, Provenance, Recommended, Result
from fairstab_report.result.search import Search
from fairstab_report.result.selection import Standing, Tier, Verdict
from fairstab_report.selection.criteria import resolve_criteria
from fairstab_report.selection.select import Selector
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.deciding import in_stages
from fairstab_report.training.outputs import recorded_outputs
from fairstab_report.training.running.cache import Cache

if TYPE_CHECKING:
    from fairstab_report.training.running.runner import Tally
    from fairstab_report.training.trainer import Trainer

LIBRARIES = (
    "fairstab-report",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "lightgbm",
    "fairlearn",
    "plotly",
)


@dataclass(frozen=True)
class Resources:
    """How the work is done. None of it changes the result."""

    jobs: int | None = None
    cache: bool = True
    cache_dir: Path | None = None
    scheduler: str | None = None


Progress = Callable[["Tally"], None]


@dataclass(frozen=True)
class Unpublished:
    """The trained candidates, finalists included.

    For each there is its cut-off in each split, or the whole message of its failure.
    """

    candidates: Sequence[Candidate]
    cut_offs: Mapping[str, Sequence[float]]
    errors: Mapping[str, str]


def run_audit(setup: Setup, resources: Resources, progress: Progress) -> tuple[Result, Unpublished]:
    created, done = _now(), list[Measurements]()
    # The workers have the cores, and one thread adds up numbers in the same order on every machine.
    with threadpool_limits(1), _training(setup, resources, progress) as trainer:
        setup, search = _searched(setup, trainer)
        evaluator = Evaluator(setup)
        effects, repairs = trainer.repair_effects(setup.trained) if trainer else ([], [])
        for stage in in_stages(setup.candidates):
            outputs = (recorded_outputs(each, setup.dataset) for each in stage if not each.trained)
            done += map(evaluator.evaluate, outputs)
            if trainer and (trained := [each for each in stage if each.trained]):
                done += map(
                    evaluator.evaluate, trainer.train(trained, evaluator.has_enough_members)
                )
    position = {candidate.name: at for at, candidate in enumerate(setup.candidates)}
    done.sort(key=lambda each: position[each.name])
    findings = [
        *fit_findings(done, setup.config),
        *protocol_findings(setup.config),
        *setup.findings,
        *repairs,
    ]
    result = _result(setup, evaluator, done, effects, findings, search, created)
    return result, Unpublished(setup.trained, evaluator.cut_offs, evaluator.errors)


def _searched(setup: Setup, trainer: "Trainer | None") -> tuple[Setup, Search | None]:
    """The setup with the search's finalists among its candidates, and the record of it so far."""
    if not (trainer and setup.config.explore):
        return setup, None
    from fairstab_report.pipeline.search import Searcher

    found = Searcher(setup, trainer.runner).run()
    trainer.runner.tally.planned += trainer.least_fits(found.finalists)
    candidates, findings = setup.candidates + found.finalists, setup.findings + found.findings
    return replace(setup, candidates=candidates, findings=findings), found.record


@contextlib.contextmanager
def _training(setup: Setup, resources: Resources, progress: Progress) -> Iterator["Trainer | None"]:
    """With nothing to train there is no trainer, and scikit-learn is not imported."""
    if not setup.config.trains:
        yield None
        return
    from fairstab_report.training.matrices import Inputs
    from fairstab_report.training.running.code import code_version
    from fairstab_report.training.running.pool import Pool
    from fairstab_report.training.running.runner import Runner
    from fairstab_report.training.trainer import Trainer

    settings = setup.config.evaluation
    cache = Cache(resources.cache_dir) if resources.cache else None
    if cache:
        cache.open()
    # Someone who hands over an object and asks for one job may be debugging it.
    here = setup.from_python if resources.jobs == 1 else ()

    def apart(candidate: Candidate) -> bool:
        return candidate.foreign and (candidate.origin or candidate.model_name) not in here

    own = [(each.estimator, each.model.search) for each in setup.trained if each.foreign]
    with Pool(resources.jobs, resources.scheduler, code_version(own)) as pool:
        inputs = Inputs(setup.dataset, settings.min_group_size)
        runner = Runner(inputs, pool, cache, progress, apart)
        trainer = Trainer(setup.dataset, setup.splits, settings, runner)
        runner.tally.planned = trainer.least_fits(setup.trained)
        yield trainer
    if cache and runner.tally.fitted:
        cache.trim()


def _result(
    setup: Setup,
    evaluator: Evaluator,
    done: Sequence[Measurements],
    effects: list[RepairEffect],
    findings: list[Finding],
    search: Search | None,
    created: str,
) -> Result:
    config, metrics = setup.config, setup.metrics
    ranked = sorted((each for each in done if not each.record.error), key=lambda each: each.name)
    if not ranked:
        first = next((e for e in done if e.name == config.incumbent), done[0]).record
        error = evaluator.errors[first.name]
        raise AuditError(
            f"No candidate could be trained. models.{first.model}: {error}. Correct its "
            "settings. If it needs the columns as they are, not standardised, set its input to raw."
        )
    records = {each.name: each.record for each in ranked}
    lacking = [record.not_computed for record in records.values()]
    criteria = resolve_criteria(config, setup.dataset.outcome, metrics, lacking, setup.segments)
    selection = Selector(
        config,
        metrics,
        setup.roles,
        criteria,
        ranked,
        setup.contenders,
        len(setup.splits),
        evaluator.measurer.compared_on,
        evaluator.measurer.shared_population(),
    ).select()
    if search:
        by_name = {each.name: each for each in ranked}
        search = Contraster(config, metrics, setup.roles, selection, by_name).completed(search)
    return Result(
        format_version=FORMAT_VERSION,
        title=config.title,
        about=published_about(config),
        organization=config.report.organization,
        logo=setup.logo,
        profiles=list(dict.fromkeys(config.profiles)),
        verdict=selection.verdict,
        # Without labels nothing tells a useful model from a coin flip, which has perfect parity.
        recommended=_recommended(selection.ranking[0], records) if config.data.target else None,
        selection=selection,
        findings=findings,
        data=describe_data(setup.dataset, config),
        repair_effects=effects,
        method=_method(setup, evaluator),
        provenance=_provenance(setup, created),
        metrics=metrics,
        roles=setup.roles,
        candidates=[each.record for each in done],
        curves=next(each.curves() for each in done if each.name == selection.subject),
        search=search,
    )


def _recommended(first: Standing, records: Mapping[str, CandidateRecord]) -> Recommended | None:
    if first.tier is Tier.MISSES:
        return None
    record = records[first.candidate]
    return Recommended(
        name=record.name,
        model=record.model,
        intervention=record.intervention,
        level=record.level,
        settled=first.verdict is Verdict.QUALIFIES,
    )


def _method(setup: Setup, evaluator: Evaluator) -> Method:
    settings = setup.config.evaluation
    return Method(
        seeds=[split.seed for split in setup.splits],
        people=evaluator.measurer.people(),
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
        refits=setup.config.trains,
        costs=setup.config.costs.model_dump() if setup.config.costs else {},
    )


def _provenance(setup: Setup, created: str) -> Provenance:
    versions = {
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in LIBRARIES},
    }
    for part in parts([candidate.estimator for candidate in setup.trained]):
        package = type(part).__module__.partition(".")[0]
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
