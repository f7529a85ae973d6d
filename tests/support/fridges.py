"""Master data about fridges, and purposes whose entities are its IRIs."""

from support import ACT, purpose, reading, records

EX = "https://example.org/ns#"
HEAD = f"@prefix ex: <{EX}> .\n"
MASTER = """
ex:dairy a ex:Fridge ; ex:serial "SN-1" ; ex:tag 101 ; ex:maxTemp 8 ; ex:site ex:Leeds .
ex:fish a ex:Fridge ; ex:serial "SN-2" ; ex:tag 102 ; ex:maxTemp 2 ; ex:site ex:York .
"""


def load(target, folder, text=MASTER, name="master"):
    """Load some Turtle into a ledger or a sandbox."""
    file = folder / f"{name}.ttl"
    file.write_text(HEAD + text, "utf-8")
    return target.load(file)


def fridges(entity_iri="ex:", *, register=False, fields=None, **sections):
    event = {"time": "at", "entity": {"from": "fridge", "register": register}, "fields": fields or {"value": "number"}}
    defaults = {"events": {"reading": event}, "actions": {"alert": ACT}}
    if entity_iri is not None:
        defaults["entity-iri"] = entity_iri
    return purpose(**defaults | sections)


def rows(*pairs, start=0):
    """A row a minute, for each pair of a fridge and a value."""
    return [reading(start + number, value, fridge=fridge) for number, (fridge, value) in enumerate(pairs)]


def about(ledger, kind="Action"):
    """The local names of the IRIs that the records of a class are about."""
    return [record.about.removeprefix(EX) for record in records(ledger, kind)]


def is_same(comparison):
    return comparison.ok and comparison.unchanged > 0 and not comparison.unapplied
