"""Makes the selection: statuses, ranking, funnel, nearest miss and alternatives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.config.schema import Config
from fairstab_report.data.outcome import Basis
from fairstab_report.measurement.measurements import DRAWS, Measurements
from fairstab_report.measurement.population import ScoredPopulation
from fairstab_report.result.figures import EVERYONE, SHARED, TEST
from fairstab_report.result.metrics import Family, MetricInfo, Roles
from fairstab_report.result.rules import RuleKind, share_slack
from fairstab_report.result.selection import (
    Alternatives,
    Criterion,
    Multiplicity,
    Selection,
    Standing,
    Tier,
    verdict_of,
)
from fairstab_report.selection.alternatives import (
    as_accurate,
    find_alternatives,
    find_multiplicity,
    most_accurate,
)
from fairstab_report.selection.assessment import AssessedDraws, Assessor
from fairstab_report.selection.comparison import NEGLIGIBLE, Comparison, moved_figures, value_of
from fairstab_report.selection.criteria import attributes_for, objective_of
from fairstab_report.selection.funnel import count_funnel, find_nearest_miss
from fairstab_report.selection.ranking import Contest, pareto_front


@dataclass(frozen=True)
class Selector:
    """`candidates` are in order of name.

    Each is held to the criteria on the rows that it is judged on. They are set against one another
    on the test set `compared_on`, whose people are `shared` if they have any in common. No other
    test set bears on the choice.
    """

    config: Config
    metrics: Mapping[str, MetricInfo]
    roles: Roles
    criteria: Sequence[Criterion]
    candidates: Sequence[Measurements]
    contenders: int
    splits: int
    compared_on: str
    shared: ScoredPopulation | None

    def select(self) -> Selection:
        ranking = self._ranking()
        records = {each.name: each.record for each in self.candidates}
        return Selection(
            objective=self._objective.name,
            tie_margin=self.config.selection.tie_margin,
            incumbent=self.config.incumbent,
            compared_on=self.compared_on,
            paired=self.shared is not None,
            contenders=self.contenders,
            criteria=list(self.criteria),
            ranking=ranking,
            funnel=count_funnel(self.criteria, ranking, records),
            nearest_miss=find_nearest_miss(self.criteria, ranking[0], records),
            alternatives=self._alternatives(),
            multiplicity=self._multiplicity(),
        )

    @cached_property
    def _objective(self) -> MetricInfo:
        return self.metrics[objective_of(self.config, self.roles)]

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(
            self.metrics[self.roles.accuracy], self.compared_on, self.config.selection.tie_margin
        )

    def _assess(self, candidate: Measurements, test_set: str) -> list[AssessedDraws]:
        record = candidate.record
        splits = 1 if record.judged_on == EVERYONE else self.splits
        assessor = Assessor(
            candidate, test_set, splits, record.people[test_set], bool(self.config.about.exclusions)
        )
        deployed = record.name == self.config.incumbent
        assess = assessor.assess_deployed if deployed else assessor.assess
        return [assess(each, self.metrics[each.metric]) for each in self.criteria]

    def _contest(self, assessed: Sequence[Sequence[AssessedDraws]]) -> Contest:
        objective = self._objective
        where = attributes_for(objective, None, self.config)
        shape = (len(self.candidates), len(self.criteria), DRAWS)
        return Contest(
            slack=np.reshape([[each.slack for each in row] for row in assessed], shape),
            certain=np.reshape([[each.certain for each in row] for row in assessed], shape),
            refuted=np.reshape([[each.refuted for each in row] for row in assessed], shape),
            objective=np.array(
                [self._comparison.merit(each, objective, where) for each in self.candidates]
            ),
            barred=np.array([each.record.barred for each in self.candidates]),
            deployed=np.array([each.name == self.config.incumbent for each in self.candidates]),
            contenders=self.contenders,
            tie_breakers=np.array(
                [(c.metric, c.attributes) != (objective.name, where) for c in self.criteria], bool
            ),
            tie_margin=self.config.selection.tie_margin,
        )

    def _front(self, contest: Contest) -> Array:
        """Who is on the Pareto front of the objective and the criteria's metrics."""
        on_criteria = [
            [
                self._comparison.merit(each, self.metrics[c.metric], c.attributes, c.accepted)[0]
                for each in self.candidates
            ]
            for c in self.criteria
        ]
        merits = np.column_stack([contest.objective[:, 0], *on_criteria])
        merits[contest.barred] = np.nan
        return pareto_front(merits) & ~contest.barred

    def _ranking(self) -> list[Standing]:
        assessed = [self._assess(each, each.record.judged_on) for each in self.candidates]
        contest = self._contest(assessed)
        shares, front, order = contest.first_shares(), self._front(contest), contest.order()
        ranks, objective = contest.ranks(), contest.objective[:, 0]
        gaps = abs(objective - objective[order[0]]) - contest.margins(order[0])
        by_name = {each.name: each for each in self.candidates}
        standings = []
        for at in order.tolist():
            candidate, tier = self.candidates[at], Tier(contest.tiers[at, 0])
            record, assessments = candidate.record, [each.assessment for each in assessed[at]]
            further = {
                name: [each.assessment for each in self._assess(candidate, name)]
                for name in record.figures
                if name not in (TEST, EVERYONE, SHARED)
            }
            standings.append(
                Standing(
                    candidate=candidate.name,
                    rank=ranks[at],
                    tier=tier,
                    verdict=verdict_of(
                        tier, assessments, further.values(), constant=record.constant
                    ),
                    tied=bool((ranks == ranks[at]).sum() > 1),
                    apart=None if np.isnan(gaps[at]) else bool(gaps[at] > NEGLIGIBLE),
                    pareto=bool(front[at]),
                    first_share=float(shares[at]),
                    moved=moved_figures(candidate, by_name.get(record.model, candidate)),
                    objective=value_of(self._objective, float(objective[at])),
                    assessments=assessments,
                    confirmations=further,
                )
            )
        return standings

    def _alternatives(self) -> Alternatives | None:
        deployed = (each for each in self.candidates if each.name == self.config.incumbent)
        baseline = next(deployed, most_accurate(self.candidates, self._comparison))
        leaking = any(each.record.leaks for each in self.candidates)
        if baseline is None or len(self.candidates) < 2 or leaking:
            return None
        gaps = [
            (self.metrics[c.metric], c.attributes)
            for c in self.criteria
            if c.family is Family.ERROR_PARITY
            and self.metrics[c.metric].parity
            and not (c.default and self.metrics[c.metric].base in baseline.record.not_computed)
        ] or [(self.metrics[name], self.config.attribute_names) for name in self.roles.error_gaps]
        unlike = {each.name for each in self.candidates if self._at_another_share(each, baseline)}
        rivals = self.candidates
        if Basis.of(self.config).regulated:  # Those rules ask for less impact above all.
            impact = (self.metrics[self.roles.impact], self.config.attribute_names)
            ratio = {each: self._comparison.merit(each, *impact)[0] for each in rivals}
            rivals = [each for each in rivals if ratio[each] >= ratio[baseline]]
            gaps = gaps if impact in gaps else [*gaps, impact]
        return find_alternatives(baseline, rivals, gaps, self._comparison, unlike)

    def _at_another_share(self, candidate: Measurements, baseline: Measurements) -> bool:
        """Beside a deployed model, only recorded decisions are taken at any share."""
        rule, comparison = candidate.record.rule, self._comparison
        assert rule
        could = rule.kind not in (RuleKind.RECORDED, RuleKind.NONE) and baseline.record.decides
        if rule.missed or not (could and self.config.incumbent):
            return rule.missed
        own, theirs = (
            comparison.overall(each, self.roles.rate)[0] for each in (candidate, baseline)
        )
        one_person = 1 / baseline.record.people[self.compared_on]
        return bool(abs(own - theirs) > max(share_slack(theirs), one_person))

    def _multiplicity(self) -> Multiplicity | None:
        deciding = [each for each in self.candidates if each.record.decides]
        best = most_accurate(deciding, self._comparison)
        if self.shared is None or best is None:
            return None
        if not (others := as_accurate(best, deciding, self._comparison)):
            return None
        least = self.config.evaluation.min_group_size
        return find_multiplicity([best, *others], self.shared, least)
