"""What the decision loop accepts from a real model: `replies.py URL MODEL`. `make bench` omits it."""

import sys
from itertools import product
from tempfile import TemporaryDirectory

from rightful import Ledger
from rightful.connectors.chat import ChatModel

QUESTIONS = ("Can we rely on the cache?", "What was observed, and what does it show?")

with TemporaryDirectory() as folder, Ledger(folder) as ledger:
    memory = ledger.memory("reviewer")
    memory.init("Tell what was seen from what is assumed")
    for scope in ("current", "withdrawn"):
        memory.observe("All 40 lookups matched the source", id=f"run-{scope}")
        memory.claim("cache", scope, "The cache is right", status="supported", grounds=[f"run-{scope}"], id=scope)
    memory.retire("run-withdrawn", "It ran against the wrong build")
    for structured, scope, question in product((False, True), ("current", "withdrawn", "absent"), QUESTIONS):
        model = ChatModel(*sys.argv[1:3], structured=structured, timeout=120, temperature=0, max_tokens=200)
        done = memory.decide("cache", scope, question, model)
        print(f"structured={structured}", scope, done.status, done.stance, done.text or done.message, sep="\t")
