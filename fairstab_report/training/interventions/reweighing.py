"""AIF360's reweighing: weights that make group and label independent, to some power."""

import logging

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator

from fairstab_report.training.estimators import weight_keyword
from fairstab_report.training.learners import Plain, Sample


class Reweighed(Plain):
    def _fit(self, sample: Sample) -> None:
        known = sample.groups >= 0
        weight = np.ones(len(known))
        if known.any():
            frame = pd.DataFrame({"any": 0}, index=pd.Index(sample.groups[known], name="group"))
            labels = pd.Series(sample.label[known], frame.index)
            weight[known] = _reweighing_by("group").fit_transform(frame, labels)[1]
        weight **= self.strength
        keyword = str(weight_keyword(self.estimator))
        with sklearn.config_context(enable_metadata_routing=False):  # It would refuse the keyword.
            self.estimator.fit(self._input(sample.matrix), sample.label, **{keyword: weight})


def _reweighing_by(index: str) -> BaseEstimator:
    """Import AIF360 without its warnings about TensorFlow, or the log handler that they install."""
    root = logging.getLogger()
    root.addHandler(silence := logging.NullHandler())
    try:
        from aif360.sklearn.preprocessing import Reweighing
    finally:
        root.removeHandler(silence)
    return Reweighing(index)
