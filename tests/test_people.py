"""Which rows are one person, and whom each model is judged on."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    LOGISTIC,
    QUICK,
    changed,
    cli,
    decisions,
    figure,
    kinds,
    people,
    recorded,
    run_audit,
)
from sklearn.base import BaseEstimator, ClassifierMixin
from statsmodels.api import OLS

from fairstab_report import AuditError
from fairstab_report.config.loading import read_config
from fairstab_report.data.splits import rows_of
from fairstab_report.pipeline.setup import prepare
from fairstab_report.report.sections import tradeoffs

TOOL = {"tool": {"type": "recorded", "decision": "d"}}


def visits(name="patient_id", spell=int):
    """300 patients with eight rows each. A patient's label is noise."""
    random = np.random.default_rng(1)
    frame = people(300).assign(
        y=random.integers(2, size=300), **{name: list(map(spell, range(300)))}
    )
    return frame.loc[frame.index.repeat(8)].assign(pay=random.normal(size=2400).round(3))


def person_of(frame, **sections):
    return prepare(changed(QUICK, **sections), frame).dataset.identity.column


def test_a_forest_cannot_learn_noise_from_a_patients_other_rows():
    forest = {"forest": {"type": "random_forest", "params": {"n_estimators": 10}}}
    done = run_audit(QUICK, visits(), models=forest, evaluation={"splits": 6})
    accuracy, data = figure(done, "accuracy"), done.result.data
    assert accuracy.low < 0.5 < accuracy.high
    assert accuracy.split_n == (60,) * 6
    assert (data.people, data.rows_used, data.person) == (300, 2400, "patient_id")
    assert sum(group.people for group in data.attributes[0].groups) == 300
    assert (
        "&#39;patient_id&#39; are taken to be one person"
        in done.to_html("r.html", static=True).read_text()
    )
    apart = run_audit(QUICK, visits(), models=forest, data={"person": "none"})
    assert figure(apart, "accuracy").value > 0.8


class Spy(ClassifierMixin, BaseEstimator):
    """Notes how many rows of each patient it is fitted on, and whom it then scores."""

    fits = []  # noqa: RUF012

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.seen_ = np.array([0, 1]), X.skill.value_counts()
        return self

    def predict(self, X):
        self.fits.append((self.seen_, set(X.skill)))
        return np.arange(len(X)) % 2


def test_a_persons_rows_stay_together_in_splits_the_holdout_folds_and_draws():
    frame = visits().assign(skill=lambda f: f.patient_id + 0.5).sample(frac=1, random_state=0)
    Spy.fits.clear()
    models = {"spy": {"input": "raw", "search": {"setting": [0, 1]}}}
    run_audit(QUICK, frame, {"spy": Spy()}, models=models, evaluation={"holdout": 0.2})
    assert len(Spy.fits) == 2 * (2 * 3 + 1 + 4)
    for seen, scored in Spy.fits:
        assert (seen % 8 == 0).all()
        assert scored.isdisjoint(seen.index)
    assert max(seen.max() for seen, _ in Spy.fits) >= 16  # Someone was drawn twice.


def test_copies_of_a_row_narrow_no_interval():
    frame = decisions(a=(30, 80), b=(70, 120)).assign(applicant_id=range(200))
    once, often = (recorded(rows).metrics for rows in (frame, pd.concat([frame] * 5)))
    pd.testing.assert_frame_equal(often, once, atol=2e-6)


def test_the_variance_is_the_cluster_robust_one():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(3000), random.integers(1, 9, 3000))
    chosen = random.random(len(person)) < random.random(3000)[person]
    frame = pd.DataFrame({"g": np.where(person % 2, "a", "b"), "d": chosen, "who": person})
    rate = figure(recorded(frame, data={"person": "who"}), "selection_rate")
    fit = OLS(chosen * 1.0, np.ones(len(person))).fit(
        cov_type="cluster", cov_kwds={"groups": person}
    )
    assert rate.high - rate.low == pytest.approx(np.ptp(fit.conf_int()[0]), rel=0.03)
    assert rate.n == 3000


