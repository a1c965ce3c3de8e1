"""A bag of fits, each on people drawn with replacement, that decides as one model."""

import numpy as np
import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.data.population import People
from fairstab_report.training.fitting import pool
from fairstab_report.training.learners import Matrix, Plain, Sample
from fairstab_report.training.seeding import SEEDS, prepared


class Bagged(Plain):
    """Each member of an audit is a whole bag, so the stability that is measured is the bag's."""

    def _fit(self, sample: Sample) -> None:
        random, people = np.random.default_rng(self.seed), People(pd.factorize(sample.person)[0])
        self.bag_ = []
        for seed in random.integers(SEEDS, size=int(self.strength)).tolist():
            drawn = people.rows_of(random.integers(people.count, size=people.count))
            estimator = prepared(self.estimator, {}, seed, keep_own_seed=False)
            self.bag_.append(Plain(estimator, self.outcome, seed).fit(sample.take(drawn)))

    def _score(self, matrix: Matrix, groups: Array) -> Array:
        return np.asarray(np.mean([each.score(matrix, groups) for each in self.bag_], axis=0))

    def predict(self, matrix: Matrix, groups: Array) -> tuple[Array, Array]:
        if self.only_label is not None:
            return super().predict(matrix, groups)
        predicted = (each.predict(matrix, groups) for each in self.bag_)
        return pool(*map(np.array, zip(*predicted, strict=True)))
