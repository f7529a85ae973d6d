"""What can be erased of the algebra: an entity, with its identifiers, its cases and its refused rows."""

from collections.abc import Callable, Collection, Mapping

from rightful.algebra import records
from rightful.algebra.registry import CASES, IDENTITIES, REFUSED, resolve
from rightful.ledger.erasure.targets import Erasable, Target
from rightful.ledger.view import View

ENTITY = "entity/"
"""What the title of an entity starts with."""


class _Entities(Erasable):
    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the entity that a subject is about. Any of its identifiers names it, and so does the subject."""
        if subject.startswith(IDENTITIES):
            identifier = subject.removeprefix(IDENTITIES)
        elif subject.startswith((CASES, REFUSED)):
            purpose_and_entity = subject.partition("/")[2]
            identifier = purpose_and_entity.partition("/")[2]
        else:
            return {}
        entity = resolve(view, identifier)
        name = entity.name if isinstance(entity, records.Entity) else identifier
        return {ENTITY + name: [identifier, ENTITY + identifier, subject]}


ERASABLE: Erasable = _Entities()


def name_test(view: View, entity: Target) -> Callable[[str], bool]:
    """Return a test for an entity's name and identifiers, in any letter case that is not another entity's."""
    own_names = {entity.title.removeprefix(ENTITY)}
    for subject in entity.subjects:
        if subject.name.startswith(IDENTITIES):
            own_names.add(subject.name.removeprefix(IDENTITIES))
    caseless_names = {name.casefold() for name in own_names}

    def is_its_name(name: str) -> bool:
        if name in own_names:
            return True
        return name.casefold() in caseless_names and resolve(view, name) is None

    return is_its_name
