"""The words by which tools are graded: English and the jargon of computing, never the name of a particular tool."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NOUN_PAIRS = re.compile(r"\b(pull|merge) (requests?)\b")


def words(text: str) -> list[str]:
    """In snake, kebab, camel or any other case. A compound noun is one word."""
    spaced = " ".join(_WORD.findall(text)).lower().replace("java script", "javascript")
    return _NOUN_PAIRS.sub(r"\1\2", spaced).split()


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


READS = _set("get fetch retrieve describe inspect lookup find grep glob ls cat")
"""Verbs of reading that are no nouns."""
READS_OR_NOUNS = _set("list read search view show query check count browse preview compare")
COMPUTES = _set("calculate think")
REPORTS = _set(
    "info information details status stats statistics history summary metadata version versions log logs metrics diff"
)
"""Nouns that name what is returned."""

WRITES = _set(
    """
    abort accept acknowledge activate add adjust allocate alter amend append apply approve assign associate attach
    authorize ban bind buy cancel cleanup clear click clone close configure confirm connect convert create deactivate
    deallocate decline decrement delete deploy deregister destroy detach disable disassociate discard disconnect
    dismiss drag drop edit editor empty enable enqueue enroll erase evict expire finalize finish flush
    forget generate ignore import increment ingest init initialize initiate insert install invalidate kick kill launch
    leave login logout make manage mark migrate mkdir modify move mutate mute mv notify overwrite pause pay persist pop
    populate prepare prepend press provision prune publish purge push put reactivate rebase reboot rebuild redeem redo
    refresh regenerate register reindex reject reload remember remove rename renew reopen reorder replace reprioritize
    rerun reschedule reserve reset resize resolve restart restore resume retry revert revoke rewrite rm rmdir rollback
    rotate save sell send set setup shuffle shutdown sign snooze spawn start stop submit subscribe suspend swap switch
    sync terminate toggle touch truncate undo update upgrade upload upsert vacuum wipe withdraw write
    """
)
WRITES_OR_NOUNS = _set(
    """
    archive backup block book bookmark build bump capture change charge checkout claim comment commit complete copy
    deposit dispatch duplicate escalate exchange export favorite fill fix flag follow fork format grant hide index
    invite join label like link lock log merge mint mount order patch pin place play post process promote pull purchase
    queue react record refund release repair reply request return review scale schedule share stage star stash
    store tag trade transfer transition trash trigger tweet type vote watch
    """
)
"""They write where they are verbs: `commit_files`, but not `get_commit`."""
EVENTS = _set("update edit set sync deploy upload import install upgrade login setup start close push editor")
"""Verbs of writing that may also end a compound noun: `get_status_update`."""
CHANGES = WRITES | WRITES_OR_NOUNS
JOINS = _set("and or then n")

RUNS = _set("run execute execution invoke call")
SHELLS = _set("bash shell sh zsh powershell pwsh cmd terminal ssh exec stdin eval evaluate repl interpreter")
LANGUAGES = _set("python py javascript js typescript node ruby lua applescript osascript jupyter computer")
PROGRAMS = _set("command commands code script scripts program snippet cell notebook test tests cli process")
QUERY_LANGUAGES = _set("sql cypher sparql graphql gremlin")
AGENTS = _set("agent agents subagent subagents assistant copilot")
IDENTIFIERS = _set("id ids name names number type dialect version uuid sha key")

NETWORK = _set(
    """
    web http https url urls uri internet online remote api endpoint website webpage browser crawl scrape fetch download
    upload email mail sms webhook cloud publish send host hostname
    """
)
STARTS = _set("run execute invoke rerun spawn launch start restart reboot deploy dispatch schedule trigger")
INSTALLS = _set("install uninstall upgrade env environment")
CAPABILITIES = _set(
    "tool tools plugin plugins skill skills credential credentials permission permissions role roles webhook token"
)
CONTROLLER = _set("memory memories remember instructions")

SELECTORS = _set("method action actions operation operations op command subcommand verb mode")
"""Parameters that choose what a tool does."""
PAYLOADS = _set("body content contents payload data patch updates confirm force")
