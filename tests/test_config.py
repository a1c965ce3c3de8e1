"""YAML as people type it, and one clear message for each mistake."""

import json
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from helpers import QUICK, ROOT, changed, cli, people, recorded, run_capped, write_config

from fairstab_report import AuditError
from fairstab_report.config.loading import load_config, read_config
from fairstab_report.config.yaml_text import parse_yaml

EXAMPLES = sorted((ROOT / "configs").glob("*.yaml"))


def test_plain_values_mean_what_people_mean():
    parsed = parse_yaml("[no, On, 1e-3, 010, 1:30, 2020-01-01, 15_000, true, -2, .5, ~]", "c")
    assert parsed == ["no", "On", 0.001, "010", "1:30", "2020-01-01", 15000, True, -2, 0.5, None]


def test_words_become_the_type_that_their_key_needs():
    text = """
    title: 2024
    data: {target: y, drop: id}
    groups: {smoker: {privileged: no}, sex: }
    models:
      lr: &base {type: logistic_regression, params: {fit_intercept: no}}
      more: {<<: *base, tries: 010}
    evaluation: {stratify: no}
    """
    config, _ = load_config(parse_yaml(text, "c"))
    assert (config.title, config.data.drop, config.groups["smoker"].privileged) == (
        "2024",
        ["id"],
        ["no"],
    )
    assert (config.models["more"].params, config.models["more"].tries) == (
        {"fit_intercept": False},
        10,
    )
    assert config.evaluation.stratify is False


def with_minus(text):
    """`~` stands for the minus sign that reports print."""
    return text.replace("~", "\u2212")


def test_a_number_may_have_the_minus_sign_that_reports_print():
    text = """
    data: {target: y, where: {days: {min: ~30, max: ~1}}}
    groups: {balance: {bins: [~100, ~0.5, 10]}, debt: {bins: ~1}}
    models:
      old: {type: recorded, score: s, threshold: ~0.25}
      older: {type: recorded, score: s, threshold: {at_least: ~2}}
      new:
        type: lightgbm
        params: {max_depth: ~1, monotone_constraints: [~1, 1], class_weight: {~1: 2, 1: 1}}
        search: {reg_alpha: [1e~3, 1]}
    criteria: [{metric: fpr_difference, min: ~0.05, max: 0.05}]
    selection: {tie_margin: 1e~2}
    """
    pasted, typed = (
        load_config(parse_yaml(each, "c"))[0] for each in (with_minus(text), text.replace("~", "-"))
    )
    assert pasted.model_dump_json() == typed.model_dump_json()
    assert (pasted.criteria[0].min, pasted.groups["balance"].bins) == (-0.05, [-100, -0.5, 10])
    with pytest.raises(AuditError, match="greater than or equal to 0"):
        load_config(changed(QUICK, evaluation={"seed": with_minus("~1")}))


def test_names_and_text_keep_their_minus_sign():
    text = """
    title: ~5
    data: {target: y}
    groups: {grade: {privileged: [A~, ~1]}}
    models:
      ~1: {type: recorded, decision: ~2}
      new: {type: lightgbm, threshold: {match: ~1}, params: {objective: a~1}}
    """
    config, _ = load_config(parse_yaml(with_minus(text), "c"))
    (name, old), (_, new) = config.models.items()
    found = [config.title, *config.groups["grade"].privileged, name, old.decision]
    found += [new.threshold.match, new.params["objective"]]
    assert found == with_minus("~5 A~ ~1 ~1 ~2 ~1 a~1").split()


