"""The one built-in regressor that needs help to learn the same in any unit."""

from typing import Any, Self

import numpy as np
from sklearn import neural_network

from fairstab_report.catalog.rows import Array


class MLPRegressor(neural_network.MLPRegressor):
    """scikit-learn's, on standardised amounts. Its steps are far too small to reach a salary."""

    def fit(self, X: Any, y: Array) -> Self:
        self.centre_, self.spread_ = np.mean(y), np.std(y) or 1
        super().fit(X, (y - self.centre_) / self.spread_)
        return self

    def predict(self, X: Any) -> Array:
        return np.asarray(self.centre_ + self.spread_ * super().predict(X))
