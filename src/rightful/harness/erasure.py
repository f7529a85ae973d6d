"""What can be erased of the harness: a conversation, or a recorded transcript."""

import json
from collections.abc import Collection, Mapping

from rightful.core.errors import BadInput
from rightful.harness.recording import RUNS, SENT
from rightful.harness.turns import CONVERSATION
from rightful.journal.journal import Journal
from rightful.ledger.erasure.targets import Erasable
from rightful.ledger.ids import locate
from rightful.ledger.view import View

_TRANSCRIPTS = (RUNS, SENT)


class _ConversationsAndTranscripts(Erasable):
    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the conversation or the transcript that a subject holds."""
        if not subject.startswith((CONVERSATION, *_TRANSCRIPTS)):
            return {}
        return {subject: [subject.partition("/")[2]]}

    def titles_by_alias(self, journal: Journal, name: str) -> set[str]:
        """Find transcripts by the name in their log, or by an id. Their subjects are digests, which nobody knows."""
        return _transcripts_named(journal, name) | _transcripts_with_id(journal, name)


ERASABLE: Erasable = _ConversationsAndTranscripts()


def _transcripts_named(journal: Journal, name: str) -> set[str]:
    subjects = set()
    for prefix in _TRANSCRIPTS:
        for subject in journal.subjects(prefix):
            entry = journal.entry(subject.head)
            if entry is None:
                continue
            # A stored command is its kind, its subject and then its content.
            content = json.loads(entry.body.content)[2]
            if content.get("name") == name:
                subjects.add(subject.name)
    return subjects


def _transcripts_with_id(journal: Journal, id: str) -> set[str]:
    try:
        records = locate(journal, id)[0]
    except BadInput:
        return set()
    view = View(journal)
    subjects = {view.subject_of(record.iri) for record in records}
    return {subject for subject in subjects if subject.startswith(_TRANSCRIPTS)}
