"""Finds the cut-off that is best on a metric, from the labels of training rows only."""

from itertools import chain

import numpy as np

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import CutOffSearch, four_cases
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.population import People
from fairstab_report.data.splits import Split
from fairstab_report.errors import AuditError
from fairstab_report.result.figures import TEST
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.outputs import Predictions


def best_on_marked_rows(
    candidate: Candidate, dataset: Dataset, split: Split, scores: Array
) -> float:
    """The cut-off for a recorded score, which has no training rows but those that are marked so."""
    rows = split.train[dataset.labelled[split.train] & ~np.isnan(scores[split.train])]
    if len(np.unique(dataset.label[rows])) < 2:
        raise AuditError(
            f"models.{candidate.name}.threshold.best: the rows marked train that have its score "
            "do not have both labels. Mark more, or give the cut-off."
        )
    return _search(candidate, dataset, scores[rows], rows).best(dataset.population.weight[rows])


def best_shares(
    candidate: Candidate, dataset: Dataset, settings: Evaluation, split: Split, found: Predictions
) -> list[float]:
    """The share of the test rows above the best cut-off: for the candidate, then for each member.

    The training rows are scored by scouts that did not learn them. Fits differ in how boldly they
    score, so each score is put on a common scale: the share of the test rows that its scout scores
    lower. A member searches the rows of its own draw, as a retraining would.
    """
    from fairstab_report.training import fitting

    recipe = fitting.Recipe.of(candidate, dataset.outcome, split, settings)
    weight, scouted = dataset.population.weight, fitting.scouted_rows(recipe, len(split.train))
    places, ranks = [], []
    for unseen, tested in zip(found.unseen, found.members[:, split.place_of(TEST)], strict=False):
        places.append(scouted[~np.isnan(unseen)])
        ranks.append(_share_below(unseen[~np.isnan(unseen)], tested, weight[split.test_sets[TEST]]))
    place = np.concatenate(places)
    rows, people = split.train[place], People(dataset.population.number_people(split.train))
    search = _search(candidate, dataset, np.concatenate(ranks), rows)
    draws = (fitting.draw_rows(recipe, people, number)[0] for number in range(len(found.members)))
    counts = (np.bincount(drawn, minlength=len(split.train))[place] for drawn in draws)
    return [1 - search.best(weight[rows] * times) for times in chain([1], counts)]


def _search(candidate: Candidate, dataset: Dataset, scores: Array, rows: Array) -> CutOffSearch:
    cases = four_cases(favorable=dataset.favorable, costs=dataset.costs)
    return CutOffSearch(METRICS[candidate.rule.metric or ""], scores, dataset.label[rows], cases)


def _share_below(values: Array, scores: Array, weight: Array) -> Array:
    """For each value, the share of the scores' weight that lies below it. Ties count half."""
    order = np.argsort(scores)
    below = np.concatenate([[0], np.cumsum(weight[order])]) / weight.sum()
    left, right = (
        below[np.searchsorted(scores[order], values, side)] for side in ("left", "right")
    )
    return (left + right) / 2
