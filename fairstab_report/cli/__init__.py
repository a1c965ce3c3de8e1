"""The `fairstab` command. Each command imports what it needs when it runs."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import wraps
from typing import Annotated, NoReturn

import typer

from fairstab_report.cli import auditing, publishing, starting
from fairstab_report.cli.terminal import say
from fairstab_report.errors import AuditError, describe

ERROR = 2

app = typer.Typer(
    help="Audit candidate classifiers for accuracy, error parity, stability and stability parity.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Whatever goes wrong exits with 2 and one message, so that 1 always means a failed check."""

    @wraps(command)
    def guarded(**options: object) -> None:
        try:
            return command(**options)
        except typer.Exit:
            raise
        except BrokenPipeError:  # Whatever read the output, such as head, has had enough.
            raise typer.Exit(ERROR) from None
        except AuditError as error:
            message = f"Error: {error}"
        except (KeyboardInterrupt, typer.Abort):
            message = "Stopped. Earlier output is untouched, and a new run resumes from the cache."
        except MemoryError:
            message = "Error: out of memory. Set data.sample, or lower --jobs."
        except (Exception, SystemExit) as error:
            if os.environ.get("FAIRSTAB_TRACEBACK"):
                sys.excepthook(*sys.exc_info())
            message = f"Error: unexpected {describe(error)}. Set FAIRSTAB_TRACEBACK=1 to see where."
        say(message, error=True)
        raise typer.Exit(ERROR)

    return guarded


for _command in (
    starting.init,
    auditing.run,
    publishing.render,
    publishing.check,
    publishing.diff,
    auditing.verify,
    publishing.index,
    publishing.store,
    starting.schema,
    auditing.cache,
):
    app.command()(_guarded(_command))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        say(f"fairstab-report {metadata.version('fairstab-report')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Holds the options that come before a command."""


def _stop(*_: object) -> None:
    # joblib's threads may trip over workers that are being killed. That is no news to the user.
    threading.excepthook = lambda _: None
    raise KeyboardInterrupt


def _never_exit_as_success() -> None:
    """A user's model that ends this process outright must not look like a finished audit."""
    own, end = os.getpid(), os._exit

    def guarded(status: int) -> NoReturn:
        if os.getpid() == own:
            say("Error: a model's code ended the process. Remove its call to exit.", error=True)
        end(ERROR if os.getpid() == own else status)

    os._exit = guarded


def main() -> None:
    _never_exit_as_success()
    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, _stop)
    # Importing the libraries makes millions of lasting objects, which the collector would scan
    # again and again.
    gc.set_threshold(100_000, 20, 100)
    try:
        app(prog_name="fairstab")
    finally:
        gc.freeze()
