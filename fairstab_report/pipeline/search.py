"""Runs the search: an opening, rounds of variations, a closer look at the best, the finalists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fairstab_report.catalog.metrics import METRICS
from fairstab_report.data.splits import SEARCH_FOLDS, rows_of
from fairstab_report.errors import AuditError
from fairstab_report.explore import choice
from fairstab_report.explore.carriers import MOST_FEATURES, find_carriers, suspects, worth_dropping
from fairstab_report.explore.design import Design, round_sizes
from fairstab_report.explore.record import showing_of, trial_record
from fairstab_report.explore.scorecard import Scorecard, rarer_share
from fairstab_report.explore.spaces import Space, built_in_spaces, own_space
from fairstab_report.explore.trials import Trial, signature_of
from fairstab_report.pipeline.setup import Setup
from fairstab_report.pipeline.trying import (
    FULL_FIT,
    ROUGH,
    THOROUGH,
    Effort,
    Workbench,
    make_judge,
)
from fairstab_report.result.figures import TEST, within
from fairstab_report.result.findings import Finding, FindingKind
from fairstab_report.result.search import Carriers, Fate, Finalist, Search
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.running.runner import Runner
from fairstab_report.training.trainer import first_batch_fits

FINALISTS = 3
NO_BOOSTING = (
    "The search tried no LightGBM, which cannot be loaded here. Install it, with the system's "
    "OpenMP library, for a wider search."
)


@dataclass(frozen=True)
class Found:
    """The record lacks what only the audit can say of the finalists."""

    record: Search
    finalists: list[Candidate]
    findings: list[Finding]


def shortlist_size(tries: int) -> int:
    return min(tries, max(6, tries // 5))


def expected_fits(setup: Setup) -> int:
    """About how many the search makes, each on part of its own rows."""
    assert setup.config.explore
    assert setup.dataset.features
    tries, plain = setup.config.explore.tries, sum(not each.spec for each in setup.trained)
    closely = (shortlist_size(tries) + plain) * (THOROUGH.members + 1)
    left_out = 1 + min(len(setup.dataset.features.columns), MOST_FEATURES)
    return SEARCH_FOLDS * (tries * ROUGH.members + closely + left_out)


def usable_spaces(setup: Setup) -> dict[Space, Candidate]:
    """The built-in ones that can be loaded, each with a typical trial of it."""
    usable = {}
    for space in built_in_spaces(setup.config, len(setup.splits[0].train)):
        try:
            typical = Trial(space).at([0.5] * space.dimensions)
            usable[space] = typical.candidate(setup.config, setup.dataset)
        except AuditError as error:
            if not isinstance(error.__cause__, ImportError | OSError):
                raise
    return usable


class Searcher:
    def __init__(self, setup: Setup, runner: Runner) -> None:
        config, features = setup.config, setup.dataset.features
        assert config.explore
        assert features
        self._setup, self._features, self._tries = setup, features, config.explore.tries
        self.judge, self._built_in = make_judge(setup), usable_spaces(setup)
        self._never = features.unsafe
        plain = [each for each in setup.candidates if not each.spec]
        self._own = {c: own_space(c, setup.objects.get(c.name)) for c in plain if c.trained}
        later = FINALISTS * first_batch_fits(len(setup.splits), config.evaluation)
        examples = [*plain, *self._built_in.values()]
        self.bench = Workbench(setup, runner, examples, expected_fits(setup) + later)
        measured = self.bench.references(plain, self.judge.wanted)
        self._usual = max(map(rarer_share, measured.values()), default=None)
        self._references = {n: self.judge.card(each, self._usual) for n, each in measured.items()}

    def run(self) -> Found:
        config, margin = self._setup.config, self.judge.tie_margin
        taken = (
            signature_of(c, self._setup.objects.get(c.model_name)) for c in self._setup.trained
        )
        design = Design(config.evaluation.seed, self._never, taken, self._weighable())
        opening, *rounds = round_sizes(self._tries)
        own = [s for c, s in self._own.items() if s.can_drop or {*self._never} <= {*c.dropped}]
        trials = design.opening(opening, [*self._built_in], own)
        cards, as_they_are = self.cards(trials, ROUGH), self._as_they_are()
        carriers = self._carriers(as_they_are, cards)
        parents = {t: card for t, card in as_they_are.items() if t.space in own and not t.settings}
        for size in rounds:
            leaders = choice.leaders(cards | parents, margin)
            varied = design.variations(size, leaders, worth_dropping(carriers, self.judge))
            trials, cards = trials + varied, cards | self.cards(varied, ROUGH)
        return self.conclude(trials, cards, carriers)

    def cards(self, trials: Sequence[Trial], effort: Effort) -> dict[Trial, Scorecard]:
        done = self.bench.run(trials, effort, self.judge.wanted)
        return {trial: self.judge.card(each, self._usual) for trial, each in done.items()}

    def conclude(
        self, trials: Sequence[Trial], rough: choice.Cards, carriers: Carriers | None
    ) -> Found:
        setup, margin, objective = self._setup, self.judge.tie_margin, self.judge.objective
        listed = self.cards(choice.shortlist(rough, shortlist_size(self._tries), margin), THOROUGH)
        chosen = choice.finalists(listed, margin)
        self.bench.close()
        candidates = [trial.candidate(setup.config, setup.dataset) for trial in chosen]
        fates = dict.fromkeys(listed, Fate.SHORTLISTED) | dict.fromkeys(chosen, Fate.FINALIST)
        cards, rows = {**rough, **listed}, rows_of(setup.folds)
        record = Search(
            people=setup.dataset.population.count(rows),
            rows=len(rows),
            folds=len(setup.folds),
            fits=self.bench.fits,
            never_used=self._never,
            failure=self.bench.failure,
            gaps=list(dict.fromkeys(criterion.metric for criterion in self.judge.gaps)),
            references={n: showing_of(card, objective) for n, card in self._references.items()},
            trials=[
                trial_record(each, cards.get(each), fates.get(each, Fate.DROPPED), objective)
                for each in trials
            ],
            carriers=carriers,
            finalists=[
                Finalist(
                    candidate=c.name, trial=t.number, reasons=why, config=t.block(setup.config)
                )
                for c, (t, why) in zip(candidates, chosen.items(), strict=True)
            ],
        )
        narrow = len(self._built_in) < 2
        findings = [Finding.warning(FindingKind.SKIPPED, NO_BOOSTING)] if narrow else []
        return Found(record, candidates, findings)

    @cached_property
    def _attributes(self) -> dict[str, str]:
        """For the attribute of any figure, in a segment or not, that of the config."""
        segments = ["", *(segment.name for segment in self._setup.segments)]
        return {within(a, s): a for a in self._setup.config.attribute_names for s in segments}

    def _weighable(self) -> dict[str, str]:
        """Reweighing needs classes, and each person in one group."""
        dataset = self._setup.dataset
        hard = [name for name, each in dataset.attributes.items() if not each.spec.columns]
        if dataset.outcome.amounts:
            return {}
        return {scoped: name for scoped, name in self._attributes.items() if name in hard}

    def _as_they_are(self) -> dict[Trial, Scorecard]:
        """The config's trained models, as trials. A tuned one has the first fold's setting."""
        measured = (space for space in self._own.values() if space.name in self._references)
        return {
            Trial(each, settings=self.bench.tuned.get(each.name, {})): self._references[each.name]
            for each in measured
        }

    def _carriers(self, own: choice.Cards, opening: choice.Cards) -> Carriers | None:
        """Of the deployed model if it can do without a feature, or else of the best that can."""
        config = self._setup.config
        own = {trial: card for trial, card in own.items() if trial.space.can_drop}
        deployed = {t: card for t, card in own.items() if t.space.name == config.incumbent}
        cards = deployed or {t: card for t, card in own.items() if not card.bar} or opening
        base = choice.best_on_objective(cards)
        if base is None or (gap := cards[base].gap) is None:
            return None
        names = suspects(
            self._features, cards[base].measurements.record.dropped, self._attributes[gap.attribute]
        )
        if not names:
            return None
        whole = replace(base, number=0)
        without = {
            name: replace(base.without(name), number=number)
            for number, name in enumerate(names[:MOST_FEATURES], 1)
        }
        wanted = {gap.metric: {gap.attribute}}
        wanted.setdefault(self.judge.objective.name, set()).update(self.judge.where)
        rule = cards[base].measurements.record.rule
        needs_members = (
            "members" in METRICS[self.judge.objective.base].needs
            or config.evaluation.predictor == "ensemble"
            or (rule and rule.metric)
        )
        done = self.bench.run(
            [whole, *without.values()], ROUGH if needs_members else FULL_FIT, wanted
        )
        if whole not in done:
            return None
        return find_carriers(
            cards[base].measurements.name,
            gap.key(TEST),
            done[whole],
            {name: done[trial] for name, trial in without.items() if trial in done},
            self.judge,
            self._usual,
            len(names) - len(without),
        )
