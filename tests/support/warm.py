"""`rightful` without its imports: a server that has done them forks for each command.

The command gets its caller's arguments, folder, environment, streams and process group, and gives its exit status.
A client that is named `python-block` runs its argument as a program instead.
"""

import atexit
import gc
import marshal
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from runpy import run_path
from types import ModuleType, SimpleNamespace

CLIENT = """#!{python} -ISs
import _socket, marshal, posix, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
streams = b"".join(each.to_bytes(4, sys.byteorder) for each in range(3))
asked = marshal.dumps((sys.argv, posix.getcwd(), posix.environ, posix.getpgrp()))
server.sendmsg([asked], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
posix._exit(server.recv(1)[0])
"""
LIBRARIES = ("pydantic.main", "ruamel.yaml", "shacl", "filelock", "rich.cells", "cedarpy", "rfc8785")
LIBRARIES += ("cryptography.hazmat.primitives.serialization", "rdflib")
_FRAMEWORKS = [f"rightful.integrations.{name}" for name in ("fastmcp", "langchain", "openai_agents", "pydantic_ai")]
_COLD = (
    *_FRAMEWORKS,
    "rightful.web",
    "rightful.integrations.dask.",
    "rightful.integrations.mcp.proxy",
    "rightful.journal.postgres",
)


def serve(listening):
    """Returns only in a process that is to run a command."""
    callers = {}

    def report_exits():
        for child in list(callers):
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                with callers.pop(child) as caller, suppress(OSError):  # The caller may have been killed too.
                    caller.send(bytes([os.waitstatus_to_exitcode(status) % 256]))

    # The handler only wakes the loop, which does the rest in its own time.
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        ready, _, _ = select.select([listening, woken], [], [])
        if woken in ready:
            woken.recv(1024)
            report_exits()
            continue
        caller, _ = listening.accept()
        if child := os.fork():
            callers[child] = caller
            continue
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        for inherited in (woken, waker, *callers.values()):
            inherited.close()
        with caller:
            return become(caller)


def become(caller):
    asked, streams, _, _ = socket.recv_fds(caller, 1 << 20, 3)
    sys.argv, folder, environment, group = marshal.loads(asked)
    os.setpgid(0, group)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environb.clear()
    os.environb.update(environment)


def run_as_main(program):
    """Do as `python -c` does."""
    sys.argv = ["-c"]
    sys.path.insert(0, "")
    module = sys.modules["__main__"] = ModuleType("__main__")
    exec(program, vars(module))
    sys.exit(0)


def compile_usual_shapes():
    """Most commits hold the records of one module, or of none but the core."""
    from rightful.core.modules import MODULES
    from rightful.graph.shacl.commit_check import our_local_shapes

    prefixes = list(dict.fromkeys(module.prefix for module in MODULES if module.name != "core"))
    for used in (None, *prefixes):
        our_local_shapes(*(prefix for prefix in prefixes if prefix != used))


def quicken_rdflib():
    """Do as conftest.py does. The package `support` is not imported, since that would bring pytest into each fork."""
    quick_rdflib = run_path(str(Path(__file__).with_name("quick_rdflib.py")))
    for_good = SimpleNamespace(setattr=setattr)
    quick_rdflib["make_each_term_once"](for_good)


if __name__ == "__main__":
    import typer.main

    import rightful
    from rightful.__main__ import main
    from rightful.cli import app

    ours = (each.name for each in walk_packages(rightful.__path__, "rightful."))
    for name in (*LIBRARIES, *(name for name in ours if not name.startswith(_COLD))):
        import_module(name)
    dict(typer.main.get_command(app).commands)
    compile_usual_shapes()
    quicken_rdflib()
    gc.freeze()
    with socket.socket(fileno=int(sys.argv[1])) as listening:
        serve(listening)
    try:
        if Path(sys.argv[0]).name == "python-block":
            run_as_main(sys.argv[1])
        main()
    except SystemExit as ended:  # Taking apart all that was imported would take longer than most commands.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(ended.code or 0)
