"""Our figures against the packages and the publication that define them."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from helpers import example, figure, real_data, recorded, run_audit
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sklearn

from fairstab_report.measurement.significance import gap_p_value
from fairstab_report.training.interventions.repair import Repair
from fairstab_report.training.interventions.reweighing import independence_weights

VIRNY_NAMES = {
    "Std": "std",
    "IQR": "iqr",
    "Jitter": "jitter",
    "Label_Stability": "label_stability",
    "Mean_Prediction": "mean_prediction",
    "Statistical_Bias": "statistical_bias",
    "Overall_Uncertainty": "overall_uncertainty",
    "Aleatoric_Uncertainty": "aleatoric_uncertainty",
    "Epistemic_Uncertainty": "epistemic_uncertainty",
    "Accuracy": "accuracy",
    "TPR": "tpr",
    "TNR": "tnr",
    "FPR": "fpr",
    "FNR": "fnr",
    "PPV": "ppv",
    "F1": "f1",
    "Selection-Rate": "selection_rate",
}


def test_every_metric_equals_virnys_on_the_same_scores():
    from virny.custom_classes.metrics_composer import MetricsComposer
    from virny.metrics import confusion_matrix_metrics
    from virny.utils.stability_utils import count_prediction_metrics

    random = np.random.default_rng(0)
    scores = np.clip(random.random(150) + random.normal(0, 0.2, (9, 150)), 0, 1)
    frame = pd.DataFrame(scores.T).add_prefix("m_")
    frame["y"] = label = (random.random(150) < scores.mean(axis=0)).astype(int)
    frame["g"] = group = random.choice(["a", "b"], 150)
    ours = recorded(frame, {"members": "m_*"}, groups={"g": {"disadvantaged": ["a"]}})
    decided, _ = count_prediction_metrics(label, 1 - scores)

    by_group, compared = {}, set()
    for name, member in {
        "overall": group != "",
        "disadvantaged": group == "a",
        "privileged": group == "b",
    }.items():
        for rows, subset in {
            "all": True,
            "correct": decided == label,
            "incorrect": decided != label,
        }.items():
            at = member & subset
            theirs = count_prediction_metrics(label[at], 1 - scores[:, at])[1]
            theirs["Mean_Prediction"] = 1 - theirs["Mean_Prediction"]
            if rows == "all":
                by_group[name] = theirs = theirs | confusion_matrix_metrics(label[at], decided[at])
            for metric, value in theirs.items():
                assert figure(ours, VIRNY_NAMES[metric], name, rows=rows).value == pytest.approx(
                    value, abs=1e-9
                )
                compared.add(metric)
    assert compared == VIRNY_NAMES.keys()

    table = pd.DataFrame(
        {"g_dis": by_group["disadvantaged"], "g_priv": by_group["privileged"], "Model_Name": "m"}
    )
    parity = MetricsComposer(
        {"m": table.rename_axis("Metric").reset_index()}, {"g": "a"}
    ).compose_metrics()
    special = {
        "Disparate_Impact": "selection_rate_ratio",
        "Statistical_Parity_Difference": "selection_rate_difference",
    }
    assert len(parity) == 19
    for name, value in zip(parity.Metric, parity.g, strict=True):
        metric = (
            f"{name[-3:].lower()}_difference"
            if name.startswith("Equalized")
            else special.get(name, name.lower())
        )
        assert figure(ours, metric, "disadvantaged").value == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    ("file", "race", "columns", "level"),
    [
        *(
            ("ricci_race.csv", "Race", ["Oral", "Written", "Combine", "Position"], level)
            for level in (0.1, 0.5, 0.7, 1)
        ),
        *(
            (
                "law_school_clean.csv",
                "race",
                ["decile1b", "decile3", "lsat", "ugpa", "zfygpa", "zgpa", "fam_inc", "tier"],
                level,
            )
            for level in (0.6, 1)
        ),
    ],
)
def test_the_repair_equals_aif360s_exactly(file, race, columns, level):
    from aif360.algorithms.preprocessing import DisparateImpactRemover
    from aif360.datasets import BinaryLabelDataset

    table = pd.read_csv(real_data(file))
    features = pd.get_dummies(table[columns]).astype(float)
    features = (features - features.mean()) / features.std()
    white = (table[race] == "White").astype(int)
    dataset = BinaryLabelDataset(
        df=features.assign(white=white, y=white),
        label_names=["y"],
        protected_attribute_names=["white"],
    )
    theirs = DisparateImpactRemover(level, "white").fit_transform(dataset).features[:, :-1]
    matrix, groups = features.to_numpy(), white.to_numpy()
    assert (theirs != matrix).any()
    np.testing.assert_array_equal(
        Repair(level).fit(matrix, groups).transform(matrix, groups), theirs
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_group_rates_equal_fairlearns(weighted):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "g": random.choice(list("abcd"), 900),
            "s": random.random(900).round(2),
            "w": random.gamma(2, size=900),
        }
    )
    frame["y"] = (random.random(900) < frame.s).astype(int)
    ours = recorded(
        frame, {"score": "s", "threshold": 0.5}, data={"weight": "w"} if weighted else {}
    )
    of_decisions = {
        "accuracy": sklearn.accuracy_score,
        "tpr": fairlearn.true_positive_rate,
        "tnr": fairlearn.true_negative_rate,
        "fpr": fairlearn.false_positive_rate,
        "fnr": fairlearn.false_negative_rate,
        "ppv": sklearn.precision_score,
        "f1": sklearn.f1_score,
        "selection_rate": fairlearn.selection_rate,
    }
    of_scores = {"roc_auc": sklearn.roc_auc_score, "brier": sklearn.brier_score_loss}
    for functions, predicted in ((of_decisions, (frame.s > 0.5).astype(int)), (of_scores, frame.s)):
        weights = {name: {"sample_weight": frame.w} for name in functions} if weighted else None
        theirs = fairlearn.MetricFrame(
            metrics=functions,
            y_true=frame.y,
            y_pred=predicted,
            sensitive_features=frame.g,
            sample_params=weights,
        )
        for (group, metric), value in theirs.by_group.stack().items():
            assert figure(ours, metric, group).value == pytest.approx(value, abs=1e-9)


def test_logistic_regression_on_law_school_matches_the_authors():
    """The figures are the authors' for seed 100, from denysgerasymuk799/fairness-variance."""
    done = run_audit(
        example("law_school") | {"models": {"lr": {"type": "logistic_regression"}}},
        real_data("law_school_clean.csv"),
        evaluation={"splits": [100], "members": 200},
    )
    published = {
        ("accuracy", "overall", 0.004): (0.902885, 0.899519),
        ("label_stability", "overall", 0.004): (0.987337, 0.984644),
        ("std", "overall", 0.002): (0.008591, 0.008697),
        ("label_stability_ratio", "disadvantaged", 0.012): (0.959132, 0.955245),
        ("fpr_difference", "disadvantaged", 0.03): (-0.376667, -0.259259),
    }
    for (metric, group, tolerance), values in published.items():
        for name, value in zip(("lr", "lr + repair 0.6"), values, strict=True):
            assert figure(done, metric, group, "race", name).value == pytest.approx(
                value, abs=tolerance
            )
    assert figure(done, "accuracy", "disadvantaged", "male&race").n == 172


