"""The example, under the real command."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
from support.served import ADMIN, bearer
from support.webhooks import PATIENCE, Webhook

from rightful.core.resources import EXAMPLES

PURPOSE = EXAMPLES / "cold-chain" / "purpose.yaml"
POLICY = EXAMPLES / "cold-chain" / "gate.yaml"


@contextmanager
def serving(ledger, webhook):
    command = [
        sys.executable,
        "-m",
        "rightful",
        "serve",
        "--purpose",
        PURPOSE,
        "--policy",
        POLICY,
        "--port=0",
        "--json",
    ]
    settings = {"RIGHTFUL_STORE": str(ledger.location.folder), "RIGHTFUL_TOKEN": ADMIN, "PAGER_URL": webhook.url}
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | settings, text=True, **pipes) as server:
        try:
            yield server
        finally:
            server.kill()


def address_of(server):
    text = ""
    while not text.endswith("}\n"):
        text += server.stdout.readline() or server.stderr.read() + "}\n"
    return json.loads(text)["address"]


def last_reading(fridge):
    return {"at": (datetime.now(UTC) - timedelta(minutes=10)).isoformat(), "fridge": fridge, "celsius": 4}


def test_a_silent_sensor_calls_the_webhook_exactly_once_across_a_sigkill(ledger):
    ledger.declare(PURPOSE)
    killed = threading.Event()
    with Webhook() as webhook:
        webhook.listen().answer = lambda received: killed.wait(PATIENCE) and (200, {}, b"")
        with serving(ledger, webhook) as server:
            url = f"{address_of(server)}/api/events?purpose=cold-chain"
            httpx.post(url, json=[last_reading("fridge-1")], headers=bearer(ADMIN), timeout=PATIENCE).raise_for_status()
            first = webhook.next()
        # The server was killed at the worst time: the request has arrived, and it has not had the reply.
        assert server.returncode == -signal.SIGKILL
        killed.set()
        # This silence falls due while no server runs.
        ledger.run(PURPOSE, [last_reading("fridge-2")])
        with serving(ledger, webhook) as server:
            webhook.next()
            server.terminate()
            _, log = server.communicate(timeout=PATIENCE)
    assert server.returncode == 0
    calls = [(received.body["tool"], received.body["arguments"]) for received in webhook.received]
    assert calls == [("report_silence", {"fridge": "fridge-1"}), ("report_silence", {"fridge": "fridge-2"})]
    (unconfirmed,) = ledger.calls.unconfirmed()
    assert unconfirmed.id == first.headers["Idempotency-Key"]
    assert "of report_silence is unconfirmed" in log and "Traceback" not in log
    assert "report-silence was emitted" in str(ledger.why(unconfirmed.id))
    assert ledger.verify().ok and ledger.replay().ok
