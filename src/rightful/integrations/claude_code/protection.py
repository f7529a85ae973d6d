"""What a guarded agent may not touch, whatever the policy says. It sees what a call names, not what a program does."""

# pathlib raises on an unknown ~user, and cannot drop `..` without following links.
# ruff: noqa: PTH111, PTH112, PTH119, PTH121, PTH207

import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import rightful
from rightful.gate.paths import absolute_path, is_path, real_paths
from rightful.gate.patterns import MAX_COMMAND, parts, simple
from rightful.ledger.keys.keyring import keys_home

READERS = ("Read", "Grep", "Glob")
_PROSE = ("content", "old_string", "new_string", "new_source", "pattern", "prompt", "description", "query", "todos")
_SCRIPTS = ("command", "cmd", "script")
_MOVERS = {"rm", "rmdir", "chmod", "chown", "mv"}
_COPIERS = {"cp", "mv", "ln", "install", "rsync"}
_VIEWER = re.compile(r"(cat|head|tail|wc|ls|grep|rightful gate rules) ")
_EXPANDERS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "xargs", "-delete", "-exec", "-execdir"}
_DISCARDED = re.compile(r"(?<=\s)[\d&]?(>\s*/dev/null|>&\d)(?![^\s;&|)])")
_DOCUMENT = re.compile(r"""<<-?\s*(['"])(\w+)\1(.*\n)(?s:.*?)^\t*\2$""", re.M)
_QUOTED = re.compile(r"""\\.|(?<!\S)#.*|('[^']*+'|"(?:[^"\\$`]++|\\.)*+")|"(?:[^"\\]++|\\.)*+\"""")
_SETTINGS = re.compile(r"/\.claude(/settings[^/]*\.json)?$|/managed-settings\.(json$|d(/|$))", re.I)
_KEYS = "the signers' private keys"
# The client may start the hook with another XDG_CONFIG_HOME than the one that the person has in their shell.
_ANY_KEYS = re.compile(r"/\.config/rightful(/keys)?$|/rightful/keys/[0-9a-f]{32}(/|$)", re.I)
_PROGRAM = re.compile(r"(.*[/=]|-\w*m)?rightful(\.exe|\.__main__|[@\[=].*)?", re.I)
_WRITING = {"approvals", "arrows", "baseline", "contract", "declare", "demo", "erase", "gate", "init", "memory"}
_WRITING |= {"anchor", "bundle", "copy", "retract", "run", "serve", "tokens"}
_READING = re.compile(
    r"(why|trace|impact|query|validate|verify|replay|export|approvals list|harness audit)( |$)"
    r"|gate (check|rules|unconfirmed|report)( |$)"
    r"|(--version|([a-z-]+ ){0,2}--help)$"
)


