"""What a span adds to a decision and to the hook. Spans go to a receiver on loopback, which drops them."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from common import machine, print_table

from rightful import Ledger
from rightful.core.tracing import exporting_spans
from rightful.gate.preparation import Trusted
from rightful.gate.spans import traced

SPANS = 2_000
HOOK_RUNS = 9


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def added_to_a_decision(gate):
    """Give the CPU time of tracing a decision that is made already, with that of the exporter's thread."""
    decided = gate._commit_verdict("Read", {}, Trusted())
    start = time.process_time()
    for _ in range(SPANS):
        traced(lambda: decided, session=gate.session, tool="Read")
    return f"{(time.process_time() - start) / SPANS * 1e6:.1f} µs"


def hook_time(folder, **variables):
    """Give the median CPU time of the hook's process."""
    command = [sys.executable, "-m", "rightful", "gate", "hook", folder / "gate.yaml", "--store", folder / "store"]
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(folder), "tool_name": "Read"}
    times = []
    for _ in range(HOOK_RUNS):
        text = json.dumps(event | {"tool_input": {}, "tool_use_id": str(time.time_ns())})
        before = os.times()
        subprocess.run(command, input=text, text=True, check=True, env=os.environ | variables)
        after = os.times()
        times.append(after.children_user + after.children_system - before.children_user - before.children_system)
    return f"{statistics.median(times) * 1000:.0f} ms"


def main():
    with tempfile.TemporaryDirectory() as name, HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = f"http://127.0.0.1:{receiver.server_port}/v1/traces"
        folder = Path(name)
        (folder / "gate.yaml").write_text("tools: {Read: allow}")
        with Ledger(folder / "store") as ledger:
            gate = ledger.gate(folder / "gate.yaml", create=True)
            rows = [("Added to a decision, without OpenTelemetry", added_to_a_decision(gate))]
            with exporting_spans(print):
                rows.append(("Added to a decision, exporting", added_to_a_decision(gate)))
            rows.append(("Added to a decision, with OpenTelemetry imported and no provider", added_to_a_decision(gate)))
        rows.append(("The hook", hook_time(folder)))
        rows.append(("The hook, exporting", hook_time(folder, RIGHTFUL_TRACE_HOOK="1")))
        receiver.shutdown()
    print_table(machine(), ("What", "CPU time"), rows)


if __name__ == "__main__":
    main()