def test_one_person_with_many_rows_is_a_small_group():
    frame = decisions(a=(30, 80), b=(70, 120), alone=(9, 9))
    done = recorded(frame.assign(who=np.minimum(np.arange(209), 200)), data={"person": "who"})
    rate = figure(done, "selection_rate", "(withheld 1)")
    assert (rate.n, rate.value) == (1, None)


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("id_student", int),
        ("PatientID", int),
        ("patient_nbr", int),
        ("case_no", int),
        ("id", int),
        ("hospital_patient_id", int),
        ("Job Applicant ID", int),
        ("student_state_id", int),
        ("PAT_MRN", int),
        ("who", "P{:04}".format),
        ("contact", "u{}@example.org".format),
        ("customer", lambda number: 10**17 + number),
    ],
)
@pytest.mark.parametrize("drop", [False, True])
def test_an_id_whose_repeats_agree_is_the_person_dropped_or_not(name, spell, drop):
    visits(name, spell).assign(d=1).to_csv("d.csv", index=False)
    for models in (LOGISTIC, TOOL):
        config = changed(QUICK, models=models, data={"drop": [name] if drop else []})
        dataset = prepare(config, Path("d.csv")).dataset
        assert (dataset.identity.column, dataset.population.count(dataset.main)) == (name, 300)


@pytest.mark.parametrize("name", ["branch_id", "ProductID", "zip_code", "household_id"])
def test_a_branch_or_a_product_is_no_person_even_if_it_serves_one_sex(name):
    setup = prepare(QUICK, visits(name))
    assert setup.dataset.identity.column is None
    assert ("person" in [finding.kind for finding in setup.findings]) == (name != "zip_code")


@pytest.mark.parametrize(("name", "values"), [("source_id", 25), ("customer", 2)])
def test_sorting_a_file_makes_no_person_and_no_duplicates(name, values):
    frame = people(4000).assign(**{name: np.arange(4000) % values})[[name, "job", "sex", "y"]]
    setup = prepare(QUICK, frame.sort_values(["sex", "y"]))
    assert (setup.dataset.identity.column, setup.findings) == (None, [])


def test_the_order_of_columns_does_not_choose_the_person():
    frame = visits("email", "u{}@example.org".format).assign(candidate_id=np.arange(2400))
    assert person_of(frame) == person_of(frame.iloc[:, ::-1]) == "email"
    assert person_of(frame.rename(columns={"email": "case_id"})) is None


def test_letter_case_tells_ids_apart_only_where_their_rows_differ():
    def count(frame):
        dataset = prepare(changed(QUICK, data={"person": "who"}), frame).dataset
        return dataset.population.count(dataset.main)

    assert count(people(400).assign(who=[f"{at // 2}{'aA'[at % 2]}" for at in range(400)])) == 400
    frame = visits("who", "p{}".format)
    assert (
        count(frame.assign(who=frame.who.where(np.arange(2400) % 2 == 0, frame.who.str.upper())))
        == 300
    )


def test_an_id_whose_repeats_disagree_is_no_person():
    frame = people(2400).assign(kiosk_id=np.arange(2400) % 300)
    assert person_of(frame) is None
    done = run_audit(QUICK, frame.rename(columns={"kiosk_id": "user_id"}))
    assert (done.result.data.people, "person" in kinds(done)) == (2400, True)


def test_people_who_age_or_have_no_id_are_still_told_apart():
    frame = visits().reset_index(drop=True)
    frame["age"] = 22 + np.arange(2400) % 8
    frame["patient_id"] = (frame.patient_id + 1).astype(object)
    frame.loc[:79, "patient_id"], frame.loc[80:159, "patient_id"] = 0, "unknown"
    data = run_audit(QUICK, frame, groups={"sex": {}, "age": {"bins": [25]}}).result.data
    assert data.people == 280 + 160
    assert [group.people for group in data.attributes[1].groups] == [280 + 60, 280 + 100]


