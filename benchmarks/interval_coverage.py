"""How often the 95% intervals hold a known truth, and how wide they are.

Run it with `make coverage`. It prints the tables of docs/method.md.
"""

from collections import defaultdict

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from fairstab_report.catalog.metrics import METRICS, PARITIES
from fairstab_report.catalog.rows import Rows
from fairstab_report.data.population import Grouping, People, Population
from fairstab_report.measurement.estimates import Averager
from fairstab_report.measurement.estimation import Estimation
from fairstab_report.measurement.measure import Scrutiny, measure
from fairstab_report.measurement.members import row_values
from fairstab_report.measurement.parity import compared, impact_ratios, own_values
from fairstab_report.measurement.population import ScoredPopulation

SIZES = (20, 50, 200, 1000, 5000)
MEMBERS = 24
# A group's rate, and its reference's.
RATES = {"even": (0.5, 0.6), "rare": (0.05, 0.1), "common": (0.9, 0.97)}
# Each person's chance of a positive vote is Beta(a, a). The smaller a, the more stable the group.
SHAPES = {"stable": (0.05, 0.01), "unstable": (0.5, 0.15)}
# The share of a person's outcome that is the same in every split and row.
SHARE = 0.8


def make_population(random, sizes, splits, repeats=False):
    """One split tests `sizes` people. Six each test a fifth of five times as many.

    With `repeats`, people have from 1 to 8 rows each. Returns the population, each split's
    observations as the people whom they belong to, and each person's group.
    """
    codes = np.repeat(np.arange(len(sizes)), np.array(sizes) * (1 if splits == 1 else 5))
    tested = [random.permutation(len(codes))[: sum(sizes)] for _ in range(splits)]
    person = np.repeat(np.arange(len(codes)), random.integers(1, 9, len(codes)) if repeats else 1)
    rows = [People(person).rows_of(people) for people in tested]
    grouping = Grouping("g", tuple(map(str, range(len(sizes)))), 1, codes[person])
    population = Population(person, np.ones(len(person)), {"g": grouping})
    scored = ScoredPopulation(population, rows, np.ones(len(person), bool), 0)
    return scored, [person[part] for part in rows], codes


def outcomes(random, rates, rows):
    """Each observation's 0 or 1, mostly the same for a person in every split and row."""
    own = random.normal(size=len(rates))
    return [
        SHARE**0.5 * own[at] + (1 - SHARE) ** 0.5 * random.normal(size=len(at))
        < stats.norm.ppf(rates[at])
        for at in rows
    ]


def true_stability(shape, members):
    votes = np.arange(members + 1)
    return float(
        stats.betabinom.pmf(votes, members, shape, shape) @ abs(2 * votes - members) / members
    )


def coverage(people, splits, runs, repeats=False):
    """For each kind of figure and scenario, the share of intervals that hold the truth, and their
    median width.
    """
    random = np.random.default_rng([people, splits])
    seen = defaultdict(list)
    truths = {
        (name, members): [true_stability(a, members) for a in shapes]
        for name, shapes in SHAPES.items()
        for members in (MEMBERS, 200)
    }

    def note(kind, scenario, estimate, truth):
        found = {kind: (own_values(estimate), truth[0])}
        for name, parity in PARITIES.items():
            found[f"{kind} {name}"] = compared(estimate, 1, parity), parity.compare(*truth)
        for key, (series, value) in found.items():
            if not np.isnan(series.value[0]):  # An undefined figure shows no interval.
                seen[key, scenario].append(
                    (series.low[0] <= value <= series.high[0], series.high[0] - series.low[0])
                )

    with np.errstate(all="ignore"):
        for _ in range(runs):
            population, rows, codes = make_population(random, (people, people), splits, repeats)
            averager = Averager(
                population, population.partitions[1], np.ones(len(population.person))
            )
            for scenario, rates in RATES.items():
                values = np.concatenate(outcomes(random, np.array(rates)[codes], rows))
                note("rate", scenario, averager.estimate(values, (0, 1), (0, 1)), rates)
            for scenario, shapes in SHAPES.items():
                chance = random.beta(*[np.array(shapes)[codes]] * 2)
                votes = [random.random((MEMBERS, len(at)), np.float32) < chance[at] for at in rows]
                parts = [Rows(v[0], v[0], v[0], v, v, np.ones(v.shape[1])) for v in votes]
                for kind, few, members in (
                    ("label stability", False, MEMBERS),
                    ("auto label stability", True, 200),
                ):
                    per_row = row_values(METRICS["label_stability"], parts, few_members=few)
                    estimate = averager.estimate(
                        per_row.values, per_row.edges, (0, 1), member_errors=per_row.member_errors
                    )
                    note(kind, scenario, estimate, truths[scenario, members])
    return {
        key: (np.mean([hit for hit, _ in found]), np.median([width for _, width in found]))
        for key, found in seen.items()
    }


