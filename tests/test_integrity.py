"""An edited report is found out, and no command loses or mixes an audit's files."""

import json
import stat
from pathlib import Path

import pytest
from helpers import cli, decisions, recorded, write_config

import fairstab_report
from fairstab_report.result.storage import seal

CONFIG = {
    "about": {"auditor": "Ann"},
    "data": {},
    "groups": ["g"],
    "models": {"m": {"type": "recorded", "decision": "d"}},
    "profiles": ["nyc_ll144"],
}
FRAME = decisions(a=(500, 1000), b=(300, 1000)).assign(d=lambda f: f.d.mask(f.index == 999))
FILES = ("report.html", "results.json", "metrics.csv")


def run(*options, **sections):
    assert cli("run", write_config(CONFIG | sections, FRAME), "-o", "out", *options).exit_code == 0
    return Path("out/report.html")


def contents():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def test_no_command_takes_an_edited_report_at_its_word():
    report = run("--static")
    Path("site").mkdir()
    edited = Path("site/report.html")
    edited.write_bytes(report.read_bytes().replace(b"fails", b"qualifies"))
    for command in (["check"], ["render"], ["diff", report], ["check", report, "--baseline"]):
        outcome = cli(*command, edited)
        assert (outcome.exit_code, "does not match its digest" in outcome.output) == (2, True)
    cli("index", ".")
    page = Path("index.html").read_text()
    assert "Not listed: site/report.html does not match its digest" in page


@pytest.mark.parametrize(
    ("forge", "place"),
    [
        (lambda r: r["candidates"][0]["annex"][1].update(ratio=0.9), "annex[1].ratio"),
        (lambda r: r["about"].update(auditor="Bob"), "about.auditor"),
        (lambda r: r["findings"].clear(), "result.findings"),
        (lambda r: r["selection"]["criteria"][0].update(min=0.5), "criteria[0].min"),
        (lambda r: r["candidates"][0]["figures"]["test"][0].__setitem__(4, 0.9), "1 figure"),
    ],
)
def test_recomputing_catches_a_forged_result_with_a_fresh_digest(forge, place):
    run("--static")
    result = json.loads(Path("out/results.json").read_text())
    forge(result)
    Path("forged.json").write_text(json.dumps(result))
    cli("render", "forged.json", "-o", "forged.html", "--static")
    assert cli("verify", "forged.html").exit_code == 0
    outcome = cli("verify", "forged.html", "--config", "audit.yaml")
    assert (outcome.exit_code, place in outcome.output) == (1, True)


@pytest.mark.parametrize("options", [[], ["--static"]])
def test_recomputing_catches_a_forged_page_with_a_fresh_digest(options):
    report = run(*options)
    Path("copy.csv").write_bytes(Path("audit.csv").read_bytes())
    assert cli("verify", report, "--config", "audit.yaml", "--data", "copy.csv").exit_code == 0
    report.write_bytes(seal(report.read_bytes().replace(b">0.599", b">0.999")))
    assert "The page is not the one" in cli("verify", report, "--config", "audit.yaml").output


def test_no_command_replaces_a_file_of_an_audit():
    run("--static")
    before = contents()
    recorded(decisions(a=(5, 10), b=(5, 10))).save("other", static=True)
    for name in FILES:
        for command in (
            ["check", "other", "--summary"],
            ["check", "out", "--junit"],
            ["diff", "out", "other", "-o"],
            ["render", "other", "-o"],
        ):
            assert cli(*command, Path("out", name)).exit_code == 2
    assert "report.rendered.html" in cli("render", "out/results.json").output
    assert before.items() < contents().items()


def test_render_replaces_its_own_report_and_no_other_whatever_the_name():
    run("--static")
    other = recorded(decisions(a=(5, 10), b=(5, 10))).to_html("march.html", static=True)
    before = other.read_bytes()
    outcome = cli("render", "out", "--static", "-o", other)
    assert (outcome.exit_code, "belongs to another audit" in outcome.output) == (2, True)
    assert other.read_bytes() == before
    assert [cli("render", "out", "--static", "-o", "own.html").exit_code for _ in "12"] == [0, 0]


WRITERS = pytest.mark.parametrize(
    ("command", "suffix"),
    [
        (["check", "out", "--summary"], ".md"),
        (["check", "out", "--junit"], ".xml"),
        (["diff", "out", "out", "-o"], ".html"),
        (["render", "out", "--static", "-o"], ".html"),
    ],
)


@WRITERS
def test_no_command_replaces_a_config_or_data(command, suffix):
    run("--static")
    Path("adult.data").write_text("## a, b\n1, 2\n")
    Path(f"link{suffix}").symlink_to("audit.csv")
    for path in map(Path, ("audit.yaml", "audit.csv", "adult.data", f"link{suffix}")):
        before, outcome = path.read_bytes(), cli(*command, path)
        assert (outcome.exit_code, "would replace a file that is not" in outcome.output) == (
            2,
            True,
        )
        assert path.read_bytes() == before


@WRITERS
def test_a_command_replaces_an_empty_file_and_one_of_its_own_kind(command, suffix):
    run("--static")
    Path("step_summary").touch()
    Path(f"stale{suffix}").write_text("stale")
    for name in ("step_summary", "step_summary", f"stale{suffix}"):
        assert cli(*command, name).exit_code != 2
        assert "Model audit" in Path(name).read_text(encoding="utf-8")


def test_render_does_not_drop_the_templates_that_a_report_was_made_with():
    Path("ours").mkdir(), Path("none").mkdir()
    Path("ours/custom.css").write_text("h1 { color: teal }")
    run("--static")
    cli("render", "out", "-o", "later.html", "--templates", "ours")
    assert cli("render", "out", "-o", "later.html").exit_code == 2
    report = run("--static", report={"templates": "ours"})
    assert cli("verify", report, "--config", "audit.yaml").exit_code == 0
    for source in (report, "out/results.json", "later.html"):
        Path("again.html").unlink(missing_ok=True)
        assert "made with its own templates" in cli("render", source, "-o", "again.html").output
        for folder in ("ours", "none"):
            cli("render", source, "-o", "again.html", "--templates", folder)
            assert ("teal" in Path("again.html").read_text()) == (folder == "ours")


@pytest.mark.parametrize("error", [PermissionError(13, "Denied"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", range(6))
def test_the_three_files_are_never_from_different_runs(step, error, monkeypatch):
    run("--static")
    before, real, steps = contents(), Path.replace, iter(range(100))

    def replace(path, target):
        present = {name: content for name, content in contents().items() if name in FILES}
        assert len({content == before[name] for name, content in present.items()}) <= 1
        if next(steps) == step:
            raise error
        return real(path, target)

    done = recorded(decisions(a=(5, 10), b=(5, 10)))
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises((fairstab_report.AuditError, KeyboardInterrupt)):
        done.save("out", static=True)
    assert contents() == before


def test_a_rerun_keeps_the_files_permissions():
    run("--static")
    for name, mode in zip(FILES, (0o600, 0o640, 0o664), strict=True):
        Path("out", name).chmod(mode)
    run("--static", title="Again")
    modes = [stat.S_IMODE(Path("out", name).stat().st_mode) for name in FILES]
    assert (modes, len(contents())) == ([0o600, 0o640, 0o664], 3)
