"""Applies each candidate's rule to its scores, for the full fit and for each member on its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import cut_off_for
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.result.figures import TEST
from fairstab_report.result.rules import FIXED, FOUND, DecisionRule, RuleKind
from fairstab_report.training.best import best_on_marked_rows, best_shares
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.outputs import Outputs, Predictions

# A share is missed by more than this, or by more than that part of it if it is small.
SHARE_SLACK, RELATIVE_SLACK = 0.02, 0.1


def in_stages(candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
    """Each candidate comes in a later stage than the model whose share it matches."""
    done: set[str | None] = {None}
    while stage := [c for c in candidates if c.name not in done and c.rule.model in done]:
        yield stage
        done.update(candidate.name for candidate in stage)


@dataclass(frozen=True)
class _Judged:
    """The rows that a cut-off is set on, and where they lie in the `predictions`."""

    rows: Array
    place: Array | slice
    predictions: Predictions


@dataclass
class Decider:
    """A cut-off is set on the rows that a candidate is judged on, by their scores alone.

    Further test sets get that same cut-off, as new rows would.
    """

    dataset: Dataset
    splits: Sequence[Split]
    everyone: Split | None
    settings: Evaluation
    matched: set[str | None]
    # For each model that is matched: how often it calls each row positive, or NaN for no decision.
    _called: dict[str, Array] = field(default_factory=dict)

    def decide(self, outputs: Outputs) -> Outputs:
        candidate, rule = outputs.candidate, outputs.candidate.rule
        if outputs.error:
            return outputs
        if rule.model and rule.model not in self._called:
            error = f"{rule.model}, whose share it matches, could not be trained"
            return Outputs(candidate, error=error)
        judged = self._judged(outputs)
        wanted = self._wanted(rule, judged)
        if rule.default and candidate.trained and wanted in (0, 1) and rule.kind in FOUND:
            # As when only those who were selected have labels. Matching would make it constant.
            rule = rule.model_copy(update={"kind": RuleKind.OWN})
        cut_offs = []
        if rule.kind in (*FOUND, *FIXED):
            found = [self._cut_offs(candidate, rule, at, each) for at, each in enumerate(judged)]
            recorded = bool(candidate.model.decision)
            predictions = [
                _cut(each.predictions, cuts, members_only=recorded)
                for each, cuts in zip(judged, found, strict=True)
            ]
            outputs, cut_offs = replace(outputs, predictions=predictions), [c[0] for c in found]
            judged = self._judged(outputs)
            if recorded:
                rule, wanted, cut_offs = DecisionRule(kind=RuleKind.RECORDED), None, []
        if candidate.name in self.matched:
            self._remember(candidate.name, judged)
        shown = cut_offs if "scores" in outputs.provides else []
        return replace(outputs, rule=self._applied(rule, judged, wanted, shown), cut_offs=cut_offs)

    def _judged(self, outputs: Outputs) -> list[_Judged]:
        if outputs.candidate.trained:
            pairs = zip(self.splits, outputs.predictions, strict=True)
            return [_Judged(s.test_sets[TEST], s.place_of(TEST), each) for s, each in pairs]
        rows = self.everyone.scored if self.everyone else self.splits[0].test_sets[TEST]
        rows = rows[self.dataset.usable(outputs.candidate.model_name)[rows]]
        return [_Judged(rows, rows, outputs.predictions[0])]

    def _remember(self, name: str, judged: Sequence[_Judged]) -> None:
        rows, size = np.concatenate([each.rows for each in judged]), len(self.dataset.label)
        decisions = np.concatenate([each.predictions.decision[each.place] for each in judged])
        with np.errstate(invalid="ignore"):
            called = np.bincount(rows, decisions, size) / np.bincount(rows, minlength=size)
        self._called[name] = called

    def _target(self, rule: DecisionRule, rows: Array) -> tuple[float, Array]:
        """The share to aim for, and the weight that each of the rows has in it.

        Two models are matched on the rows that both decide, or on their own if there are none.
        """
        weight = self.dataset.population.weight
        if not rule.model:
            return rule.value or 0, weight[rows]
        called = self._called[rule.model]
        decided = ~np.isnan(called)
        both = decided[rows]
        basis = rows[both] if both.any() else decided
        share = float(np.average(called[basis], weights=weight[basis]))
        return share, weight[rows] * (both if both.any() else 1)

    def _wanted(self, rule: DecisionRule, judged: Sequence[_Judged]) -> float | None:
        if not (rule.model or rule.kind is RuleKind.SHARE):
            return None
        return round(float(np.mean([self._target(rule, each.rows)[0] for each in judged])), 10)

    def _cut_offs(
        self, candidate: Candidate, rule: DecisionRule, at: int, judged: _Judged
    ) -> Array:
        """The candidate's cut-off, and then each member's."""
        split, found = self.splits[at], judged.predictions
        fits = [found.score, *found.members]
        if rule.kind in FIXED:
            value = rule.value or 0
            inclusive = rule.kind is RuleKind.AT_LEAST
            return np.full(len(fits), np.nextafter(value, -np.inf) if inclusive else value)
        if rule.metric and not candidate.trained:
            return np.array([best_on_marked_rows(candidate, self.dataset, split, s) for s in fits])
        share, weight = self._target(rule, judged.rows)
        shares = [share] * len(fits)
        if rule.metric:
            shares = best_shares(candidate, self.dataset, self.settings, split, found)
        cut_offs = []
        for each, scores in zip(shares, (scores[judged.place] for scores in fits), strict=True):
            counted = (weight > 0) & ~np.isnan(scores)
            cut_offs.append(
                cut_off_for(each, scores[counted], weight[counted]) if counted.any() else np.inf
            )
        return np.array(cut_offs)

    def _applied(
        self,
        rule: DecisionRule,
        judged: Sequence[_Judged],
        wanted: float | None,
        cut_offs: Sequence[float],
    ) -> DecisionRule:
        if rule.kind is RuleKind.NONE:
            return rule

        def share(weights: Sequence[Array]) -> float:
            decisions = (each.predictions.decision[each.place] for each in judged)
            shares = [np.average(d, weights=w) for d, w in zip(decisions, weights, strict=True)]
            return round(float(np.mean(shares)), 10)

        own = [self.dataset.population.weight[each.rows] for each in judged]
        update: dict[str, object] = {"share": share(own), "wanted": wanted}
        if wanted is not None:
            weights = [self._target(rule, each.rows)[1] for each in judged]
            slack = min(SHARE_SLACK, RELATIVE_SLACK * min(wanted, 1 - wanted))
            one_row = weights[0].max() / weights[0].sum()
            update["missed"] = bool(abs(share(weights) - wanted) > max(slack, one_row))
        if rule.kind in FOUND and len(cut_offs) and np.isfinite(cut_offs).all():
            update["cut_off"] = float(f"{np.median(cut_offs):.6g}")
        return rule.model_copy(update=update)


def _cut(predictions: Predictions, cut_offs: Array, *, members_only: bool) -> Predictions:
    return replace(
        predictions,
        decision=predictions.decision if members_only else predictions.score > cut_offs[0],
        member_decisions=predictions.members > cut_offs[1:, None],
    )
