"""Validation in a process that can be ended, for shapes that bring a program: a query, or a pattern that backtracks."""

import math
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rightful.core.errors import BadInput, RightfulError
from rightful.graph.shacl.violations import Report

_CAUSE = "A query or an sh:pattern in the shapes may be the cause"


def apart(validate: Callable[[], Report], timeout: float) -> Report:
    """The result of a function that can be pickled."""
    with TemporaryDirectory(prefix="rightful-") as scratch:  # A process that is ended leaves its files behind.
        # It finds its modules where this process does, and not in the current folder.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TMPDIR": scratch}
        post = Path(scratch, "post")
        post.write_bytes(pickle.dumps(validate))
        command = [sys.executable, "-P", "-m", __name__, str(post), str(timeout)]
        try:  # It inherits the open files, since the data may be /dev/stdin or a shell's pipe.
            done = subprocess.run(command, env=environment, capture_output=True, timeout=timeout, close_fds=False)
        except subprocess.TimeoutExpired:
            message = f"Validation took longer than {timeout:g} s. {_CAUSE}. Simplify it, or raise --timeout."
            raise BadInput("timeout", message) from None
    if done.returncode:
        message = f"Validation ran out of stack or memory. {_CAUSE}. Simplify it, or validate less at once."
        raise BadInput("query-crashed", message, detail=done.stderr[-500:].decode(errors="replace"))
    outcome: Report | RightfulError = pickle.loads(done.stdout)
    if isinstance(outcome, RightfulError):
        raise outcome
    return outcome


def _main(post: Path, timeout: float) -> None:
    if sys.platform != "win32":
        import resource

        signal.alarm(math.ceil(timeout) + 5)  # In case the caller is killed.
        half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_DATA, (half, half))
    outcome: Report | RightfulError
    try:
        outcome = pickle.loads(post.read_bytes())()
    except RightfulError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), float(sys.argv[2]))
