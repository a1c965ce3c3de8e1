"""Encodes and transforms the features, fitting on a split's training rows only."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairstab_report.catalog.rows import Array
from fairstab_report.data.attributes import UNKNOWN
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import MOST_CATEGORIES, Feature, raw_frame
from fairstab_report.data.splits import Split
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.learners import Sample, take

SPARSE_BELOW = 0.2


@dataclass(frozen=True)
class Matrices:
    """What a worker needs of one split."""

    train: Sample
    scored: Any
    scored_groups: Array


@dataclass(frozen=True)
class View:
    """A split's matrices for one candidate, and the fitted steps that made them."""

    matrices: Matrices
    encoder: Any
    transformer: Any


def make_encoder(features: Sequence[Feature]) -> ColumnTransformer:
    """Numbers come first in its output, in the order of `features`."""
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
    return ColumnTransformer(steps, sparse_threshold=SPARSE_BELOW)


class Views:
    """Encodes each split once, and transforms it once for all candidates that share a view."""

    def __init__(self, dataset: Dataset, min_group_size: int) -> None:
        assert dataset.features
        self._dataset, self._features, self._min_group_size = (
            dataset,
            dataset.features,
            min_group_size,
        )
        self._encoded: dict[int, tuple[Any, Any, Any]] = {}
        self._views: dict[tuple[object, int], View] = {}

    def get(self, candidate: Candidate, split: Split) -> View:
        key = (candidate.view, split.seed)
        if key not in self._views:
            self._views[key] = self._build(candidate, split)
        return self._views[key]

    def keep_only(self, candidates: Sequence[Candidate]) -> None:
        wanted = {candidate.view for candidate in candidates}
        self._views = {key: view for key, view in self._views.items() if key[0] in wanted}

    @cached_property
    def raw(self) -> Any:
        return raw_frame(self._dataset.table, self._features.raw_columns)

    def encoded(self, split: Split) -> tuple[Any, Any, Any]:
        """The fitted encoder, the training matrix and the scored matrix."""
        if split.seed not in self._encoded:
            encoder = make_encoder(self._features.columns)
            train = encoder.fit_transform(self._features.matrix[split.train])
            scored = (
                encoder.transform(self._features.matrix[split.scored])
                if len(split.scored)
                else None
            )
            self._encoded[split.seed] = encoder, _by_row(train), _by_row(scored)
        return self._encoded[split.seed]

    def _build(self, candidate: Candidate, split: Split) -> View:
        if candidate.raw:
            encoder, train, scored = None, take(self.raw, split.train), take(self.raw, split.scored)
        else:
            encoder, train, scored = self.encoded(split)
        groups = self._groups(candidate.attribute, split)
        transformer = None
        if candidate.intervention.transformer:
            make = pkgutil.resolve_name(candidate.intervention.transformer)
            transformer = make(candidate.level).fit(train, groups[split.train])
            train = transformer.transform(train, groups[split.train])
            parts = []
            for name, rows in split.test_sets.items():
                part = scored[split.place_of(name)]
                fitted = (
                    make(candidate.level).fit(part, groups[rows])
                    if candidate.refit_on_test
                    else transformer
                )
                parts.append(fitted.transform(part, groups[rows]))
            scored = _stack(parts) if parts else None
        label = self._dataset.label[split.train].astype(np.int8)
        sample = Sample(train, label, groups[split.train], np.arange(len(label), dtype=np.int32))
        return View(Matrices(sample, scored, groups[split.scored]), encoder, transformer)

    def _groups(self, attribute: str | None, split: Split) -> Array:
        """Each row's group.

        One too small in training counts as unknown, or it would set the repair for all.
        """
        if attribute is None:
            return np.full(len(self._dataset.weight), UNKNOWN, np.int8)
        codes = self._dataset.groups[attribute]
        sizes = np.bincount(codes[split.train] + 1, minlength=codes.max() + 2)
        return np.where(sizes[codes + 1] >= self._min_group_size, codes, UNKNOWN)


def _by_row(matrix: Any) -> Any:
    return np.ascontiguousarray(matrix) if isinstance(matrix, np.ndarray) else matrix


def _stack(parts: list[Any]) -> Any:
    return sparse.vstack(parts).tocsr() if sparse.issparse(parts[0]) else np.vstack(parts)
