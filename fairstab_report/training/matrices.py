"""Encodes and transforms the features, fitting on a split's training rows only."""

import copy
import pkgutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairstab_report.catalog.rows import Array
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import MOST_CATEGORIES, Feature
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.raw import RawColumns
from fairstab_report.data.splits import Split
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.learners import Matrix, Sample, take

SPARSE_BELOW = 0.2


class Transformer(Protocol):
    """An intervention on the encoded features. It is built with its level."""

    def fit(self, matrix: Matrix, groups: Array) -> Self: ...

    def transform(self, matrix: Matrix, groups: Array) -> Matrix: ...


@dataclass(frozen=True)
class Matrices:
    """What a worker needs of one split."""

    train: Sample
    scored: Matrix
    scored_groups: Array


class Encoded(NamedTuple):
    """A split's features before any intervention. Raw columns have no encoder."""

    encoder: "Encoder | None"
    train: Matrix
    scored: Matrix


@dataclass(frozen=True)
class SplitInput:
    """A split's matrices for one kind of candidate, and the fitted steps that made them."""

    matrices: Matrices
    encoder: "Encoder | None"
    transformer: Transformer | None


class Encoder:
    """Standardises numbers, and puts a category's columns where the one was.

    Attributes:
        source: for each encoded column, the position of the feature that it comes from.
    """

    def __init__(self, features: Sequence[Feature]) -> None:
        self._steps = _encoding_steps(features)

    def fit_transform(self, matrix: Array) -> Matrix:
        encoded = self._steps.fit_transform(matrix)
        # Its columns are named like x3 and x4_1.0, after the position that they come from.
        names = self._steps.get_feature_names_out()
        source = np.array([name.partition("_")[0][1:] for name in names], int)
        self._order = np.argsort(source, kind="stable")
        self.source = source[self._order]
        return self._in_order(encoded)

    def only(self, columns: Array) -> "Encoder":
        """One that gives only these of its encoded columns."""
        narrow = copy.copy(self)
        narrow._order, narrow.source = self._order[columns], self.source[columns]
        return narrow

    def transform(self, matrix: Array) -> Matrix:
        return self._in_order(self._steps.transform(matrix))

    def _in_order(self, encoded: Matrix) -> Matrix:
        return _columns(encoded, self._order)


def _columns(matrix: Matrix, positions: Array) -> Matrix:
    if sparse.issparse(matrix):
        return sparse.csr_matrix(matrix)[:, positions].sorted_indices()
    return np.ascontiguousarray(np.take(matrix, positions, axis=1))


def _encoding_steps(features: Sequence[Feature]) -> ColumnTransformer:
    numbers = [at for at, feature in enumerate(features) if feature.keys is None]
    whole = [
        at for at, feature in enumerate(features) if feature.keys is not None and not feature.capped
    ]
    capped = [at for at, feature in enumerate(features) if feature.capped]
    scale = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    commonest = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES)
    steps = [
        ("numbers", scale, numbers),
        ("whole", OneHotEncoder(handle_unknown="ignore"), whole),
        ("capped", commonest, capped),
    ]
    made = ColumnTransformer(steps, sparse_threshold=SPARSE_BELOW, verbose_feature_names_out=False)
    return made.set_output(transform="default")  # The user's own setting may ask for DataFrames.


class Inputs:
    """Encodes each split once, and transforms it once for all candidates of one `input_kind`."""

    def __init__(self, dataset: Dataset, min_group_size: int) -> None:
        assert dataset.features
        self.dataset, self.features, self.min_group_size = dataset, dataset.features, min_group_size
        self._encoded: dict[int, Encoded] = {}
        self._raw: dict[str, pd.DataFrame] = {}
        self._built: dict[tuple[object, int], SplitInput] = {}

    def get(self, candidate: Candidate, split: Split) -> SplitInput:
        key = (candidate.input_kind, split.seed)
        if key not in self._built:
            self._built[key] = self._build(candidate, split)
        return self._built[key]

    def keep_only(self, candidates: Sequence[Candidate]) -> None:
        wanted = {candidate.input_kind for candidate in candidates}
        self._built = {key: built for key, built in self._built.items() if key[0] in wanted}

    def raw(self, columns: RawColumns) -> pd.DataFrame:
        if columns.kind not in self._raw:
            self._raw[columns.kind] = columns.frame(self.dataset.table)
        return self._raw[columns.kind]

    def encoded(self, split: Split, dropped: Collection[str]) -> Encoded:
        if split.seed not in self._encoded:
            encoder, matrix = Encoder(self.features.columns), self.features.matrix
            train = encoder.fit_transform(matrix[split.train])
            scored = encoder.transform(matrix[split.scored]) if len(split.scored) else train[:0]
            self._encoded[split.seed] = Encoded(encoder, train, scored)
        whole = self._encoded[split.seed]
        if not dropped:
            return whole
        assert whole.encoder
        kept = np.array([feature.name not in dropped for feature in self.features.columns])
        columns = np.flatnonzero(kept[whole.encoder.source])
        return Encoded(whole.encoder.only(columns), *(_columns(m, columns) for m in whole[1:]))

    def _build(self, candidate: Candidate, split: Split) -> SplitInput:
        if candidate.raw:
            frame = self.raw(candidate.raw)
            encoder, train, scored = None, take(frame, split.train), take(frame, split.scored)
        else:
            encoder, train, scored = self.encoded(split, candidate.dropped)
        groups = self._groups(candidate.attribute, split)
        transformer = None
        if candidate.intervention.transformer:
            make = pkgutil.resolve_name(candidate.intervention.transformer)
            transformer = make(candidate.level).fit(train, groups[split.train])
            train = transformer.transform(train, groups[split.train])
            parts = []
            for name, rows in split.test_sets.items():
                part, fitted = scored[split.place_of(name)], transformer
                if candidate.refit_on_test:
                    fitted = make(candidate.level).fit(part, groups[rows])
                parts.append(fitted.transform(part, groups[rows]))
            scored = _stack(parts) if parts else scored
        label = self.dataset.label[split.train]
        label = label if self.dataset.outcome.amounts else label.astype(np.int8)
        person = self.dataset.population.number_people(split.train)
        sample = Sample(train, label, groups[split.train], person)
        return SplitInput(Matrices(sample, scored, groups[split.scored]), encoder, transformer)

    def _groups(self, attribute: str | None, split: Split) -> Array:
        """Each row's group.

        One too small in training counts as unknown, or it would set the repair for all.
        """
        population = self.dataset.population
        if attribute is None:
            return np.full(len(population.weight), UNKNOWN, np.int8)
        grouping = population.groupings[attribute]
        small = population.head_counts(grouping, split.train) < self.min_group_size
        return np.where(np.isin(grouping.codes, np.flatnonzero(small)), UNKNOWN, grouping.codes)


def _stack(parts: list[Matrix]) -> Matrix:
    return sparse.vstack(parts).tocsr() if sparse.issparse(parts[0]) else np.vstack(parts)
