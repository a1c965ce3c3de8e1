"""Which data, config and versions made the audit."""

from dataclasses import dataclass

import yaml

from fairstab_report.report.verdict import headline
from fairstab_report.result.model import Result


@dataclass(frozen=True)
class ProvenanceSection:
    facts: dict[str, str]
    config: str
    verdict: str


def build(result: Result) -> ProvenanceSection:
    provenance, seeds = result.provenance, ", ".join(map(str, result.method.seeds))
    splits = f"; splits {seeds}" if result.method.trained else ""
    return ProvenanceSection(
        verdict=headline(result),
        facts={
            "Date (UTC)": provenance.created,
            "Data SHA-256": result.data.sha256,
            **{f"{name} SHA-256": digest for name, digest in result.data.test_set_hashes.items()},
            "Config SHA-256": provenance.config_sha256,
            "Seeds": f"audit {result.method.seed}{splits}",
            "Versions": ", ".join(
                f"{name} {version}" for name, version in provenance.versions.items()
            ),
        },
        config=yaml.safe_dump(
            provenance.config,
            allow_unicode=True,
            sort_keys=False,
            default_flow_style=None,
            width=90,
        ),
    )
