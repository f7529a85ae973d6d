"""Validating in a process that can be ended, and that stays for the next graph. It is for shapes that may never end."""

import math
import os
import signal
import subprocess
from pathlib import Path

import pyoxigraph as ox

from rightful.core.errors import BadInput, RightfulError
from rightful.core.subprocess_runner import Deadline, Ended, Limits, Parent, Subprocess, TimedOut, make_scratch, serve
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.validation import validate_graph

_MAX_TIMEOUT = 10**6
_GRACE_SECONDS = 5
_ADVICE = "A query or an sh:pattern in them may be the cause. Load simpler shapes, or retract these."


def check_timeout(timeout: float) -> None:
    """Raise BadInput unless a number can be the seconds that a validation may take."""
    if not 0 < timeout <= _MAX_TIMEOUT:
        raise BadInput("bad-timeout", f"The timeout is a number of seconds above 0, up to a million, not {timeout}.")


class Worker:
    """Starts its process when it is first needed, and again after a failure or a fork. It is for one thread."""

    def __init__(self) -> None:
        self._child: Subprocess | None = None
        self._owner = os.getpid()

    def validate(
        self, data: str | Path, shapes: Statements, *, called: str, seconds: float, reference: bool = False
    ) -> ValidationReport:
        """Validate a file, or a text in N-Triples. `called` is what an error calls the shapes.

        Raises:
            BadInput: It took too long, the process ended, or the shapes cannot be applied.
        """
        if self._child is None or self._owner != os.getpid() or not self._child.is_running():
            limits = Limits(cap_allocations=True)
            self._child = Subprocess(__name__, limits=limits, scratch=make_scratch(), stderr=subprocess.DEVNULL)
            self._owner = os.getpid()
        answer: ValidationReport | RightfulError | None = None
        try:
            self._child.send((data, shapes, reference, seconds))
            answer = self._child.receive(Deadline(seconds))
        except TimedOut:
            raise BadInput("timeout", f"The shapes {called} took longer than {seconds:g} s. {_ADVICE}") from None
        except Ended:
            raise BadInput("query-crashed", f"The shapes {called} ran out of stack or memory. {_ADVICE}") from None
        finally:
            # A late answer must not be taken for that to the next question.
            if not isinstance(answer, ValidationReport):
                self.close()
        if not isinstance(answer, ValidationReport):
            assert answer is not None
            raise answer
        return answer

    def close(self) -> None:
        """End the process, if there is one."""
        if self._child is not None:
            self._child.close()
            self._child = None


def _validate_all(parent: Parent) -> None:
    while True:
        data, shapes, reference, seconds = parent.receive()
        # If the parent is killed, nothing else ends a pattern that keeps the other threads from running.
        _end_after(math.ceil(seconds) + _GRACE_SECONDS)
        if isinstance(data, str):
            data = ox.parse(data, ox.RdfFormat.N_TRIPLES)
        parent.send(validate_graph(data, shapes, reference=reference))
        _end_after(0)


def _end_after(seconds: int) -> None:
    """Have the system end this process after so long, or with 0 no longer. Windows cannot."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds)


if __name__ == "__main__":
    serve(_validate_all)
