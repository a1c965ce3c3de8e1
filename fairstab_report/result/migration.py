"""Brings the JSON of an earlier format version up to the present one."""

import hashlib
from typing import Any

from pydantic_core import to_json

from fairstab_report.result.data import group_label
from fairstab_report.result.figures import TEST, Figure
from fairstab_report.result.selection import Assessment, Selection, Tier, Verdict, verdict_of

Stored = dict[str, Any]


def migrate(stored: Stored) -> Stored:
    return _from_version_1(stored) if stored["format_version"] == 1 else stored


def _from_version_1(stored: Stored) -> Stored:
    undated = {key: value for key, value in stored["provenance"].items() if key != "created"}
    audit_id = hashlib.sha256(to_json(stored | {"provenance": undated})).hexdigest()
    data = stored["data"]
    attributes = [
        attribute | {"groups": list(map(_group_of_version_1, attribute["groups"]))}
        for attribute in data["attributes"]
    ]
    selection = _selection_of_version_1(stored)
    settled = selection.ranking[0].verdict is Verdict.QUALIFIES
    return stored | {
        "format_version": 2,
        "verdict": selection.verdict,
        "recommended": stored["recommended"] and stored["recommended"] | {"settled": settled},
        "selection": selection,
        "provenance": stored["provenance"] | {"original_id": audit_id},
        "roles": _roles_of_version_1(labelled=bool(data["target"])),
        # Each row was a person, and every candidate was measured on the same ones.
        "data": data | {"people": data["rows_used"], "attributes": attributes},
        "candidates": [_candidate_of_version_1(each, stored) for each in stored["candidates"]],
    }


def _selection_of_version_1(stored: Stored) -> Selection:
    """Verdicts follow from the statuses as they were judged then."""
    constant = {each["name"]: each["constant"] for each in stored["candidates"]}
    ranking = []
    for standing in stored["selection"]["ranking"]:
        own, *further = (
            list(map(Assessment.model_validate, each))
            for each in (standing["assessments"], *standing["confirmations"].values())
        )
        tier, name = Tier(standing["tier"]), standing["candidate"]
        ranking.append(
            standing | {"verdict": verdict_of(tier, own, further, constant=constant[name])}
        )
    return Selection.model_validate(stored["selection"] | {"ranking": ranking})


def _group_of_version_1(group: Stored) -> Stored:
    return group | {"label": group_label(group["name"], group["values"]), "people": group["rows"]}


def _candidate_of_version_1(candidate: Stored, stored: Stored) -> Stored:
    if candidate["error"]:
        return candidate
    people = stored["method"]["people"]
    unknown = {attribute["name"]: people[TEST] for attribute in stored["data"]["attributes"]}
    figures = [Figure(*fields) for fields in candidate["figures"][TEST]]
    for figure in figures:
        if figure.metric == "selection_rate" and figure.attribute in unknown:
            unknown[figure.attribute] -= figure.n
    tests = [
        test
        for attribute in stored["data"]["attributes"]
        for test in _pair_tests_of_version_1(attribute, figures)
    ]
    return candidate | {"people": people, "unknown": unknown, "pair_tests": tests}


def _pair_tests_of_version_1(attribute: Stored, figures: list[Figure]) -> list[Stored]:
    """Only gaps to the reference were tested, so other pairs have no p-value."""
    own = [f for f in figures if f.attribute == attribute["name"] and f.value is not None]
    ratios = {f.group: f.value for f in own if f.metric == "impact_ratio"}
    tested = {
        frozenset([f.group, attribute["reference"]]): f.p_value
        for f in own
        if f.metric == "selection_rate_difference"
    }
    highest = next((group for group, ratio in ratios.items() if ratio == 1), None)
    return [
        {
            "attribute": attribute["name"],
            "group": group,
            "metric": "selection_rate",
            "against": highest,
            "p_value": tested.get(frozenset([group, highest])),
        }
        for group in ratios
        if highest not in (None, group)
    ]


def _roles_of_version_1(*, labelled: bool) -> Stored:
    """These stay as they are when today's roles change: such a result has no other metrics."""
    return {
        "headline": {
            "C1": "accuracy",
            "C2": "fpr_difference" if labelled else "impact_ratio",
            "C3": "label_stability",
            "C4": "label_stability_ratio",
        },
        "error_gaps": ["fpr_difference", "fnr_difference"],
        "recall": "tpr",
        "denials": ["fnr", "fpr"],
        "rate": "selection_rate",
        "rate_gaps": ["selection_rate_difference", "scoring_rate_ratio"],
        "impact": "impact_ratio",
        "adjusted": "adjusted_gap",
        "ordering": "roc_auc",
        "churn": "jitter",
        "spread": "std",
        "spread_gap": "std_difference",
        "complements": ["tpr", "tnr"],
        "overall": ["accuracy", "f1", "roc_auc", "label_stability", "jitter", "std"],
        "parity": [
            "impact_ratio",
            "accuracy_difference",
            "fpr_difference",
            "fnr_difference",
            "label_stability_ratio",
            "std_difference",
        ],
        "by_group": ["selection_rate", "accuracy", "fpr", "fnr", "label_stability"],
        "group_errors": ["accuracy", "fpr", "fnr", "ppv"],
    }