@pytest.mark.parametrize("spell", [int, str, lambda cell: str(cell).replace("-", "\u2212")])
def test_a_value_with_that_minus_sign_finds_its_number_in_the_data(spell):
    cells = {"g": [-1] * 10 + [1] * 10 + [-999] * 10, "d": [-1, 1] * 15}
    frame = pd.DataFrame(cells).map(spell)
    one, code = with_minus("~1"), with_minus("~999")
    data = recorded(
        frame, data={"missing": [code], "favorable": one}, groups={"g": {"reference": one}}
    ).result.data
    (attribute,) = data.attributes
    assert (attribute.reference, attribute.unknown, data.favorable) == ("-1", 10, "d = -1")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_may_be_saved_in_any_encoding(encoding):
    Path("c.yaml").write_bytes("title: Prüfung der Kreditwürdigkeit für März\r\n".encode(encoding))
    assert read_config(Path("c.yaml")) == {"title": "Prüfung der Kreditwürdigkeit für März"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("groups: {}\ntitle: a\ngroups: {}", "'groups' is given twice, on lines 1 and 3"),
        ("data:\n\tpath: a", "line 2"),
        ("title: !!python/object/apply:os.getcwd []", "line 1"),
        ("a: &a [*a]", "values in the config"),
    ],
)
def test_bad_yaml_is_named(text, message):
    with pytest.raises(AuditError, match=message):
        parse_yaml(text, "c.yaml")


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"evaluaton": {}}, "Did you mean 'evaluation'"),
        ({"evaluation": {"member": 3}}, "evaluation: unknown key 'member'. Did you mean 'members'"),
        ({"evaluation": {"members": 1}}, "evaluation.members: got '1'"),
        (
            {"evaluation": {"test_fraction": 20}},
            "evaluation.test_fraction: got '20', but it should be less than 1",
        ),
        ({"data": {"target": "Y2"}}, "data.target: audit.csv has no column 'Y2'. Did you mean 'y'"),
        ({"data": {"target": None}}, "data.target is missing"),
        ({"data": {"favorable": "maybe"}}, "data.favorable: no row"),
        ({"data": {"weight": "skill"}}, "negative weight"),
        (
            {"criteria": [{"metric": "acuracy", "min": 1}]},
            "criteria[0].metric: 'acuracy' is not a metric. Did you mean 'accuracy'",
        ),
        ({"criteria": [{"metric": "accuracy"}]}, "Add min, max or both"),
        ({"criteria": [{"metric": "fpr_ratio", "group": "Sex", "min": 1}]}, "Did you mean 'sex'"),
        ({"intersections": ["sex", "race"]}, "like [[sex, race]]"),
        ({"interventions": [{"type": "reweighting", "group": "sex"}]}, "Did you mean 'reweighing'"),
        (
            {"interventions": [{"type": "reweighing", "group": "sex"}] * 2},
            "Give one intervention a name",
        ),
        (
            {"interventions": [{"type": "reweighing", "group": "sex", "refit_on_test": True}]},
            "refit_on_test does not apply to reweighing",
        ),
        ({"selection": {"incumbent": "old"}}, "selection.incumbent"),
        ({"evaluation": {"split_column": "job", "splits": 1}}, "Mark each row as"),
        ({"report": {"templates": "nowhere"}}, "does not exist"),
    ],
)
def test_a_mistake_gets_one_message_and_exit_code_2(sections, message):
    outcome = cli("run", write_config(changed(QUICK, **sections), people(60)))
    assert outcome.exit_code == 2
    assert message in outcome.output
    assert outcome.output.count("\n") == 1
    assert not Path("fairstab-output").exists()


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 15)
)


@pytest.mark.parametrize(
    "text", [BOMB, "a: " + "[" * 100_000, "a: b\n" * 100_000], ids=["aliases", "nesting", "size"]
)
def test_a_huge_config_is_refused_under_a_cap_on_memory_and_time(text):
    Path("c.yaml").write_text(text)
    run = run_capped("run", "c.yaml")
    assert run.returncode == 2
    assert "which is the limit" in run.stderr


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_is_valid_and_fits_the_published_schema(path):
    assert load_config(read_config(path))[0].groups
    jsonschema.validate(
        read_config(path), json.loads((ROOT / "docs" / "config.schema.json").read_text())
    )


@pytest.mark.parametrize("name", ["config", "results"])
def test_the_published_schemas_are_todays(name):
    def meaning(schema):
        """Less what differs between releases of pydantic, and constrains nothing."""
        if isinstance(schema, list):
            return list(map(meaning, schema))
        if not isinstance(schema, dict):
            return schema
        return {
            key: meaning(value)
            for key, value in schema.items()
            if (key, value) != ("additionalProperties", True)
        }

    published = json.loads((ROOT / "docs" / f"{name}.schema.json").read_text())
    assert meaning(json.loads(cli("schema", name).output)) == meaning(published), (
        "Run `make schemas`."
    )
