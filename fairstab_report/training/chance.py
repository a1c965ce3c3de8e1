"""Draws decisions for the interventions that give each row only a chance."""

import pandas as pd

from fairstab_report.catalog.rows import Array
from fairstab_report.training.learners import Matrix, dense


def draw_decisions(chances: Array, matrix: Matrix, seed: int) -> Array:
    """Random decisions, with each row's draw set by the seed and the row's own values.

    Fairlearn's seeded `predict` draws by position, so rows decided one at a time would all get the
    first draw. Equal rows in one call are numbered, so that they are drawn apart.
    """
    hashes = pd.util.hash_pandas_object(pd.DataFrame(dense(matrix)).round(9), index=False)
    keys = pd.DataFrame({"row": hashes, "repeat": hashes.groupby(hashes).cumcount(), "seed": seed})
    mixed = pd.util.hash_array(pd.util.hash_pandas_object(keys, index=False).to_numpy())
    return (mixed / 2.0**64 < chances).astype(float)