def test_a_customer_is_preferred_to_their_loans():
    frame = visits("customer_id").assign(loan_id=np.arange(2400) // 2)
    assert person_of(frame) == "customer_id"


def test_init_says_who_the_person_is_and_writes_it_down():
    visits().to_csv("d.csv", index=False)
    outcome = cli("init", "d.csv", "--target", "y", "--favorable", "1", "--group", "sex")
    assert "2,400 rows are 300 people" in outcome.output
    assert read_config(Path("fairstab.yaml"))["data"]["person"] == "patient_id"
    assert not re.search(r"privileged: \[(f|m)\]", Path("fairstab.yaml").read_text())


def test_marks_that_put_a_person_on_both_sides_are_refused():
    frame = visits().assign(part=["train"] * 7 + ["test"] + ["train"] * 1992 + ["test"] * 400)
    evaluation = {"split_column": "part", "splits": 1}
    with pytest.raises(AuditError, match="'patient_id' of row 8 is on training rows too"):
        run_audit(QUICK, frame, evaluation=evaluation)
    assert run_audit(QUICK, frame, evaluation=evaluation, data={"person": "none"}).ranking.size


def test_a_further_test_set_of_known_people_is_a_finding():
    visits()[:80].to_csv("later.csv", index=False)
    done = run_audit(QUICK, visits(), data={"test_sets": {"later": "later.csv"}})
    assert any("10 of the 10 people in later" in each.text for each in done.result.findings)


def deployed(rows=3000):
    frame = people(rows)
    frame["d"] = (2 * frame.skill - (frame.sex == "m") + (frame.pay - 3000) / 700 > -0.3).astype(
        int
    )
    return frame.assign(other=frame.d.where(frame.race != "Asian"))


@pytest.mark.parametrize(
    "challenger", [LOGISTIC, {"other": {"type": "recorded", "decision": "other"}}], ids=list
)
@pytest.mark.parametrize(
    "sections",
    [{}, {"evaluation": {"holdout": 0.2}}, {"data": {"sample": 2000}}],
    ids=["plain", "holdout", "sample"],
)
def test_a_challenger_changes_nothing_of_the_deployed_model(challenger, sections):
    frame = deployed().astype({"y": float, "d": float})
    frame.loc[::7, "y"], frame.loc[::11, "d"] = np.nan, np.nan
    config = changed(
        QUICK, groups=["sex", "race"], profiles=["nyc_ll144"], data={"drop": ["other"]}
    )
    seen = []
    for folder, models in {"alone": TOOL, "beside": TOOL | challenger}.items():
        done = run_audit(changed(config, **sections), frame, models=models)
        done.save(folder, static=True)
        tool, standing = done.result.candidate("tool"), done.result.standing("tool")
        statuses = [(a.status, a.value) for a in standing.assessments if a.status != "set aside"]
        gates = [cli("check", folder, *strict).exit_code for strict in ([], ["--strict"])]
        holdout = [(f.value, f.low, f.high, f.n) for f in tool.figures.get("holdout", ())]
        seen.append(
            (
                done.result.verdict,
                tool.figures[tool.judged_on],
                holdout,
                tool.annex,
                tool.unknown,
                statuses,
                gates,
            )
        )
    assert seen[0] == seen[1]
    assert "-> (none)" not in cli("diff", "alone", "beside").output.partition("Data")[0]


def test_a_deployed_model_is_judged_on_everyone_and_passes_beside_a_challenger():
    config = changed(
        QUICK, models=TOOL | LOGISTIC, profiles=["nyc_ll144"], data={"drop": ["other"]}
    )
    done = run_audit(config, deployed(6000))
    page = done.save("out", static=True).read_text()
    counts = done.metrics.query("metric == 'selection_rate' and attribute == 'overall'")
    assert counts.query("model == 'tool'").set_index(["test_set", "split"]).n.drop(
        ("test", "all")
    ).to_dict() == {
        ("test", "100"): 1200,
        ("test", "200"): 1200,
        ("everyone", "all"): 6000,
        ("everyone", "0"): 6000,
    }
    assert sum(rate.people for rate in done.result.candidate("tool").annex) == 6000
    assert "judged on all its 6,000 people" in page
    assert "Set aside: The defaults C3 (label stability) and C4" in done.verdict
    assert 'id="funnel"' not in page  # It would count one candidate.
    assert done.result.selection.funnel[0].counts == {"lr": 2}
    outcome = cli("check", "out")
    assert (outcome.exit_code, "with 2 set aside" in outcome.output) == (0, True)


def test_the_rings_and_the_shares_of_alternatives_compare_the_same_people():
    config = changed(QUICK, models=TOOL | LOGISTIC, data={"drop": ["other"]})
    table = deployed(3000)
    tested = table.index.isin(rows_of(prepare(config, table).splits))
    # It makes no error on the people who are tested, and approves all the rest.
    done = run_audit(config, table.assign(d=table.y.where(tested, 1)))
    chart = tradeoffs.build(done.result).charts[0]
    heights = {p.hover.split("\n")[0]: p.y for each in chart.series[1:] for p in each.points}
    assert heights["tool"] < heights["lr"]
    assert [point.y for point in chart.series[0].points] == [heights["tool"]]
    shares = done.metrics.query(
        "model == 'tool' and metric == 'selection_rate' and attribute == 'overall' "
        "and test_set == 'test' and split == 'all'"
    )
    assert f"tool calls {shares.value.item():.1%}" in done.save("out", static=True).read_text()


def test_the_funnel_names_a_deployed_model_that_it_leaves_out():
    models = TOOL | LOGISTIC | {"tree": {"type": "decision_tree"}}
    done = run_audit(QUICK, deployed(500), models=models, data={"drop": ["other"]})
    assert "That leaves out tool" in done.save("out", static=True).read_text()


def test_a_criterion_that_the_config_sets_is_never_set_aside():
    criteria = [{"metric": "label_stability", "min": 0.5}]
    done = run_audit(
        QUICK, deployed(500), models=TOOL | LOGISTIC, criteria=criteria, data={"drop": ["other"]}
    )
    assert done.result.standing("tool").assessments[0].status == "undefined"


def test_a_challengers_blanks_hide_no_group_and_do_not_pass():
    missed = {"A": 50, "B": 50, "C": 600}
    frame = pd.DataFrame(
        [(g, at < 1000, lost <= at < 1000) for g, lost in missed.items() for at in range(2000)],
        columns=["g", "y", "d"],
    )
    done = recorded(
        frame.assign(other=frame.d.where(frame.g != "C")),
        models=TOOL | {"other": {"type": "recorded", "decision": "other"}},
        criteria=[{"metric": "fnr_difference", "min": -0.1, "max": 0.1}],
    )
    tool, other = (done.result.standing(name).assessments[0] for name in ("tool", "other"))
    assert (tool.status, tool.group, tool.value) == ("failed", "C", 0.55)
    assert (other.status, other.group) == ("undefined", "C")
    assert done.recommended is None
    assert done.result.candidate("tool").people == {"test": 6000, "shared": 4000}


def test_models_are_compared_on_the_rows_that_all_have():
    # `easy` abstains where `full` errs, and errs more on the rest.
    frame = pd.DataFrame({"g": ["a", "b"] * 1000, "y": [0, 0, 1, 1] * 500})
    frame["full"] = frame.y.where(frame.index >= 400, 1 - frame.y)
    frame["easy"] = frame.y.where(frame.index < 1900, 1 - frame.y).where(frame.index >= 400)
    models = {name: {"type": "recorded", "decision": name} for name in ("easy", "full")}
    done = recorded(frame, models=models, criteria=[{"metric": "accuracy", "min": 0.7}])
    assert [figure(done, "accuracy", candidate=name).value for name in models] == [0.9375, 0.8]
    assert done.ranking.set_index("candidate").objective.to_dict() == {"full": 1, "easy": 0.9375}


def test_models_that_decided_different_people_are_each_judged_on_their_own():
    frame = deployed(2000)
    frame = frame.assign(d=frame.d[::2], other=frame.d[1::2])
    alone = run_audit(QUICK, frame, models=TOOL).result
    done = run_audit(
        QUICK, frame, models=TOOL | {"other": {"type": "recorded", "decision": "other"}}
    )
    assert done.result.candidate("tool").figures == alone.candidate("tool").figures
    assert done.result.selection.multiplicity is None
    assert "nobody was tested with all of them" in done.to_html("r.html", static=True).read_text()


@pytest.mark.parametrize("models", [TOOL | LOGISTIC, LOGISTIC | TOOL], ids=["tool", "trained"])
def test_only_a_recorded_model_lacks_an_output_whichever_is_listed_first(models):
    table = people(800)
    blank = table.index % 4 == 0
    table = table.assign(d=(table.skill > 0).astype(int).mask(blank), y=table.y.mask(blank))
    config = changed(QUICK, models=models, evaluation={"holdout": 0.3})
    held = prepare(config, table).splits[0].test_sets["holdout"]
    records = run_audit(config, table).result.candidates
    lacking = {each.name: each.unmeasured["holdout"]["with no output"] for each in records}
    assert lacking == {"tool": blank[held].sum(), "lr": 0}
    assert lacking["tool"] > 0
