"""How often whole audits of recorded models give a wrong verdict, or an interval that misses.

Run it with `make coverage`. It prints tables of docs/method.md.
"""

from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from fairstab_report import audit

DECIDES = {"m": {"type": "recorded", "decision": "d"}}
SCORES = {"m": {"type": "recorded", "score": "s"}}
SIX_GROUPS = (3000, 1000, 400, 150, 60, 25)


def result_of(frame, models, data=(), **config):
    data = {"target": "y", **dict(data)} if "y" in frame else dict(data)
    return audit({"data": data, "groups": ["g"], "models": models, **config}, frame).result


def two_groups(size):
    return pd.DataFrame({"g": np.repeat(["a", "b"], size)})


def holds(figure, truth):
    return figure.limits[0] <= truth <= figure.limits[1]


def exactly_even(seed, sizes=SIX_GROUPS):
    """The verdict, under default criteria, on a model that errs alike for every group."""
    random = np.random.default_rng(seed)
    label = random.random(sum(sizes)) < 0.3
    decision = label ^ (random.random(len(label)) < 0.2)
    frame = pd.DataFrame({"g": np.repeat(range(len(sizes)), sizes), "y": label, "d": decision})
    return result_of(frame, DECIDES).verdict.value


def lucky_choice(seed, candidates=50):
    """Whether one is settled, of independent candidates whose accuracy is 0.799 and must be 0.8."""
    random = np.random.default_rng(seed)
    frame = two_groups(500).assign(y=random.random(1000) < 0.5)
    decided = {f"d{at}": frame.y ^ (random.random(1000) > 0.799) for at in range(candidates)}
    models = {name: {"type": "recorded", "decision": name} for name in decided}
    frame = pd.concat([frame, pd.DataFrame(decided)], axis=1)
    result = result_of(frame, models, criteria=[{"metric": "accuracy", "min": 0.8}])
    return bool(result.recommended and result.recommended.settled)


def calibration(seed, size, power):
    """A uniform score whose chance is its `power`: the error is 1/2 - 1/(power + 1)."""
    random = np.random.default_rng(seed)
    frame = two_groups(size).assign(s=random.random(2 * size))
    result = result_of(frame.assign(y=random.random(2 * size) < frame.s**power), SCORES)
    return holds(result.figure("m", "calibration_error", "g", "b"), 0.5 - 1 / (power + 1))


def banded(seed, size, below):
    """Ten bands. The lower five hold the share `below` of everyone. Group b scores lower."""
    random = np.random.default_rng(seed)
    grid = np.linspace(-5, 5, 100_001)
    shares = np.r_[np.arange(1, 5) / 10, below, np.arange(6, 10) / 10]
    edges = np.interp(shares, (stats.norm.cdf(grid) + stats.norm.cdf(grid + 0.4)) / 2, grid)
    raw = random.normal(size=2 * size) - np.repeat([0, 0.4], size)
    result = result_of(two_groups(size).assign(s=np.searchsorted(edges, raw)), SCORES)
    rates = stats.norm.sf(edges[4 if below >= 0.5 else 5] + np.array([0, 0.4]))
    return [
        holds(result.figure("m", "scoring_rate", "g", "b"), rates[1]),
        holds(result.figure("m", "scoring_impact_ratio", "g", "b"), rates[1] / rates[0]),
    ]


def weighted(seed, size, rate, sigma=2):
    """Weights are lognormal, and so heavy that 1,000 people count for about 60."""
    random = np.random.default_rng(seed)
    frame = two_groups(size).assign(
        d=random.random(2 * size) < rate, w=random.lognormal(0, sigma, 2 * size)
    )
    result = result_of(frame, DECIDES, {"weight": "w"})
    return [
        holds(result.figure("m", "selection_rate", "g", "b"), rate),
        all(holds(each, 0) for each in result.figures("m", "selection_rate_difference", "g")),
    ]


COVERED = {
    "Calibration error of a calibrated score": (calibration, [1]),
    "The same, of scores that are too high": (calibration, [1.2, 2]),
    "Scoring rate and its impact ratio, in ten bands": (banded, [0.49, 0.5, 0.52]),
    "A rate and its difference, under heavy weights": (weighted, [0.05, 0.3, 0.5]),
}
SIZES = (50, 200, 1000, 5000)


def repeat(simulate, runs, *arguments):
    return Parallel(-1)(delayed(simulate)(seed, *arguments) for seed in range(runs))


def main(runs=500):
    print("| Figure | " + " | ".join(f"{size:,}" for size in SIZES) + " |")
    print("|---|" + "---|" * len(SIZES))
    for name, (simulate, scenarios) in COVERED.items():
        lowest = (
            min(np.mean(repeat(simulate, runs, size, each), axis=0).min() for each in scenarios)
            for size in SIZES
        )
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in lowest)} |", flush=True)
    for sizes in (SIX_GROUPS, (3000, *[40] * 20, *[10] * 20)):
        print(f"Exactly even, {len(sizes)} groups:", Counter(repeat(exactly_even, runs, sizes)))
    print("Settled by luck, of 50:", np.mean(repeat(lucky_choice, runs)))


if __name__ == "__main__":
    main()
