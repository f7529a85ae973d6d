"""A small actor for tests."""

from rightful.connectors.models import ScriptedModel


def actor(ledger, name="reviewer"):
    """One observation, o1, and on it one claim, c1."""
    ledger.approvals.enrol("lead", ["steward"])
    memory = ledger.memory(name)
    memory.init("Tell what was seen from what is assumed", ["keep-uncertainty"], attention="The question asked")
    memory.observe("All lookups matched", id="o1")
    assert memory.claim("cache", "static", "It is fresh", id="c1", status="supported", grounds=["o1"]).ok
    return memory


def revise(memory, id, revises, *grounds, status="refuted", topic="cache"):
    return memory.claim(topic, "static", f"As of {id}", id=id, status=status, grounds=grounds, revises=revises)


def says(stance="answer", cites=("c1",), **more):
    return {"text": "It held on the static set.", "stance": stance, "cites": list(cites), **more}


def ask(memory, reply, **options):
    return memory.decide("cache", "static", "Can we rely on it?", ScriptedModel(reply), **options)
