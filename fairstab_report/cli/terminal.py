"""What the command prints."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from fairstab_report.errors import one_line

if TYPE_CHECKING:
    from fairstab_report.training.running.runner import Tally

SECONDS_BETWEEN_LINES = 10


def say(*lines: str, error: bool = False) -> None:
    """Print lines that may hold the user's text: each as one line, on any console."""
    stream = sys.stderr if error else sys.stdout
    text = "\n".join(map(one_line, lines)).replace("\u2212", "-")
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


class Clock:
    """Words for how far training is. Fits found in the cache say nothing of the pace."""

    def __init__(self) -> None:
        self._started: float | None = None

    def status(self, tally: "Tally") -> str:
        self._started = self._started or time.monotonic()
        left = tally.planned - tally.fitted - tally.cached
        text = f"{tally.fitted + tally.cached:,} of {tally.planned:,} fits"
        if tally.cached:
            text += f" ({tally.cached:,} from the cache)"
        if not (left and tally.fitted):
            return text
        seconds = round((time.monotonic() - self._started) * left / tally.fitted)
        return f"{text}, about {seconds // 60}:{seconds % 60:02} remaining"


@contextlib.contextmanager
def show_progress(quiet: bool) -> Iterator[Callable[["Tally"], None]]:
    """A bar on a terminal, and a plain line now and then anywhere else."""
    clock = Clock()
    if quiet:
        yield lambda tally: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        with Progress(
            "Training", BarColumn(), "{task.description}", console=Console(stderr=True)
        ) as bar:
            task = bar.add_task("", total=None, visible=False)
            yield lambda t: bar.update(
                task,
                description=clock.status(t),
                completed=t.fitted + t.cached,
                total=t.planned,
                visible=True,
            )
    else:
        printed, latest, shown = -float("inf"), "", ""

        def line(tally: "Tally") -> None:
            nonlocal printed, latest, shown
            latest = f"Training: {clock.status(tally)}"
            if time.monotonic() - printed > SECONDS_BETWEEN_LINES:
                say(latest, error=True)
                printed, shown = time.monotonic(), latest

        yield line
        if latest != shown:
            say(latest, error=True)
