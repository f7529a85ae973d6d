"""Who cites the records of many subjects, found in one pass and then asked for a few subjects at a time.

`references.py` reads the whole journal for each erasure, which a series of erasures could not afford.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rightful.core.iris import Iri, as_iri
from rightful.graph import turtle
from rightful.journal.entries import Entry, Subject
from rightful.ledger.erasure.partial import Part
from rightful.ledger.erasure.references import References


class _Citation(NamedTuple):
    record: Iri
    subject: int
    """The key of the subject whose entry cites the record."""
    transaction: str
    """That entry's."""


class Citations:
    """The citations of some subjects' records.

    Args:
        whole: The keys of the subjects that go whole, if they go at all.
        in_part: The keys of those that may lose only some entries, so that their own citations matter too.
    """

    def __init__(self, *, whole: set[int], in_part: set[int]) -> None:
        self._whole = whole
        self._in_part = in_part
        self._subject_by_transaction: dict[str, int] = {}
        self._by_cited_subject: defaultdict[int, list[_Citation]] = defaultdict(list)
        self._gone_subjects: set[int] = set()
        self._gone_transactions: set[str] = set()

    def read(self, entries: Iterable[Entry]) -> None:
        """Take in the journal's next entries."""
        for entry in entries:
            key = entry.header.subject
            transaction = entry.header.transaction
            if key in self._whole or key in self._in_part:
                self._subject_by_transaction[transaction] = key
            for record in map(as_iri, turtle.cited(entry.body.turtle)):
                owner = self._subject_by_transaction.get(record.transaction)
                if owner is not None and (owner != key or key in self._in_part):
                    self._by_cited_subject[owner].append(_Citation(record, subject=key, transaction=transaction))

    def take(self, *, subjects: Sequence[Subject], parts: Sequence[Part]) -> References:
        """Find what stays and cites these subjects and parts. From now on they count as gone."""
        self._gone_subjects.update(subject.key for subject in subjects)
        citations = [citation for subject in subjects for citation in self._by_cited_subject[subject.key]]
        for part in parts:
            self._gone_transactions.update(part.versions)
            of_subject = self._by_cited_subject[part.subject.key]
            citations += [citation for citation in of_subject if citation.record.transaction in part.versions]

        references = References()
        citing_entries = set()
        for citation in citations:
            if citation.subject not in self._gone_subjects and citation.transaction not in self._gone_transactions:
                references.cited.add(citation.record)
                citing_entries.add((citation.subject, citation.transaction))
        references.citing.update(subject for subject, _ in citing_entries)
        return references
