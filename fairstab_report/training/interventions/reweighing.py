"""Kamiran and Calders' reweighing: weights that make group and label independent, to some power."""

import numpy as np
import sklearn

from fairstab_report.catalog.rows import Array
from fairstab_report.training.estimators import weight_keyword
from fairstab_report.training.learners import Plain, Sample


class Reweighed(Plain):
    def _fit(self, sample: Sample) -> None:
        known = sample.groups >= 0
        weight = np.ones(len(known))
        weight[known] = independence_weights(sample.groups[known], sample.label[known])
        weight **= self.strength
        keyword = str(weight_keyword(self.estimator))
        with sklearn.config_context(enable_metadata_routing=False):  # It would refuse the keyword.
            self.estimator.fit(self._input(sample.matrix), sample.label, **{keyword: weight})


def independence_weights(groups: Array, label: Array) -> Array:
    """For each row, how many its group and label would have by chance, over how many they have."""
    pairs = 2 * groups.astype(np.intp) + label
    in_group, with_label, with_both = (np.bincount(each)[each] for each in (groups, label, pairs))
    return in_group * with_label / (len(label) * with_both)
