"""What selection knows of a candidate: its figures, and the same in each resample of the people."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.metrics.intervals import Z
from fairstab_report.metrics.panel import RESAMPLES
from fairstab_report.records import OVERALL, Cell, Figure, MetricInfo


@dataclass(frozen=True)
class Evidence:
    name: str
    model: str
    constant: bool
    figures: Sequence[Figure]
    replicates: Mapping[Cell, Array]
    not_computed: Mapping[str, str]

    @cached_property
    def _by_metric(self) -> dict[str, list[Figure]]:
        found = defaultdict(list)
        for figure in self.figures:
            if figure.rows == "all":
                found[figure.metric].append(figure)
        return found

    def select(self, metric: str, attributes: Collection[str]) -> list[Figure]:
        return [
            figure for figure in self._by_metric.get(metric, ()) if figure.attribute in attributes
        ]

    def draws(self, figure: Figure) -> Array:
        """The figure's value, followed by its value in each resample."""
        value = np.nan if figure.value is None else figure.value
        replicates = self.replicates.get(
            (figure.metric, figure.attribute, figure.group), np.full(RESAMPLES, value)
        )
        return np.concatenate([[value], np.where(np.isfinite(replicates), replicates, value)])

    def merit(self, metric: MetricInfo, attributes: Collection[str]) -> Array:
        """Draws of how well its worst group does, where higher is better.

        NaN if there is no telling.
        """
        figures = [f for f in self.select(metric.name, attributes) if f.value is not None]
        if not figures or metric.direction == "none":
            return np.full(1 + RESAMPLES, np.nan)
        draws = np.array([self.draws(figure) for figure in figures])
        if metric.direction == "equal":
            draws = -abs(draws - metric.ideal)
        return np.asarray((-draws if metric.direction == "lower" else draws).min(axis=0))

    @property
    def accuracy(self) -> Array:
        figures = self.select("accuracy", [OVERALL])
        return self.draws(figures[0]) if figures else np.full(1 + RESAMPLES, np.nan)


def paired_margin(first: Array, second: Array) -> Array:
    """Half the width of the 95% interval for the gap between two series of draws."""
    return np.asarray(Z * np.std((first - second)[..., 1:], axis=-1))


def moved_cells(changed: Evidence, plain: Evidence) -> list[Cell]:
    """Where the paired interval of the gap between two candidates does not include 0."""
    before, after = (
        {
            cell: each.draws(f)
            for f in each.figures
            if f.rows == "all" and (cell := (f.metric, f.attribute, f.group)) in each.replicates
        }
        for each in (plain, changed)
    )
    return [
        cell
        for cell, draws in after.items()
        if cell in before
        and abs(draws[0] - before[cell][0]) > paired_margin(draws, before[cell]) + 1e-12
    ]


def are_tied(gap: Array, margin: Array, tie_margin: float) -> Array:
    return np.asarray(abs(gap) <= np.minimum(margin, tie_margin) + 1e-12)
