"""Score intervals for bounded means and for their comparisons."""

from collections.abc import Callable

import numpy as np
from scipy import special

from fairstab_report.catalog.rows import Array

ALPHA = 0.05
# A multiple of four, so that the points include each interval's own ends.
ANGLES = np.linspace(0, 2 * np.pi, 256, endpoint=False)
# The same for every group, or one for each.
Edges = tuple[float | Array, float | Array]
# Unseen amounts are taken to lie so many times as far out as those that make the sample's skew.
SKEW_ROOM = 1.5


def z_of(alpha: float) -> float:
    return float(special.ndtri(1 - alpha / 2))


def skewed_reach(deviations: Array) -> float:
    """How far above their mean the unseen amounts are taken to lie.

    The largest of many would make a small group's interval absurdly wide. What leads a mean's
    interval astray is the third moment, and this is the size of the deviations that give it.
    """
    above = deviations[deviations > 0]
    if not len(above):
        return 0
    above, most = above / above.max(), above.max()
    return float(most * min(SKEW_ROOM * (above**3).sum() / (above**2).sum(), 1))


def score_interval(
    mean: Array, variance: Array, size: Array, edges: Edges, alpha: float = ALPHA
) -> tuple[Array, Array]:
    """The interval for a mean of values between `edges`, from its variance and effective size.

    The usual mean ± z standard errors takes the variance from the sample, and so has no width in a
    small group whose values all agree. A score interval asks instead which true means could have
    given this sample, each with the variance that it would have.

    A lower true mean is taken to come from unseen people at the lower edge, and a higher one
    likewise. For a rate that gives Wilson's interval; for any mean, width when all values agree.
    """
    low, high = (
        edge + sign * _nearest_distance(sign * (mean - edge), variance * size, size, alpha)
        if np.isfinite(edge).all()
        else mean - sign * z_of(alpha) * np.sqrt(variance)
        for edge, sign in zip(edges, (1, -1), strict=True)
    )
    return np.minimum(low, mean), np.maximum(high, mean)


def _nearest_distance(distance: Array, spread: Array, size: Array, alpha: float) -> Array:
    """The lower limit for a mean that lies `distance` above an edge."""
    # Measured from the edge, values that are `scale` at some rate and otherwise 0 have the mean
    # rate * scale and the variance mean * (scale - mean). Solved for this mean and `spread`, that
    # turns any bounded mean into a rate, whose limit is known.
    scale = distance + spread / distance
    rate = distance / scale
    shift = z_of(alpha) ** 2 / size
    wilson = (rate + shift / 2 - np.sqrt(shift * rate * (1 - rate) + shift**2 / 4)) / (1 + shift)
    # Wilson's limit is too high on a handful of events. The exact one-sided limit is lower there
    # and nowhere else, as Brown, Cai and DasGupta (2001) propose with a Poisson limit.
    exact = special.betaincinv(rate * size, size * (1 - rate) + 1, alpha)
    return np.where(
        distance > 1e-12,
        scale * np.maximum(np.minimum(wilson, exact), 0),
        np.where(np.isnan(distance), np.nan, 0),
    )


Limits = tuple[Array, Array, Array]


def widened(limits: Limits, margin: Array | float) -> tuple[Array, Array]:
    """The limits with a further error. It is independent of theirs, so they add in squares."""
    value, low, high = limits
    return value - np.hypot(value - low, margin), value + np.hypot(high - value, margin)


def compare_intervals(
    compare: Callable[[Array, Array], Array],
    first: Limits,
    second: Limits,
    correlation: Array | float = 0,
) -> tuple[Array, Array]:
    """The interval for a comparison of two estimates, each given as (value, low, high).

    It is the range over the ellipse through their limits. For a difference that is Newcombe's
    hybrid score interval, and for a ratio Donner and Zou's. A correlation tilts the ellipse.
    """
    rho = np.asarray(correlation)[..., None]
    tilted = rho * np.cos(ANGLES) + np.sqrt(1 - rho**2) * np.sin(ANGLES)
    points = [
        value[..., None]
        + np.where(step < 0, (value - low)[..., None], (high - value)[..., None]) * step
        for (value, low, high), step in ((first, np.cos(ANGLES)), (second, tilted))
    ]
    around = compare(*np.broadcast_arrays(*points))
    centre = compare(first[0], second[0])
    # A comparison such as an absolute gap has a corner where the two are equal, between points.
    gaps = points[0] - points[1]
    equal = (first[0] + second[0]) / 2
    corner = np.where(
        (gaps.min(axis=-1) < 0) & (gaps.max(axis=-1) > 0), compare(equal, equal), centre
    )
    around = np.concatenate([around, corner[..., None]], axis=-1)
    low, high = np.fmin.reduce(around, axis=-1), np.fmax.reduce(around, axis=-1)
    return np.fmin(low, centre), np.fmax(high, centre)
