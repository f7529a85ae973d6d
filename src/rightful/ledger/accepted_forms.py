"""SHACL on a batch, in which the engine sees each form of entry once.

This is a cache of the engine's acceptances. A refusal is never kept, and every finding is the engine's own.

The acceptances, and what was derived from the shapes, outlast the process in a file beside the journal. So a process
that writes only known forms imports no engine. Each line of the file carries a digest that covers the shapes, the
engine and the code that prepares them. A line that is damaged, or is of another version, therefore matches nothing.
"""

import os
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rightful.core import resources
from rightful.core.errors import BadInput
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.modules import MODULES
from rightful.graph.forms.form import Form, form_of
from rightful.graph.forms.observations import from_json
from rightful.graph.forms.outlines import Outline
from rightful.graph.forms.plans import Plan, make_plan
from rightful.journal.entries import Draft

if TYPE_CHECKING:
    from rightful.graph.shacl.findings import Violation
    from rightful.graph.turtle import EntryBody

_MOST_FORMS = 4096
_MOST_PLANS = 512
_MOST_BYTES = 512 * 1024
_DIGEST_DIGITS = 32
_PACKAGE = Path(__file__).parents[1]
_CODE = (
    "graph/forms/*.py",
    "graph/shacl/*.py",
    "graph/turtle.py",
    "core/literals.py",
    "core/vocabulary.py",
    "ledger/accepted_forms.py",
)
_ENGINES = ("shacl", "pyshacl", "pyoxigraph")
_RELEASES = tuple(f"{name}-" for name in (*_ENGINES, "rdflib"))
_MODULE_PREFIXES = list(dict.fromkeys(module.prefix for module in MODULES if module.name != "core"))

_accepted_in_this_process: set[Hashable] = set()
"""The digests of forms that the engine has accepted here, for any store. None comes from a file."""


class AcceptedForms:
    """The forms that the engine has accepted under our own shapes, for one store."""

    def __init__(self, folder: Path | None) -> None:
        """Start with what is kept in a store's folder. With no folder, nothing outlasts this object."""
        self._file = _File(folder)
        self._plans: dict[Outline, Plan | None] = {}
        self._accepted: set[Hashable] = set()
        self._observations_without: dict[tuple[str, ...], str] = {}

    def require_valid(self, drafts: Sequence[Draft]) -> None:
        """Raise BadInput if a record of these drafts breaks a shape."""
        violations = self.check([(draft.header.transaction, draft.body.turtle) for draft in drafts])
        if violations:
            first = violations[0]
            message = f"Nothing was written, because a record breaks {first.shape}: {first.message}"
            raise BadInput("shape-violation", message, violations=violations)

    def check(self, bodies: Sequence["EntryBody"]) -> list["Violation"]:
        """Find what stops these entries from being committed, as `check_commit` does.

        A batch passes if each entry passes alone, and none cites a record that another of them should have and lacks.
        """
        formless = []
        minted: dict[str, Collection[str]] = {}
        cited: set[str] = set()
        for entry in bodies:
            form = form_of(*entry, self._plan_of)
            if form is None:
                formless.append(entry)
                continue
            if form.key not in self._accepted and not self._learn(form, entry):
                return _ask_engine(bodies)
            minted[entry[0]] = form.minted
            cited.update(form.cited)

        if formless:
            if len(formless) == len(bodies) or _ask_engine(formless):
                return _ask_engine(bodies)
            _add_names(formless, minted=minted, cited=cited)
        if len(bodies) > 1 and _cites_what_it_lacks(minted, cited):
            return _ask_engine(bodies)
        return []

    def form_of(self, transaction: str, body: str) -> Form | None:
        """Give an entry's form under our own shapes, if it has one."""
        return form_of(transaction, body, self._plan_of)

    def _plan_of(self, outline: Outline) -> Plan | None:
        if outline not in self._plans:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            self._plans[outline] = _shared_plan(outline, self._observations(outline.text))
        return self._plans[outline]

    def _learn(self, form: Form, entry: "EntryBody") -> bool:
        """Say whether a form that is new to this object is accepted, and if so keep it, in the file too."""
        digest = _digest(repr(form.key))
        if digest not in self._file.text:
            if digest not in _accepted_in_this_process and _ask_engine([entry]):
                return False
            _remember(_accepted_in_this_process, digest)
            self._file.add(digest)
        _remember(self._accepted, form.key)
        return True

    def _observations(self, outline: str) -> str:
        """Give the observations of the shapes of the modules that have records in an outline."""
        unused = tuple(prefix for prefix in _MODULE_PREFIXES if f"> a {prefix}:" not in outline)
        if unused not in self._observations_without:
            self._observations_without[unused] = self._read_or_derive(unused)
        return self._observations_without[unused]

    def _read_or_derive(self, unused: tuple[str, ...]) -> str:
        """Find the line `NAME DIGEST JSON` that has some observations, or else add it. Return the JSON."""
        name = _digest(repr(unused))
        for rest in self._file.text.split(f"\n{name} ")[1:]:
            digest, _, text = rest.partition("\n")[0].partition(" ")
            if digest == _digest(name + text):
                return text

        from rightful.graph.shacl.commit_check import our_local_shapes

        text = our_local_shapes(*unused).observations
        self._file.add(f"{name} {_digest(name + text)} {text}")
        return text