class Guard:
    def __init__(self, store: Path, policy: Path, root: str) -> None:
        homes = [Path(root, ".claude"), Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")]
        settings = [home / name for home in homes for name in ("settings.json", "settings.local.json")]
        kept = {store: "the gate's store", policy: "the gate's policy", Path(rightful.__file__).parent: "Rightful"}
        kept |= dict.fromkeys(settings, "the hook's settings")
        self._unreadable = {os.path.realpath(store): "the gate's store"}
        if keys := keys_home():
            for folder in (keys.parent, keys):  # Either may be a link.
                kept[folder] = _KEYS
                self._unreadable[os.path.realpath(folder)] = _KEYS
        self._kept = {form: what for path, what in kept.items() for form in _forms(str(path), ".")}

    def objection(self, tool: str, arguments: Mapping[str, Any], cwd: str) -> str | None:
        for key, text in _texts(arguments):
            what = self._script(text, cwd) if key in _SCRIPTS else self._named(text, cwd, reading=tool in READERS)
            if what:
                return f"A guarded agent may not use {what}. Ask the person to do it."
        return None

    def _named(self, path: str, start: str, *, reading: bool = False, whole: bool = False) -> str | None:
        """Only the store and the keys are kept from `reading`. A folder taken `whole` takes what is in it."""
        for form in _forms(path.removeprefix("file://"), start) if is_path(path) else ():
            if _SETTINGS.search(form) and not reading:
                return "the hook's settings"
            if _ANY_KEYS.search(form):
                return _KEYS
            for kept, what in (self._unreadable if reading else self._kept).items():
                if _within(form, kept) or (whole and _within(kept, form)) or _same(form, kept):
                    return what
        return None

    def _script(self, command: str, cwd: str) -> str | None:
        if len(command) > MAX_COMMAND:
            return "a command too long to check"
        reading = bool(_VIEWER.match(" ".join(simple(command) or ())))
        command = _DISCARDED.sub(" ", command)
        every, starts = list(parts(command)), [cwd]
        inert = _inert(command, every)
        with suppress(ValueError):  # This reading keeps a quoted path with spaces whole.
            lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
            lexer.whitespace_split, lexer.commenters = True, ""
            quoted = [word for word in lexer if " " in word]
            every += [["cd", word] for word in quoted if os.path.isdir(absolute_path(word, cwd))] + [
                [each] for each in quoted
            ]
        for words in every:
            if _writes(words):
                return "Rightful's commands that approve or write"
            if words[0] in ("cd", "pushd"):
                to = os.path.expandvars(words[-1]) if words[1:] else "~"
                starts = list(dict.fromkeys([*starts, absolute_path(to, starts[-1]), absolute_path(to, cwd)]))
            mover = next((n for n, word in enumerate(words) if os.path.basename(word) in _MOVERS), len(words))
            taken = words[mover + 1 : -1 if "mv" in words else None]
            taken = [] if reading else taken + _cleaned(words)
            for word in dict.fromkeys([*words, *taken, *_copies(words)]):
                for start in starts:
                    for path in _expansions(word, start, globs=word in taken or word not in inert):
                        if what := self._named(path, start, reading=reading, whole=word in taken):
                            return what
        return None


def _forms(path: str, start: str) -> list[str]:
    return list(dict.fromkeys([absolute_path(path, start), *real_paths(path, start)]))


def _within(path: str, folder: str) -> bool:
    """Case is ignored, as some file systems ignore it."""
    return f"{path}/".casefold().startswith(folder.rstrip("/").casefold() + "/")


def _same(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name in (name for name in value if name not in _PROSE):
            yield from _texts(value[name], name)
    elif isinstance(value, list):
        for each in [shlex.join(map(str, value))] if key in _SCRIPTS else value:
            yield from _texts(each, key)


def _writes(words: list[str]) -> bool:
    for n, word in enumerate(words):
        rest = [each for each in words[n + 1 :] if each != "--"]
        runs = rest and _PROGRAM.fullmatch(word) and (n == 0 or words[n - 1] == "-m" or rest[0] in _WRITING)
        if runs and not _READING.match(" ".join(rest)):
            return True
    return False


def _inert(command: str, every: list[list[str]]) -> set[str]:
    """The words that occur only in quotes, where `*` is no glob unless another program expands it."""
    words = {word for each in every for word in each}
    if _EXPANDERS.intersection(map(os.path.basename, words)):
        return set()
    masked = _QUOTED.sub(lambda match: re.sub(r"[*?\[]", "_", match[0]) if match[1] else match[0], _unfed(command))
    return words - {word for each in parts(masked) for word in each}


def _unfed(command: str) -> str:
    """Without the text of its quoted here-documents."""
    return _DOCUMENT.sub(r"\3", command)


def _copies(words: list[str]) -> list[str]:
    """A file that is copied or moved into a folder replaces the one of its name there."""
    copier = next((n for n, word in enumerate(words) if os.path.basename(word) in _COPIERS), len(words))
    return [f"{words[-1]}/{Path(word).name}" for word in words[copier + 1 : -1] if Path(word).name]


def _cleaned(words: list[str]) -> list[str]:
    """`git clean` removes what is not tracked, as a store and local settings are not."""
    if words[:2] != ["git", "clean"] or any(re.fullmatch(r"-[a-zA-Z]*n[a-zA-Z]*|--dry-run", each) for each in words):
        return []
    return [each for each in words[2:] if not each.startswith("-")] or ["."]


def _expansions(word: str, start: str, *, globs: bool) -> Iterator[str]:
    """What a shell or a program may take a word for: variables, one pair of braces, globs, an option's value."""
    text = os.path.expandvars(re.sub(r"\$(PWD\b|\{PWD\})", lambda _: start, word))
    braces = re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", text)
    texts = [braces[1] + each + braces[3] for each in braces[2].split(",")] if braces else []
    for each in dict.fromkeys([text, *texts, *re.split("[=,:@]", text), re.sub(r"^-\w", "", text)]):
        if each and is_path(each):
            yield each
            if globs and re.search(r"[*?\[]", each):
                yield from islice(glob.iglob(os.path.expanduser(each), root_dir=start), 10_000)
