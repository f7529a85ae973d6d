"""Running a handler's command. No shell reads it, and the call reaches it only as JSON on its standard input.

A child of ours starts the program and watches it. So the program, with all that it has started, ends at its deadline,
and also when this process is killed.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, NamedTuple

from rightful.core.subprocess_runner import Deadline, Ended, Parent, Subprocess, serve

MAX_OUTPUT_BYTES = 1 << 20
_WATCH_SECONDS = 0.02


class Program(NamedTuple):
    """A program with its fixed arguments, and where it runs."""

    words: list[str]
    folder: Path
    environment: dict[str, str]


class Ending(NamedTuple):
    """How a program ended."""

    output: str = ""
    problem: str | None = None
    """How it failed, if it did."""
    started: bool = True


def find_program(command: str, *, folder: Path, environment: dict[str, str]) -> Program | None:
    """Find a command's program: in the folder if it is given by a path, and otherwise on the PATH."""
    name, *arguments = shlex.split(command)
    if "/" in name or os.sep in name:
        name = str(folder / name)
    path = shutil.which(name)
    if path is None:
        return None
    return Program(words=[str(Path(path).absolute()), *arguments], folder=folder, environment=environment)


def run_program(program: Program, data: bytes, timeout: float) -> Ending:
    """Run a program with some data on its standard input.

    Raises:
        TimedOut: It took too long, and has been ended.
    """
    deadline = Deadline(timeout)
    try:
        child = Subprocess(__name__, with_descendants=True)
    except OSError as error:
        return _not_started(error)
    with closing(child):
        child.send((program, data))
        try:
            ending = Ending(*child.receive(deadline))
        except Ended:
            ending = Ending(problem="The process that watched it was ended.")
        except BaseException:
            child.kill()
            raise
        if ending.problem:
            child.kill()
    return ending


def _not_started(error: OSError) -> Ending:
    return Ending(problem=f"It could not be started: {error.strerror}.", started=False)


# The child's side


def _watch_program(parent: Parent) -> None:
    program, data = parent.receive()
    # A pipe would stay open for as long as anything that the program has left running.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(data)
        given.seek(0)
        # Here the class is that of `__main__`, which the parent could not unpickle.
        parent.send(tuple(_run(program, given=given, output=output)))


def _run(program: Program, *, given: IO[bytes], output: IO[bytes]) -> Ending:
    try:
        process = subprocess.Popen(
            program.words, stdin=given, stdout=output, cwd=program.folder, env=program.environment
        )
    except OSError as error:
        return _not_started(error)
    status = None
    while status is None:
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(_WATCH_SECONDS)
        if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
            return Ending(problem=f"It wrote more than {MAX_OUTPUT_BYTES >> 20} MiB.")
    if status != 0:
        return Ending(problem=f"It ended with the status {status}.")
    output.seek(0)
    return Ending(output=output.read(MAX_OUTPUT_BYTES).decode(errors="replace"))


if __name__ == "__main__":
    serve(_watch_program)
