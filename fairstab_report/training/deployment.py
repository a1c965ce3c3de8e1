"""A candidate as a fitted scikit-learn pipeline that takes raw rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import cut_offs_for
from fairstab_report.config.schema import Config
from fairstab_report.data.attributes import Attribute
from fairstab_report.data.columns import Reading
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import Feature
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.raw import RawColumns
from fairstab_report.data.readers import frame_table
from fairstab_report.data.splits import Split, whole_split
from fairstab_report.data.values import name_key
from fairstab_report.errors import AuditError
from fairstab_report.result.rules import FIXED
from fairstab_report.training import fitting
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.fitting import Recipe
from fairstab_report.training.learners import Matrix, Plain
from fairstab_report.training.matrices import Encoder, Inputs, SplitInput, Transformer
from fairstab_report.training.running.pool import Pool
from fairstab_report.training.running.runner import Runner
from fairstab_report.training.tasks import fitting_alone
from fairstab_report.training.tuning import Tuning

# A cut-off is carried over from so many splits, to give this near the share that it gave there.
MOST_SPLITS, SHARE_ROOM = 6, 0.005
# Further off than this, it would be another decision than the audited one.
MOST_SHARE_GAP = 0.05
REFIT = "This pipeline is fitted as it was audited. To fit on other rows, audit them."


class Prepared(NamedTuple):
    matrix: Matrix
    groups: Array


class _Fitted(BaseEstimator):
    def fit(self, X: object, y: object = None) -> Self:
        raise AuditError(REFIT)

    def __sklearn_is_fitted__(self) -> bool:
        return True


@dataclass(eq=False, repr=False)
class Preparation(_Fitted):
    """Types, encodes and repairs raw rows as the audit did."""

    features: Sequence[Feature]
    dropped: Collection[str]
    raw: RawColumns | None
    missing: Sequence[str]
    readings: Mapping[str, Reading]
    encoder: Encoder | None
    transformer: Transformer | None
    attribute: Attribute | None

    def transform(self, X: pd.DataFrame) -> Prepared:
        if not isinstance(X, pd.DataFrame) or X.empty:
            raise AuditError(
                "The pipeline needs named columns. Give it a DataFrame with one row or more."
            )
        table = replace(frame_table(X), missing=self.missing, readings=self.readings)
        groups = self.attribute.assign(table) if self.attribute else np.full(len(X), UNKNOWN)
        if self.raw:
            return Prepared(self.raw.frame(table), groups)
        assert self.encoder
        columns = [
            np.zeros(len(X)) if f.name in self.dropped else f.read(table.column(f.name))
            for f in self.features
        ]
        matrix = self.encoder.transform(np.column_stack(columns))
        return Prepared(
            self.transformer.transform(matrix, groups) if self.transformer else matrix, groups
        )


@dataclass(eq=False, repr=False)
class Decision(ClassifierMixin, _Fitted):
    """Decides as the audited predictor did.

    Attributes:
        labels: the negative label, then the positive one.
        cut_off: a score above it is positive. Without one, the model's own `predict` decides.
        by_chance: the recipe of an ensemble whose members decide at random.
    """

    learners: Sequence[Plain]
    labels: Array
    gives_scores: bool
    cut_off: float | None = None
    by_chance: Recipe | None = None

    @property
    def classes_(self) -> Array:
        return np.sort(self.labels)

    def predict(self, X: Prepared) -> Array:
        return np.asarray(self.labels[self._decide(X).astype(int)])

    @available_if(lambda self: self.gives_scores)
    def predict_proba(self, X: Prepared) -> Array:
        score = self.scores(X)
        return np.column_stack([1 - score, score])[:, np.argsort(self.labels)]

    def scores(self, X: Prepared) -> Array:
        return np.asarray(np.mean([learner.score(*X) for learner in self.learners], axis=0))

    def _decide(self, X: Prepared) -> Array:
        if self.cut_off is not None:
            return self.scores(X) > self.cut_off
        predicted = (learner.predict(*X) for learner in self.learners)
        scores, decisions = map(np.array, zip(*predicted, strict=True))
        if self.by_chance:
            return fitting.pool_by_chance(self.by_chance, decisions, X.matrix)[1]
        return fitting.pool(scores, decisions)[1]


@dataclass(eq=False, repr=False)
class Prediction(RegressorMixin, _Fitted):
    """Gives the amounts that the audited predictor did."""

    decision: Decision

    def predict(self, X: Prepared) -> Array:
        return self.decision.scores(X)


@dataclass(frozen=True)
class Deployer:
    """Fits an audited candidate again. `cut_offs` are those that it had in the `splits`, if any."""

    candidate: Candidate
    dataset: Dataset
    config: Config
    splits: Sequence[Split]
    cut_offs: Sequence[float]
    members: int

    def audited(self, at: int) -> Pipeline:
        """The very fit of one split."""
        built, decision = self._fit(self.splits[at])
        decision.cut_off = self.cut_offs[at] if self.cut_offs else None
        return self._pipeline(built, decision)

    def whole(self) -> Pipeline:
        """The fit on every row outside the holdout."""
        split = whole_split(self.dataset, self.splits[0])
        built, decision = self._fit(split)
        if self.cut_offs and self.candidate.rule.kind in FIXED:
            decision.cut_off = self.cut_offs[0]
        elif self.cut_offs:
            weight = self.dataset.population.weight[split.train]
            decision.cut_off = self._carried_over(_training_scores(built, decision), weight)
        return self._pipeline(built, decision)

    def _carried_over(self, scores: Array, weight: Array) -> float:
        """The audited cut-off, for a new fit that gives these `scores` to the rows that it learnt.

        A share of those rows would not hold on new ones, since a model is bolder on what it has
        seen. Nor would the audited number, since each fit has a scale of its own. But a split's fit
        has seen its training rows too. So the cut-off is moved, as little as will do, to where the
        new fit calls the same share of its training rows positive as those did of theirs.
        """
        most = MOST_SPLITS if self.config.evaluation.predictor == "single" else 1
        share = np.mean(list(map(self._training_share, self.splits[:most], self.cut_offs)))
        room = SHARE_ROOM * min(1, 10 * share)
        limits = cut_offs_for(np.array([share + room, share - room]), scores, weight)
        cut_off = float(np.clip(np.sort(self.cut_offs)[len(self.cut_offs) // 2], *limits))
        if abs(np.average(scores > cut_off, weights=weight) - share) > MOST_SHARE_GAP:
            raise AuditError(
                f"Fitted on all rows, {self.candidate.name} gives so many people equal scores that "
                "no cut-off comes near the audited share. Deploy an audited fit with "
                f"split={self.splits[0].seed}, or use a model with finer scores."
            )
        return cut_off

    def _training_share(self, split: Split, cut_off: float) -> float:
        weight = self.dataset.population.weight[split.train]
        return float(np.average(_training_scores(*self._fit(split)) > cut_off, weights=weight))

    def _fit(self, split: Split) -> tuple[SplitInput, Decision]:
        candidate, dataset, settings = self.candidate, self.dataset, self.config.evaluation
        inputs = Inputs(dataset, settings.min_group_size)
        searched = self.splits[0] if settings.tune == "once" else split
        tuned = _tune(Tuning(candidate, dataset.outcome, [searched], settings), dataset)
        recipe = replace(Recipe.of(candidate, dataset.outcome, split, settings), tuned=tuned)
        built, single = inputs.get(candidate, split), settings.predictor == "single"
        train = built.matrices.train
        with fitting_alone(recipe):
            if single:
                learners = [fitting.fit_full(recipe, train)]
            else:
                start = fitting.find_head_start(recipe, train)
                learners = [
                    fitting.fit_member(recipe, train, n, start) for n in range(self.members)
                ]
        by_chance = recipe if candidate.intervention.decides_at_random and not single else None
        gives_scores = "scores" in candidate.provides
        labels = np.empty(0) if dataset.outcome.amounts else dataset.spelled_labels
        return built, Decision(learners, labels, gives_scores, None, by_chance)

    def _pipeline(self, built: SplitInput, decision: Decision) -> Pipeline:
        candidate, dataset = self.candidate, self.dataset
        assert dataset.features
        needed = candidate.attribute if candidate.intervention.needs_attribute else None
        columns = [
            *dataset.features.raw_columns,
            *(dataset.attributes[needed].columns if needed else ()),
        ]
        preparation = Preparation(
            dataset.features.columns,
            candidate.dropped,
            candidate.raw,
            self.config.data.missing,
            {name_key(name): dataset.table.column(name).reading for name in columns},
            built.encoder,
            built.transformer,
            dataset.attributes[needed] if needed else None,
        )
        last = Prediction(decision) if dataset.outcome.amounts else decision
        return Pipeline([("prepare", preparation), ("decide", last)])


def _training_scores(built: SplitInput, decision: Decision) -> Array:
    train = built.matrices.train
    return decision.scores(Prepared(train.matrix, train.groups))


def _tune(tuning: Tuning, dataset: Dataset) -> Mapping[str, object]:
    runner = Runner(Inputs(dataset, tuning.settings.min_group_size), Pool(jobs=1, scheduler=None))
    ((_, entries),) = runner.run({tuning.candidate: tuning.jobs})
    return tuning.recipes(entries)[0].tuned
