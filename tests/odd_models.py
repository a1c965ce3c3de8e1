"""Estimators that misbehave, importable by worker processes."""

import os
import time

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
