"""The paper's experiments, and the sample reports that come from them.

Usage: paper.py PART [FOLDER], where a part is the name of a function in PARTS. FOLDER holds
local copies of the files in FILES; without it, the data is downloaded.
"""

import os
import sys
from pathlib import Path

import yaml

from fairstab_report import audit
from fairstab_report.publish.index import write_index

ROOT = Path(__file__).resolve().parent.parent
FILES = {
    "law_school": "law_school_clean.csv",
    "ricci": "ricci_race.csv",
    "acs_income": "acs_income_ga_2018.csv",
    "acs_public_coverage": "acs_public_coverage_ca_2018.csv",
}
SWEEPS = ("law_school_sweep", "ricci_sweep", "acs_public_coverage_sweep")
STABILITY = ("label_stability", "label_stability_ratio", "std")
METRICS = ("accuracy", "fpr_difference", "fnr_difference", *STABILITY)


def read(name):
    return yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_text())


def run(name, folder, config=None):
    file = FILES.get(name.removesuffix("_sweep"))
    return audit(config or read(name), Path(folder, file) if folder and file else None)


def figure(result, candidate, metric):
    """Parity is by the criteria's attribute; in a sweep of one model, by the repaired one."""
    sweep = len({each.model for each in result.candidates}) == 1
    by = result.candidates[-1].attribute if sweep else result.selection.criteria[1].attributes[0]
    place = (by, "disadvantaged") if result.metrics[metric].parity else ("overall", "overall")
    return result.figure(candidate, metric, *place)


def show(name, result):
    print(
        f"\n{name}: funnel",
        [("+".join(step.families), sum(step.counts.values())) for step in result.selection.funnel],
    )
    for candidate in result.candidates:
        values = " | ".join(
            f"{figure(result, candidate.name, metric).value:.3f}" for metric in METRICS
        )
        print(f"| {candidate.name} | {candidate.members} | {values} |", flush=True)


def quick_models(name):
    """The two quickest models that learn something from this data."""
    config = read(name)
    kept = ("logistic", "forest" if name == "ricci" else "lightgbm")
    return config | {"models": {model: config["models"][model] for model in kept}}


def experiments(folder):
    for name in (*FILES, *SWEEPS):
        show(name, run(name, folder).result)


def defaults(folder):
    """The same splits, with repair and tuning on training rows only and one deployed fit."""
    for name in FILES:
        config = quick_models(name)
        config["interventions"][0]["refit_on_test"] = False
        config["evaluation"] |= {"tune": "per_split", "predictor": "single"}
        show(name, run(name, folder, config).result)


def members(folder):
    """How far `auto` lies from 200 members, in standard errors of the 200-member figure."""
    for name in FILES:
        config = quick_models(name) | {"interventions": []}
        auto, full = (
            run(name, folder, config | {"evaluation": config["evaluation"] | {"members": m}}).result
            for m in ("auto", 200)
        )
        for candidate in auto.candidates:
            pairs = [
                [figure(result, candidate.name, metric) for result in (auto, full)]
                for metric in STABILITY
            ]
            gaps = " | ".join(
                f"{a.value - b.value:+.4f} "
                f"({abs(a.value - b.value) / ((b.high - b.low) / 3.92):.2f})"
                for a, b in pairs
            )
            print(f"| {name} | {candidate.name} | {candidate.members} | {gaps} |", flush=True)


def samples(folder):
    os.environ.setdefault("SOURCE_DATE_EPOCH", "1798848000")  # An unchanged report keeps its bytes.
    for name in ("demo", "hiring", "pricing", *FILES):
        config = read(name)
        if folder and name.startswith("acs"):
            config["about"]["data_source"] += " Read from a local extract: see docs/paper.md."
        print(run(name, folder, config).to_html(ROOT / "sample_reports" / f"{name}.html"))
    write_index(ROOT / "sample_reports")


PARTS = {part.__name__: part for part in (experiments, defaults, members, samples)}

if __name__ == "__main__":
    PARTS[sys.argv[1]](sys.argv[2] if sys.argv[2:] else None)
