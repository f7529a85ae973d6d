"""The example `cache-review`: an agent that changes its mind.

The story is in the example's `script.json`. Each step there applies operations, asks for a decision or shows a scene.
Every outcome that is shown is read back from the store.
"""

import json
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

from rightful.connectors.models import ScriptedModel
from rightful.demos.scenes import Scene, enrolled
from rightful.ledger.session import Session
from rightful.memory import slots
from rightful.memory.branches import MEMORY, full_name
from rightful.memory.results import Belief, Dissent, MemoryDecision, OperationResult
from rightful.memory.service import Memory
from rightful.memory.terms import id_of
from rightful.memory.transitions import STEWARD

_ACTOR = "cache-reviewer"
_SIGNER = "cache-review-steward"


def cache_review(session: Session, folder: Path) -> list[Scene]:
    """Write the story in a folder into a store, and return the scenes that it shows."""
    scenes = []
    with enrolled(session, _SIGNER, (STEWARD,)):
        story = _Story(session, folder)
        for step in json.loads(story.read("script.json"))["story"]:
            if step.get("show"):
                scenes.append(story.show(step))
            else:
                story.act(step)
    return scenes


def _unused_actor(session: Session) -> str:
    """Choose a new name for the actor, so that each telling starts from nothing, even in a store that is kept."""
    view = session.view()
    actor = _ACTOR
    number = 1
    while slots.branch_of(view, MEMORY + full_name(actor)):
        number += 1
        actor = f"{_ACTOR}-{number}"
    return actor


class _Story:
    """One telling of the story."""

    def __init__(self, session: Session, folder: Path) -> None:
        self._session = session
        self._folder = folder
        self._actor = _unused_actor(session)
        self._memory = Memory(session, self._actor)
        self._attempts: list[tuple[str, ...]] = []
        """The labelled steps that have not been shown yet, each with its result."""

    def read(self, file: str) -> str:
        """Read one of the example's files, with this telling's actor in the names of branches."""
        text = (self._folder / file).read_text("utf-8")
        return text.replace(f'"{_ACTOR}/', f'"{self._actor}/')

    def act(self, step: Mapping[str, Any]) -> None:
        """Write one step. One that has a label may be refused, and is shown later. Any other must succeed."""
        result = self._carry_out(step)
        if "label" in step:
            self._attempts.append((step["label"], result.status, result.message))
        else:
            assert result.ok, result

    def _carry_out(self, step: Mapping[str, Any]) -> MemoryDecision | OperationResult:
        if step.get("decide"):
            dissent = [Dissent(**fields) for fields in step.get("dissent", ())]
            return self._memory.decide(**step["decide"], model=ScriptedModel(step["reply"]), dissent=dissent)
        if "file" in step:
            lines = self.read(step["file"]).splitlines()
            return self._memory.apply(map(json.loads, lines), by=_SIGNER)
        return self._memory.apply([step["apply"]], by=_SIGNER)

    def show(self, step: Mapping[str, Any]) -> Scene:
        """Make the scene that a step asks for."""
        title = step["title"]
        match step["show"]:
            case "attempts":
                return self._show_attempts(title)
            case "beliefs":
                return self._show_beliefs(title, step["branches"], topic=step.get("topic"))
            case "assessments":
                return self._show_assessments(title, step["criterion"])
            case "paths":
                return self._show_paths(title)
        raise KeyError(step["show"])

    def _show_attempts(self, title: str) -> Scene:
        rows = self._attempts
        self._attempts = []
        return Scene(title=title, columns=("attempt", "result", "why"), rows=rows)

    def _show_beliefs(self, title: str, branches: list[str], *, topic: str | None) -> Scene:
        rows: list[tuple[str, ...]] = []
        for branch in branches:
            memory = Memory(self._session, f"{self._actor}/{branch}")
            for belief in memory.beliefs():
                if topic is None or belief.topic == topic:
                    grounds = self._list_grounds(memory, belief)
                    rows.append((branch, belief.topic, belief.scope, belief.status, belief.application, grounds))
        return Scene(title=title, columns=("branch", "topic", "scope", "status", "application", "grounds"), rows=rows)

    def _list_grounds(self, memory: Memory, belief: Belief) -> str:
        grounds = self._session.view().records(memory.record(belief.id).grounds)
        return ", ".join(sorted(f"{ground.iri.kind.lower()} {id_of(ground)}" for ground in grounds))

    def _show_assessments(self, title: str, criterion: str) -> Scene:
        rows: list[tuple[str, ...]] = []
        for assessment in self._memory.assessments():
            if assessment.criterion == criterion:
                under = f"{criterion} {assessment.version}"
                rows.append((assessment.witness.id, under, assessment.outcome, "; ".join(assessment.shortfalls)))
        return Scene(title=title, columns=("witness", "criterion", "outcome", "because"), rows=rows)

    def _show_paths(self, title: str) -> Scene:
        rows = []
        for path in self._memory.return_paths():
            rows.append(tuple(link or "-" for link in astuple(path)))
        columns = ("effect", "observation", "assessment", "revision", "decision", "missing")
        return Scene(title=title, columns=columns, rows=rows)
