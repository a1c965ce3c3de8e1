"""What a run would do, and about how long it would take."""

import time
from collections.abc import Iterator

import numpy as np

from fairstab_report import limits
from fairstab_report.catalog.metrics import describe_metrics
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.description import describe_data
from fairstab_report.data.splits import Split, rows_of
from fairstab_report.data.unknowns import likely_twins
from fairstab_report.errors import AuditError, listing
from fairstab_report.pipeline.setup import Setup
from fairstab_report.report.decisions import rule_words
from fairstab_report.report.segments import control_words
from fairstab_report.report.verdict import ENSEMBLE
from fairstab_report.report.wording import count, join, people
from fairstab_report.result.data import AttributeInfo, GroupInfo, some_of
from fairstab_report.result.figures import TEST

TIMED_ROWS = 10_000


def preview(setup: Setup, jobs: int | None) -> Iterator[str]:
    data, least = describe_data(setup.dataset, setup.config), setup.config.evaluation.min_group_size
    yield f"Data: {data.source}, {count(data.rows_used, 'row')} used of {data.rows_read:,}."
    if data.person:
        yield f"People: {data.people:,}, told apart by {data.person}."
    outcome = "The outcome is an amount" if data.amounts else f"Positive: {data.positive}"
    yield f"{outcome}. Favorable: {data.favorable or 'not stated'}."
    yield "Groups:"
    for attribute in data.attributes:
        groups = [_group(group, attribute, least) for group in attribute.groups]
        if attribute.unknown:
            values = f" ({some_of(attribute.unknown_values)})" if attribute.unknown_values else ""
            groups.append(f"unknown{values} {attribute.unknown:,}")
        yield f"  {attribute.name}: {', '.join(groups)}"
    yield from twin_hints(setup.dataset)
    if data.segments:
        yield f"Segments: {join((f'{each.name} {each.people:,}' for each in data.segments), 30)}."
    if data.controls:
        yield f"Controls: {join(map(control_words, data.controls), len(data.controls) + 1)}."
    if data.features:
        yield "Features:"
        yield from (f"  {feature.name}: {feature.treatment}" for feature in data.features)
    yield from (f"{finding.level.capitalize()}: {finding.text}" for finding in setup.findings)
    yield (
        "Candidates: "
        f"{join((candidate.name for candidate in setup.candidates), len(setup.candidates) + 1)}."
    )
    if explore := setup.config.explore:
        searched = setup.dataset.population.count(rows_of(setup.folds))
        yield (
            f"Search: {count(explore.tries, 'trial')} on the {people(searched)} whom no split "
            "tests, for up to three more candidates."
        )
    yield from _decisions(setup)
    if setup.config.trains and setup.config.evaluation.predictor == "ensemble":
        yield f"Note: {ENSEMBLE}"
    yield (
        _expected_time(setup, jobs)
        if setup.config.trains
        else "Expected time: seconds, with nothing to train."
    )


def _decisions(setup: Setup) -> Iterator[str]:
    metrics = describe_metrics()
    names: dict[str, list[str]] = {}
    for candidate in setup.candidates:
        names.setdefault(rule_words(candidate.rule, metrics), []).append(candidate.name)
    yield "Decisions:"
    yield from (f"  {join(same)}: it {words}" for words, same in names.items())


def twin_hints(dataset: Dataset) -> Iterator[str]:
    for name, attribute in dataset.attributes.items():
        if attribute.parts or attribute.spec.bins or attribute.spec.columns:
            continue
        group_of = {
            v: at
            for at, values in enumerate(attribute.typed_values)
            for v in values[: limits.GROUPS]
        }
        pairs = zip(attribute.typed_values, attribute.values, strict=True)
        if lone := [typed[0] for typed, shown in pairs if typed and not shown]:
            yield f"Note: one person each has {listing(lone)} in {name}, so no file shows that."
        for first, second in likely_twins(list(group_of)):
            if group_of[first] != group_of[second]:
                yield (
                    f"Warning: {name} has {first!r} and {second!r} in different groups. If they "
                    f"mean the same, join them under groups.{name}.merge."
                )


def _group(group: GroupInfo, attribute: AttributeInfo, least: int) -> str:
    text = f"{group.label} {group.people:,}"
    if group.name == attribute.reference:
        text += " (reference)"
    return f"{text} (too small)" if group.people < least else text


def _expected_time(setup: Setup, jobs: int | None) -> str:
    """Times one member of each model and way of fitting, on some of the first split's rows."""
    import joblib

    from fairstab_report.pipeline.search import FINALISTS, expected_fits, usable_spaces
    from fairstab_report.training.fitting import Recipe
    from fairstab_report.training.matrices import Inputs
    from fairstab_report.training.tasks import Task, member_jobs
    from fairstab_report.training.trainer import least_fits
    from fairstab_report.training.tuning import Tuning

    jobs = jobs or joblib.cpu_count()
    settings, first = setup.config.evaluation, setup.splits[0]
    share = min(1, TIMED_ROWS / len(first.train))
    rows = [
        np.random.default_rng(0).permutation(part)[: int(share * len(part)) + 1]
        for part in (first.train, first.test_sets[TEST])
    ]
    sample = Split(first.seed, rows[0], {TEST: rows[1]})
    outcome, inputs = setup.dataset.outcome, Inputs(setup.dataset, settings.min_group_size)
    per_fit: dict[tuple[str, str], float] = {}
    fits, seconds = 0, 0.0
    typical = [*usable_spaces(setup).values()][:1] if setup.config.explore else []
    for candidate in [*setup.trained, *typical * FINALISTS]:
        kind = (candidate.model_name, candidate.intervention.learner)
        if kind not in per_fit:
            (job,) = member_jobs(
                sample, Recipe.of(candidate, outcome, sample, settings), [range(1)]
            )
            task = Task(
                job.function, job.recipe, inputs.get(candidate, sample).matrices, job.arguments
            )
            if error := task().error:  # This first fit also pays for imports.
                raise AuditError(
                    f"models.{candidate.model_name}: a trial fit failed with {error}. Correct its "
                    "settings."
                )
            started = time.perf_counter()
            task()
            per_fit[kind] = (time.perf_counter() - started) / share
        least = least_fits(Tuning(candidate, outcome, setup.splits, settings))
        fits, seconds = fits + least, seconds + least * per_fit[kind]
    if typical:  # A fit on few rows takes longer than its share of them.
        fits += expected_fits(setup)
        seconds += expected_fits(setup) * per_fit[kind] * setup.search_share**0.75
    seconds = seconds / jobs + 4
    duration = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    longer = " Longer if auto needs more members." if settings.members == "auto" else ""
    return (
        f"Expected time: about {duration} for {count(fits, 'fit')} on {count(jobs, 'core')}, "
        f"with an empty cache.{longer}"
    )
