"""Search finds candidate topics by their words. A match gives no leave to apply a claim: scope and withdrawal do."""

from collections.abc import Iterator
from itertools import islice

import apsw

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.modules import SEARCH_INDEX_FILE
from rightful.core.progress import Progress
from rightful.memory.branches import Branch
from rightful.memory.results import (
    MemorySearch,
    MemorySearchHit,
)
from rightful.memory.service.recording import Recording, belief_of
from rightful.memory.service.search_index import SearchIndex, opened

MAX_WORDS = 32
MAX_MATCHES = 20_000


def _words(text: str) -> list[str]:
    plain = text.encode(errors="replace").decode().replace("\0", " ")
    words = list(dict.fromkeys(word for word in plain.split() if any(map(str.isalnum, word))))
    if not 0 < len(words) <= MAX_WORDS or len(text) > 4096:
        raise BadInput("bad-search", f"Search for 1 to {MAX_WORDS} words, of 4,096 characters in all at most.")
    return words


class Searching(Recording):
    def search(
        self, text: str, *, scope: str | None = None, limit: int = 20, progress: Progress | None = None
    ) -> MemorySearch:
        """The current claims where this branch's history has a claim with all these words.

        Matches in a topic or scope come first, then the newest. With `scope`, each topic's claim there is given too.
        """
        words, journal = _words(text), self._session.journal()
        if limit < 1:
            raise BadInput("bad-limit", "The limit is at least 1.")
        self._branch()
        try:
            try:
                return self._search(words, scope, limit, progress)
            except (apsw.CorruptError, apsw.NotADBError):
                (journal.location.folder / SEARCH_INDEX_FILE).unlink(missing_ok=True)
                return self._search(words, scope, limit, progress)
        except (apsw.Error, OSError) as error:
            message = (
                f"The search index {journal.location.folder / SEARCH_INDEX_FILE} failed: {error}. It is safe to delete."
            )
            raise StorageFailure("search-index", message) from error

    def _search(self, words: list[str], scope: str | None, limit: int, progress: Progress | None) -> MemorySearch:
        journal = self._session.journal()
        with opened(journal) as index:
            index.catch_up(progress)
            with journal.reading():
                branch, found, read = self._branch(), dict[tuple[str, str], None](), 0
                for topic, where in islice(self._matches(index, branch, words), MAX_MATCHES):
                    read += 1
                    if (topic, where) in found:
                        continue
                    if scope is not None and branch.latest("mem:Belief", topic, scope):
                        found[topic, scope] = None
                    found[topic, where] = None
                    if len(found) > limit:
                        break
                records = filter(None, (branch.latest("mem:Belief", *key) for key in islice(found, limit)))
                claims = [belief_of(branch, record) for record in records]
        hits = [
            MemorySearchHit(each, each.application if scope in (None, each.scope) else "other-scope") for each in claims
        ]
        return MemorySearch(hits, len(found) <= limit and read < MAX_MATCHES)

    def _matches(self, index: SearchIndex, branch: Branch, words: list[str]) -> Iterator[tuple[str, str]]:
        for columns in ("key", "key text"):
            for subject, until in branch.lineage:
                entry = self._session.journal().entry_by_version(branch.view.subject(subject).key, until)
                assert entry
                matches = index.matches(words, columns, entry.header.subject, entry.position)
                # The second pass finds these again, so a much-revised topic may not use up the whole bound.
                yield from islice(matches, MAX_MATCHES // 4) if columns == "key" else matches
