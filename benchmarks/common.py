"""What the benchmarks share: the public data, peers in environments of their own, and measured processes."""

import json
import os
import platform
import subprocess
import sys
import tarfile
import time
import venv
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "data" / "examples"
BASELINE = "8cc2932"  # The commit of 0.1.0.

# The signers that a benchmark enrols must leave no keys in the user's own configuration folder.
_CONFIGURATION = TemporaryDirectory(prefix="rightful-")
os.environ["XDG_CONFIG_HOME"] = _CONFIGURATION.name


def shared(path):
    found = HERE.parents[1] / "shared" / "data" / path
    if not found.exists():
        print(f"Skipped: the public data set ../shared/data/{path} is not here.")
        sys.exit()
    return found


def peer(name, *requirements):
    """The Python of a peer's own environment, which is made on first use."""
    python = HERE / ".peers" / name / "bin" / "python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True, capture_output=True)
    return python


def baseline():
    """The command that starts Python with Rightful as it was at `BASELINE`, which is unpacked on first use.

    Use it in place of `sys.executable`, as in `measure(*baseline(), "-m", "rightful", "verify", "--json")`.
    """
    checkout = HERE / ".peers" / f"rightful-{BASELINE}"
    if not checkout.exists():
        archive = subprocess.run(["git", "archive", BASELINE], cwd=HERE.parent, check=True, capture_output=True)
        checkout.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=checkout.parent) as scratch, tarfile.open(fileobj=BytesIO(archive.stdout)) as tar:
            unpacked = Path(scratch) / "checkout"
            tar.extractall(unpacked, filter="data")
            unpacked.rename(checkout)
    # Both are compiled, as installed packages are, even where Python is told to write no bytecode.
    subprocess.run([sys.executable, "-m", "compileall", "-q", checkout / "src", HERE.parent / "src"], check=True)
    return ["env", f"PYTHONPATH={checkout / 'src'}", sys.executable]


def measure(*command, status=0):
    """Run a command: its JSON output, its seconds from start to exit, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        raise SystemExit(f"{command} failed: {output.decode()}")
    return (
        json.loads(output),
        time.perf_counter() - start,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )


def rightful(*arguments, status=0):
    return measure(sys.executable, "-m", "rightful", *arguments, "--json", status=status)


@contextmanager
def one_core():
    """Confine this process, and those that it starts, to one core. Only Linux can."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def machine():
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def print_table(title, columns, rows):
    """Print a table in Markdown, as the docs show it."""
    print(f"\n{title}\n")
    print(f"| {' | '.join(columns)} |")
    print("|" + "---|" * len(columns))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