def impact_ratio_coverage(runs):
    """Eight groups, some tiny, that are all selected at a rate of 0.3: every true ratio is 1."""
    random = np.random.default_rng(0)
    sizes = (400, 600, 200, 100, 50, 30, 12, 6)
    holds, failed = [], []
    with np.errstate(all="ignore"):
        for _ in range(runs):
            population, rows, codes = make_population(random, sizes, 1)
            partition = population.partitions[1]
            values = outcomes(random, np.full(len(codes), 0.3), rows)[0]
            estimate = Averager(population, partition, np.ones(len(values))).estimate(
                values, (0, 1), (0, 1)
            )
            series = impact_ratios(estimate, partition, 5)
            holds.append((series.low <= 1) & (series.high >= 1))
            failed.append((series.high < 0.8).any())
    return {
        "coverage": float(np.mean(holds, axis=0).min()),
        "failed at 0.8": float(np.mean(failed)),
    }


def false_alarm_rate(runs, splits, repeats=False):
    """How often a candidate gets any significant gap among five groups that do not differ."""
    random = np.random.default_rng(splits)
    alarms = 0
    for _ in range(runs):
        population, rows, codes = make_population(random, (300, 600, 100, 40, 15), splits, repeats)
        label = random.random(len(codes)) < 0.4
        decided = outcomes(random, np.where(label, 0.8, 0.2), rows)
        parts = [
            Rows(label[at], d, d, *np.empty((2, 0, len(at))), np.ones(len(at)))
            for at, d in zip(rows, decided, strict=True)
        ]
        figures, _ = measure(
            Estimation(population, parts, {"labels"}, few_members=False), "test", 5, Scrutiny()
        )
        alarms += any(figure.p_value is not None and figure.p_value < 0.05 for figure in figures)
    return alarms / runs


def print_table(runs, sizes, repeats):
    cases = [(people, splits) for splits in (1, 6) for people in sizes]
    results = Parallel(-1)(delayed(coverage)(*case, runs, repeats) for case in cases)
    found = dict(zip(cases, results, strict=True))
    print("| Figure | Splits | " + " | ".join(f"{size:,}" for size in sizes) + " |")
    print("|---|---|" + "---|" * len(sizes))
    for kind in dict.fromkeys(kind for kind, _ in found[cases[0]]):
        for splits in (1, 6):
            cells = [
                [value for (name, _), value in found[people, splits].items() if name == kind]
                for people in sizes
            ]
            shown = (f"{min(c for c, _ in cell):.1%} ({cell[0][1]:.3f})" for cell in cells)
            print(f"| {kind} | {splits} | {' | '.join(shown)} |", flush=True)
    alarms = (delayed(false_alarm_rate)(runs // 2, splits, repeats) for splits in (1, 6))
    print("False alarms, one split and six:", Parallel(-1)(alarms))


def main(runs=2000):
    print_table(runs, SIZES, repeats=False)
    print("Impact ratio:", impact_ratio_coverage(runs))
    print("With 1 to 8 rows to a person:")
    print_table(runs, SIZES[:3], repeats=True)


if __name__ == "__main__":
    main()
