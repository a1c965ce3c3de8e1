"""A measured candidate: its stored record, and what only selection and the findings need."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fairstab_report.catalog.declarations import UNBOUNDED
from fairstab_report.catalog.rows import Array
from fairstab_report.measurement.population import RESAMPLES
from fairstab_report.result.candidates import CandidateRecord
from fairstab_report.result.curves import Curves
from fairstab_report.result.figures import Figure, FigureKey

# An array of draws has a figure's value in the audit, followed by its value in each resample.
DRAWS = 1 + RESAMPLES


class SpannedEstimate(NamedTuple):
    """One estimate of a figure. More people would not narrow the `lasting` part of its interval."""

    value: float
    low: float
    high: float
    lasting: float


class Uncertainty(NamedTuple):
    """What selection needs of a figure, beyond its 95% interval.

    Attributes:
        replicates: its value in each resample, if there are candidates to compare.
        strict: its interval once the number of candidates is allowed for.
        lenient: the same for the number of its attribute's groups.
        span: where its value could lie with the people who are withheld.
        readings: the estimates that its interval spans. Most figures have one.
    """

    replicates: Array | None
    strict: tuple[float, float] = UNBOUNDED
    lenient: tuple[float, float] = UNBOUNDED
    span: tuple[float, float] = UNBOUNDED
    readings: Sequence[SpannedEstimate] = ()


@dataclass(frozen=True, eq=False)
class Measurements:
    """`decisions` holds, as packed bits, those on the rows that candidates are compared on."""

    record: CandidateRecord
    uncertainty: Mapping[FigureKey, Uncertainty] = field(default_factory=dict)
    decisions: Array = field(default_factory=lambda: np.empty(0, np.uint8))
    one_class: bool = False
    unconverged: bool = False
    curves: Callable[[], Curves | None] = field(default=lambda: None)

    @property
    def name(self) -> str:
        return self.record.name

    def draws(self, figure: Figure | None, test_set: str) -> Array:
        """All NaN without a value. A resample in which it has none repeats the audit's."""
        if figure is None or figure.value is None:
            return np.full(DRAWS, np.nan)
        draws = np.full(DRAWS, figure.value)
        known = self.uncertainty.get(figure.key(test_set))
        if known and (replicates := known.replicates) is not None:
            draws[1:] = np.where(np.isfinite(replicates), replicates, figure.value)
        return draws
