"""Choosing among conversations. What is cheap to test is tested first, and only what was asked for is read."""

import json
import unicodedata
from dataclasses import dataclass
from datetime import datetime

from rightful.gate.timelines.families import Family
from rightful.gate.timelines.summaries import Summarizer


@dataclass(frozen=True, kw_only=True)
class Filter:
    """What a conversation, or any of its sub-agents, must have. `Conversations.list` describes each field."""

    search: str
    principal: str | None
    since: datetime | None
    until: datetime | None
    denied: bool
    waiting: bool
    erased: bool

    def passes(self, family: Family, summarizer: Summarizer) -> bool:
        """Say whether a conversation has all that is asked for."""
        if family.erased != self.erased:
            return False
        if family.erased:
            # Nothing is known of it, so it has nothing that could be asked for.
            return not any([self.search.strip(), self.principal, self.since, self.until, self.denied, self.waiting])
        if self.waiting and not summarizer.waiting(family):
            return False
        if not self._has_words(family, summarizer) or not self._is_in_period(family, summarizer):
            return False
        if self.denied and not any(counts.denials for counts in summarizer.counts(family)):
            return False
        return not self.principal or any(self.principal in summarizer.principals(member) for member in family.members())

    def _has_words(self, family: Family, summarizer: Summarizer) -> bool:
        names = _comparable("\n".join(member.name for member in family.members()))
        lacking = [word for word in _comparable(self.search).split() if word not in names]
        if not lacking:
            return True
        texts = [summarizer.title(family) or ""]
        for value in summarizer.session(family).values():
            texts.append(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        others = _comparable("\n".join(texts))
        return all(word in others for word in lacking)

    def _is_in_period(self, family: Family, summarizer: Summarizer) -> bool:
        if self.since is None and self.until is None:
            return True
        last = summarizer.last(family)
        if last is None or (self.since and last < self.since):
            return False
        return self.until is None or last < self.until


def _comparable(text: str) -> str:
    """Write a text so that neither its case nor the way in which its accents are encoded counts."""
    return unicodedata.normalize("NFKC", text).casefold()
