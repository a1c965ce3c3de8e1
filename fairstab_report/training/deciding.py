"""Applies each candidate's rule to its scores, for the full fit and for each member on its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.catalog.rules import cut_off_for
from fairstab_report.config.schema import Evaluation
from fairstab_report.data.dataset import Dataset
from fairstab_report.data.splits import Split
from fairstab_report.result.figures import TEST
from fairstab_report.result.rules import FIXED, FOUND, DecisionRule, RuleKind, share_slack
from fairstab_report.training.best import best_on_marked_rows, best_shares
from fairstab_report.training.candidates import Candidate
from fairstab_report.training.outputs import Outputs, Predictions


def in_stages(candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
    """Each candidate comes in a later stage than the model whose share it matches."""
    done: set[str | None] = {None}
    while stage := [c for c in candidates if c.name not in done and c.rule.model in done]:
        yield stage
        done.update(candidate.name for candidate in stage)


@dataclass(frozen=True)
class _Tested:
    """The rows that a share is of, and where they lie in the `predictions`."""

    rows: Array
    place: Array
    predictions: Predictions

    @property
    def decision(self) -> Array:
        return self.predictions.decision[self.place]


@dataclass
class Decider:
    """A cut-off is set on the test rows, by their scores alone.

    Further test sets get that same cut-off, as new rows would. `kept` gives, for a model and each
    split, which of the rows that it is judged on count.
    """

    dataset: Dataset
    splits: Sequence[Split]
    everyone: Split | None
    settings: Evaluation
    matched: set[str | None]
    kept: Callable[[str], Sequence[Array]]
    # For each model that is matched: how often it calls each row positive, or NaN for no decision.
    _called: dict[str, Array] = field(default_factory=dict)

    def decide(self, outputs: Outputs) -> Outputs:
        candidate, rule = outputs.candidate, outputs.candidate.rule
        if outputs.error:
            return outputs
        if rule.kind is RuleKind.AMOUNT:
            return replace(outputs, rule=rule)
        if rule.model and rule.model not in self._called:
            if not rule.default:
                error = f"{rule.model}, whose share it matches, could not be trained"
                return Outputs(candidate, error=error)
            rule = DecisionRule(kind=RuleKind.OWN)
        parts = self._tested(outputs)
        if candidate.model.decision and candidate.model.members:
            return self._with_members_cut(outputs, parts[0])
        matching = rule.default and rule.kind is RuleKind.MATCH
        if matching and candidate.trained and self._wanted(rule, parts) in (0, 1):
            # Matching a model that is constant would make this one so too.
            rule = rule.model_copy(update={"kind": RuleKind.OWN})
        if rule.kind in (*FOUND, *FIXED):
            found = [self._cut_offs(candidate, rule, at, part) for at, part in enumerate(parts)]
            predictions = list(map(_cut, outputs.predictions, found))
            outputs = replace(outputs, predictions=predictions, cut_offs=[c[0] for c in found])
        return self._finished(outputs, rule)

    def _with_members_cut(self, outputs: Outputs, part: _Tested) -> Outputs:
        """Recorded decisions stand. By default, the members follow them in their share.

        A cut-off of 0.5 is kept where it does that, since it is then most likely the real one.
        """
        rule, found = outputs.candidate.rule, part.predictions
        weight = self.dataset.population.weight[part.rows]
        members = found.members[:, part.place]
        weight *= ~np.isnan(members.sum(axis=0))
        if rule.default and weight.any():
            share = float(np.average(part.decision, weights=weight))
            above = np.average((members > rule.value).mean(axis=0), weights=weight)
            if abs(above - share) > share_slack(share):
                rule = DecisionRule(kind=RuleKind.SHARE, value=round(share, 10), default=True)
        cut = _cut(found, self._cut_offs(outputs.candidate, rule, 0, part))
        outputs = replace(outputs, predictions=[replace(cut, decision=found.decision)])
        return self._finished(outputs, DecisionRule(kind=RuleKind.RECORDED, members=rule))

    def _tested(self, outputs: Outputs) -> list[_Tested]:
        kept = self.kept(outputs.candidate.model_name)
        if not outputs.candidate.trained:
            rows = self.everyone.scored if self.everyone else self.splits[0].test_sets[TEST]
            return [_Tested(rows[kept[0]], rows[kept[0]], outputs.predictions[0])]
        return [
            _Tested(
                split.test_sets[TEST][mask], split.place_of(TEST).start + np.flatnonzero(mask), each
            )
            for split, mask, each in zip(self.splits, kept, outputs.predictions, strict=True)
        ]

    def _remember(self, name: str, parts: Sequence[_Tested]) -> None:
        rows, size = np.concatenate([part.rows for part in parts]), len(self.dataset.label)
        decisions = np.concatenate([part.decision for part in parts])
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

    def _wanted(self, rule: DecisionRule, parts: Sequence[_Tested]) -> float | None:
        if not (rule.model or rule.kind is RuleKind.SHARE):
            return None
        return _rounded_mean([self._target(rule, part.rows)[0] for part in parts])

    def _cut_offs(self, candidate: Candidate, rule: DecisionRule, at: int, part: _Tested) -> Array:
        """The candidate's cut-off, and then each member's."""
        split, found = self.splits[at], part.predictions
        fits = [found.score, *found.members]
        if rule.kind in FIXED:
            value = rule.value or 0
            inclusive = rule.kind is RuleKind.AT_LEAST
            return np.full(len(fits), np.nextafter(value, -np.inf) if inclusive else value)
        if rule.metric and not candidate.trained:
            return np.array([best_on_marked_rows(candidate, self.dataset, split, s) for s in fits])
        share, weight = self._target(rule, part.rows)
        shares = [share] * len(fits)
        if rule.metric:
            shares = best_shares(candidate, self.dataset, self.settings, split, found)
        cut_offs = []
        for each, scores in zip(shares, (scores[part.place] for scores in fits), strict=True):
            counted = (weight > 0) & ~np.isnan(scores)
            cut_offs.append(
                cut_off_for(each, scores[counted], weight[counted]) if counted.any() else np.inf
            )
        return np.array(cut_offs)

    def _finished(self, outputs: Outputs, rule: DecisionRule) -> Outputs:
        """The outputs with their rule, and what came of it."""
        if rule.kind is RuleKind.NONE:
            return replace(outputs, rule=rule)
        parts, weight = self._tested(outputs), self.dataset.population.weight
        if outputs.candidate.name in self.matched:
            self._remember(outputs.candidate.name, parts)
        own = [float(np.average(part.decision, weights=weight[part.rows])) for part in parts]
        wanted = self._wanted(rule, parts)
        update: dict[str, object] = {
            "share": _rounded_mean(own),
            "share_span": (round(min(own), 10), round(max(own), 10)),
            "wanted": wanted,
            "missed": wanted is not None and self._misses(rule, parts),
        }
        told = "scores" in outputs.provides and np.isfinite(outputs.cut_offs).all()
        if rule.kind in FOUND and told:
            update["cut_off"] = float(f"{np.median(outputs.cut_offs):.6g}")
        return replace(outputs, rule=rule.model_copy(update=update))

    def _misses(self, rule: DecisionRule, parts: Sequence[_Tested]) -> bool:
        """A split that is over the share does not make up for one that is under it."""
        beyond = []
        for part in parts:
            share, weight = self._target(rule, part.rows)
            slack = max(share_slack(share), weight.max() / weight.sum())
            beyond.append(abs(np.average(part.decision, weights=weight) - share) - slack)
        return bool(np.mean(beyond) > 0)


def _rounded_mean(shares: Sequence[float]) -> float:
    return round(float(np.mean(shares)), 10)


def _cut(predictions: Predictions, cut_offs: Array) -> Predictions:
    return replace(
        predictions,
        decision=predictions.score > cut_offs[0],
        member_decisions=predictions.members > cut_offs[1:, None],
    )
