"""What `explore` finds on real data, what it costs, and how often it is wrong.

Usage: search.py [--data FOLDER] [PART ...]. The folder has the files in DATA_SETS; without it, only
Law School is used. A part is the name of a function in PARTS.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn.model_selection import RandomizedSearchCV
from speed import LAW_SCHOOL

from fairstab_report import audit
from fairstab_report.api import plan
from fairstab_report.data.splits import whole_split
from fairstab_report.explore.trials import Trial
from fairstab_report.pipeline import run, search
from fairstab_report.pipeline.trying import ROUGH
from fairstab_report.training.matrices import Inputs

# Columns are taken as the files have them, as after `fairstab init`: codes are numbers.
DATA_SETS = {
    "Law School": ("law_school_clean.csv", {"target": "pass_bar"}, {"race": {}, "male": {}}),
    "Credit card": (
        "credit_card_clients.csv",
        {"target": "default payment", "favorable": 0},
        {"SEX": {}, "AGE": {"bins": [25, 60]}},
    ),
    "Income": ("acs_income_ga_2018.csv", {"target": "PINCP"}, {"SEX": {}, "RAC1P": {}}),
    "Public Coverage": (
        "acs_public_coverage_ca_2018.csv",
        {"target": "PUBCOV"},
        {"SEX": {}, "RAC1P": {"privileged": [1]}},
    ),
    "OULAD": (
        "oulad_clean.csv",
        {"target": "final_result", "positive": "Pass", "person": "id_student"},
        {"gender": {}, "disability": {}},
    ),
}
STEADY = [{"metric": "label_stability", "min": 0.9}]
EVEN = [
    {"metric": "accuracy", "min": 0.895},
    {"metric": "fpr_difference", "group": "race", "min": -0.1, "max": 0.1},
    {"metric": "fnr_difference", "group": "race", "min": -0.1, "max": 0.1},
]
TUNED = {
    "num_leaves": stats.randint(4, 64),
    "n_estimators": stats.randint(50, 300),
    "learning_rate": stats.loguniform(0.01, 0.3),
    "min_child_samples": stats.randint(5, 100),
    "colsample_bytree": stats.uniform(0.5, 0.5),
    "reg_lambda": stats.loguniform(0.01, 100),
}
CACHE = tempfile.TemporaryDirectory()


def present(folder):
    return [name for name, (file, *_) in DATA_SETS.items() if (folder / file).exists()]


def config_of(folder, name, criteria, **more):
    file, data, groups = DATA_SETS[name]
    return {
        "data": {"path": str(folder / file), **data},
        "groups": groups,
        "models": {"default": {"type": "lightgbm"}},
        "explore": {},
        "criteria": criteria,
        "selection": {"objective": "accuracy"},
    } | more


def timed(call, *arguments, **options):
    started = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - started


def value(result, name, metric, attribute="overall"):
    return max((f.value for f in result.figures(name, metric, attribute)), key=abs)


def tuned_for_accuracy(setup, fits):
    """A random search with as many fits as ours, on the same people."""
    rows = whole_split(setup.dataset, setup.folds[0])
    train, _ = Inputs(setup.dataset, 5).encoded(rows, ())[1:]
    tuning = RandomizedSearchCV(
        LGBMClassifier(verbose=-1, n_jobs=1), TUNED, n_iter=fits // 3, cv=3, random_state=0
    )
    best = tuning.set_params(n_jobs=-1).fit(train, setup.dataset.label[rows.train]).best_params_
    return {key: np.asarray(setting).item() for key, setting in best.items()}


def steadiness(folder):
    """The steadiest finalist within 0.005 of both rivals' accuracy and 0.01 of their AUC."""
    ratios = []
    for name in present(folder):
        config = config_of(folder, name, STEADY)
        planned = plan(config, cache_dir=CACHE.name)
        found = planned.run().result
        tuned = {"type": "lightgbm", "params": tuned_for_accuracy(planned.setup, found.search.fits)}
        rival = audit(config | {"models": {"tuned": tuned}, "explore": None}, cache=False).result
        shown = {c.name: found for c in found.candidates} | {"tuned": rival}
        table = pd.DataFrame(
            {
                m: {n: value(r, n, m) for n, r in shown.items()}
                for m in ("accuracy", "roc_auc", "jitter")
            }
        )
        table["of default"] = table.jitter / table.jitter["default"]
        bar, finalists = table.loc[["default", "tuned"]].max(), table.drop(["default", "tuned"])
        table["as good"] = (finalists.accuracy >= bar.accuracy - 0.005) & (
            finalists.roc_auc >= bar.roc_auc - 0.01
        )
        ratios.append(min(table["of default"][table["as good"].eq(True)], default=np.inf))
        print(
            f"{name}: {ratios[-1]:.2f} of the default's jitter\n{table.round(4).to_string()}",
            flush=True,
        )
    print(f"The worst is {max(ratios):.2f} and the median {statistics.median(ratios):.2f}.")


