"""The example `cache-review`. Its story is in its files; every outcome shown is read back from the store."""

import json
from collections.abc import Callable, Iterator
from dataclasses import astuple
from itertools import count
from pathlib import Path
from typing import Any

from rightful.connectors.models import ScriptedModel
from rightful.demos.scenes import Scene, enrolled
from rightful.ledger.session import Session
from rightful.memory.branches import MEMORY, full_name
from rightful.memory.results import Dissent
from rightful.memory.service import Memory
from rightful.memory.transitions import STEWARD

_ACTOR, _SIGNER = "cache-reviewer", "cache-review-steward"


class _Story:
    """One telling. Each has an actor of its own, so that it starts from nothing in a store that is kept."""

    def __init__(self, session: Session, folder: Path) -> None:
        view = session.view()
        names = (_ACTOR if n == 1 else f"{_ACTOR}-{n}" for n in count(1))
        self.actor = next(name for name in names if not view.state(MEMORY + full_name(name)).get("branch"))
        self.session, self.folder, self.memory = session, folder, Memory(session, self.actor)
        self.tried: list[tuple[str, ...]] = []

    def read(self, file: str) -> str:
        return (self.folder / file).read_text("utf-8").replace(f'"{_ACTOR}/', f'"{self.actor}/')

    def step(self, step: dict[str, Any]) -> None:
        """One that is labelled may be refused, and is shown. Any other must succeed."""
        if ask := step.get("decide"):
            dissent, model = [Dissent(**each) for each in step.get("dissent", ())], ScriptedModel(step["reply"])
            outcome: Any = self.memory.decide(**ask, model=model, dissent=dissent)
        else:
            lines = map(json.loads, self.read(step["file"]).splitlines()) if "file" in step else [step["apply"]]
            outcome = self.memory.apply(lines, by=_SIGNER)
        assert outcome.ok or "label" in step, outcome
        self.tried += [(step["label"], outcome.status, outcome.message)] if "label" in step else []

    def attempts(self, title: str) -> Scene:
        rows, self.tried = self.tried, []
        return Scene(title, ("attempt", "result", "why"), rows)

    def beliefs(self, title: str, branches: list[str], topic: str | None = None) -> Scene:
        def rows(name: str) -> Iterator[tuple[str, ...]]:
            memory = Memory(self.session, f"{self.actor}/{name}")
            for each in (each for each in memory.beliefs() if topic in (None, each.topic)):
                grounds = self.session.view().records(memory.record(each.id).grounds)
                shown = ", ".join(sorted(f"{ground.iri.kind.lower()} {ground['mem:id']}" for ground in grounds))
                yield name, each.topic, each.scope, each.status, each.application, shown

        columns = ("branch", "topic", "scope", "status", "application", "grounds")
        return Scene(title, columns, [row for name in branches for row in rows(name)])

    def assessments(self, title: str, criterion: str) -> Scene:
        found = [each for each in self.memory.assessments() if each.criterion == criterion]
        rows: list[tuple[str, ...]] = [
            (a.witness.id, f"{a.criterion} {a.version}", a.outcome, "; ".join(a.shortfalls)) for a in found
        ]
        return Scene(title, ("witness", "criterion", "outcome", "because"), rows)

    def paths(self, title: str) -> Scene:
        rows = [tuple(link or "-" for link in astuple(path)) for path in self.memory.return_paths()]
        return Scene(title, ("effect", "observation", "assessment", "revision", "decision", "missing"), rows)


_SHOWS: dict[str, Callable[..., Scene]] = {
    "attempts": _Story.attempts,
    "beliefs": _Story.beliefs,
    "assessments": _Story.assessments,
    "paths": _Story.paths,
}


def cache_review(session: Session, folder: Path) -> list[Scene]:
    scenes = []
    with enrolled(session, _SIGNER, (STEWARD,)):
        story = _Story(session, folder)
        for step in json.loads(story.read("script.json"))["story"]:
            if show := step.pop("show", None):
                scenes.append(_SHOWS[show](story, **step))
            else:
                story.step(step)
    return scenes
