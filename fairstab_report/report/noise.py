"""Whether two figures differ by more than their intervals explain."""

import math

from fairstab_report.records import Figure


def movement(old: Figure, new: Figure, widen: float = 1) -> int:
    """1 if the figure rose beyond noise, -1 if it fell, or else 0.

    The two are taken as independent samples. Where they share people, that errs towards 0.
    """
    if old.value is None or new.value is None:
        return 0
    lower, upper = (old, new) if new.value > old.value else (new, old)
    if lower.high is None or upper.low is None or lower.value is None or upper.value is None:
        return 0
    margin = widen * math.hypot(lower.high - lower.value, upper.value - upper.low)
    return (1 if upper is new else -1) * (upper.value - lower.value > margin)
