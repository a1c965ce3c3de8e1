"""Each feature at a usual size and at ten times that, through the command and the Python API.

Usage: features.py [NAME ...], where a name is a key of FEATURES. It prints a Markdown table.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from speed import FAIRSTAB, ours, timed

from fairstab_report.data.generated import lending

USUAL_ROWS = 20_000
API = "import fairstab_report; fairstab_report.audit('audit.yaml', cache=False).save('out')"
TOOL = {"tool": {"type": "recorded", "decision": "decision", "score": "score"}}
LOGISTIC = {"lr": {"type": "logistic_regression"}}
INPUTS = ["credit_score", "income", "debt_ratio"]
FITTED = f"""\
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

def load():
    rows = pd.read_csv("rows.csv", nrows=2000)
    return DecisionTreeClassifier(max_depth=5).fit(rows[{INPUTS}], rows.repaid)
"""


def write_table(rows):
    table, random = lending(rows, seed=5), np.random.default_rng(5)
    score = table.credit_score + random.normal(0, 20, rows)
    chance = np.clip(
        0.2 + 0.5 * (table.ethnicity == "minority") + random.normal(0, 0.2, rows), 0, 1
    )
    table.assign(
        score=score.round(1),
        decision=(score > 660) * 1,
        price=(9 - score / 150 + random.lognormal(0, 0.3, rows)).round(3),
        client=random.integers(rows // 3, size=rows),
        product=random.choice(list("ABCDE"), rows),
        branch=[f"b{at}" for at in random.integers(100, size=rows)],
        p_minority=chance.round(3),
        p_majority=1 - chance.round(3),
    ).to_csv("rows.csv", index=False)


def config(models=TOOL, data=(), **keys):
    data = {"path": "rows.csv", "target": "repaid", "person": "none", **dict(data)}
    return {"data": data, "groups": ["ethnicity"], "models": models, **keys}


def trained(models=LOGISTIC, **keys):
    return config(models, {"features": INPUTS}, **keys)


def cut_offs(count):
    return {
        f"at {at}": {"type": "recorded", "score": "score", "threshold": 620 + 80 * at / count}
        for at in range(count)
    }


ESTIMATED = {
    "columns": {"minority": "p_minority", "majority": "p_majority"},
    "reference": "majority",
}
PRICES = {"outcome": "amount", "favorable": "lower", "target": None}
# Each gives its config for so many times the usual size. All but one grow in rows.
FEATURES = {
    "A recorded score": lambda _: config(),
    "People with several rows": lambda _: config(data={"person": "client"}),
    "100 groups": lambda _: config(groups=["branch"]),
    "Groups from probabilities": lambda _: config(groups={"estimated": ESTIMATED}),
    "Five segments, two controls": lambda _: config(segments=["product"], controls=INPUTS[1:]),
    "The same on prices": lambda _: config(
        {"sheet": {"type": "recorded", "amount": "price"}},
        PRICES,
        segments=["product"],
        controls=INPUTS[1:],
    ),
    "A fitted model": lambda _: config({"live": {"function": "live.py:load", "fitted": True}}),
    "A trained model at the best cut-off for costs": lambda _: trained(
        costs={"false_negative": 5, "false_positive": 1}, threshold={"best": "cost"}
    ),
    "A challenger at the deployed share": lambda _: trained(TOOL | LOGISTIC),
    "Reweighing at three levels": lambda _: trained(
        interventions=[{"type": "reweighing", "group": "ethnicity", "levels": [0.5, 1, 1.5]}]
    ),
    "Bagging of five": lambda _: trained(interventions=[{"type": "bagging", "size": 5}]),
    "The search": lambda _: trained(explore={}, evaluation={"splits": 3}),
    "Candidates: 20, then 200": lambda times: config(cut_offs(20 * times)),
}


def main(names):
    Path("live.py").write_text(FITTED)
    print("| Feature | Command | API | Ten times: command | API | `check`, `render` |")
    for name in names or FEATURES:
        cells = []
        for times in (1, 10):
            write_table(USUAL_ROWS * (1 if name.startswith("Candidates") else times))
            commands = ours(FEATURES[name](times)), (sys.executable, "-c", API)
            cells += [f"{timed(*command)[0]:.1f}" for command in commands]
        check = timed("sh", "-c", f"{FAIRSTAB} check out; test $? -lt 2")[0]
        render = timed(FAIRSTAB, "render", "out", "-o", "out/report.html")[0]
        print(f"| {name} | {' | '.join(cells)} | {check:.1f}, {render:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(sys.argv[1:])
