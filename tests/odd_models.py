"""Estimators that misbehave, importable by worker processes."""

import os
import sys
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier


class Raises(DecisionTreeClassifier):
    def fit(self, X, y):
        raise RuntimeError("cannot open /home/someone/secret/weights.bin")


class Crashes(DecisionTreeClassifier):
    def fit(self, X, y):
        os._exit(1)


class Slow(DecisionTreeClassifier):
    def fit(self, X, y):
        time.sleep(0.04)
        return super().fit(X, y)


class SpoilsItsInput(DecisionTreeClassifier):
    def fit(self, X, y):
        super().fit(X.copy(), y)
        X[:] = 0
        return self


class EndsQuietly(DecisionTreeClassifier):
    def fit(self, X, y):
        os._exit(0)


class Exits(DecisionTreeClassifier):
    def fit(self, X, y):
        sys.exit(0)


class SlowToConverge(Slow):
    def fit(self, X, y):
        time.sleep(0.02)
        warnings.warn("not there yet", ConvergenceWarning, stacklevel=1)
        return super().fit(X, y)


class Unseeded(DecisionTreeClassifier):
    """It draws from NumPy's global generator."""

    def fit(self, X, y):
        return super().fit(X, y, sample_weight=np.random.random(len(y)))


class AnyScale(LogisticRegression):
    """Every fit puts people in the order of the first column, each on a scale of its own."""

    def fit(self, X, y):
        self.power_ = np.random.default_rng(self.random_state).uniform(0.2, 5)
        return super().fit(X, y)

    def predict_proba(self, X):
        score = (0.5 + np.arctan(X[:, 0]) / np.pi) ** self.power_
        return np.column_stack([1 - score, score])
