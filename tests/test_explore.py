"""The search for a better model."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import QUICK, changed, cli, people, run_audit, write_config
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fairstab_report import AuditError, audit, load
from fairstab_report.api import plan
from fairstab_report.config.yaml_text import parse_yaml
from fairstab_report.data.generated import underwriting
from fairstab_report.explore.design import round_sizes
from fairstab_report.explore.spaces import built_in_spaces
from fairstab_report.explore.trials import Trial
from fairstab_report.result.search import Fate
from fairstab_report.result.storage import to_json

SEARCH = changed(QUICK, explore={"tries": 8})
LOANS = {
    "data": {"target": "repaid", "drop": ["age"]},
    "groups": {"ethnicity": {"disadvantaged": ["minority"]}},
    "models": {"lr": {"type": "logistic_regression"}},
    "explore": {"tries": 16},
    "evaluation": {"splits": 3, "members": 4},
    "criteria": [
        {"metric": "accuracy", "min": 0.78},
        {"metric": "fnr_difference", "min": -0.06, "max": 0.06},
    ],
}


@pytest.fixture(scope="module")
def loans():
    return run_audit(LOANS, underwriting())


def steering(search):
    """All that the search itself came to."""
    chosen = [(each.candidate, each.reasons, each.config) for each in search.finalists]
    return search.trials, search.references, search.carriers, chosen


def test_it_finds_the_planted_proxy_and_does_without_it(loans):
    search, chosen = loans.result.search, loans.result.candidate(loans.recommended.name)
    assert (chosen.found, chosen.needs_attributes) == (True, [])
    assert "credit_score" in chosen.dropped
    assert search.finalist(chosen.name).better
    assert f"{chosen.name} is better under the criteria than lr" in loans.verdict
    assert len(search.trials) == 16
    assert 1 <= len(search.finalists) <= 3
    assert loans.result.selection.contenders == 1 + len(search.finalists)


def test_the_feature_that_carries_the_gap_comes_first(loans):
    carriers = loans.result.search.carriers
    first = carriers.features[0]
    assert (carriers.model, carriers.gap.metric) == ("lr", "fnr_difference")
    assert first.feature == "credit_score"
    assert first.gap == pytest.approx(carriers.gap.value + first.gap_change.value)
    assert first.gap_change.high < -0.05
    assert first.objective_change.high < 0
    assert len(carriers.features) == 6


def test_a_contrast_is_the_difference_of_the_audits_own_figures(loans):
    result = loans.result
    for finalist in result.search.finalists:
        by_metric = {each.after.metric: each for each in finalist.contrasts}
        assert by_metric.keys() >= {"accuracy", "fnr_difference", "roc_auc", "jitter"}
        for metric, each in by_metric.items():
            old, new = (
                result.figure(name, metric, each.after.attribute, each.after.group)
                for name in ("lr", finalist.candidate)
            )
            assert (each.before.value, each.after.value) == (old.value, new.value)
            assert each.change.value == pytest.approx(abs(new.value) - abs(old.value))
            assert each.change.low < each.change.value < each.change.high
        paired, alone = by_metric["roc_auc"].change, result.figures("lr", "roc_auc", "overall")[0]
        assert paired.high - paired.low < alone.high - alone.low


def test_a_pasted_block_gives_the_finalists_very_figures(loans):
    for finalist in loans.result.search.finalists:
        block = parse_yaml(finalist.config, "block")
        pasted = run_audit(LOANS | block | {"explore": None}, underwriting())
        again, found = (each.result.candidate(finalist.candidate) for each in (pasted, loans))
        assert again.figures == found.figures


def test_a_finalist_is_deployed_without_the_attribute_or_what_it_dropped(loans):
    table, chosen = underwriting(), loans.result.candidate(loans.recommended.name)
    seed = loans.result.method.seeds[0]
    tested = table.iloc[plan(LOANS, table).setup.splits[0].test_sets["test"]]
    inputs = tested.drop(columns=["ethnicity", "age", "repaid", *chosen.dropped])
    right = (loans.pipeline(split=seed).predict(inputs) == tested.repaid).mean()
    assert right == pytest.approx(chosen.select("accuracy", ["overall"])[0].split_values[0])
    assert (loans.pipeline().predict(inputs) == tested.repaid).mean() > 0.78


def test_the_report_holds_the_record_and_a_stored_result_renders_it_again(loans, tmp_path):
    page = loans.save(tmp_path, static=True).read_text()
    annex = page[page.index('id="trials"') :].partition("</section>")[0]
    assert len(re.findall(f">(?:{'|'.join(Fate)})\\s*<", annex)) == len(loans.result.search.trials)
    section = page[page.index('id="search"') : page.index('id="funnel"')]
    assert "Which features carry the worst gap" in section
    assert "drop: [credit_score" in section
    assert load(tmp_path / "results.json").result.search == loans.result.search


def with_repeats():
    table = people(900).assign(id=np.arange(900) // 2)
    return table.assign(sex=table.sex[table.id * 2].to_numpy(), race="x")


@pytest.mark.parametrize(
    "more",
    [
        {"evaluation": {"holdout": 0.2}},
        {"data": {"person": "id"}, "evaluation": {"holdout": 0.1}},
        {"data": {"person": "id", "test_sets": {"later": "later.csv"}}},
    ],
)
def test_nobody_who_steers_the_search_is_tested(more):
    table = with_repeats()
    table.iloc[::7].to_csv("later.csv", index=False)
    setup = plan(changed(SEARCH, **more), table).setup
    person = setup.dataset.population.person
    tested = {*person[np.concatenate([split.scored for split in setup.splits])]}
    for fold in setup.folds:
        learnt, judged = {*person[fold.train]}, {*person[fold.scored]}
        assert len(judged) > 20
        assert not learnt & judged
        assert not (learnt | judged) & tested


def test_the_labels_of_tested_people_do_not_move_the_search():
    table = people(900)
    table["part"] = np.random.default_rng(1).choice(["train", "test", "holdout"], 900)
    config = changed(SEARCH, evaluation={"splits": 1, "split_column": "part"})
    flipped = table.assign(y=table.y.where(table.part == "train", 1 - table.y))
    one, other = (run_audit(config, each).result for each in (table, flipped))
    assert steering(one.search) == steering(other.search)
    assert one.search.people == (table.part == "train").sum()
    assert one.figures("lr", "accuracy", "overall") != other.figures("lr", "accuracy", "overall")


def test_an_interrupted_search_resumes(tmp_path):
    def interrupt(tally):
        if tally.fitted > 30:
            raise KeyboardInterrupt

    tallies, table = [], people(600)
    with pytest.raises(KeyboardInterrupt):
        audit(SEARCH, table, jobs=1, cache_dir=tmp_path, progress=interrupt)
    resumed = audit(SEARCH, table, jobs=1, cache_dir=tmp_path, progress=tallies.append).result
    assert 0 < tallies[-1].cached < resumed.search.fits
    assert resumed.audit_id == run_audit(SEARCH, table).result.audit_id


def test_where_lightgbm_cannot_be_loaded_it_searches_without_and_warns():
    Path("broken").mkdir()
    Path("broken/lightgbm.py").write_text("raise OSError('libgomp.so.1: no such file')")
    command = [sys.executable, "-m", "fairstab_report", "run", write_config(SEARCH, people(600))]
    subprocess.run([*command, "-o", "out"], env=os.environ | {"PYTHONPATH": "broken"}, check=True)
    result = load("out").result
    assert {trial.model for trial in result.search.trials} == {"logistic", "lr"}
    assert any("tried no LightGBM" in finding.text for finding in result.findings)


def test_it_is_the_same_at_any_jobs_and_resumes_from_the_cache(tmp_path):
    tallies, table = [], people(600)
    first = audit(SEARCH, table, jobs=2, cache_dir=tmp_path, progress=tallies.append)
    assert tallies[-1].planned == tallies[-1].fitted + tallies[-1].cached
    assert tallies[-1].planned == first.result.search.fits + 10 * len(first.result.candidates)
    again = audit(SEARCH, table, jobs=1, cache_dir=tmp_path, progress=tallies.append)
    assert tallies[-1].fitted == 0
    alone = run_audit(SEARCH, table)
    assert first.result.audit_id == again.result.audit_id == alone.result.audit_id


def deployed_table(rows=1500):
    table = people(rows)
    return table.assign(d=(table.skill > 0.8).astype(int))


def test_trials_match_the_deployed_share_and_leave_its_figures_alone():
    models = {"live": {"type": "recorded", "decision": "d"}}
    table = deployed_table()
    alone, searched = (run_audit(each, table, models=models).result for each in (QUICK, SEARCH))
    assert searched.candidate("live").figures["everyone"] == alone.candidate("live").figures["test"]
    assert searched.verdict == alone.verdict
    search = searched.search
    assert search.baseline == "live"
    assert search.references["live"].churn is None
    for trial in search.trials:
        assert trial.showing.share == pytest.approx(table.d.mean(), abs=0.03)
    assert {searched.candidate(each.candidate).rule.model for each in search.finalists} == {"live"}


def test_people_with_no_label_count_in_the_share():
    table = deployed_table(3000)
    table["y"] = table.y.where(table.d == 1)  # Only those who were accepted have an outcome.
    done = run_audit(SEARCH, table, models={"live": {"type": "recorded", "decision": "d"}})
    shares = [trial.showing.share for trial in done.result.search.trials]
    assert shares == pytest.approx([table.d.mean()] * 8, abs=0.03)


def test_trials_follow_the_threshold_of_the_configs_model():
    models = {"lr": {"type": "logistic_regression", "threshold": {"share": 0.2}}}
    search = run_audit(SEARCH, people(900), models=models).result.search
    assert [trial.showing.share for trial in search.trials] == pytest.approx([0.2] * 8, abs=0.02)


def test_a_trained_model_of_the_config_has_its_share_on_the_searchs_people():
    models = {
        "live": {"type": "recorded", "decision": "d"},
        "lr": {"type": "logistic_regression", "threshold": {"share": 0.4}},
    }
    references = run_audit(SEARCH, deployed_table(), models=models).result.search.references
    assert references["lr"].share == pytest.approx(0.4, abs=0.01)
    assert references["live"].share is None  # Its rule knows only that of all its rows.


def test_no_trial_sees_an_attribute_that_the_configs_models_may():
    table = people(900)
    table["gender"] = table.sex.str.upper()
    done = run_audit(SEARCH, table, groups={"sex": {"feature": True}})
    result = done.result
    assert result.candidate("lr").needs_attributes == ["sex"]
    assert result.search.never_used == ["sex", "gender"]
    assert result.search.finalists
    for finalist in result.search.finalists:
        assert result.candidate(finalist.candidate).needs_attributes == []
        assert (
            len(done.pipeline(finalist.candidate).predict(table.drop(columns=["sex", "gender"])))
            == 900
        )


def test_the_configs_models_are_tried_through_their_search_values():
    models = {"tree": {"type": "decision_tree", "search": {"max_depth": [2, 3, 4]}}}
    search = run_audit(SEARCH, people(900), models=models, explore={"tries": 20}).result.search
    depths = [trial.settings["max_depth"] for trial in search.trials if trial.model == "tree"]
    assert depths
    assert {*depths} <= {2, 3, 4}
    assert {trial.model for trial in search.trials} == {"tree", "LightGBM", "logistic"}


def test_a_pipeline_that_names_its_columns_loses_none():
    own = make_pipeline(make_column_transformer(("passthrough", ["skill"])), LogisticRegression())
    config = changed(SEARCH, models={}, explore={"tries": 20}, selection={"incumbent": "own"})
    search = run_audit(config, people(900), {"own": own}).result.search
    assert not any(trial.dropped for trial in search.trials if trial.model == "own")
    assert "failed" not in {trial.fate for trial in search.trials}
    assert search.carriers.model != "own"


def test_a_nearly_constant_model_cannot_win_on_stability():
    random = np.random.default_rng(0)
    table = people(3000)
    table["y"] = (0.5 * table.skill + random.logistic(size=3000) > 3).astype(int)
    done = run_audit(SEARCH, table, criteria=[{"metric": "label_stability", "min": 0.99}])
    search = done.result.search
    assert {trial.fate for trial in search.trials} == {"nearly constant"}
    assert search.finalists == []
    assert "Nothing better was found in 8 trials" in done.verdict
    assert "threshold: {share: 0.0" in done.verdict


def test_when_no_trial_meets_the_criteria_the_nearest_is_kept_and_not_called_better():
    done = run_audit(SEARCH, people(900), criteria=[{"metric": "accuracy", "min": 0.99}])
    search = done.result.search
    kept = [trial for trial in search.trials if trial.fate in ("shortlisted", "finalist")]
    assert search.finalists[0].reasons == ["nearest"]
    assert search.finalists[0].trial == max(kept, key=lambda t: t.showing.objective).number
    assert not any(each.better for each in search.finalists)
    assert "Nothing better than lr, the plain model, was found in 8 trials" in done.verdict


def test_with_no_real_gain_no_finalist_is_called_better():
    from search import claims_a_gain

    assert [claims_a_gain(seed, seed % 2)[0] for seed in range(4)] == [False] * 4


def test_a_search_beside_its_own_pasted_finalist_repeats_neither_name_nor_model(loans):
    finalist = loans.result.search.finalists[0]
    block = parse_yaml(finalist.config, "block")
    config = LOANS | block | {"models": LOANS["models"] | block["models"]}
    result = run_audit(config, underwriting()).result
    names = [candidate.name for candidate in result.candidates]
    assert len(names) == len({*names})
    pasted = next(iter(block["models"].values()))
    for each in result.search.finalists:
        found = parse_yaml(each.config, "block")
        assert [*found["models"].values()] != [pasted] or "interventions" in found


def test_a_parameter_that_may_be_a_secret_stays_out_of_the_record():
    values = {"criterion": ["gini", "entropy"], "max_depth": [3, 4]}
    models = {
        "tree": {"type": "own_models.Keyed", "params": {"token": "hunter2"}, "search": values}
    }
    done = run_audit(SEARCH, people(600), models=models, explore={"tries": 12})
    assert any(trial.model == "tree" and trial.showing for trial in done.result.search.trials)
    assert b"hunter2" not in to_json(done.result)


@pytest.mark.parametrize("tries", [1, 2, 3, 4, 7, 60, 1000])
def test_the_rounds_add_up_to_the_tries(tries):
    assert sum(round_sizes(tries)) == tries


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"evaluation": {"splits": 20}}, "people whom no split tests.*lower evaluation.splits"),
        ({"data": {"features": ["sex"]}}, "every feature is a protected attribute"),
        ({"explore": {"tries": 0}}, "explore.tries"),
        ({"explore": {"trials": 5}}, "unknown key 'trials'.*tries"),
        (
            {"data": {"target": None}, "models": {"m": {"type": "recorded", "decision": "y"}}},
            "data.target is missing",
        ),
    ],
)
def test_a_search_that_cannot_be_made_is_refused_before_training(more, message):
    with pytest.raises(AuditError, match=message):
        plan(changed(SEARCH, **more), people())


@pytest.mark.parametrize(("rows", "searches"), [(600, True), (120, False)])
def test_init_writes_a_search_where_there_are_people_for_it(rows, searches):
    people(rows).to_csv("people.csv", index=False)
    options = ["--target", "y", "--favorable", "1", "--group", "sex", "-o", "audit.yaml"]
    assert cli("init", "people.csv", *options).exit_code == 0
    planned = cli("run", "audit.yaml", "--dry-run").output
    assert "Candidates: logistic regression and LightGBM." in planned
    assert ("Search: 60 trials on the" in planned) is searches


def test_a_features_name_stays_text_in_the_block():
    table = underwriting(4000).rename(columns={"credit_score": "<b>no: 1e3</b>"})
    assert cli("run", write_config(LOANS, table), "-o", "out", "--no-cache").exit_code == 0
    search = json.loads(Path("out/results.json").read_text())["search"]
    (model,) = parse_yaml(search["finalists"][0]["config"], "block")["models"].values()
    assert "<b>no: 1e3</b>" in model["drop"]
    assert "<b>no" not in Path("out/report.html").read_text()


def test_a_model_that_chose_who_has_a_label_is_neither_failed_nor_beaten_on_them():
    table = deployed_table(3000)
    table["y"] = table.y.where(table.d == 1)
    done = run_audit(
        SEARCH,
        table,
        models={"live": {"type": "recorded", "decision": "d"}},
        criteria=[{"metric": "balanced_accuracy", "min": 0.52}],
        selection={"objective": "balanced_accuracy"},
    )
    result = done.result
    defined = {
        f.metric for f in result.candidate("live").figures["everyone"] if f.value is not None
    }
    assert {"ppv", "selection_rate", "impact_ratio"} <= defined
    assert not {"accuracy", "fpr_difference", "balanced_accuracy", "f1", "npv"} & defined
    assert result.verdict == "unsettled"
    assert not any(each.better for each in result.search.finalists)
    assert "Recommended" not in done.verdict
    assert "Labels exist almost only for those who got one of live's decisions" in done.verdict


def test_a_finalist_without_the_leak_is_better_than_a_model_that_learns_from_it():
    table = people(1500)
    criteria = [{"metric": "accuracy", "min": 0.6}]
    done = run_audit(SEARCH, table.assign(paid=table.y), criteria=criteria)
    assert done.result.search.never_used == ["paid"]
    assert done.result.search.finalist(done.recommended.name).better
    assert "lr, the plain model, which learns from a leak" in done.verdict


def test_a_block_does_not_repeat_an_intervention_that_every_model_gets():
    spec = {"type": "reweighing", "group": "sex", "levels": [1]}
    setup = plan(changed(SEARCH, interventions=[spec]), people()).setup
    trial = Trial(built_in_spaces(setup.config, 300)[1], attribute="sex").at([0.5])
    blocks = (replace(trial, level=level).block(setup.config) for level in (1, 1.5))
    assert ["interventions" in block for block in blocks] == [False, True]


def test_the_key_alone_asks_for_a_search():
    assert parse_yaml("explore:\n", "c")["explore"] is True
    assert parse_yaml("explore: null\n", "c")["explore"] is None
