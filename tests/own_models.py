"""Estimators and rows for comparing an audit with a fit by hand."""

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    train_test_split,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

ONE_SPLIT = {
    "data": {"target": "y"},
    "groups": ["sex"],
    "evaluation": {"splits": [7], "stratify": False, "members": 2},
}


CATBOOST = {"iterations": 8, "depth": 3, "verbose": False, "allow_writing_files": False}
CATBOOST |= {"random_seed": 1, "thread_count": 1}
BOOSTED = {"n_estimators": 8, "random_state": 1, "n_jobs": 1}
LIGHTGBM = BOOSTED | {"verbose": -1, "min_child_samples": 5}
SIGNS = [1, 0, -1]


BASES = {
    "logistic": lambda: LogisticRegression(class_weight={0: 1, 1: 3}),
    "ridge": RidgeClassifier,
    "neighbours": lambda: KNeighborsClassifier(4),
    "forest": lambda: ensemble.RandomForestClassifier(6, random_state=1, monotonic_cst=SIGNS),
    "histogram": lambda: ensemble.HistGradientBoostingClassifier(max_iter=8, monotonic_cst=SIGNS),
    "lightgbm": lambda: LGBMClassifier(monotone_constraints=SIGNS, **LIGHTGBM),
    "xgboost": lambda: XGBClassifier(
        monotone_constraints=tuple(SIGNS), scale_pos_weight=2, **BOOSTED
    ),
    "catboost": lambda: CatBoostClassifier(**CATBOOST),
}


def numbers(seed, rows=300):
    """Its columns are not in order of name. Each test row is a group, and so has a figure."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["z", "m", "a"])
    frame["y"] = (2 * frame.z - frame.a + random.logistic(size=rows) > 0).astype(int)
    return frame.assign(sex=random.choice(["f", "m"], rows))


def halves(frame):
    return train_test_split(frame, test_size=0.2, random_state=7)


class Keyed(DecisionTreeClassifier):
    def __init__(self, token=None, criterion="gini", max_depth=None, random_state=None):
        super().__init__(criterion=criterion, max_depth=max_depth, random_state=random_state)
        self.token = token
