"""Runs the application, and turns each error into a message and an exit status. Status 1 always means a finding."""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

from rightful.cli.application import app
from rightful.cli.output import say_json, tell
from rightful.core.errors import RightfulError, StorageFailure

CLOSED_PIPE = 141  # As a shell reports SIGPIPE.


def main() -> None:
    """Run the command that the process's arguments name, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run_application()
    except RightfulError as error:
        _fail(error)
    except BrokenPipeError:
        _exit(CLOSED_PIPE)
    except OSError as error:
        _fail(_as_storage_failure(error))


def _run_application() -> None:
    try:
        app(prog_name="rightful")
    except SystemExit as ended:
        if isinstance(ended.__context__, BrokenPipeError):  # Typer makes it 1, which here means a finding.
            raise ended.__context__ from None
        sys.stdout.flush()  # A failure to write must be raised while it can still be reported.
        raise


def _as_storage_failure(error: OSError) -> StorageFailure:
    message = f"Reading or writing failed: {error.strerror or error}"
    if error.filename:
        message += f" ({error.filename})"
    return StorageFailure("storage", f"{message}.")


def _fail(error: RightfulError) -> NoReturn:
    """Report an error as far as the streams allow, and exit with its status."""
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        tell(*f"Error: {error}".split("\n"))
        if "--json" in sys.argv:
            say_json({"error": {"code": error.code, "message": error.message, **error.fields}})
    _exit(error.exit_status)


def _exit(status: int) -> NoReturn:
    """Exit, and drop output that cannot be written. Python would try again as it ends, and change the status to 120."""
    for stream, descriptor in ((sys.stdout, 1), (sys.stderr, 2)):
        try:
            stream.flush()
        except OSError:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, descriptor)
    sys.exit(status)
