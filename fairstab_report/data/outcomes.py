"""Which kind of outcome a config has."""

from fairstab_report.config.schema import Config
from fairstab_report.data.amounts import AMOUNT
from fairstab_report.data.classes import CLASS
from fairstab_report.data.outcome import Outcome


def outcome_of(config: Config) -> Outcome:
    return AMOUNT if config.data.amounts else CLASS
