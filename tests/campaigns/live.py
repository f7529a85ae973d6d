"""SIGKILL of two runtimes on one store: `PYTHONPATH=tests python tests/campaigns/live.py [KILLS [SEED]]`.

Both follow one file, into which a last reading of one new fridge after another is written, half a line at a time. Each
fridge then falls silent, and the example cold-chain posts an alarm. The webhook is the witness, and not the store.
"""

import logging
import multiprocessing
import os
import queue
import random
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from support import records
from support.postgres import Postgres
from support.webhooks import PATIENCE, Webhook

from rightful import Ledger
from rightful.core.resources import EXAMPLES

PURPOSE = EXAMPLES / "cold-chain" / "purpose.yaml"
POLICY = EXAMPLES / "cold-chain" / "gate.yaml"
FRIDGES_FOR_EACH_KILL = 4
PRELOADED = ["__main__", "rightful.runtime.service", "rightful.gate.dispatch.webhooks", "rightful.journal.postgres"]


def run(store, path, url):
    os.environ["PAGER_URL"] = url
    logging.getLogger("rightful").setLevel(logging.ERROR)
    with Ledger(store) as ledger:
        runtime = ledger.runtime(ledger.gate(POLICY, principal="runtime"))
        runtime.follow(PURPOSE, path)
        runtime.run()


def start(*arguments):
    # A fork of this process would inherit the webhook's threads and its socket.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=run, args=arguments, daemon=True)
    process.start()
    return process


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "an alarm was lost"
        time.sleep(0.2)


def write_reading(file, fridge, dice):
    """The fridge's silence falls due within a third of a second."""
    at = datetime.now(UTC) - timedelta(minutes=10) + timedelta(seconds=dice.random() / 3)
    line = f"{at.isoformat()},{fridge},4.25\n".encode()
    cut = dice.randrange(len(line))
    file.write(line[:cut])
    time.sleep(dice.random() / 50)
    file.write(line[cut:])


def await_moment_to_kill(webhook, dice):
    """Half of the kills come at any time, start-up included, and half just as an alarm arrives."""
    if dice.random() < 0.5:
        time.sleep(dice.random() * 0.4)
        return
    while not webhook.arrivals.empty():
        webhook.arrivals.get()
    with suppress(queue.Empty):
        webhook.arrivals.get(timeout=3)
    time.sleep(dice.random() / 30)


def campaign(store, folder, kills, dice):
    path = Path(folder, "readings.csv")
    fridges = []
    with Ledger(store) as ledger, Webhook() as webhook, path.open("wb", buffering=0) as file:
        ledger.declare(PURPOSE)
        ledger.approvals.enrol("lead")
        file.write(b"at,fridge,celsius\n")
        webhook.listen()
        runtimes = [start(store, path, webhook.url) for _ in range(2)]
        for _ in range(kills):
            for _ in range(FRIDGES_FOR_EACH_KILL):
                fridges.append(f"fridge-{len(fridges)}")
                write_reading(file, fridges[-1], dice)
            await_moment_to_kill(webhook, dice)
            victim = runtimes.pop(dice.randrange(2))
            assert victim.is_alive(), "a runtime ended by itself"
            victim.kill()
            victim.join()
            runtimes.append(start(store, path, webhook.url))

        def alarms():
            return Counter(received.body["arguments"]["fridge"] for received in webhook.received)

        def in_doubt():
            return {attempt.arguments["fridge"] for attempt in ledger.calls.unconfirmed()}

        def stop():
            for process in runtimes:
                process.terminate()
                process.join()

        wait_until(lambda: {*alarms(), *in_doubt()} == set(fridges))
        stop()
        # As the manual tells an operator to: look each attempt's id up at the receiver.
        keys = {received.headers["Idempotency-Key"] for received in webhook.received}
        unconfirmed = Counter()
        for attempt in ledger.calls.unconfirmed():
            unconfirmed["arrived" if attempt.id in keys else "not sent"] += 1
            ledger.calls.reconcile(attempt.id, done=attempt.id in keys, by="lead")
        runtimes = [start(store, path, webhook.url) for _ in range(2)]
        wait_until(lambda: set(alarms()) == set(fridges))
        stop()

        assert alarms() == Counter(fridges), "an alarm was repeated"
        assert Counter(event.name for event in records(ledger, "Event") if event.name in ("reading", "quiet")) == {
            "reading": len(fridges),
            "quiet": len(fridges),
        }
        readings = [item["field:celsius"] for item in records(ledger, "Evidence") if item.name == "temperature"]
        assert readings == [4.25] * len(fridges), "half a line was read"
        assert len(ledger.actions()) == len(fridges) and ledger.verify().ok and ledger.replay().ok
    return f"{kills} kills, {len(fridges)} silences, each posted once. Left unconfirmed: {dict(unconfirmed)}"


def main(kills=100, seed=1):
    with TemporaryDirectory() as folder, closing(Postgres()) as postgres:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        for name, store in (("SQLite", Path(folder, "store")), ("PostgreSQL", postgres.database())):
            print(f"{name}: {campaign(store, folder, kills, random.Random(seed))}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
