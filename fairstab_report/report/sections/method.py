"""The method as it was run, the glossary, and the provenance."""

from typing import Any

import yaml

from fairstab_report.records import TEST
from fairstab_report.report.formats import join
from fairstab_report.report.tables import text_table
from fairstab_report.result.model import Result

BETTER = {"higher": "higher", "lower": "lower", "none": "neither"}


def build(result: Result) -> dict[str, Any]:
    computed = {
        figure.metric
        for candidate in result.candidates
        for figure in candidate.figures.get(TEST, ())
    }
    metrics = [metric for metric in result.metrics.values() if metric.name in computed]
    glossary = [[m.label, m.meaning, BETTER[m.direction]] for m in metrics if m.name == m.base]
    glossary += [
        [f"…{m.label.removeprefix(result.metrics[m.base].label)}", m.meaning, f"nearer {m.ideal:g}"]
        for m in metrics
        if m.base == "selection_rate" and m.name != m.base
    ]
    fits = [
        [c.name, c.type, str(c.members), _tuned(c.tuned)] for c in result.candidates if c.members
    ]
    return {
        "glossary": text_table("Metrics", ["Metric", "Meaning", "Better"], glossary),
        "fits": text_table(
            "The candidates", ["Candidate", "Type", "Members", "Chosen by tuning"], fits
        )
        if fits
        else None,
    }


def _tuned(settings: list[dict[str, Any]]) -> str:
    keys = settings[0] if settings else ()
    return "; ".join(
        f"{key}: {join(dict.fromkeys(str(setting[key]) for setting in settings))}" for key in keys
    )


def build_provenance(result: Result) -> dict[str, Any]:
    provenance, seeds = result.provenance, ", ".join(map(str, result.method.seeds))
    return {
        "facts": {
            "Date (UTC)": provenance.created,
            "Data SHA-256": result.data.sha256,
            **{f"{name} SHA-256": digest for name, digest in result.data.test_set_hashes.items()},
            "Config SHA-256": provenance.config_sha256,
            "Seeds": f"audit {result.method.seed}; splits {seeds}",
            "Versions": ", ".join(
                f"{name} {version}" for name, version in provenance.versions.items()
            ),
        },
        "config": yaml.safe_dump(
            provenance.config,
            allow_unicode=True,
            sort_keys=False,
            default_flow_style=None,
            width=90,
        ),
    }
