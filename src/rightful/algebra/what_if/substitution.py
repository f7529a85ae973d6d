"""A history with another version of one purpose in it.

The new version runs under the number of the one that it replaces. So rows, arrows and requests find it unchanged, and
it cannot collide with a version that the history also holds.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rightful.algebra import registry
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import terms_of
from rightful.algebra.what_if.loads import loads_needed_early, with_prefixes_of
from rightful.algebra.what_if.steps import CommandStep, LoadStep, Step, command_step
from rightful.core.errors import BadInput, suggest
from rightful.ledger.command import Command
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build


class Substitution:
    """Reads a history to find what must change, and then again to change it."""

    def __init__(self, read_history: Callable[[], Iterable[Step]], purpose: Purpose, against: str | None) -> None:
        """Choose the version that `purpose` replaces, and find what its file says of entities that is news."""
        listed = registry.listed_entities(purpose)
        survey = _Survey(subjects={command.subject for command in listed})
        for step in read_history():
            survey.note(step)

        self.replaced = _choose_version(survey.was_fed, name=purpose.name, against=against)
        """The version that gives way, as NAME@VERSION."""
        self._purpose = replace(purpose, version=self.replaced.partition("@")[2])
        self._read_history = read_history
        self._early_loads: list[LoadStep] = []
        if any(terms_of(purpose)):
            declaration = survey.declarations[self.replaced]
            stored = build(Purpose, dict(declaration["content"]), Source(self.replaced, {}))
            self._purpose = with_prefixes_of(read_history(), self._purpose, stored=stored.namespaces)
            self._early_loads = loads_needed_early(read_history(), self._purpose, declared_at=declaration["position"])
        self._amendments: list[Command] = []
        for command in listed:
            news = survey.news_in(command)
            if news:
                self._amendments += self._registrations_needed_by(news)
                self._amendments.append(news)

    def _registrations_needed_by(self, command: Command) -> list[Command]:
        """Register the file's entities that a command refers to, since the history may do so only later."""
        names = [value for term, value in _facts_of(command).items() if term.startswith(registry.RELATIONSHIP)]
        if "entity" in command.content:
            names.append(command.content["entity"])
        return [registry.registration(name) for name in names if name in self._purpose.entities]

    def steps(self) -> Iterator[Step]:
        """Yield the changed history.

        What is new in the file's `entities` holds from the first row after the purpose was declared. A load that
        the purpose could not have been declared without holds from the declaration.
        """
        due: list[Command] = []
        amended: set[tuple[str, str]] = set()
        early_positions = {load["name"]: load["position"] for load in self._early_loads}
        overtaken: dict[str, int] = {}
        moved = set(early_positions.values())
        if moved:
            yield from (
                step for step in self._read_history() if step["step"] == "triples" and step["position"] in moved
            )
        for step in self._read_history():
            if step["step"] == "triples" and step["position"] in moved:
                continue
            if step["step"] == "load" and step["position"] <= overtaken.get(step["name"], 0):
                continue
            if step["step"] == "declare" and step["subject"] == registry.PURPOSES + self.replaced:
                yield from self._early_loads
                overtaken = early_positions
                step = _with_content(step, registry.declaration(self._purpose).content)
                due = self._amendments
            elif step["step"] == "register" and step["content"].get("from_file"):
                step = _without_facts(step, amended)
            elif step["step"] == "row" and due:
                for command in due:
                    amendment = command_step(step["position"], command)
                    assert amendment, "a command about an entity is a step"
                    yield amendment
                    amended.update((command.subject, term) for term in _facts_of(command))
                due = []
            yield step


class _Survey:
    """What a substitution needs to know of a history."""

    def __init__(self, subjects: set[str]) -> None:
        """Start a survey. `subjects` are those of the identifiers that the new file lists."""
        self.was_fed: dict[str, bool] = {}
        """For each version of a purpose, in the order of their declaration, whether a row or an arrow led to it."""
        self.declarations: dict[str, CommandStep] = {}
        self._subjects = subjects
        self._filed: dict[str, dict[str, Any]] = {}
        """For each of those subjects that the history has, the facts that files last gave it."""

    def note(self, step: Step) -> None:
        """Take account of the history's next step."""
        if step["step"] == "declare":
            key = step["subject"].removeprefix(registry.PURPOSES)
            self.was_fed[key] = False
            self.declarations[key] = step
        elif step["step"] == "row":
            self.was_fed[step["purpose"]] = True
        elif step["step"] == "declare-arrow":
            self.was_fed[step["content"]["arrow"]["to"]] = True
        elif (step["step"] == "register" or step["step"] == "identify") and step["subject"] in self._subjects:
            filed = self._filed.setdefault(step["subject"], {})
            if step["content"].get("from_file"):
                filed.update(step["content"]["facts"])

    def news_in(self, command: Command) -> Command | None:
        """Cut one of the new file's commands down to what no file has told the store. Return None if none is left."""
        filed = self._filed.get(command.subject)
        if filed is None:
            return command
        facts = {term: value for term, value in _facts_of(command).items() if filed.get(term) != value}
        if not facts:
            return None
        return replace(command, content={**command.content, "facts": facts})


def _facts_of(command: Command) -> Mapping[str, Any]:
    """Return a registration's facts. An identification has none."""
    facts: Mapping[str, Any] = command.content.get("facts", {})
    return facts


def _with_content(step: CommandStep, content: Mapping[str, Any]) -> CommandStep:
    changed = step.copy()
    changed["content"] = content
    return changed


def _without_facts(step: CommandStep, amended: set[tuple[str, str]]) -> CommandStep:
    """Keep an old file's registration from undoing what the new file says. `amended` has subjects and terms."""
    facts = step["content"]["facts"]
    kept = {term: value for term, value in facts.items() if (step["subject"], term) not in amended}
    return _with_content(step, {"from_file": True, "facts": kept})


def _choose_version(was_fed: Mapping[str, bool], *, name: str, against: str | None) -> str:
    """Return the version to replace: `against`, or else the latest that was fed, or else the latest."""
    versions = [key for key in was_fed if key.startswith(f"{name}@")]
    if not versions:
        hint = suggest(name, [key.partition("@")[0] for key in was_fed])
        raise BadInput("unknown-purpose", f"No version of {name} was declared, so there is none to replace.{hint}")
    if against is None:
        fed_versions = [key for key in versions if was_fed[key]]
        return (fed_versions or versions)[-1]

    version = against.removeprefix(f"{name}@")
    chosen = f"{name}@{version}"
    if chosen not in versions:
        raise BadInput("unknown-version", f"{chosen} was never declared. The versions are: {', '.join(versions)}.")
    return chosen
