"""The commands that store a load, and the slots that they fill.

Each name has a subject, which holds its parts and its versions, and so can be erased alone. Two more subjects list the
names, one those of graphs and one those of shapes, so that a decision notices a name that is new. They hold only
a keyed digest of each, under which an erased load stays listed until that name is loaded again.
"""

from typing import NotRequired, TypedDict

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger import records
from rightful.ledger.command import CommandKind, received_at
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of

LOAD_PREFIX = "load/"
GRAPHS = "loaded-graphs"
SHAPES = "loaded-shapes"
_LATEST = "latest"
_VERSIONS = "versions"
_SLOT_DIGITS = 32


class PartContent(TypedDict):
    lines: NotRequired[str]
    """A leaf's lines."""
    keys: NotRequired[list[str]]
    parts: NotRequired[list[str]]
    """A branch's children, one for each key."""


class LoadContent(TypedDict):
    version: str | None
    """None stands for the next free number."""
    sources: list[str]
    by: str
    shapes: bool
    triples: int
    digest: str
    prefixes: dict[str, str]
    properties: list[str]
    with_iris: list[str]
    with_literals: list[str]
    """The properties of which some value is an IRI, and those of which some value is a literal."""
    first_part: str
    by_subject: str
    by_object: str
    """The roots of the two trees."""


class ListContent(TypedDict):
    load: str
    slot: str
    """The digest of its name."""


PART = CommandKind[PartContent]("load-part")
LOAD = CommandKind[LoadContent]("load")
LIST = CommandKind[ListContent]("load-listing")


def subject_of(name: str) -> str:
    """Name the subject that holds the loads of one name."""
    return LOAD_PREFIX + name


def latest_of(source: Transaction | View, subject: str) -> Iri[records.Load] | None:
    """Find a subject's latest load, even if that was retracted."""
    iri = source.state(subject).get(_LATEST)
    return Iri(iri) if iri else None


def versions_of(source: Transaction | View, subject: str) -> dict[str, Iri[records.Load]]:
    """Return all of a subject's loads, by version."""
    return {version: Iri(iri) for version, iri in source.state(subject, _VERSIONS).items()}


def listed_subjects(source: Transaction | View, listing: str) -> list[str]:
    """Name the subjects that `GRAPHS` or `SHAPES` lists, in order, apart from those that were erased."""
    view = view_of(source)
    return sorted(view.subject_of(iri) for iri in source.state(listing).values() if not view.erased(iri))


def is_repeat(
    view: View, name: str, *, version: str | None, shapes: bool, digest: str, prefixes: dict[str, str]
) -> bool:
    """Say whether the same is in force already. Raise BadInput if it may not be loaded under this name and version."""
    subject = subject_of(name)
    iri = latest_of(view, subject)
    if iri is None:
        return False
    latest = view.record(iri)
    if latest.holds_shapes != shapes:
        held = "shapes" if latest.holds_shapes else "a graph"
        raise BadInput("name-taken", f"The name {name} is that of {held}. Give another with --name.")
    is_same = latest.digest == digest and view.command_of(iri).content["prefixes"] == prefixes
    if is_same and version in (None, latest.version) and not withdrawal_of(view, iri):
        return True
    if version in versions_of(view, subject):
        raise BadInput("version-taken", f"{name}@{version} has been loaded before. Give a new version, or none.")
    return False


def keep_part(transaction: Transaction[PartContent]) -> None:
    """Write a part. Its content is the command's, and its record only lets others refer to it."""
    transaction.mint(records.LoadPart(generated_at_time=transaction.received))


def put_in_force(transaction: Transaction[LoadContent]) -> None:
    """Write a load whose parts have been written, in the place of the last one of its name."""
    content = transaction.command.content
    view = transaction.view
    subject = transaction.subject.name
    name = subject.removeprefix(LOAD_PREFIX)
    if view.subject_of(Iri(content["first_part"])) != subject:
        raise BadInput("erased", f"{name} was erased while it was being loaded. Load it again.")
    version = content["version"]
    if is_repeat(
        view, name, version=version, shapes=content["shapes"], digest=content["digest"], prefixes=content["prefixes"]
    ):
        return

    earlier = latest_of(transaction, subject)
    load = records.Load(
        name=name,
        version=version or _next_number(versions_of(transaction, subject)),
        source=tuple(sorted(set(content["sources"]))),
        by=content["by"],
        holds_shapes=content["shapes"],
        triples=content["triples"],
        digest=content["digest"],
        replaces=earlier,
        generated_at_time=transaction.received,
    )
    transaction.mint(load)
    transaction.set_state(_LATEST, load.iri)
    transaction.set_state(load.version, load.iri, _VERSIONS)
    if earlier is None:
        listing = SHAPES if load.holds_shapes else GRAPHS
        listed = ListContent(load=load.iri, slot=view.subject(listing).digest(name.encode()).hex()[:_SLOT_DIGITS])
        transaction.next.append(LIST.command(listing, listed, receipt=received_at(transaction.received)))


def _next_number(versions: dict[str, Iri[records.Load]]) -> str:
    number = len(versions) + 1
    while str(number) in versions:
        number += 1
    return str(number)


def list_name(transaction: Transaction[ListContent]) -> None:
    """Write that there is a new name, by its first load."""
    load: Iri[records.Load] = Iri(transaction.command.content["load"])
    transaction.mint(records.LoadListing(lists=load, generated_at_time=transaction.received))
    transaction.set_state(transaction.command.content["slot"], load)
