"""How soon an alarm reaches a webhook, and what waiting costs: `PYTHONPATH=tests python benchmarks/live.py [ENTITIES]`.

It runs the example cold-chain under the real commands, beside so many fridges whose timers are pending.
"""

import os
import random
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from support.postgres import free_port
from support.webhooks import Webhook

from rightful import Ledger
from rightful.core.resources import EXAMPLES

PURPOSE = EXAMPLES / "cold-chain" / "purpose.yaml"
POLICY = EXAMPLES / "cold-chain" / "gate.yaml"
HEADER = "at,fridge,celsius\n"
TOKEN = "the-token-of-the-benchmark"
SAMPLES = 20
IDLE_SECONDS = 10


def line(at: float, fridge: str, celsius: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC).isoformat()},{fridge},{celsius}\n"


def report(what: str, seconds: list[float]) -> None:
    print(f"{what}: median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms", flush=True)


def measure(name: str, arguments: list, send, ledger: Ledger, webhook: Webhook) -> None:
    settings = {"RIGHTFUL_STORE": str(ledger.location.folder), "RIGHTFUL_TOKEN": TOKEN, "PAGER_URL": webhook.url}
    command = [sys.executable, "-m", "rightful", *arguments, "--policy", POLICY]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, env=os.environ | settings, **quiet) as process:
        try:
            ledger.run(PURPOSE, [{"at": datetime.now(UTC).isoformat(), "fridge": f"{name}-first", "celsius": 20}])
            webhook.next()
            time.sleep(1)
            rows = []
            silences = []
            for number in range(SAMPLES):
                time.sleep(random.random() / 10)
                sent = time.time()
                send(line(sent, f"{name}-warm-{number}", 20))
                rows.append(webhook.next().time - sent)
                due = time.time() + 0.5
                send(line(due - timedelta(minutes=10).total_seconds(), f"{name}-silent-{number}", 4))
                silences.append(webhook.next().time - due)
            report(f"{name}, from a row", rows)
            report(f"{name}, from a silence", silences)
            time.sleep(1)
            entries = ledger.session.journal().last_position()
            before = sum(psutil.Process(process.pid).cpu_times()[:2])
            time.sleep(IDLE_SECONDS)
            share = (sum(psutil.Process(process.pid).cpu_times()[:2]) - before) / IDLE_SECONDS
            written = ledger.session.journal().last_position() - entries
            print(f"{name}, idle: {share:.1%} of a core, {written} entries written", flush=True)
        finally:
            process.terminate()


def main(entities: int = 10_000) -> None:
    with TemporaryDirectory() as folder, Ledger(Path(folder, "store")) as ledger, Webhook() as webhook:
        webhook.listen()
        at = datetime.now(UTC).isoformat()
        ledger.run(PURPOSE, ({"at": at, "fridge": f"fridge-{number}", "celsius": 4} for number in range(entities)))
        path = Path(folder, "readings.csv")
        with path.open("w", buffering=1) as file:
            file.write(HEADER)
            measure("follow", ["run", PURPOSE, path, "--follow"], file.write, ledger, webhook)
        port = free_port()
        with httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as client:

            def post(row: str) -> None:
                url = f"http://127.0.0.1:{port}/api/events?purpose=cold-chain"
                client.post(url, content=HEADER + row).raise_for_status()

            measure("serve", ["serve", "--purpose", PURPOSE, f"--port={port}"], post, ledger, webhook)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
