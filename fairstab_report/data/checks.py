"""Looks for what could mislead in the data: lost rows, proxies, leaks and duplicates."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairstab_report.catalog.formulas import placements
from fairstab_report.catalog.rows import Array
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import Features
from fairstab_report.data.population import UNKNOWN
from fairstab_report.data.recorded import runs_against
from fairstab_report.errors import listing
from fairstab_report.result.findings import Finding, FindingKind

PROXY_ASSOCIATION = 0.3
LEAK_STRENGTH = 0.98
MOST_ROWS = 50_000


def data_findings(dataset: Dataset) -> Iterator[Finding]:
    outcomes = [dataset.labels, *(model.wording for model in dataset.recorded.values())]
    for outcome in outcomes:
        if outcome and len(outcome.negative_names) > 1:
            text = (
                f"Column {outcome.column!r} has more than two classes. {outcome.positive_name!r} "
                f"is set against the rest: {listing(outcome.negative_names)}."
            )
            yield Finding.warning(FindingKind.CLASSES, text)
    if dataset.labels and (unlabelled := int((~dataset.labelled[dataset.main]).sum())):
        text = (
            f"{unlabelled:,} rows have no label. They are left out of error metrics, and count "
            "in selection rates."
        )
        yield Finding.note(FindingKind.UNLABELLED, text)
    lost = {why: rows for why, rows in dataset.left_out.items() if why.startswith("no ")}
    if lost:
        counts = ", ".join(f"{rows:,} with {why}" for why, rows in lost.items())
        text = (
            f"Rows are left out of every figure: {counts}. If they differ from the rest, as "
            "rejected applicants do, the figures describe the rest only."
        )
        many = sum(lost.values()) > 0.02 * len(dataset.source.table.cells)
        yield (Finding.warning if many else Finding.note)(FindingKind.LEFT_OUT, text)
    yield from _recorded_findings(dataset)
    if dataset.features and dataset.features.columns:
        yield from _feature_findings(dataset, dataset.features)


def _recorded_findings(dataset: Dataset) -> Iterator[Finding]:
    for name, model in dataset.recorded.items():
        if model.score is not None and (blank := int(np.isnan(model.score[dataset.main]).sum())):
            text = (
                f"{name} has a decision but no score for {blank:,} rows. They are left out of "
                "the metrics of scores."
            )
            yield Finding.warning(FindingKind.UNSCORED, text, [name])
        if runs_against(model.decision, dataset.label, model.known & dataset.labelled):
            text = (
                f"{name} does clearly worse than chance. Its output may be read the wrong way "
                f"round: it is taken to point to {dataset.positive_name}."
            )
            yield Finding.warning(FindingKind.INVERTED, text, [name])


def _feature_findings(dataset: Dataset, features: Features) -> Iterator[Finding]:
    rows = dataset.main[:: math.ceil(len(dataset.main) / MOST_ROWS)]
    label = dataset.label[rows]
    proxies: dict[str, list[tuple[float, str]]] = {}
    for feature, values in zip(features.columns, features.matrix[rows].T, strict=True):
        bands = _bands(values) if feature.keys is None else values.astype(int) + 2
        strength = association(bands, label.astype(int))
        if feature.keys is None:
            strength = max(strength, _separation(values, label))
        if strength >= LEAK_STRENGTH:
            text = (
                f"The feature {feature.name!r} gives the label away almost alone. If it is not "
                "known when the decision is made, accuracy is overstated: list it under "
                "data.drop."
            )
            yield Finding.warning(FindingKind.LEAK, text)
        for name, attribute in dataset.attributes.items():
            if attribute.parts or feature.name in attribute.columns:
                continue
            codes = dataset.population.groupings[name].codes[rows]
            strength = association(bands[codes != UNKNOWN], codes[codes != UNKNOWN])
            if strength >= PROXY_ASSOCIATION:
                proxies.setdefault(name, []).append((strength, feature.name))
    for name, found in proxies.items():
        named = ", ".join(f"{column!r} ({v:.2f})" for v, column in sorted(found, reverse=True)[:10])
        text = (
            f"Features that can stand in for {name}, with their association from 0 to 1: {named}."
        )
        yield Finding.note(FindingKind.PROXY, text)
    everything = [
        features.matrix,
        dataset.label,
        *(g.codes for g in dataset.population.groupings.values()),
    ]
    hashes = pd.util.hash_pandas_object(pd.DataFrame(np.column_stack(everything)), index=False)
    if repeats := int(hashes.iloc[dataset.main].duplicated().sum()):
        text = (
            f"{repeats:,} of {len(dataset.main):,} rows repeat another in every feature, group "
            "and label. They are kept as different people; if they are copies, accuracy is "
            "overstated and intervals are too narrow."
        )
        many = repeats > 0.05 * len(dataset.main)
        yield (Finding.warning if many else Finding.note)(FindingKind.DUPLICATES, text)


def _bands(values: Array) -> Array:
    """Deciles, with missing values in a band of their own."""
    known = values[~np.isnan(values)]
    edges = np.unique(known)
    if len(edges) > 10:
        edges = np.unique(np.quantile(known, np.linspace(0, 1, 11)[1:]))
    return np.searchsorted(edges, values)


def _separation(values: Array, label: Array) -> float:
    """How well one cut of the values separates the labels, from 0 to 1."""
    known = ~np.isnan(values)
    if known.mean() < 0.5 or len(np.unique(label[known])) < 2:
        return 0.0
    return abs(
        2
        * float(placements(values[known], label[known], np.ones(known.sum()))[label[known]].mean())
        - 1
    )


def association(first: Array, second: Array) -> float:
    """Cramér's V of two columns of codes, with Bergsma's correction for small samples."""
    n = len(first)
    if n < 3:
        return 0.0
    first, second = (np.unique(codes, return_inverse=True)[1] for codes in (first, second))
    height, width = int(first.max()) + 1, int(second.max()) + 1
    counts = np.bincount(first * width + second, minlength=height * width).reshape(height, width)
    phi = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    room = min(size - 1 - (size - 1) ** 2 / (n - 1) for size in (height, width))
    return (
        float(np.sqrt(max(0, phi - (height - 1) * (width - 1) / (n - 1)) / room))
        if room > 0
        else 0.0
    )
