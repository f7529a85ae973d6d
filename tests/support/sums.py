"""Purposes that act when the readings of one hour add up to more than 10, and give that sum as an argument."""

PURPOSE = """
purpose: {name}
version: "{version}"
events:
  reading:
    time: at
    fields: {fields}
{entity}
evidence:
  sample: {{of: reading}}
meaning:
  axes:
    x: {{range: [-100, 100], value: "?v"}}
aggregate: {{window: 1h, compose: sum}}
actions:
  act: {{when: "?x > 10", reversibility: reversible, arguments: {{sum: "?x"}}}}
{more}
"""


def purpose(folder, name, *, version="1", entity=None, fields="{v: number}", more=""):
    """Write a purpose, and return its file."""
    path = folder / f"{name}-{version}.yaml"
    column = f"    entity: {entity}" if entity else ""
    path.write_text(PURPOSE.format(name=name, version=version, entity=column, fields=fields, more=more))
    return path


def reading(minute, value, **more):
    return {"at": f"2024-05-04T00:{minute:02}:00Z", "v": value, **more}


def sums_of(ledger, *arguments, **options):
    """Run a purpose, and list the sums on which that run acted."""
    count = ledger.run(*arguments, **options).actions.total()
    return [action.arguments["sum"] for action in ledger.actions(count)]