def law_school(folder):
    """Fairlearn's reduction is on logistic regression and one split, which keeps it to minutes."""
    config = config_of(folder, "Law School", EVEN)
    ours, seconds = timed(audit, config, cache=False)
    print(f"Law School: the search and the audit of its finalists took {seconds:.0f} s")
    reduction = config | {
        "models": {"logistic": {"type": "logistic_regression"}},
        "interventions": [{"type": "exponentiated_gradient", "group": "race"}],
        "evaluation": {"splits": 1, "members": 24},
        "explore": None,
    }
    theirs, seconds = timed(audit, reduction, cache=False)
    print(f"  the audit of the reduction took {seconds:.0f} s for one split of the six")
    for result in (ours.result, theirs.result):
        for name in (candidate.name for candidate in result.candidates):
            figures = [value(result, name, m) for m in ("accuracy", "jitter", "label_stability")]
            figures += [value(result, name, f"{m}_difference", "race") for m in ("fpr", "fnr")]
            line = "accuracy {:.4f}, jitter {:.4f}, label stability {:.3f}, FPR {:.3f}, FNR {:.3f}"
            print(f"  {name}: {line.format(*figures)}", flush=True)
    light = (config | {"evaluation": {"members": 2, "seed": seed}} for seed in range(1, 5))
    firsts = [audit(each, cache=False).result.selection.ranking[0] for each in light]
    print(f"  with seeds 1 to 4, one meets all three {sum(s.tier < 3 for s in firsts)} times")


def searched(config, kind=search.Searcher):
    """The search alone: what it found, and its seconds."""
    planned = plan(config, cache=False)
    with run._training(planned.setup, planned.resources, lambda tally: None) as trainer:
        return timed(lambda: kind(planned.setup, trainer.runner).run())


class Remembering(search.Searcher):
    def conclude(self, trials, rough, carriers):
        Remembering.trials = trials
        return super().conclude(trials, rough, carriers)


def audited(config, trials):
    """The audit of just these trials."""
    planned = plan(config | {"explore": None}, cache=False)
    setup = planned.setup
    candidates = [trial.candidate(setup.config, setup.dataset) for trial in trials]
    return replace(planned, setup=replace(setup, candidates=candidates)).run().result


def cost(folder):
    """Every fifteenth trial is audited in full, and stands for fifteen."""
    for name in present(folder):
        config = config_of(folder, name, [])
        found, seconds = searched(config, Remembering)
        full = 15 * timed(audited, config, Remembering.trials[7::15])[1]
        print(
            f"{name}: the search made {found.record.fits} fits in {seconds:.1f} s, "
            f"{seconds / full:.1%} of the {full:.0f} s that auditing its trials would take",
            flush=True,
        )


