"""`rightful` without its imports: a server that has done them forks for each command, or for each worker.

The process gets its caller's arguments, folder, environment and streams, and gives its exit status. A command joins
its caller's process group. A client that is named `python-block` runs its argument as a program instead.
`forked.py` is the caller's side.
"""

import atexit
import gc
import json
import marshal
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from runpy import run_module, run_path
from types import ModuleType, SimpleNamespace

FORKED = SimpleNamespace(**run_path(str(Path(__file__).with_name("forked.py"))))
FOR_GOOD = SimpleNamespace(setattr=setattr)
"""It stands for a `MonkeyPatch` that is never undone."""
LIBRARIES = ("pydantic.main", "ruamel.yaml", "shacl", "filelock", "rich.cells", "cedarpy", "rfc8785")
LIBRARIES += ("cryptography.hazmat.primitives.serialization", "rdflib", "lazy_loader", "tree_sitter_bash")
_FRAMEWORKS = [f"rightful.integrations.{name}" for name in ("fastmcp", "langchain", "openai_agents", "pydantic_ai")]
_COLD = (
    *_FRAMEWORKS,
    "rightful.web",
    "rightful.integrations.dask.",
    "rightful.integrations.mcp.proxy",
    "rightful.journal.postgres",
)


def serve(listening):
    """Returns only in a process that is to run a command or a worker."""
    callers = {}

    def report_exits():
        for child in list(callers):
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                with callers.pop(child) as caller, suppress(OSError):  # The caller may have been killed too.
                    caller.send(FORKED.NUMBER.pack(os.waitstatus_to_exitcode(status)))

    # The handler only wakes the loop, which does the rest in its own time.
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        ready, _, _ = select.select([listening, woken, sys.stdin], [], [])
        if sys.stdin in ready:  # The tests have ended, or were killed.
            os._exit(0)
        if woken in ready:
            woken.recv(1024)
            report_exits()
            continue
        caller, _ = listening.accept()
        if child := os.fork():
            callers[child] = caller
            with suppress(OSError):
                caller.send(FORKED.NUMBER.pack(child))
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
    if group is None:
        os.setsid()
    else:
        os.setpgid(0, group)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environb.clear()
    os.environb.update(environment)
    time.tzset()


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


def read_bundled_files():
    """Fill the caches that a validation, a load or a redaction would."""
    from rightful.core.redaction import tokens
    from rightful.graph.shacl import commit_check, computations, shapes
    from rightful.ledger.loads import surroundings

    shapes.our_shapes()
    commit_check.our_local_shapes()
    computations.our_queries()
    surroundings.our_ontology()
    tokens.rules()


def quicken_rdflib():
    """Do as conftest.py does. The package `support` is not imported, since that would bring pytest into each fork."""
    quick_rdflib = run_path(str(Path(__file__).with_name("quick_rdflib.py")))
    quick_rdflib["make_each_term_once"](FOR_GOOD)


def skip_syncs():
    run_path(str(Path(__file__).with_name("no_syncs.py")))["skip_syncs"](FOR_GOOD)


def prepare_for_commands():
    import typer.main

    import rightful
    from rightful.cli import app

    ours = (each.name for each in walk_packages(rightful.__path__, "rightful."))
    for name in (*LIBRARIES, *(name for name in ours if not name.startswith(_COLD))):
        import_module(name)
    dir(rightful)
    dict(typer.main.get_command(app).commands)
    compile_usual_shapes()
    read_bundled_files()
    quicken_rdflib()


def run_command(workers):
    from rightful.__main__ import main

    FORKED.fork_workers(FOR_GOOD, SimpleNamespace(address=workers))
    try:
        if Path(sys.argv[0]).name == "python-block":
            run_as_main(sys.argv[1])
        main()
    except SystemExit as ended:  # Taking apart all that was imported would take longer than most commands.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(ended.code or 0)


def prepare_for_workers():
    import rightful
    from rightful.ledger.index import release

    package = Path(rightful.__file__).parent
    for path in (*package.glob("*/derived.py"), *package.glob("*/present.py")):
        import_module(f"rightful.{path.parent.name}.{path.stem}")
    for name in (*FORKED.WORKERS, "rightful.provenance.handlers"):
        import_module(name)
    release.release_digest()
    release.ontology_lines()


def run_worker():
    """Do as `python -m` does. A worker ends when its parent does, and that is the server."""
    module, argument = sys.argv
    sys.argv[1] = json.dumps(json.loads(argument) | {"parent": os.getppid()})
    del sys.modules[module]
    run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _, kind, descriptor, *workers_address = sys.argv
    gc.disable()  # What it imports stays alive.
    if kind == "commands":
        prepare_for_commands()
    else:
        prepare_for_workers()
    skip_syncs()
    gc.freeze()
    gc.enable()
    with socket.socket(fileno=int(descriptor)) as listening:
        serve(listening)
    if kind == "commands":
        run_command(*workers_address)
    else:
        run_worker()