class _File:
    """Lines that only save time. Whatever goes wrong with them is ignored."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / resources.FORMS_FILE if folder else None

    @cached_property
    def text(self) -> str:
        """What the file held when it was first needed."""
        if self._path is not None:
            with suppress(OSError), open(self._path, "rb", opener=_open_private) as stream:
                return stream.read(2 * _MOST_BYTES).decode("latin-1")
        return ""

    def add(self, line: str) -> None:
        """Append a line in one write, so that processes need no lock. A full file starts again."""
        if self._path is not None:
            with suppress(OSError), open(self._path, "ab", buffering=0, opener=_open_private) as stream:
                if stream.tell() > _MOST_BYTES:
                    stream.truncate(0)
                stream.write(f"\n{line}\n".encode())


def _open_private(path: str, flags: int) -> int:
    """Open a file that only its owner may use, without following a link or waiting on a pipe."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0), 0o600)


@lru_cache(maxsize=_MOST_PLANS)
def _shared_plan(outline: Outline, observations: str) -> Plan | None:
    """Make a plan once for all the stores and threads of a process."""
    return make_plan(outline, _parsed(observations))


_parsed = lru_cache(maxsize=16)(from_json)


def _remember(known: set[Hashable], key: Hashable) -> None:
    if len(known) >= _MOST_FORMS:
        known.clear()
    known.add(key)


def _ask_engine(bodies: Sequence["EntryBody"]) -> list["Violation"]:
    from rightful.graph.shacl.commit_check import check_commit

    return check_commit(bodies)


def _add_names(bodies: Sequence["EntryBody"], *, minted: dict[str, Collection[str]], cited: set[str]) -> None:
    """Note what some entries mint and cite, as their forms would have."""
    from rightful.graph import turtle

    for transaction, body in bodies:
        minted[transaction] = turtle.minted_names(body)
        cited.update(iri.removeprefix(SCHEME) for iri in turtle.cited(body))


def _cites_what_it_lacks(minted: dict[str, Collection[str]], cited: set[str]) -> bool:
    """Say whether a batch cites a record of one of its own entries, which that entry does not have."""
    for reference in cited:
        names = minted.get(reference[:TRANSACTION_DIGITS])
        if names is not None and reference[TRANSACTION_DIGITS + 1 :] not in names:
            return True
    return False


def _digest(text: str) -> str:
    return sha256(version() + text.encode()).hexdigest()[:_DIGEST_DIGITS]


@cache
def version() -> bytes:
    """Digest all that a verdict depends on besides the entry. It imports no engine."""
    paths = [*resources.SHAPES.glob("*.ttl"), *resources.ONTOLOGY.glob("*.ttl")]
    for pattern in _CODE:
        paths += _PACKAGE.glob(pattern)
    digest = sha256()
    for path in sorted(paths, key=str):
        digest.update(path.read_bytes())

    origins = [spec.origin for name in _ENGINES if (spec := find_spec(name)) and spec.origin]
    for folder in sorted({Path(origin).parents[1] for origin in origins}):
        # An installed package has a folder such as `shacl-0.3.4.dist-info`. `importlib.metadata` is slow to import.
        releases = [name for name in os.listdir(folder) if name.startswith(_RELEASES)]  # noqa: PTH208
        digest.update(repr(sorted(releases)).encode())
    return digest.digest()