class WithOptuna(search.Searcher):
    """Optuna's TPE proposes each trial, over the same settings, levels and features.

    It is given what the search goes by: the objective, and the criteria as constraints.
    """

    def run(self):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        config, cards, trials = self._setup.config, {}, []
        spaces = {space.name: space for space in self._built_in}
        features = ["", *(feature.name for feature in self._features.columns)]

        def objective(asked):
            space = spaces[asked.suggest_categorical("model", list(spaces))]
            place = [asked.suggest_float(f"{space.name}{d}", 0, 1) for d in range(space.dimensions)]
            trial = replace(Trial(space).at(place), number=asked.number + 1)
            if attribute := asked.suggest_categorical("by", ["", *config.attribute_names]):
                level = asked.suggest_float("level", 0.1, 2.5, step=0.1)
                trial = replace(trial, attribute=attribute, level=round(level, 1))
            if asked.suggest_categorical("drops", [False, True]):
                trial = trial.without(*filter(None, [asked.suggest_categorical("drop", features)]))
            trials.append(trial)
            cards.update(self.cards([trial], ROUGH))
            card = cards[trial]
            asked.set_constraint("misses", card.shortfall * bool(card.misses) + bool(card.bar))
            return card.objective[0], np.nan_to_num(card.unsteadiness, nan=1), card.disparity

        sampler = optuna.samplers.TPESampler(seed=config.evaluation.seed)
        study = optuna.create_study(
            directions=["maximize", "minimize", "minimize"], sampler=sampler
        )
        study.optimize(objective, n_trials=config.explore.tries)
        return self.conclude(trials, cards, None)


def against_optuna(folder):
    """Both searches' finalists in one audit, under the default criteria, on two splits."""
    for name in present(folder):
        config = config_of(folder, name, [])
        found = {"ours": searched(config)[0], "Optuna": searched(config, WithOptuna)[0]}
        planned = plan(config | {"evaluation": {"splits": 2, "members": 8}}, cache=False)
        for who, each in found.items():
            config_only = planned.setup.config.model_copy(update={"explore": None})
            setup = replace(planned.setup, config=config_only, candidates=each.finalists)
            result = replace(planned, setup=setup).run().result
            first = result.selection.ranking[0]
            missed = [a.criterion for a in first.assessments if not a.inside]
            jitter = min(value(result, c.name, "jitter") for c in result.candidates)
            print(
                f"{name}, {who}: the first finalist has accuracy {first.objective:.4f} and misses "
                f"{missed or 'nothing'}; the least jitter is {jitter:.4f}",
                flush=True,
            )


def claims_a_gain(seed, deployed):
    """The plain model is of the true form, and the groups are alike in every way."""
    random = np.random.default_rng(seed)
    rows = int(random.choice([600, 1500, 4000]))
    table = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    margin = table.to_numpy() @ [1.2, 0.8, 0.5, 0.3]
    table = table.assign(
        y=(margin + random.logistic(size=rows) > 0).astype(int),
        sex=random.choice(2, rows),
        race=random.choice(4, rows, p=[0.55, 0.25, 0.15, 0.05]),
    )
    config = {
        "data": {"target": "y"},
        "groups": ["sex", "race"],
        "models": {"plain": {"type": "logistic_regression"}},
        "explore": {"tries": 12},
        "evaluation": {"splits": 3, "members": 8, "seed": seed},
        "selection": {"incumbent": "plain"} if deployed else {},
    }
    finalists = audit(config, table, jobs=1, cache=False).result.search.finalists
    gains = [c for each in finalists for c in each.contrasts if c.effect == "gain"]
    on_errors = [c for c in gains if c.after.metric not in ("jitter", "label_stability")]
    return any(each.better for each in finalists), bool(on_errors)


def no_gain(folder, audits=200):
    runs = (delayed(claims_a_gain)(seed, seed % 2) for seed in range(audits))
    better, gains = np.sum(Parallel(-1)(runs), axis=0)
    print(
        f"With no real gain, a finalist was called better in {better} of {audits} audits. One was "
        f"said to gain on accuracy or parity in {gains}."
    )


PARTS = {part.__name__: part for part in (steadiness, law_school, cost, against_optuna, no_gain)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--data")
    parser.add_argument("parts", nargs="*")
    given = parser.parse_args()
    for part in given.parts or PARTS:
        PARTS[part](Path(given.data or LAW_SCHOOL.parent).absolute())
