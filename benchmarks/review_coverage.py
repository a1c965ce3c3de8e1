"""How often the intervals of amounts, adjusted gaps and groups from columns cover the truth.

The truth is the same figure worked out by hand on two million people or more.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from fairstab_report import audit
from fairstab_report.result.figures import within

SHAPES = {
    "normal": lambda random, rows: random.normal(size=rows),
    "lognormal": lambda random, rows: random.lognormal(size=rows),
}
OTHERS = 1000


def prices(random, shape, small, others=OTHERS):
    rows, noise = small + others, SHAPES[shape]
    b = np.arange(rows) < small
    x = random.normal(0.5 * b)
    price = 10 + x + 0.4 * b + noise(random, rows) * (1 + 0.3 * b)
    truth = price - 0.2 * b - noise(random, rows)
    approved = random.random(rows) < np.clip(0.8 + 0.05 * x - 0.1 * b, 0, 1)
    table = {"g": np.where(b, "b", "a"), "x": x, "price": price, "truth": truth, "d": approved * 1}
    spread = 0.1 + abs(noise(random, rows)) * (1 + 0.3 * b) / 5
    return pd.DataFrame(table | {f"m_{at}": random.normal(price, spread) for at in range(4)})


def adjusted(table, column):
    design = np.column_stack([table.g == "b", np.ones(len(table)), table.x])
    return np.linalg.lstsq(design, table[column])[0][0]


def price_truths(table):
    b, error = table.g == "b", table.price - table.truth

    std = table.filter(like="m_").std(axis=1)

    def gap(values):
        return values[b].mean() - values[~b].mean()

    return {
        "mean_amount": table.price[b].mean(),
        "mean_amount_difference": gap(table.price),
        "standardized_gap": gap(table.price) / table.price.std(),
        "adjusted_gap": adjusted(table, "price"),
        "mae": error[b].abs().mean(),
        "mae_ratio": error[b].abs().mean() / error[~b].abs().mean(),
        "rmse": (error[b] ** 2).mean() ** 0.5,
        "mean_error": error[b].mean(),
        "relative_mae": error[b].abs().mean() / (table.truth - table.truth.median()).abs().mean(),
        "standardized_error_gap": gap(error) / table.truth.std(),
        "relative_std": std[b].mean() / table.price.std(),
        "std_ratio": std[b].mean() / std[~b].mean(),
    }


def covered(config, table, truths):
    """A truth is named by its metric, and by any segment after a space."""
    result, found = audit(config, table).result, {}
    for name, truth in truths.items():
        metric, _, segment = name.partition(" ")
        low, high = result.figure("m", metric, within("g", segment), "b").limits
        found[name] = low <= truth <= high
    return found


def config_of(model, groups, **data):
    models = {"m": {"type": "recorded", **model}}
    return {"data": data, "groups": {"g": groups}, "models": models, "controls": ["x"]}


def amounts(shape, small):
    many = prices(np.random.default_rng(0), shape, 2000 * small, 2000 * OTHERS)
    config = config_of(
        {"amount": "price", "members": "m_*"}, {"reference": "a"}, outcome="amount", target="truth"
    )
    return config, lambda random: prices(random, shape, small), price_truths(many)


def approvals(small):
    many = prices(np.random.default_rng(0), "normal", 2000 * small, 2000 * OTHERS)
    config = config_of({"decision": "d"}, {"reference": "a"})
    return (
        config,
        lambda random: prices(random, "normal", small),
        {"adjusted_gap": adjusted(many, "d")},
    )


def memberships(random, kind, rows):
    """`b` and `a` are what the audit sees, and `is_b` and `is_a` the groups that people are in."""
    chance, x = random.beta(0.5, 1.5, rows), random.normal(size=rows)
    is_b = random.random(rows) < chance
    is_a, cause = ~is_b, chance if kind == "place" else is_b
    seen = {"b": chance, "a": 1 - chance}
    if kind == "indicators":
        is_a = random.random(rows) < 0.9 - 0.2 * is_b
        seen = {"b": is_b * 1, "a": is_a * 1}
    d = random.random(rows) < 0.7 - 0.2 * cause + 0.05 * x.clip(-2, 2)
    return pd.DataFrame({**seen, "is_b": is_b, "is_a": is_a, "x": x, "d": d * 1})


def columns(kind, rows):
    many = memberships(np.random.default_rng(0), kind, 2_000_000)
    b, a = many.d[many.is_b].mean(), many.d[many.is_a].mean()
    truths = {"selection_rate": b, "selection_rate_difference": b - a, "adjusted_gap": b - a}
    config = config_of({"decision": "d"}, {"columns": {"b": "b", "a": "a"}, "reference": "a"})
    return config, lambda random: memberships(random, kind, rows), truths | {"impact_ratio": b / a}


def surcharges(random, follows, rows):
    """A control, a segment and a label follow the true group or the place. Four groups."""
    chances = random.dirichlet([1.2, 0.4, 0.3, 0.1], rows)
    group = (random.random((rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    b = group == 1
    cause = {"group": b * 1, "place": chances[:, 1], "both": (b + chances[:, 1]) / 2}[follows]
    x, s = random.normal(-cause), random.random(rows) < 0.2 + 0.5 * cause
    y = random.random(rows) < 0.8 - 0.4 * cause
    price = 5 - 0.3 * x + 0.4 * s + 0.3 * b + random.normal(0, 0.1, rows)
    d = random.random(rows) < 0.3 + 0.5 * y - 0.2 * b
    table = {"group": group, "x": x, "s": np.where(s, "p", "q"), "y": y * 1, "d": d * 1}
    return pd.DataFrame(chances, columns=list("abce")).assign(**table, price=price)


def beside_probabilities(follows, outcome, rows):
    many = surcharges(np.random.default_rng(0), follows, 2_000_000)
    groups = {"columns": {name: name for name in "abce"}, "reference": "a"}
    if outcome == "price":
        config, mean = config_of({"amount": "price"}, groups, outcome="amount"), "mean_amount"
        truths = {f"adjusted_gap{where}": 0.3 for where in ("", " s=p", " s=q")}
    else:
        config, mean = config_of({"decision": "d"}, groups, target="y"), "selection_rate"
        truths = {"fpr_difference": -0.2, "fnr_difference": 0.2}
    for segment, own in many.groupby("s"):
        a, b = own.groupby("group")[outcome].mean()[:2]
        truths |= {f"{mean} s={segment}": b, f"{mean}_difference s={segment}": b - a}
    config |= {"controls": ["x", "s"], "segments": ["s"]}
    return config, lambda random: surcharges(random, follows, rows), truths


def coverage(case, audits):
    config, draw, truths = case
    tables = (draw(np.random.default_rng(seed)) for seed in range(1, audits + 1))
    return pd.DataFrame(Parallel(-1)(delayed(covered)(config, t, truths) for t in tables)).mean()


if __name__ == "__main__":
    audits = int(sys.argv[1]) if sys.argv[1:] else 600
    cases = {f"{shape}, {n}": amounts(shape, n) for shape in SHAPES for n in (20, 100, 1000)}
    cases |= {f"decisions, {n}": approvals(n) for n in (20, 100, 1000)}
    kinds = ("indicators", "group", "place")
    cases |= {f"{kind}, {n}": columns(kind, n) for kind in kinds for n in (200, 3000)}
    slow = {
        f"{outcome} beside probabilities, {follows}, {n}": beside_probabilities(follows, outcome, n)
        for follows in ("group", "place", "both")
        for outcome in ("price", "d")
        for n in (1000, 20_000)
    }
    for name, case in (cases | slow).items():
        found = coverage(case, audits // 6 if name in slow else audits)
        print(f"{name}: " + ", ".join(f"{k} {v:.1%}" for k, v in found.items()), flush=True)
