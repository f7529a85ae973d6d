"""Recorded runs: a report on them, which needs no store, and their import."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from rightful.connectors.transcripts.items import Transcript
from rightful.connectors.transcripts.reader import read_transcripts
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.harness.recording import exact_subject, recording
from rightful.harness.runs import APPROVALS, Report, report
from rightful.harness.settings.loader import load_setup
from rightful.ledger.session import Session

_BATCH = 16


@dataclass(frozen=True)
class ImportedRun:
    """`record` is the run's IRI. Unless the run is `new`, it was in the store already and nothing was added."""

    name: str
    source: str
    record: str
    new: bool
    calls: int
    breaks: int


def paths(files: File | Iterable[File]) -> list[Path]:
    return [Path(each) for each in (files if isinstance(files, Iterable) and not isinstance(files, str) else [files])]


def read_runs(files: list[Path], progress: Progress | None = None) -> list[tuple[str, Transcript]]:
    """Each run with the name of its file. A file that is given twice is read once."""
    if not files:
        raise BadInput("bad-files", "Give one file of recorded runs, or more.")
    distinct, runs = {each.resolve(): each for each in files}, []
    for done, path in enumerate(distinct.values(), 1):
        runs += [(str(path), each) for each in read_transcripts(path)]
        if progress:
            progress(done, len(distinct))
    return runs


class Runs:
    _session: Session

    @staticmethod
    def report(
        *files: File, setup: File | Iterable[File] = (), approvals: int = APPROVALS, progress: Progress | None = None
    ) -> Report:
        """What the runs in these files did. `setup` is what `audit` takes, and `approvals` how many suggest a rule."""
        if approvals < 1:
            raise BadInput("bad-approvals", "A suggested rule needs 1 approval or more.")
        configured = load_setup(given) if (given := paths(setup)) else None
        return report(read_runs(paths(files), progress), configured, approvals)

    def import_runs(self, *files: File, keep_text: bool = False, progress: Progress | None = None) -> list[ImportedRun]:
        """Store the runs in these files as PROV-O. Nothing is written unless every file can be read.

        Of messages, arguments and results, only sizes and digests are stored, unless `keep_text` is given.
        Credentials are taken out either way.
        """
        runs, imported = read_runs(paths(files), progress), []
        writer, now = self._session.writer(create=True), self._session.now()
        for start in range(0, len(runs), _BATCH):
            batch = runs[start : start + _BATCH]
            commands = []
            for _, transcript in batch:
                command = recording(transcript, now, keep_text=keep_text)
                earlier = exact_subject(transcript)
                if writer.view().state(earlier):
                    command = replace(command, subject=earlier)
                commands.append(command)
            receipts = writer.submit(commands)
            for (source, transcript), receipt in zip(batch, receipts, strict=True):
                content, record = receipt.command.content, writer.view().state(receipt.command.subject)["run"]
                counts = sum(1 for each in content["exchanges"] if each["call"]), len(content["breaks"])
                imported.append(ImportedRun(transcript.name, source, record, receipt.status == "committed", *counts))
            if progress:
                progress(len(imported), len(runs))
        return imported
