"""Brings the JSON of an earlier format version up to the present one."""

import hashlib
from typing import Any

from pydantic_core import to_json

from fairstab_report.result.data import group_label
from fairstab_report.result.figures import TEST, Figure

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
    return stored | {
        "format_version": 2,
        "provenance": stored["provenance"] | {"original_id": audit_id},
        "roles": _roles_of_version_1(labelled=bool(data["target"])),
        # Each row was a person, and every candidate was measured on the same ones.
        "data": data | {"people": data["rows_used"], "attributes": attributes},
        "candidates": [_candidate_of_version_1(each, stored) for each in stored["candidates"]],
    }


def _group_of_version_1(group: Stored) -> Stored:
    return group | {"label": group_label(group["name"], group["values"]), "people": group["rows"]}


def _candidate_of_version_1(candidate: Stored, stored: Stored) -> Stored:
    if candidate["error"]:
        return candidate
    people = stored["method"]["people"]
    unknown = {attribute["name"]: people[TEST] for attribute in stored["data"]["attributes"]}
    for figure in (Figure(*fields) for fields in candidate["figures"][TEST]):
        if figure.metric == "selection_rate" and figure.attribute in unknown:
            unknown[figure.attribute] -= figure.n
    return candidate | {"people": people, "unknown": unknown}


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
        "rate": "selection_rate",
        "rate_gaps": ["selection_rate_difference", "scoring_rate_ratio"],
        "impact": "impact_ratio",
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
