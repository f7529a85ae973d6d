"""A history with another version of one purpose in it.

The new version runs under the number of the one that it replaces. So rows, arrows and requests find it unchanged, and
it cannot collide with a version that the history also holds.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rightful.algebra import registry
from rightful.algebra.purpose import Purpose
from rightful.algebra.what_if.history import Step
from rightful.core.errors import BadInput, suggest
from rightful.ledger.command import Command


class Substitution:
    """Made by one pass over a history, and applied in another. `replaced` is the version that gives way."""

    def __init__(self, history: Iterable[Step], purpose: Purpose, against: str | None) -> None:
        listed = registry.listed_entities(purpose)
        subjects = {command.subject for command in listed}
        self._filed: dict[str, dict[str, Any]] = {}
        used: dict[str, bool] = {}
        for step in history:
            match step:
                case {"step": "declare", "subject": subject}:
                    used[subject.removeprefix(registry.PURPOSES)] = False
                case {"step": "row", "purpose": key} | {"step": "declare-arrow", "content": {"arrow": {"to": key}}}:
                    used[key] = True
                case {"step": "register" | "identify", "subject": subject, "content": content} if subject in subjects:
                    self._filed.setdefault(subject, {}).update(content["facts"] if content.get("from_file") else {})
        self.replaced = _chosen(used, purpose.name, against)
        self._purpose = replace(purpose, version=self.replaced.partition("@")[2])
        self._news = [each for each in map(self._without_known, listed) if each]

    def _without_known(self, command: Command) -> Command | None:
        """What the new file says of an entity that the store was not last told by a file."""
        if (filed := self._filed.get(command.subject)) is None:
            return command
        facts = {term: value for term, value in command.content.get("facts", {}).items() if filed.get(term) != value}
        return replace(command, content={**command.content, "facts": facts}) if facts else None

    def _amendments(self) -> Iterator[Command]:
        for command in self._news:
            related = [value for term, value in command.content.get("facts", {}).items() if term.startswith("rel:")]
            needed = [name for name in [*related, command.content.get("entity", "")] if name in self._purpose.entities]
            yield from map(registry.registration, needed)
            yield command

    def apply(self, history: Iterable[Step]) -> Iterator[Step]:
        """What is new in the file's `entities` holds from the first row after the purpose was declared."""
        amended: set[tuple[str, str]] = set()
        due: list[Command] = []
        for step in history:
            match step:
                case {"step": "declare", "subject": subject} if subject == registry.PURPOSES + self.replaced:
                    step = step | {"content": registry.declaration(self._purpose).content}
                    due = list(self._amendments())
                case {"step": "register", "subject": subject, "content": {"from_file": True, "facts": facts}}:
                    kept = {term: value for term, value in facts.items() if (subject, term) not in amended}
                    step = step | {"content": {"from_file": True, "facts": kept}}
                case {"step": "row"} if due:
                    for each in due:
                        yield step | {
                            "step": each.kind,
                            "subject": each.subject,
                            "content": each.content,
                            "receipt": {},
                        }
                    amended = {(each.subject, term) for each in due for term in each.content.get("facts", ())}
                    due = []
            yield step


def _chosen(used: dict[str, bool], name: str, against: str | None) -> str:
    versions = [key for key in used if key.startswith(f"{name}@")]
    if not versions:
        hint = suggest(name, [key.partition("@")[0] for key in used])
        raise BadInput("unknown-purpose", f"No version of {name} was declared, so there is none to replace.{hint}")
    if against is None:
        return ([key for key in versions if used[key]] or versions)[-1]
    if (key := f"{name}@{against.removeprefix(f'{name}@')}") not in versions:
        raise BadInput("unknown-version", f"{key} was never declared. The versions are: {', '.join(versions)}.")
    return key
