"""Trains and measures trials on the search's rows, with the audit's own trainer and rules."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from fairstab_report.catalog.metrics import describe_metrics
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.splits import Split, rows_of
from fairstab_report.errors import AuditError
from fairstab_report.explore.scorecard import Judge
from fairstab_report.explore.trials import Trial
from fairstab_report.measurement.measurements import Measurements
from fairstab_report.pipeline.evaluation import Evaluator
from fairstab_report.pipeline.setup import Setup
from fairstab_report.result.metrics import Family
from fairstab_report.result.selection import Criterion
from fairstab_report.selection.criteria import attributes_for, objective_of, resolve_criteria
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.deciding import in_stages
from fairstab_report.training.outputs import recorded_outputs
from fairstab_report.training.running.runner import Runner
from fairstab_report.training.trainer import Trainer

# The attributes that each metric is wanted on.
Wanted = Mapping[str, Collection[str]]
# Instability falls with about this power of the rows for boosted trees, and with 0.5 for a linear
# model. Without the allowance, the search would give up accuracy for steadiness that is not needed.
STEADYING = 0.25


class Effort(NamedTuple):
    """The members of each fold. With `pooled` their mean decides, which saves the full fit."""

    members: int
    pooled: bool = False

    def settings(self, audit: Evaluation) -> Evaluation:
        predictor = "ensemble" if self.pooled else audit.predictor
        return audit.model_copy(
            update={"members": self.members, "predictor": predictor, "tune": "per_split"}
        )


ROUGH, THOROUGH, FULL_FIT = Effort(2, pooled=True), Effort(4), Effort(0)


class Workbench:
    """`examples` are candidates whose rules stand for those of all that will be measured.

    The progress bar is told of `expected` fits at once, and of the true number when it is known.
    """

    def __init__(
        self, setup: Setup, runner: Runner, examples: Sequence[Candidate], expected: int
    ) -> None:
        self._setup, self._runner = setup, runner
        self._evaluator = Evaluator(replace(setup, splits=setup.folds, candidates=list(examples)))
        self.fits, self._expected = 0, expected
        runner.tally.planned += expected
        self.failure: str | None = None
        # What tuning chose in the first fold, for each candidate that is tuned.
        self.tuned: dict[str, Mapping[str, object]] = {}

    def close(self) -> None:
        self._runner.tally.planned -= self._expected

    def measure(
        self, candidates: Sequence[Candidate], effort: Effort, wanted: Wanted
    ) -> Iterator[Measurements]:
        """In the order in which they finish."""
        setup = self._setup
        settings = effort.settings(setup.config.evaluation)
        trainer = Trainer(setup.dataset, setup.folds, settings, self._runner)
        trained = [each for each in candidates if each.trained]
        fits = trainer.least_fits(trained)
        self._runner.tally.planned += max(fits - self._expected, 0)
        self.fits, self._expected = self.fits + fits, max(self._expected - fits, 0)
        recorded = (
            recorded_outputs(each, setup.dataset) for each in candidates if not each.trained
        )
        for outputs in chain(recorded, trainer.train(trained, lambda _: True) if trained else ()):
            if outputs.tuned:
                self.tuned[outputs.candidate.name] = outputs.tuned[0]
            yield self._evaluator.sketch(outputs, wanted)

    def references(self, plain: Sequence[Candidate], wanted: Wanted) -> dict[str, Measurements]:
        """The config's models come first, since trials may match their share."""
        stages = (self.measure(stage, THOROUGH, wanted) for stage in in_stages(plain))
        done = {each.name: each for stage in stages for each in stage if each.record.figures}
        return {each.name: done[each.name] for each in plain if each.name in done}

    def run(
        self, trials: Sequence[Trial], effort: Effort, wanted: Wanted
    ) -> dict[Trial, Measurements]:
        """In the order given, less those that fail."""
        setup = self._setup
        made = {}
        for trial in trials:
            try:
                made[trial] = trial.on_share(setup.search_share).candidate(
                    setup.config, setup.dataset
                )
            except AuditError:  # Such as one with no feature left.
                self.failure = self.failure or "settings that do not go together"
        done = {each.name: each for each in self.measure([*made.values()], effort, wanted)}
        errors = (done[candidate.name].record.error for candidate in made.values())
        self.failure = self.failure or next(filter(None, errors), None)
        return {t: done[c.name] for t, c in made.items() if not done[c.name].record.error}


def make_judge(setup: Setup) -> Judge:
    config, dataset, metrics = setup.config, setup.dataset, describe_metrics()
    criteria, defaults = (
        resolve_criteria(each, dataset.outcome, metrics, [()], setup.segments)
        for each in (config, config.model_copy(update={"criteria": []}))
    )

    def gaps(among: Sequence[Criterion]) -> list[Criterion]:
        return [c for c in among if c.family is Family.ERROR_PARITY and metrics[c.metric].parity]

    def tested(splits: Sequence[Split]) -> int:
        return dataset.population.count(rows_of(splits))

    rows, objective = rows_of(setup.folds), metrics[objective_of(config, setup.roles)]
    rows = rows[dataset.labelled[rows]]
    positive = float(np.average(dataset.label[rows], weights=dataset.population.weight[rows]))
    return Judge(
        metrics=metrics,
        roles=setup.roles,
        criteria=criteria,
        gaps=gaps(criteria) or gaps(defaults),
        objective=objective,
        where=attributes_for(objective, None, config),
        tie_margin=config.selection.tie_margin,
        rarer=None if dataset.outcome.amounts else min(positive, 1 - positive),
        narrowing=(tested(setup.folds) / tested(setup.splits)) ** 0.5,
        steadying=setup.search_share**STEADYING,
    )
