"""A child gives back results and errors, keeps to its deadline, and leaves neither a process nor a file behind."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from rightful.core.errors import BadInput, one_of
from rightful.core.subprocess_runner import (
    OUT_OF_MEMORY,
    Deadline,
    Ended,
    Limits,
    Subprocess,
    TimedOut,
    call_in_subprocess,
    make_scratch,
)

ECHO = """
from rightful.core.subprocess_runner import serve

def main(parent):
    while True:
        print("This is no message.")
        parent.send(parent.receive())

serve(main)
"""


@pytest.fixture
def echo(tmp_path, monkeypatch):
    """The name of a module that sends each message back."""
    (tmp_path / "echo_child.py").write_text(ECHO)
    monkeypatch.syspath_prepend(tmp_path)
    return "echo_child"


def test_a_call_gives_its_result_or_its_error():
    assert call_in_subprocess(partial(pow, 2, 10), 30) == 1024
    with pytest.raises(BadInput, match="colour"):
        call_in_subprocess(partial(one_of, "colour", "loud", ("red",)), 30)
    with pytest.raises(Ended) as crashed:
        call_in_subprocess(partial(divmod, 1, 0), 30)
    assert crashed.value.status == 1
    assert "ZeroDivisionError" in crashed.value.stderr


def test_a_late_call_leaves_no_process_and_no_file(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = set(psutil.Process().children())
    with pytest.raises(TimedOut):
        call_in_subprocess(partial(time.sleep, 60), 0.2)
    assert set(psutil.Process().children()) <= before
    assert not list(scratch.iterdir())


def test_a_call_can_read_the_standard_input_of_its_caller():
    script = """
from pathlib import Path
from rightful.core.subprocess_runner import call_in_subprocess
print(call_in_subprocess(Path("/dev/stdin").read_text, 30))
"""
    assert subprocess.check_output([sys.executable, "-c", script], input="piped", text=True) == "piped\n"


@pytest.mark.skipif(sys.platform != "linux", reason="resident memory is watched on Linux only")
def test_a_child_that_holds_too_much_memory_says_so(echo):
    with closing(Subprocess(echo, limits=Limits(resident_bytes=1))) as child, pytest.raises(Ended) as ended:
        child.receive(Deadline(30))
    assert ended.value.status == OUT_OF_MEMORY


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_leaves_the_child_and_its_files_to_their_owner(echo):
    scratch = make_scratch()
    with closing(Subprocess(echo, scratch=scratch)) as child:
        fork = os.fork()
        if fork == 0:
            try:
                child.close()
            finally:
                os._exit(0)
        os.waitpid(fork, 0)
        child.send("still here")
        assert child.receive(Deadline(30)) == "still here"
        assert scratch.exists()
    assert not scratch.exists()
