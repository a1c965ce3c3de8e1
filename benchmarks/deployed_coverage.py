"""How often an audit's 95% intervals hold the true figures of the model that `pipeline()` deploys.

Run it with `make coverage`. It prints a table of docs/method.md.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from fairstab_report import audit

TREE = {"type": "decision_tree", "params": {"max_depth": 4}}
LOGISTIC = {"type": "logistic_regression"}
# The model, the rows, the audits, and any other settings.
SCENARIOS = {
    "Tree of depth 4, 20,000 rows": (TREE, 20_000, 200, {}),
    "Tree of depth 4, 2,000 rows": (TREE, 2_000, 300, {}),
    "The same, one split": (TREE, 2_000, 300, {"splits": 1}),
    "The same, as an ensemble": (TREE, 2_000, 800, {"predictor": "ensemble"}),
    "Unpruned tree, 2,000 rows": ({"type": "decision_tree"}, 2_000, 200, {}),
    "Logistic, 20,000 rows": (LOGISTIC, 20_000, 200, {}),
    "Logistic, 2,000 rows": (LOGISTIC, 2_000, 300, {}),
    "The same, at a share of 0.2": (LOGISTIC | {"threshold": {"share": 0.2}}, 2_000, 300, {}),
}
COLUMNS = {
    "Accuracy": ("accuracy", "overall"),
    "Balanced accuracy": ("balanced_accuracy", "overall"),
    "FPR": ("fpr", "overall"),
    "FNR": ("fnr", "overall"),
    "Precision": ("ppv", "overall"),
    "AUC": ("roc_auc", "overall"),
    "Selection rate": ("selection_rate", "b"),
    "FPR gap": ("fpr_difference", "b"),
    "FNR gap": ("fnr_difference", "b"),
    "Impact ratio": ("impact_ratio", "b"),
}
NEW_ROWS = 200_000


def people(rows, random):
    """Three in ten are in group b, which has less of the first feature."""
    in_b = random.random(rows) < 0.3
    x = random.normal(size=(rows, 5)) - np.outer(in_b, [0.5, 0, 0, 0, 0])
    chance = 1 / (1 + np.exp(0.3 - x @ [1, 0.7, 0.5, 0.3, 0] - 0.4 * x[:, 1] * x[:, 2]))
    frame = pd.DataFrame(x, columns=list("vwxyz"))
    return frame.assign(g=np.where(in_b, "b", "a"), label=random.random(rows) < chance)


def true_figures(pipeline, new):
    label, in_b = new.label.to_numpy(), (new.g == "b").to_numpy()
    decision = pipeline.predict(new).astype(bool)

    def rates(rows):
        return np.array([decision[rows & ~label].mean(), 1 - decision[rows & label].mean()])

    fpr, fnr = rates(True)
    selected = decision[in_b].mean()
    return [
        (decision == label).mean(),
        1 - (fpr + fnr) / 2,
        fpr,
        fnr,
        label[decision].mean(),
        roc_auc_score(label, pipeline.predict_proba(new)[:, 1]),
        selected,
        *(rates(in_b) - rates(~in_b)),
        selected / max(selected, decision[~in_b].mean()),
    ]


def one_audit(model, rows, settings, seed, new_rows=NEW_ROWS):
    """For each column: the truth, and the interval's limits."""
    random = np.random.default_rng([rows, seed])
    config = {
        "data": {"target": "label"},
        "groups": {"g": {"reference": "a"}},
        "models": {"m": model},
        "evaluation": {"members": 24, "seed": seed, **settings},
    }
    done = audit(config, people(rows, random), jobs=1, cache=False)
    truths = true_figures(done.pipeline("m"), people(new_rows, random))
    figures = (
        done.result.figure("m", metric, "overall" if group == "overall" else "g", group)
        for metric, group in COLUMNS.values()
    )
    return [(truth, *figure.limits) for truth, figure in zip(truths, figures, strict=True)]


def coverage(found):
    truth, low, high = np.transpose(found, (2, 0, 1))
    return ((low <= truth) & (truth <= high)).mean(axis=0)


def main():
    print("| Model | Audits | " + " | ".join(COLUMNS) + " |")
    print("|---|---|" + "---|" * len(COLUMNS))
    for name, (model, rows, runs, settings) in SCENARIOS.items():
        found = Parallel(-1)(delayed(one_audit)(model, rows, settings, n) for n in range(runs))
        cells = " | ".join(f"{share:.1%}" for share in coverage(found))
        print(f"| {name} | {runs} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
