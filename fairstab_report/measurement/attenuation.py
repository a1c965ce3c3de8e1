"""How far a regression on probabilities shrinks a gap, at equal controls or among some people.

Probabilities such as BISG's hold for everyone. They do not hold among those with one credit score,
product or label, if that goes with the true group. Each coefficient is then a blend of the true
ones. The blend can be worked out if these things are tied to the probabilities by the true group
alone: their sums over a true group are then given by a regression too.
"""

import numpy as np

from fairstab_report.catalog.rows import Array

# What follows the place can look as if it left nothing of a gap. At least this is taken to be left.
LEAST_LEFT = 0.25


def undoing(products: Array, gram: Array, inverse: Array) -> Array:
    """The matrix that takes a regression's coefficients to those on the true groups.

    Its first terms are the probabilities, and `products` is their Gram matrix over everyone.
    """
    held = np.flatnonzero((gram.diagonal()[: len(products)] > 0) & (products.diagonal() > 0))
    products, seen = products[np.ix_(held, held)], gram[:, held]
    sizes = products.sum(axis=0)
    # Each term's sum over each true group.
    implied = seen @ np.linalg.pinv(products, hermitian=True) * sizes
    implied[held] = products / sizes * implied[held].sum(axis=0)
    blend = np.eye(len(held)) + inverse[held] @ (implied - seen)
    left, ways = np.linalg.eig(blend)
    blend += (ways * np.fmax(LEAST_LEFT - left.real, 0) @ np.linalg.pinv(ways)).real
    matrix = np.eye(len(gram))
    matrix[np.ix_(held, held)] = np.linalg.inv(blend)
    return matrix
