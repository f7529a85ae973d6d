"""`run` on several kinds of input, through Python, the command and HTTP: one row, some rows, and ten times as many.

The target is ten times the rows in at most eleven times the time. Name some inputs to run only those, as in
`inputs.py fines`. Each run has a new store, and each time is the CPU of the process that does the work.
"""

import gzip
import http.client
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from common import EXAMPLES, machine, print_table, rightful, shared

from rightful import Ledger

SIZES = (1, 1_000, 10_000)
ENTITIES = 1_000
START = datetime(2026, 1, 1, tzinfo=UTC)


class Input(NamedTuple):
    purpose: str
    """The text of its purpose."""
    lines: Callable[[int], list[str]]
    """Gives so many rows, after their header."""


def example(name):
    return (EXAMPLES / name / "purpose.yaml").read_text()


def fines(count):
    with gzip.open(shared("traffic-fines/traffic_fines.csv.gz"), "rt") as file:
        return [line.rstrip("\n") for line in islice(file, count + 1)]


def printer_reports(count):
    """Three printers report in turn, each with only what changed. Now and then a nozzle is cold for a while."""
    chance = random.Random(1)
    lines = []
    for number in range(count):
        turn, printer = divmod(number, 3)
        shortfall = 35 if turn % 200 >= 190 else 0
        report = {"nozzle_temper": (215, 245, 215)[printer] - shortfall + chance.randint(-2, 2)}
        if turn % 10 == 0:
            report |= {"gcode_state": "RUNNING", "layer_num": turn // 10 + 1, "print_error": 0}
        sent = START + timedelta(seconds=10 * number)
        row = {"t_ms": int(sent.timestamp() * 1000), "serial": f"SN-004{printer + 1}", "payload": {"print": report}}
        lines.append(json.dumps(row))
    return lines


def readings(count, machines):
    """So many machines report in turn, each every five minutes."""
    chance = random.Random(1)
    lines = ["timestamp,machine,value"]
    for number in range(count):
        turn, press = divmod(number, machines)
        lines.append(f"{START + timedelta(minutes=5 * turn)},press-{press},{chance.gauss(80, 2):.2f}")
    return lines


BY_MACHINE = example("machine-health").replace(
    "    fields:", "    entity: {from: machine, register: true}\n    fields:"
)
INPUTS = {
    "one-machine": Input(BY_MACHINE, lambda count: readings(count, 1)),
    "many-machines": Input(BY_MACHINE, lambda count: readings(count, ENTITIES)),
    "print-farm": Input(example("print-farm"), printer_reports),
    "fines": Input(example("fines"), fines),
}


def through_python(store, purpose, file):
    start = time.process_time()
    with Ledger(store) as ledger:
        summary = ledger.run(purpose, file)
    return summary.outcomes, time.process_time() - start


def through_command(store, purpose, file):
    def used():
        times = psutil.Process().cpu_times()
        return times.children_user + times.children_system

    start = used()
    summary, _, _ = rightful("run", purpose, file, "--store", store)
    return summary["outcomes"], used() - start


def through_http(store, purpose, file):
    """One request, to a server that has started."""
    with Ledger(store) as ledger:
        name = ledger.declare(purpose).name
    options = ["--store", store, "--purpose", purpose, "--port", "0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-m", "rightful", "serve", *options], **pipes) as server:
        try:
            said = json.loads(b"".join(iter(server.stdout.readline, b"}\n")) + b"}")
            start = sum(server.cpu_times()[:2])
            summary = send_events(said, name, file)
            return summary["outcomes"], sum(server.cpu_times()[:2]) - start
        finally:
            server.terminate()


def send_events(server, purpose, file):
    headers = {"Authorization": f"Bearer {server['token']}"}
    with closing(http.client.HTTPConnection(server["address"].removeprefix("http://"))) as connection:
        connection.request("POST", f"/api/events?purpose={purpose}", file.read_bytes(), headers)
        answer = connection.getresponse()
        if answer.status != 200:
            raise SystemExit(f"The server refused the events: {answer.read().decode()}")
        return json.load(answer)


WAYS = {"Python": through_python, "The command": through_command, "HTTP": through_http}


def time_input(name, folder):
    """Give a row of the table for each way in. All the ways must come to the same outcomes."""
    purpose = folder / "purpose.yaml"
    purpose.write_text(INPUTS[name].purpose)
    seconds = {way: [] for way in WAYS}
    for size in SIZES:
        file = folder / f"rows-{size}"
        file.write_text("\n".join(INPUTS[name].lines(size)) + "\n")
        outcomes = []
        for way, run in WAYS.items():
            came_to, taken = run(folder / f"{way}-{size}", purpose, file)
            outcomes.append(dict(came_to))
            seconds[way].append(taken)
        if sum(outcomes[0].values()) != size or any(other != outcomes[0] for other in outcomes):
            raise SystemExit(f"The outcomes of {size} rows of {name} are not as expected: {outcomes}")
    for way, (one, some, many) in seconds.items():
        yield name, way, f"{one:.2f}", f"{some:.2f}", f"{many:.2f}", f"{many / some:.1f}×", f"{SIZES[-1] / many:,.0f}"


def main():
    print(machine())
    rows = []
    for name in sys.argv[1:] or INPUTS:
        with TemporaryDirectory() as folder:
            rows += time_input(name, Path(folder))
    columns = ["Input", "Through", "One row", f"{SIZES[1]:,} rows", f"{SIZES[2]:,} rows", "Ratio", "Rows a second"]
    print_table("Seconds of CPU", columns, rows)


if __name__ == "__main__":
    main()