def test_the_local_law_144_example_is_reproduced():
    """The worked example of 6 RCNY 5-301(b): applicants, selected and impact ratio, for men then
    women.
    """
    published = {
        "Hispanic": ((205, 90, 0.841), (190, 82, 0.827)),
        "White": ((412, 215, 1.0), (385, 197, 0.981)),
        "Black": ((226, 95, 0.806), (164, 75, 0.876)),
        "Pacific": ((87, 37, 0.815), (32, 15, 0.898)),
        "Asian": ((321, 167, 0.997), (295, 135, 0.877)),
        "Native": ((24, 11, 0.878), (17, 7, 0.789)),
        "Several": ((115, 52, 0.866), (98, 44, 0.860)),
    }
    cells = [
        (sex, race, *row)
        for race, both in published.items()
        for sex, row in zip(("Male", "Female"), both, strict=True)
    ]
    rows = [(sex, race, at < hired) for sex, race, total, hired, _ in cells for at in range(total)]
    frame = pd.DataFrame(rows + [(None, None, True)] * 250, columns=["sex", "race", "d"])
    done = recorded(
        frame,
        groups={"sex": {}, "race": {}},
        intersections=[["sex", "race"]],
        profiles=["nyc_ll144"],
    )
    annex = {rate.group: rate.ratio for rate in done.result.candidates[0].annex}
    for sex, race, _, _, ratio in cells:
        assert figure(done, "impact_ratio", f"{sex}&{race}", "sex&race").value == pytest.approx(
            ratio, abs=0.001
        )
        assert annex[f"{sex}&{race}"] == pytest.approx(ratio, abs=0.001)
    assert done.result.data.attributes[2].unknown == 250


def test_the_weights_equal_aif360s():
    from aif360.sklearn.preprocessing import Reweighing

    random = np.random.default_rng(0)
    groups = random.choice([0, 1, 100], 500, p=[0.7, 0.28, 0.02]).astype(np.int8)
    label = ((random.random(500) < 0.3 + 0.3 * groups) & (groups < 100)).astype(np.int8)
    frame = pd.DataFrame({"x": 0}, index=pd.Index(groups, name="g"))
    theirs = Reweighing("g").fit_transform(frame, pd.Series(label, frame.index))[1]
    assert independence_weights(groups, label) == pytest.approx(theirs, rel=1e-12)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([1, 2, 7, 39, 47, 1000, 200_000]), min_size=2, max_size=2),
    st.lists(st.sampled_from([0, 0.01, 0.3, 0.302, 0.5, 0.7, 1]), min_size=2, max_size=2),
)
def test_fishers_test_equals_scipys(sizes, rates):
    hits = np.rint(np.multiply(sizes, rates)).astype(int)
    theirs = stats.fisher_exact(np.column_stack([hits, sizes - hits])).pvalue
    ours = gap_p_value(np.array(rates, float), np.array(sizes, float))
    assert ours == pytest.approx(theirs, rel=1e-6, abs=1e-290)
