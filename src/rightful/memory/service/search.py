"""Finding a branch's topics by their words. A match gives no leave to apply a claim: its scope and its grounds do."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import apsw

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.modules import SEARCH_INDEX_FILE
from rightful.core.progress import Progress
from rightful.journal.journal import Journal
from rightful.ledger.session import Session
from rightful.memory import records
from rightful.memory.branches import Branch
from rightful.memory.results import Belief, MemorySearch, MemorySearchHit
from rightful.memory.service.beliefs import describe_belief
from rightful.memory.service.search_index import ClaimKey, SearchIndex, open_index

MAX_WORDS = 32
MAX_CHARACTERS = 4096
MAX_MATCHES = 20_000


class _Query(NamedTuple):
    words: list[str]
    scope: str | None
    limit: int


def search(
    session: Session, branch_name: str, text: str, *, scope: str | None, limit: int, progress: Progress | None
) -> MemorySearch:
    """Bring the search index up to date, which writes only to that file, and search it."""
    query = _Query(words=_words_of(text), scope=scope, limit=limit)
    index_file = session.journal().location.folder / SEARCH_INDEX_FILE
    if limit < 1:
        raise BadInput("bad-limit", "The limit is at least 1.")
    # An unknown branch is reported now, as bringing the index up to date may take long.
    Branch(session.view(), branch_name)
    try:
        try:
            return _search_once(session, branch_name, query, progress=progress)
        except (apsw.CorruptError, apsw.NotADBError):
            # The index holds nothing of its own, so a damaged one is made again.
            index_file.unlink(missing_ok=True)
            return _search_once(session, branch_name, query, progress=progress)
    except (apsw.Error, OSError) as error:
        message = f"The search index {index_file} failed: {error}. It is safe to delete."
        raise StorageFailure("search-index", message) from error


def _words_of(text: str) -> list[str]:
    """Split a search into its distinct words. One with no letter or digit could match nothing, and is dropped."""
    plain = text.encode(errors="replace").decode().replace("\0", " ")
    words = [word for word in dict.fromkeys(plain.split()) if any(map(str.isalnum, word))]
    if not 0 < len(words) <= MAX_WORDS or len(text) > MAX_CHARACTERS:
        message = f"Search for 1 to {MAX_WORDS} words, of {MAX_CHARACTERS:,} characters in all at most."
        raise BadInput("bad-search", message)
    return words


def _search_once(session: Session, branch_name: str, query: _Query, *, progress: Progress | None) -> MemorySearch:
    journal = session.journal()
    with open_index(journal) as index:
        index.catch_up(progress)
        with journal.reading():
            branch = Branch(session.view(), branch_name)
            matches = _matches(journal, index, branch, words=query.words)
            keys, complete = _distinct_keys(branch, matches, query)
            hits = []
            for topic, scope in keys:
                if record := branch.current(records.Belief, topic, scope):
                    hits.append(_hit(describe_belief(branch, record), query.scope))
    return MemorySearch(hits, complete)


def _matches(journal: Journal, index: SearchIndex, branch: Branch, *, words: list[str]) -> Iterator[ClaimKey]:
    """Yield the key of each matching claim in a branch's history: first those that match in their topic or scope."""
    for in_text in (False, True):
        for subject, until in branch.lineage:
            last = journal.entry_by_version(branch.view.subject(subject).key, until)
            assert last
            matches = index.matches(words, in_text=in_text, subject_key=last.header.subject, until=last.position)
            if in_text:
                yield from matches
            else:
                # The second pass finds these again, so a much-revised topic may not use up the whole bound.
                yield from islice(matches, MAX_MATCHES // 4)


def _distinct_keys(branch: Branch, matches: Iterator[ClaimKey], query: _Query) -> tuple[list[ClaimKey], bool]:
    """Return the first distinct keys up to the limit, and whether those are all that there are."""
    found: dict[ClaimKey, None] = {}
    match_count = 0
    for topic, scope in islice(matches, MAX_MATCHES):
        match_count += 1
        if (topic, scope) in found:
            continue
        # A topic's claim in the scope that was asked about comes first, even if its own words do not match.
        if query.scope is not None and branch.current(records.Belief, topic, query.scope):
            found[topic, query.scope] = None
        found[topic, scope] = None
        if len(found) > query.limit:
            break
    complete = len(found) <= query.limit and match_count < MAX_MATCHES
    return list(found)[: query.limit], complete


def _hit(claim: Belief, wanted_scope: str | None) -> MemorySearchHit:
    if wanted_scope is not None and claim.scope != wanted_scope:
        return MemorySearchHit(claim, "other-scope")
    return MemorySearchHit(claim, claim.application)
