"""Handing a branch to another store, and checks that say whether their files are still as they were."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.graph.files import spare_journal
from rightful.ledger import signing
from rightful.ledger.command import Command, received_at
from rightful.ledger.session import user
from rightful.memory import checks
from rightful.memory.branches import MEMORY, Branch
from rightful.memory.handoff import export as parcels
from rightful.memory.handoff import file as handoff_file
from rightful.memory.handoff import importer as arrivals
from rightful.memory.handoff.file import LIMIT, UNPACKED_LIMIT
from rightful.memory.operations import Inadmissible
from rightful.memory.results import (
    FileRecheck,
    FileState,
    Handoff,
    OperationResult,
)
from rightful.memory.service.recording import Recording
from rightful.memory.transitions import STEWARD
from rightful.memory.validity import withdrawal_on


@contextmanager
def _using(file: File) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput("bad-file", f"{file} cannot be used: {error.strerror or error}.") from None


def _limits(*limits: int) -> None:
    if not all(0 < limit < 1 << 40 for limit in limits):
        raise BadInput("bad-limit", "A limit is a number of bytes, from 1 to under a terabyte.")


def _digest(root: Path, name: str) -> str:
    path = Path(os.path.realpath(root / name, strict=True))
    if not (path.is_relative_to(root) and path.is_file()):
        raise OSError(f"it is not a regular file inside {root}")
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Handing(Recording):
    def export(self, file: File, *, limit: int = LIMIT, unpacked_limit: int = UNPACKED_LIMIT) -> Handoff:
        """Write this branch, what it inherits and the withdrawals that bind it to one file: all of it, or no file."""
        _limits(limit, unpacked_limit)
        journal, path = self._session.journal(), Path(file)
        spare_journal(path)
        with journal.reading():
            branch = self._branch()

            def records_at(subject: str, version: int) -> list[Record]:
                entry = journal.entry_by_version(branch.view.subject(subject).key, version)
                assert entry
                return turtle.read(entry.header.transaction, entry.body.turtle)

            data, digest = handoff_file.encode(self.name, parcels.pack(branch, records_at), limit, unpacked_limit)
        with _using(file), TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "handoff")
            draft.touch(mode=0o600)
            draft.write_bytes(data)
            draft.replace(path)
        return Handoff(str(file), self.name, branch.version, len(data), digest)

    def import_(
        self,
        file: File,
        *,
        sha256: str | None = None,
        limit: int = LIMIT,
        unpacked_limit: int = UNPACKED_LIMIT,
        by: str | None = None,
        key: File | None = None,
    ) -> OperationResult:
        """Start this actor from a handoff, on a steward's signature. The ids are the branches made, the sent one last.

        `sha256` is the hash that the sender reported. Without it, the file is only checked against itself.
        """
        _limits(limit, unpacked_limit)
        actor, _, own = self.name.partition("/")
        if own != "main":
            raise BadInput("bad-branch", f"Name only the actor, {actor}. Its branches are named by the file.")
        data = bytearray()
        with _using(file), Path(file).open("rb") as stream:
            while chunk := stream.read(1 << 16):
                data += chunk
                if len(data) > limit:
                    raise handoff_file.too_large("takes", limit, "--limit")
        source, steps, digest = handoff_file.decode(bytes(data), sha256, unpacked_limit)
        private, writer = self._session.signing_key(user(by), STEWARD, key), self._session.writer()
        receipt, names, commands = received_at(self._session.now()), list[str](), []
        # Under the write lock, no retraction can commit between looking for it and importing.
        with writer.journal.writing():
            view = writer.view()
            if (known := view.state(MEMORY + self.name).get("handoff")) and view.record(known)[
                "mem:fileHash"
            ] == digest:
                return OperationResult("duplicate", list(dict.fromkeys(f"{actor}/{step['branch']}" for step in steps)))
            self._keep_retractions(steps)
            for step in steps:
                name = f"{actor}/{step['branch']}"
                opens = names[-1:] != [name]
                place = {"opens": opens, "parent": names[-1] if opens and names else None}
                names += [name] * opens
                content = {"records": step["records"], "sha256": digest, "from": source, "by": user(by), **place}
                commands.append(
                    signing.signed(Command("memory-import", MEMORY + name, content, None, receipt), private)
                )
            try:
                writer.submit(commands)
            except Inadmissible as refused:
                return OperationResult(refused.code, [], refused.message)
            except (KeyError, TypeError):
                raise arrivals.malformed("a record lacks a property, or has one of the wrong kind") from None
        return OperationResult("recorded", names)

    def _keep_retractions(self, steps: list[parcels.Step]) -> None:
        """An old file does not bring back what this store has retracted, as an original or as an earlier copy."""
        journal, view = self._session.journal(), self._session.view()
        earlier = [view.subject_of(iri) for iri in journal.listed("Handoff")]
        actor = steps[0]["records"][0]["origin"]
        related = [
            subject
            for subject in earlier
            if view.record(Branch(view, subject.removeprefix(MEMORY)).record["mem:actor"]).get("mem:origin") == actor
        ]
        for item in (item for step in steps for item in step["records"] if not item["withdrawn"]):
            origin = Iri(item["origin"])
            entry = journal.entry(origin.transaction)
            here = view.records(filter(None, (arrivals.copy_of(view, subject, origin) for subject in related)))
            if entry:  # What was erased here comes back as withdrawn.
                here += filter(None, [view.record(origin) if entry.erased else turtle.find(origin, entry.body.turtle)])
            retractions = (parcels.retraction_of(view, record) for record in here)
            item["withdrawn"] = parcels.stamped(next(filter(None, retractions), None))

    def check(self, text: str, files: Iterable[File], *, root: File = ".", **fields: str | None) -> OperationResult:
        """Record an observation that holds for these files as they are now. Their paths are kept relative to `root`."""
        base, lines = Path(root).resolve(), set()
        for file in [files] if isinstance(files, str | os.PathLike) else files:
            with _using(file):
                name = Path(os.path.relpath(base / file, base)).as_posix()
                lines.add(f"{_digest(base, name)}  {name}")
        return self.event("check", text, files=sorted(lines, key=lambda line: line[64:]), **fields)

    def recheck(self, id: str, *, root: File = ".") -> FileRecheck:
        """Which files of a check have changed since. Nothing is written: `retire` withdraws a check that is spent."""
        record, base, states = self.record(id), Path(root).resolve(), dict[str, FileState]()
        if not record.get("mem:fileDigest"):
            raise BadInput("not-a-check", f"{id!r} names no files. Record a check with `rightful memory check`.")
        for name, digest in checks.digests(record.all("mem:fileDigest")).items():
            try:
                states[name] = "unchanged" if _digest(base, name) == digest else "changed"
            except OSError as error:
                states[name] = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
        withdrawal = withdrawal_on(self._branch(), record.iri)
        return FileRecheck(id, states, withdrawal["core:description"] if withdrawal else None)
