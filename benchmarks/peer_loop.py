"""A careful hand-written audit of Law School: joblib on all cores, 200 members, NumPy metrics.

Usage: peer_loop.py DATA MODELS_AS_JSON. It prints its figures as JSON.
"""

import json
import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMERIC = ["decile1b", "decile3", "lsat", "ugpa", "zfygpa", "zgpa"]
CATEGORICAL = ["fam_inc", "fulltime", "tier"]
MEMBERS = 200


def make(kind, params):
    if kind == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(n_jobs=1, verbose=-1, **params)
    if kind == "random_forest":
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(**params)
    if kind == "mlp":
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(**params)
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(**params)


def member(estimator, train, label, test, seed):
    drawn = np.random.default_rng(seed).integers(len(label), size=int(0.8 * len(label)))
    with warnings.catch_warnings(action="ignore"):
        return (
            clone(estimator)
            .set_params(random_state=seed)
            .fit(train[drawn], label[drawn])
            .predict_proba(test)[:, 1]
        )


def metrics(scores, test):
    stability = abs(2 * (scores > 0.5).mean(axis=0) - 1)
    white = (test.race == "White").to_numpy()
    return {
        "accuracy": ((scores.mean(axis=0) > 0.5) == test.pass_bar).mean(),
        "label_stability": stability.mean(),
        "label_stability_ratio": stability[~white].mean() / stability[white].mean(),
        "std": scores.std(axis=0, ddof=1).mean(),
    }


def main(path, models):
    table = pd.read_csv(path)
    figures = {name: [] for name in models}
    with Parallel(-1) as parallel:
        for seed in range(100, 700, 100):
            train, test = train_test_split(
                table, test_size=0.2, random_state=seed, stratify=table.pass_bar
            )
            encoder = make_column_transformer(
                (StandardScaler(), NUMERIC), (OneHotEncoder(sparse_output=False), CATEGORICAL)
            )
            data = (
                np.ascontiguousarray(encoder.fit_transform(train)),
                train.pass_bar.to_numpy(int),
                encoder.transform(test),
            )
            for name, model in models.items():
                estimator = make(model["type"], model.get("params", {}))
                scores = parallel(
                    delayed(member)(estimator, *data, 1000 * seed + at) for at in range(MEMBERS)
                )
                figures[name].append(metrics(np.array(scores), test))
    print(json.dumps({name: pd.DataFrame(rows).mean().to_dict() for name, rows in figures.items()}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
