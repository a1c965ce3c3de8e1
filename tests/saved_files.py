"""The clean table that the tests of files start from."""

import functools

import pandas as pd
from helpers import (
    QUICK,
    changed,
    people,
    run_audit,
)

FRAME = people(120).assign(job=lambda f: f.job.replace("clerk", "Büroangestellte"))
CSV = FRAME.to_csv(index=False, lineterminator="\n")
CONFIG = changed(QUICK, evaluation={"splits": 1, "members": 2})


@functools.cache
def clean():
    return run_audit(CONFIG, FRAME).metrics


def assert_clean(name, **data):
    pd.testing.assert_frame_equal(
        run_audit(changed(CONFIG, data={"path": name, **data})).metrics, clean()
    )
