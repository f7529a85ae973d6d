"""What the words of a name say that its tool does. Any verb of writing outranks every verb of reading."""

from typing import Literal, NamedTuple

from rightful.harness.inference import vocabulary as known

READING_VERBS = known.READS | known.READS_OR_NOUNS
_HARMLESS_VERBS = READING_VERBS | known.COMPUTES
_ACTING_VERBS = known.CHANGES | known.RUNS | known.SHELLS


class Act(NamedTuple):
    """What a name says, and the word that says it. A name that is `silent` has no such word."""

    kind: Literal["writes", "doubtful", "reads", "computes", "silent"]
    word: str


def act_of(name: list[str]) -> Act:
    """Work out what a name says, from its words."""
    reading_at = next((index for index, word in enumerate(name) if word in _HARMLESS_VERBS), None)
    doubtful_word = ""
    for index, word in enumerate(name):
        verdict = _judge_word(name, index=index, reading_at=reading_at)
        if verdict == "writes":
            return Act("writes", word)
        if verdict == "doubtful":
            doubtful_word = word
    if doubtful_word:
        return Act("doubtful", doubtful_word)
    if reading_at is None:
        return Act("silent", "")
    verb = name[reading_at]
    if verb in known.COMPUTES:
        return Act("computes", verb)
    return Act("reads", verb)


def is_verb_of(word: str, verbs: frozenset[str]) -> bool:
    """Say whether a word is one of some verbs of change, or undoes any change, as `unlock` does."""
    return word in verbs or (word.startswith("un") and word[2:] in known.CHANGES)


def _judge_word(name: list[str], *, index: int, reading_at: int | None) -> Literal["writes", "doubtful", "harmless"]:
    """Judge one word of a name. `reading_at` is the place of the name's first verb of reading, if it has one."""
    word = name[index]
    previous = name[index - 1] if index > 0 else ""
    joined = previous in known.JOINS
    if joined and is_verb_of(word, _ACTING_VERBS):
        return "writes"
    if is_verb_of(word, known.WRITES):
        if _ends_compound_noun(name, index=index, reading_at=reading_at):
            return "doubtful"
        return "writes"
    before_reading = reading_at is None or index < reading_at
    if word in ("exec", "eval") or (word in known.SHELLS and before_reading):
        return "doubtful"
    if word in known.WRITES_OR_NOUNS or word in known.RUNS:
        return _judge_verb_or_noun(name, index=index, reading_at=reading_at)
    if joined and word not in READING_VERBS:
        return "doubtful"  # A second verb that the vocabulary lacks.
    if previous == "check" and word in ("in", "out", "off"):
        return "doubtful"
    return "harmless"


def _ends_compound_noun(name: list[str], *, index: int, reading_at: int | None) -> bool:
    """Say whether a verb of writing may be the end of what is read, as in `get_status_update`."""
    if reading_at is None:
        return False
    return name[reading_at] in known.READS and index > reading_at + 1 and name[index] in known.EVENTS


def _judge_verb_or_noun(
    name: list[str], *, index: int, reading_at: int | None
) -> Literal["writes", "doubtful", "harmless"]:
    """Judge a word that writes only where it is a verb, such as `commit`."""
    if reading_at is None:
        if name[-1] in known.REPORTS:
            return "doubtful"  # `commit_history`
        return "writes"  # `commit_files`
    if index < reading_at and name[index + 1] in known.JOINS:
        return "writes"  # `commit_and_show`
    if _is_what_is_read(name, index=index, reading_at=reading_at):
        return "harmless"
    return "doubtful"


def _is_what_is_read(name: list[str], *, index: int, reading_at: int) -> bool:
    """Say whether a word is the object of the verb of reading: `get_commit` and `commit_get`, not `list_archive`."""
    verb = name[reading_at]
    if index < reading_at:
        return verb == "get" or (index > 0 and verb in known.READS)
    return index < len(name) - 1 or verb not in ("list", "view", "check")
