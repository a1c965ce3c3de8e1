"""The docs' commands, configs and code run as written, and their tables and links are current."""

import re
import shlex
from pathlib import Path

import pytest
import yaml
from helpers import LOGISTIC, ROOT, cli

from fairstab_report import limits
from fairstab_report.catalog.metrics import METRICS, PARITIES
from fairstab_report.catalog.models import INTERVENTIONS, MODEL_TYPES
from fairstab_report.config import loading, schema
from fairstab_report.data.generated import lending

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def loans(private_folders):
    table = lending(1500)
    table.assign(approved=(table.credit_score > 650).map({True: "yes", False: "no"})).to_csv(
        "loans.csv", index=False
    )


def test_the_commands_run(monkeypatch):
    monkeypatch.setattr(loading, "DEFAULT_MODELS", LOGISTIC)  # The other defaults only take longer.
    for name in ("first-audit.md", "report.md", "ci.md"):
        for line in "".join(blocks(name, "sh")).splitlines():
            outcome = cli(*shlex.split(line)[1:])
            assert outcome.exit_code in ((0, 1) if " check " in line else (0,)), outcome.output


def test_the_config_runs():
    Path("full.yaml").write_text(blocks("config.md", "yaml")[0])
    assert "never used for the choice" in cli("run", "full.yaml", "--static", "--jobs", "1").output


def test_the_python_examples_run(monkeypatch):
    names = {}
    monkeypatch.setitem(METRICS, "cost", METRICS["cost"])  # The examples replace it.
    try:
        exec("\n".join(blocks("python.md", "python")), names)
    finally:
        PARITIES.pop("gap", None)
    assert set(names["decisions"]) <= {"yes", "no"}
    assert "cost_gap" in set(names["audit"].metrics.metric)


def test_every_key_metric_and_limit_is_documented():
    keys = {key for section in schema.Block.__subclasses__() for key in section.model_fields} | {
        *MODEL_TYPES,
        *INTERVENTIONS,
    }
    assert {key for key in keys if not re.search(rf"\b{key}\b", page("config.md"))} == set()
    assert [
        m.name
        for m in METRICS.values()
        if f"| `{m.name}` | {m.family} | {m.meaning} |" not in page("metrics.md")
    ] == []
    counts = [
        value for name, value in vars(limits).items() if name.isupper() and "BYTES" not in name
    ]
    assert [count for count in counts if f"{count:,}" not in page("data.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, heading in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")
    ):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]


def test_the_recipes_use_nothing_that_their_hosts_have_retired():
    recipes = ROOT / "docs" / "recipes"
    used = dict(
        re.findall(r"actions/([\w-]+)@v(\d+)", (recipes / "github-actions.yml").read_text())
    )
    # The first releases that run on Node 24
    least = {"upload-artifact": 6, "upload-pages-artifact": 5, "deploy-pages": 5}
    assert all(int(used[name]) >= version for name, version in least.items())
    jobs = yaml.safe_load((recipes / "gitlab-ci.yml").read_text())
    assert [name for name, job in jobs.items() if name == "pages" or job.get("pages")] == [
        "publish"
    ]
