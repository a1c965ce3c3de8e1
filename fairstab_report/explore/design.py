"""What to try next: settings drawn at random, and then variations on the trials that lead."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, cycle, islice

import numpy as np

from fairstab_report.catalog.models import INTERVENTIONS, REWEIGHING
from fairstab_report.explore.scorecard import Scorecard
from fairstab_report.explore.spaces import Space
from fairstab_report.explore.trials import Trial

# The share of the tries that is drawn at random, and the rounds that the rest are spread over.
OPENING, ROUNDS = 0.4, 3
# The spread of a step from a leader: in a space's places, and in the level of reweighing.
STEP, LEVEL_STEP = 0.2, 0.3
FIRST_LEVELS = (0.5, 2.0)
# A small space runs out of new trials, so only so many are drawn for each that is wanted.
PATIENCE = 40


def round_sizes(tries: int) -> list[int]:
    opening = max(round(OPENING * tries), min(tries, 3))
    rest = (len(range(at, tries - opening, ROUNDS)) for at in range(ROUNDS))
    return [opening, *filter(None, rest)]


class Design:
    """Never repeats itself, or a candidate whose signature is `taken`.

    No trial has the features that are `never` used. `weighable` has, for the attribute of a gap,
    the one to reweigh by, if there is one.
    """

    def __init__(
        self,
        seed: int,
        never: Sequence[str],
        taken: Iterable[str | None],
        weighable: Mapping[str, str],
    ) -> None:
        self._random, self._never, self._weighable = np.random.default_rng(seed), never, weighable
        self._taken, self._numbers, self._turn = set(taken), count(1), count()

    def opening(self, size: int, built_in: Sequence[Space], own: Sequence[Space]) -> list[Trial]:
        """The first built-in space is the widest, and gets five of every eight."""
        wide, narrow, others = built_in[0], built_in[-1], cycle(own or built_in[:1])
        slots = cycle([wide, narrow, None, wide, wide, None, wide, wide])
        spaces = (slot or next(others) for slot in slots)
        drawn = (Trial(each).at(self._random.random(each.dimensions).tolist()) for each in spaces)
        return self._new(drawn, size)

    def variations(
        self, size: int, leaders: Mapping[Trial, Scorecard], carriers: Sequence[str]
    ) -> list[Trial]:
        """`carriers` are the features whose absence narrows the worst gap, the most first."""
        return self._new(self._varied(leaders, carriers), size)

    def _new(self, drawn: Iterable[Trial], size: int) -> list[Trial]:
        trials: list[Trial] = []
        for trial in islice(drawn, PATIENCE * size):
            trial = trial.without(*self._never)
            if trial.signature not in self._taken:
                self._taken.add(trial.signature)
                trials.append(replace(trial, number=next(self._numbers)))
                if len(trials) == size:
                    break
        return trials

    def _varied(
        self, leaders: Mapping[Trial, Scorecard], carriers: Sequence[str]
    ) -> Iterator[Trial]:
        """Each leader in turn gets one change. One with a gap to close gets more that may do so."""
        for turn in self._turn if leaders else ():
            for at, (trial, card) in enumerate(leaders.items()):
                weighed, dropped = self._reweighed(trial, card), self._thinned(trial, carriers)
                moved = self._moved(trial)
                changes = [weighed, dropped, weighed, moved]
                if card.even:  # Then its neighbours may not need what closed the gap.
                    plain = replace(self._moved(trial), attribute=None, level=0)
                    changes = [plain, weighed, moved, dropped, plain]
                yield changes[(turn + at) % len(changes)]

    def _moved(self, trial: Trial) -> Trial:
        place = np.array(trial.place) + self._random.normal(0, STEP, len(trial.place))
        return trial.at(np.clip(place, 0, 0.999).tolist())

    def _reweighed(self, trial: Trial, card: Scorecard) -> Trial:
        """By the attribute of its worst gap, or at times by the one that it has already."""
        attribute = self._weighable.get(card.gap.attribute) if card.gap else None
        if not (trial.space.can_weigh and attribute):
            return trial
        if trial.level and (attribute == trial.attribute or self._random.random() < 0.5):
            attribute, level = str(trial.attribute), self._random.normal(trial.level, LEVEL_STEP)
        else:
            level = self._random.uniform(*FIRST_LEVELS)
        level = round(float(np.clip(level, 0.1, INTERVENTIONS[REWEIGHING].most_level)), 1)
        return replace(trial, attribute=attribute, level=level)

    def _thinned(self, trial: Trial, carriers: Sequence[str]) -> Trial:
        """Without the first of the carriers that it has not been tried without."""
        options = (trial.without(name) for name in carriers if name not in trial.dropped)
        fresh = (
            each for each in options if each.without(*self._never).signature not in self._taken
        )
        return next(fresh, trial) if trial.space.can_drop else trial
