"""The one registry of modules. A row holds only names, so that a module is imported when it is first needed.

To add a module, add its row here. Shared code then finds its parts by their file names, in its package:

| File           | Defines     | Says                                                      | Needed |
|----------------|-------------|-----------------------------------------------------------|--------|
| `records.py`   | Its classes | What it stores. `make generate` writes it from the shapes | Yes    |
| `handlers.py`  | `HANDLERS`  | What each kind of its commands does                       | Yes    |
| `explain.py`   | `DESCRIBER` | How its records read in `why`                             | Yes    |
| `validity.py`  | `RULES`     | What else than a withdrawal ends one of its records       | No     |
| `approvals.py` | `REQUESTS`  | What it asks people, if its row has `makes_requests`      | No     |
| `erasure.py`   | `ERASABLE`  | What can be erased of it, and by which names              | No     |
| `derived.py`   | `derive`    | What follows from an entry, for queries and exports       | Yes    |
| `refusals.py`  | `substitute`| What is decided in place of a command that breaks a shape | No     |
| `present.py`   | `Present`   | Which of its records are current, for queries and exports | No     |
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

FILE_DIGESTS_FILE = "file-digests.json"
OPEN_ITEMS_FILE = "open-items.notes"
SEARCH_INDEX_FILE = "search.sqlite"


class Module(NamedTuple):
    """Where the parts of one module are."""

    name: str
    prefix: str
    """The prefix of its RDF terms."""
    vocabulary: str
    """The last part of the namespaces of its terms and of its shapes."""
    package: str
    records: str
    """The Python module that has its generated classes of record."""
    revision: int
    """The revision of its logic that decides new entries. `ledger/revisions.py` says when to raise it."""
    command_prefix: str = ""
    """What the kinds of its commands start with, if they all start alike."""
    makes_requests: bool = False
    """Whether it asks people, and so has an `approvals.py`."""
    derived_files: tuple[str, ...] = ()
    """The files that it derives from the journal and keeps in the store's folder. They go when the index does."""
    scope_term: str = ""
    """The term that names the scope in which a record lies, if its records have scopes."""
    parent_scope_term: str = ""
    """The term by which a scope names the one whose records it also sees."""
    impact_part: str = ""
    """The file whose `complete_impact` adds to `impact` what cones do not show, if it has one."""
    implied_classes: tuple[str, ...] = ()
    """The classes of record that its entries may leave out, or store in part. See `ledger/implied.py`."""
    listed_classes: tuple[str, ...] = ()
    """Classes of which every release has listed every record, so that the journal's tables find them."""
    homes: tuple[tuple[str, str], ...] = ()
    """Classes, or `*` for all of its terms, each with the start of the names of the only subjects that have them."""

    def part(self, name: str) -> ModuleType:
        """Import one of the files of the module's package."""
        return import_module(f"{self.package}.{name}")

    def optional_part(self, name: str) -> ModuleType | None:
        """Do the same, but return None if the module has no such file."""
        if find_spec(f"{self.package}.{name}") is None:
            return None
        return self.part(name)


MODULES = (
    Module(
        name="core",
        prefix="core",
        vocabulary="core",
        package="rightful.provenance",
        records="rightful.ledger.records",
        revision=1,
        listed_classes=("Erasure",),
        homes=(("Approver", "approver/"), ("Load", "load/")),
    ),
    Module(
        name="algebra",
        prefix="alg",
        vocabulary="algebra",
        package="rightful.algebra",
        records="rightful.algebra.records",
        revision=2,
        listed_classes=("Action",),
        homes=(("Entity", "identity/"), ("Purpose", "purpose/")),
        makes_requests=True,
    ),
    Module(
        name="contracts",
        prefix="con",
        vocabulary="contracts",
        package="rightful.contracts",
        records="rightful.contracts.records",
        revision=2,
    ),
    Module(
        name="memory",
        prefix="mem",
        vocabulary="continuity",
        package="rightful.memory",
        records="rightful.memory.records",
        revision=2,
        homes=(("*", "memory/"),),
        command_prefix="memory-",
        derived_files=(
            FILE_DIGESTS_FILE,
            OPEN_ITEMS_FILE,
            SEARCH_INDEX_FILE,
        ),
        scope_term="mem:branch",
        parent_scope_term="mem:forkOf",
        impact_part="service.impact",
    ),
    Module(
        name="harness",
        prefix="har",
        vocabulary="harness",
        package="rightful.harness",
        records="rightful.harness.records",
        revision=2,
        command_prefix="harness-",
    ),
    Module(
        name="gate",
        prefix="gate",
        vocabulary="gate",
        package="rightful.gate",
        records="rightful.gate.records",
        revision=2,
        homes=(("Intent", "gate"), ("Judgement", "gate"), ("Clause", "gate"), ("GatePolicy", "gate")),
        command_prefix="gate-",
        implied_classes=("Clause", "Judgement"),
        impact_part="impact",
        makes_requests=True,
    ),
)
MODULE_BY_PREFIX = {module.prefix: module for module in MODULES}
