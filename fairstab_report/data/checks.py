"""Findings about the data: whom it counts, lost rows, copies, proxies, leaks and duplicates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairstab_report.config.schema import Config
from fairstab_report.config.thresholds import rule_of
from fairstab_report.data.associations import PROXY_ASSOCIATION, agreement, same_key_pairs
from fairstab_report.data.controls import control_findings
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.features import Features
from fairstab_report.data.rare_values import common, holders
from fairstab_report.data.recorded import runs_against
from fairstab_report.data.segments import segment_findings
from fairstab_report.errors import listing
from fairstab_report.result.findings import Finding, FindingKind
from fairstab_report.result.rules import RuleKind

# Losing more than this share of the rows is a warning, and so is repeating more than that one.
MANY_LOST, MANY_REPEATED = 0.02, 0.05
MANY_TIED = 0.2
# An amount that lies so many times the usual range away is likely no real one.
FAR_OUT = 50
# Rows with the same features are copies if they also agree this far on their groups and label.
DUPLICATE_AGREEMENT = 0.8


def data_findings(dataset: Dataset, config: Config) -> Iterator[Finding]:
    yield from _person_findings(dataset, config)
    for outcome in (dataset.labels, *(model.wording for model in dataset.recorded.values())):
        if outcome and len(outcome.negative_names) > 1:
            found = dataset.table.column(outcome.column).categories(outcome=True)
            rest = common(outcome.negative_names, holders(found, dataset.population.person), config)
            text = (
                f"Column {outcome.column!r} has more than two classes. {outcome.positive_name!r} "
                f"is set against the rest: {listing(rest)}."
            )
            yield Finding.warning(FindingKind.CLASSES, text)
    yield from _lost_row_findings(dataset)
    yield from _recorded_findings(dataset)
    yield from _rule_findings(dataset, config)
    yield from _fitted_findings(config)
    yield from segment_findings(
        dataset.population, dataset.main, dataset.apart, config.evaluation.min_group_size
    )
    yield from _amount_findings(dataset, config)
    yield from control_findings(dataset.controls)
    if dataset.features:
        yield from _feature_findings(dataset.features)
        yield from _duplicate_findings(dataset, dataset.features)


def _person_findings(dataset: Dataset, config: Config) -> Iterator[Finding]:
    identity, population = dataset.identity, dataset.population
    if identity.column and config.data.person is None:
        rows = np.bincount(population.person[dataset.used])
        text = (
            f"Rows with the same {identity.column!r} are taken to be one person, since they agree "
            f"on the protected attributes: {len(dataset.used):,} rows are "
            f"{np.count_nonzero(rows):,} people, with up to {rows.max():,} each. If that is wrong, "
            "set data.person to another column, or to none."
        )
        yield Finding.note(FindingKind.PERSON, text)
    if identity.doubted:
        text = (
            f"Values of {listing(identity.doubted)} repeat, but it is not clear that they are "
            "people, so each row is taken to be a different person. If that is wrong, accuracy is "
            "overstated and intervals are too narrow. Set data.person to the column, or to none."
        )
        yield Finding.warning(FindingKind.PERSON, text)
    for name, rows in dataset.test_sets.items():
        again = population.count(
            rows[np.isin(population.person[rows], population.person[dataset.main])]
        )
        if again:
            text = (
                f"{again:,} of the {population.count(rows):,} people in {name} are in the main "
                "data too, so it does not show how a model does on people who are new to it."
            )
            yield Finding.warning(FindingKind.PERSON, text)


def _lost_row_findings(dataset: Dataset) -> Iterator[Finding]:
    if dataset.labels and (unlabelled := int((~dataset.labelled[dataset.used]).sum())):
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
        many = sum(lost.values()) > MANY_LOST * len(dataset.used)
        yield (Finding.warning if many else Finding.note)(FindingKind.LEFT_OUT, text)


def _recorded_findings(dataset: Dataset) -> Iterator[Finding]:
    for name, model in dataset.recorded.items():
        own = dataset.used[model.known[dataset.used]]
        if blank := len(dataset.used) - len(own):
            text = (
                f"{name} has no output for {blank:,} rows on which another candidate is measured. "
                "Each is judged on its own rows."
            )
            many = blank > MANY_LOST * len(dataset.used)
            yield (Finding.warning if many else Finding.note)(FindingKind.LEFT_OUT, text, [name])
        if model.score is not None and (blank := int(np.isnan(model.score[own]).sum())):
            text = (
                f"{name} has a decision but no score for {blank:,} rows. They are left out of "
                "the metrics of scores."
            )
            yield Finding.warning(FindingKind.UNSCORED, text, [name])
        output = model.score if model.decision is None else model.decision
        if output is not None and runs_against(
            output, dataset.label, model.known & dataset.labelled
        ):
            text = (
                f"{name} does clearly worse than chance. Its output may be read the wrong way "
                f"round: it is taken to point to {dataset.positive_name}."
            )
            yield Finding.warning(FindingKind.INVERTED, text, [name])


def _rule_findings(dataset: Dataset, config: Config) -> Iterator[Finding]:
    for name, recorded in dataset.recorded.items():
        kind = rule_of(config, name).kind
        if kind is RuleKind.RECORDED and config.models[name].has_threshold:
            text = f"The threshold of {name} is not used, since its decisions are recorded."
            yield Finding.note(FindingKind.SHARE, text, [name])
        if kind is RuleKind.NONE and recorded.score is not None:
            scores = recorded.score[dataset.main[recorded.known[dataset.main]]]
            tied = np.mean(scores == np.quantile(scores, 0.5, method="inverted_cdf"))
            if tied > max(MANY_TIED, 1 / len(scores)):
                text = (
                    f"{name} gives {tied:.0%} of rows exactly the median score. A scoring rate "
                    "counts them with those who score worse, and so misses any gap between the "
                    "two. Give it the threshold that is really used."
                )
                yield Finding.warning(FindingKind.SHARE, text, [name])


def _amount_findings(dataset: Dataset, config: Config) -> Iterator[Finding]:
    named = [config.data.target, *(model.amount for model in config.models.values())]
    for name in filter(None, dict.fromkeys(named) if config.data.amounts else ()):
        column = dataset.table.column(name)
        if column.percentages.any():
            text = (
                f"{column.name!r} holds percentages, and 1% is read as 0.01. So its figures are "
                "fractions, and a criterion in its units must be one too."
            )
            yield Finding.warning(FindingKind.AMOUNTS, text)
        values = column.numbers()[dataset.used]
        low, high = np.nanquantile(values, [0.02, 0.98])
        if high > low and (far := int((abs(values - low) > FAR_OUT * (high - low)).sum())):
            text = (
                f"{column.name!r} has {far:,} values so far from the rest that they may decide the "
                "means and hide a gap. If they are a code for no value, list it under data.missing."
            )
            yield Finding.warning(FindingKind.AMOUNTS, text)


def _fitted_findings(config: Config) -> Iterator[Finding]:
    names = [name for name, model in config.models.items() if model.fitted]
    if names and config.data.target and not config.evaluation.split_column:
        text = (
            f"Every row tests {listing(names)}, which came fitted. Any rows that it learnt from "
            "overstate its accuracy; mark those as train in evaluation.split_column."
        )
        yield Finding.warning(FindingKind.FITTED, text, names)


def _feature_findings(features: Features) -> Iterator[Finding]:
    for name in features.leaks:
        text = (
            f"The feature {name!r} nearly gives the label away alone, so no candidate that learns "
            "from it can qualify. If it is not known when the decision is made, list it under "
            "data.drop. If it is, list it with the other features under data.features."
        )
        yield Finding.warning(FindingKind.LEAK, text)
    if features.confirmed:
        text = (
            f"The label is nearly given away by {listing(features.confirmed)} alone. The config "
            "lists that as known when the decision is made."
        )
        yield Finding.note(FindingKind.LEAK, text)
    for attribute in dict.fromkeys(features.copies.values()):
        copies = [name for name, copied in features.copies.items() if copied == attribute]
        text = (
            f"No model sees {listing(copies)}: that is {attribute} in another form. To use it all "
            "the same, list it with the other features under data.features."
        )
        yield Finding.note(FindingKind.COPY, text)
    proxies: dict[str, list[tuple[float, str]]] = {}
    for name, strengths in features.associations.items():
        for attribute, strength in strengths.items():
            if strength >= PROXY_ASSOCIATION:
                proxies.setdefault(attribute, []).append((strength, name))
    for name, found in proxies.items():
        named = ", ".join(f"{column!r} ({v:.2f})" for v, column in sorted(found, reverse=True)[:10])
        text = (
            f"Features that can stand in for {name}, with their association from 0 to 1: {named}."
        )
        yield Finding.note(FindingKind.PROXY, text)


def _duplicate_findings(dataset: Dataset, features: Features) -> Iterator[Finding]:
    """Coarse features make different people look alike, but then in their features only."""
    if not features.columns:
        return
    rows, population = dataset.used[dataset.labelled[dataset.used]], dataset.population
    rest = [dataset.label, *(grouping.codes for grouping in population.groupings.values())]
    alike, otherwise = (
        pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(matrix), index=False))[0][rows]
        for matrix in (features.matrix, np.column_stack(rest))
    )
    first, second = same_key_pairs(alike)
    apart = population.person[rows[first]] != population.person[rows[second]]
    first, second = first[apart], second[apart]
    if agreement(otherwise, first, second) >= DUPLICATE_AGREEMENT:
        repeats = int((otherwise[first] == otherwise[second]).sum())
        text = (
            f"{repeats:,} of {len(rows):,} rows repeat another in every feature, group and label, "
            "more than coarse features explain. They are kept as different people; if they are "
            "copies, accuracy is overstated and intervals are too narrow."
        )
        many = repeats > MANY_REPEATED * len(rows)
        yield (Finding.warning if many else Finding.note)(FindingKind.DUPLICATES, text)
