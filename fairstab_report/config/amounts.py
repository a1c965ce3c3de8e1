"""Checks that a config's keys suit its kind of outcome."""

from fairstab_report.catalog.models import INTERVENTIONS
from fairstab_report.config.schema import Config
from fairstab_report.errors import AuditError

DIRECTIONS = ("lower", "higher")
OF_DECISIONS = ("nyc_ll144", "us_four_fifths")


def check_outcome(config: Config) -> None:
    if not config.data.amounts:
        for name in (name for name, model in config.models.items() if model.amount):
            raise AuditError(
                f"models.{name}.amount: the outcome is a class. Set data.outcome to amount."
            )
        return
    favorable = config.data.favorable
    if favorable is not None and favorable.casefold() not in DIRECTIONS:
        raise AuditError(
            f"data.favorable: got {favorable!r}. For an amount, say whether people want it lower "
            "or higher."
        )
    given: dict[str, object] = {
        "data.positive": config.data.positive,
        "threshold": config.threshold,
        "costs": config.costs,
    }
    for name, model in config.models.items():
        keys = ("decision", "threshold", "positive", "labels")
        given |= {f"models.{name}.{key}": getattr(model, key) for key in keys}
        if model.score:
            raise AuditError(
                f"models.{name}.score: the outcome is an amount. Rename the key to amount."
            )
    for number, each in enumerate(config.interventions):
        if INTERVENTIONS[each.type].needs_classes:
            given[f"interventions[{number}], {each.type},"] = each.type
    given |= {f"The profile {name}": name for name in config.profiles if name in OF_DECISIONS}
    for place in (place for place, value in given.items() if value is not None):
        raise AuditError(f"{place} is for classes, and data.outcome is amount. Remove it.")
