"""A guarded call, which is decided and then observed, on a new store and after 10,000 calls."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import machine

from rightful import Ledger

POLICY = """
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund:
    mode: allow
    needs: {order: id}
    rules: {covered: "{ ?order field:total ?total FILTER(?arg_amount <= ?total) }"}
    limits: {each: {max: 3, per: entity}}
    entity: id
"""
CONVERSATIONS, SAMPLES = 5_000, 200


def conversation(ledger, policy, n):
    """The milliseconds of a call that only has a mode, and of one with evidence, a rule and a limit."""
    gate = ledger.gate(policy, create=True)
    get_order = gate.guard(lambda id: {"total": 40}, name="get_order")
    refund = gate.guard(lambda id, amount: "refunded", name="refund")
    marks = [time.perf_counter()]
    for call in (lambda: get_order(n), lambda: refund(n, 25)):
        call()
        marks.append(time.perf_counter())
    return (marks[1] - marks[0]) * 1000, (marks[2] - marks[1]) * 1000


with TemporaryDirectory() as scratch, Ledger(Path(scratch) / "store") as ledger:
    print(machine())
    (policy := Path(scratch) / "gate.yaml").write_text(POLICY)
    times = [conversation(ledger, policy, n) for n in range(CONVERSATIONS)]
    for label, part in (("first", times[:SAMPLES]), ("last", times[-SAMPLES:])):
        plain, full = map(statistics.median, zip(*part, strict=True))
        print(f"{label} {SAMPLES}: {plain:.2f} ms with a mode alone, {full:.2f} ms with evidence, a rule and a limit")
