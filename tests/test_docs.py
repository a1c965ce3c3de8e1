"""The docs' commands, configs and code run as written, and their tables and links are current."""

import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, cli, run_audit

from fairstab_report import limits, load
from fairstab_report.catalog.metrics import METRICS, PARITIES
from fairstab_report.catalog.models import INTERVENTIONS, MODEL_TYPES
from fairstab_report.config import schema
from fairstab_report.data.generated import UNDERSTATED, pricing, underwriting

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


def commands(block):
    """Each line's outcome. It exits 0, unless its comment says otherwise."""
    for line in block.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "fairstab"
        one_core = ["--jobs", "1"] if arguments[0] in ("run", "verify") else []
        outcome = cli(*arguments, *one_core)
        assert outcome.exit_code == (1 if line.endswith("# exits 1") else 0), outcome.output
        yield outcome.output


def follow(name):
    """Do what a job's page says, from top to bottom, and return all that was printed.

    A config's first line names its file. Quoted output must have been printed by then.
    """
    printed = ""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", page(name), re.DOTALL):
        if language == "yaml":
            file, partly = re.match(r"# (\S+\.yaml)(, with these keys replaced)?\n", block).groups()
            if partly:
                merged = yaml.safe_load(Path(file).read_text()) | yaml.safe_load(block)
            Path(file).write_text(yaml.safe_dump(merged, sort_keys=False) if partly else block)
        elif language == "sh":
            printed += "".join(commands(block))
        else:
            assert language == "text"
            assert block in printed
    return printed


def decided(table, score, file):
    table.assign(approved=np.where(score > 650, "yes", "no")).to_csv(file, index=False)


def minority(result, candidate, metric):
    return result.figure(candidate, metric, "ethnicity", "disadvantaged")


@pytest.fixture
def loans():
    table = underwriting(4000)
    decided(table, table.credit_score, "loans.csv")


def test_choosing_a_model():
    underwriting(4000).to_csv("applicants.csv", index=False)
    printed = follow("choose-a-model.md")
    assert "Search: 60 trials" in printed  # The dry run, of the config that init wrote
    result = load("fairstab-output").result
    assert [each.candidate for each in result.selection.ranking] == ["logistic", "tree"]
    assert (result.recommended.name, result.recommended.settled) == ("logistic", False)
    gap = minority(result, "logistic", "fnr_difference")
    assert gap.value < 0.1 < gap.high
    assert list(commands("".join(blocks("report.md", "sh"))))  # They start from this audit.


def test_reviewing_a_deployed_model(loans):
    assert "fails 2 of 2 checks" in follow("review-a-deployed-model.md")
    result = load("review").result
    ratio, gap = (minority(result, "scorecard", m) for m in ("impact_ratio", "fnr_difference"))
    assert (round(ratio.value, 2), round(gap.value, 2)) == (0.72, 0.18)
    assert ratio.high < 0.8
    assert gap.low > 0.1
    assert "1607.4" in Path("review/report.html").read_text(encoding="utf-8")


def test_reviewing_its_scores_instead(loans):
    name = "review-a-deployed-model.md"
    config = yaml.safe_load(blocks(name, "yaml")[0])
    config["criteria"] = [{"metric": "scoring_impact_ratio", "min": 0.8}]
    cut, uncut = (
        run_audit(config, models={"m": yaml.safe_load(model)}).result
        for model in re.findall(r"`({type: recorded.*?})`", page(name))
    )
    assert round(minority(cut, "m", "impact_ratio").value, 2) == 0.72
    assert uncut.verdict == "fails"
    assert not uncut.candidate("m").decides


def test_finding_a_better_model(loans):
    assert "PASS: challenger" in follow("find-a-better-model.md")
    found, kept = load("better").result, load("kept").result
    assert (found.verdict, found.recommended.settled) == ("fails", True)
    best = found.candidate(found.recommended.name)
    assert best.name in [each.candidate for each in found.search.finalists if each.better]
    assert (best.type, best.dropped) == ("logistic_regression", ["credit_score"])
    assert not best.needs_attributes
    assert best.rule.share == pytest.approx(found.candidate("scorecard").rule.share, abs=0.02)
    assert abs(minority(found, best.name, "fnr_difference").value) < 0.05
    assert (kept.search, kept.recommended.name) == (None, "challenger")


def test_auditing_prices():
    pricing(6000).to_csv("mortgages.csv", index=False)
    printed = follow("audit-prices.md")
    starts = re.findall(r'^\| "(.*?)" \|', page("audit-prices.md"), re.MULTILINE)
    assert [printed.count(f"\n{start}") for start in starts] == [1, 1, 1]
    figures = pd.read_csv("prices/metrics.csv").fillna({"segment": ""}).query("split == 'all'")
    value = figures.set_index(["metric", "group", "segment"]).value.sort_index()
    assert value["adjusted_gap", "Black", "product=conventional"] == pytest.approx(0.15, abs=0.01)
    assert value["mean_amount_difference", "Black", ""] == pytest.approx(0.23, abs=0.01)
    women = value["mean_amount_difference", "Female"]
    assert women[""] < 0 < min(women["product=FHA"], women["product=conventional"])


def test_publishing_from_ci():
    table = underwriting()
    for file, made_up in (("decisions.csv", UNDERSTATED), ("decisions-next.csv", UNDERSTATED / 2)):
        decided(table, table.credit_score + made_up * (table.ethnicity == "minority"), file)
    printed = follow("publish-from-ci.md")
    assert load("site/next").result.verdict == "qualifies"
    assert "FAIL  Baseline: worsened beyond noise" in printed
    assert "match a fresh computation" in printed
    assert "latest/report.html" in Path("site/index.html").read_text(encoding="utf-8")
    assert "Impact ratio" in Path("changes.html").read_text(encoding="utf-8")
    assert "<testcase" in Path("junit.xml").read_text(encoding="utf-8")
    assert "PASS" in Path("summary.md").read_text(encoding="utf-8")
    with closing(sqlite3.connect("audits.db")) as database:
        titles = database.execute("select title from fairstab_runs").fetchall()
    assert titles == [("Loan decisions",)]


def test_an_example_runs():
    assert "deployed model, screening tool" in follow("commands.md")


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", readme, re.MULTILINE)
    assert sorted(listed) == sorted(path.name for path in (ROOT / "docs").glob("*.md"))


def test_the_config_runs(loans):
    Path("full.yaml").write_text(blocks("config.md", "yaml")[0])
    assert "never used for the choice" in cli("run", "full.yaml", "--static", "--jobs", "1").output


def test_the_python_examples_run(loans, monkeypatch):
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
