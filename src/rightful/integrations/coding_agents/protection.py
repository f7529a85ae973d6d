"""What a guarded agent may not touch, whatever the policy says.

That is the store, the policy, the hook's settings, the signers' keys, Rightful's own code, and every command of ours
that the table in `core/command_line.py` does not mark as `READS`. The guard sees what a call names, not what a program
does. Where a word can be read in several ways, it objects if any of the readings touches one of these.
"""

# pathlib raises on an unknown ~user, and cannot drop `..` without following links.
# ruff: noqa: PTH111, PTH112, PTH119, PTH121, PTH207

import glob
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from rightful.core.command_line import Access, all_commands
from rightful.gate.clauses.check import ToolKeys
from rightful.gate.paths import Site, absolute_path, is_path, real_paths
from rightful.gate.patterns.commands import MAX_COMMAND, parts, simple
from rightful.ledger.keys.keyring import keys_home

# What an objection calls the things that are protected.
_STORE = "the gate's store"
_SETTINGS = "the hook's settings"
_KEYS = "the signers' private keys"

_OUR_CODE = Path(__file__).parents[2]
"""The folder of the package `rightful`."""
_SETTINGS_PATH = re.compile(r"/\.claude(/settings[^/]*\.json)?$|/managed-settings\.(json$|d(/|$))", re.I)
# The client may start the hook with another XDG_CONFIG_HOME than the one that the person has in their shell.
_KEYS_PATH = re.compile(r"/\.config/rightful(/keys)?$|/rightful/keys/[0-9a-f]{32}(/|$)", re.I)

# A tool's arguments hold prose, which is passed over, or a shell script. Any other text may be a path.
_PROSE = ("content", "old_string", "new_string", "new_source", "pattern", "prompt", "description", "query", "todos")
_SCRIPTS = ("command", "cmd", "script")

_MOVERS = {"rm", "rmdir", "chmod", "chown", "mv"}
"""Programs whose effect on a folder reaches all that is in it."""
_COPIERS = {"cp", "mv", "ln", "install", "rsync"}
"""Programs that put files into the folder that is their last argument."""
_EXPANDERS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "xargs", "-delete", "-exec", "-execdir"}
"""Programs, and options of `find`, that may act on a pattern although it is in quotes."""
_VIEWER = re.compile(r"(cat|head|tail|wc|ls|grep|rightful gate rules) ")
"""The start of a command that only reads the files that it names."""
_DISCARDED_OUTPUT = re.compile(r"(?<=\s)[\d&]?(>\s*/dev/null|>&\d)(?![^\s;&|)])")
_QUOTED_HERE_DOCUMENT = re.compile(r"""<<-?\s*(['"])(\w+)\1(.*\n)(?s:.*?)^\t*\2$""", re.M)
"""Group 3 is the rest of the line that opens it."""
_QUOTED = re.compile(r"""\\.|(?<!\S)#.*|('[^']*+'|"(?:[^"\\$`]++|\\.)*+")|"(?:[^"\\]++|\\.)*+\"""")
"""An escape, a comment or a quotation. Group 1 is a quotation in which the shell expands nothing."""
_WILDCARD = re.compile(r"[*?\[]")
_MAX_GLOB_MATCHES = 10_000

_OUR_PROGRAM = re.compile(r"(.*[/=]|-\w*m)?rightful(\.exe|\.__main__|[@\[=].*)?", re.I)
_ASKS_FOR_HELP = re.compile(r"(--version|([a-z-]+ ){0,2}--help)$")
_OPEN_COMMANDS = [name.split() for name, command in all_commands() if command.access is Access.READS]
"""The words of each command that a guarded agent may run."""
_BARRED_FIRST_WORDS = {name.split()[0] for name, command in all_commands() if command.access is not Access.READS}


def protected(site: Site, *, store: Path, policy: Path, rule: ToolKeys | None, arguments: Mapping[str, Any]) -> Site:
    """Add to a call's site any reason to deny it (`barred`), or else to ask a person about it (`asks`).

    Args:
        site: Where the call is made, and what it reads, writes, searches and runs.
        store: The folder of the gate's store.
        policy: The gate's policy file.
        rule: What the policy says of the tool. It may name a file of instructions, and so decide on it.
        arguments: The call's arguments. They are read only if the site lists nothing, as for an MCP tool. Any text in
            them may then be a path. Give none for a tool that is known to touch no file.
    """
    guard = _Guard(store, policy, site.root)
    uses = [({"path": list(site.writes)}, site.cwd, False)]
    uses.append(({"path": [*site.reads, *(search.folder for search in site.searches)]}, site.cwd, True))
    uses += [({"command": script.text}, absolute_path(script.folder, site.cwd), False) for script in site.scripts]
    if not (site.reads or site.writes or site.searches or site.scripts):
        uses.append((dict(arguments), site.cwd, False))
    for given, cwd, only_reads in uses:
        if objection := guard.objection(given, cwd, only_reads=only_reads):
            return site._replace(barred=objection)
    return site


class _Guard:
    """Objects to the calls by which an agent could change or escape its own gate.

    Args:
        store: The folder of the gate's store.
        policy: The gate's policy file.
        root: The project's folder, which holds its `.claude`.
    """

    def __init__(self, store: Path, policy: Path, root: str) -> None:
        protected = {store: _STORE, policy: "the gate's policy", _OUR_CODE: "Rightful"}
        for file in _settings_files(root):
            protected[file] = _SETTINGS
        # Both of these map a path to what an objection calls it.
        self._unreadable = {os.path.realpath(store): _STORE}
        self._unwritable: dict[str, str] = {}

        keys = keys_home()
        if keys:
            for folder in (keys.parent, keys):  # Either may be a link.
                protected[folder] = _KEYS
                self._unreadable[os.path.realpath(folder)] = _KEYS
        for path, what in protected.items():
            for form in _forms_of(str(path), "."):
                self._unwritable[form] = what

    def objection(self, arguments: Mapping[str, Any], cwd: str, *, only_reads: bool) -> str | None:
        """Say why a call that is made in the folder `cwd` may not run, or return None if it touches nothing of ours."""
        for argument, text in _texts_in(arguments):
            if argument in _SCRIPTS:
                what = self._touched_by_script(text, cwd)
            else:
                what = self._touched_by_path(text, cwd, only_reads=only_reads)
            if what:
                return f"A guarded agent may not use {what}. Ask the person to do it."
        return None

    def _touched_by_path(self, path: str, start: str, *, only_reads: bool, with_contents: bool = False) -> str | None:
        """Name what is protected at a path, or `with_contents` under it. Only the store and keys may not be read."""
        if not is_path(path):
            return None
        protected = self._unreadable if only_reads else self._unwritable
        for form in _forms_of(path.removeprefix("file://"), start):
            if not only_reads and _SETTINGS_PATH.search(form):
                return _SETTINGS
            if _KEYS_PATH.search(form):
                return _KEYS
            for protected_path, what in protected.items():
                if _is_within(form, protected_path) or _is_same_file(form, protected_path):
                    return what
                if with_contents and _is_within(protected_path, form):
                    return what
        return None

    def _touched_by_script(self, script: str, cwd: str) -> str | None:
        """Name the first protected thing that a shell script may touch."""
        if len(script) > MAX_COMMAND:
            return "a command too long to check"
        only_reads = bool(_VIEWER.match(" ".join(simple(script) or ())))
        script = _DISCARDED_OUTPUT.sub(" ", script)
        commands = list(parts(script))
        literals = _literal_words(script, commands)
        commands += _quoted_paths_as_commands(script, cwd)

        # A `cd` may fail, or be undone, so a relative path may start at any folder that the script has named so far.
        starts = [cwd]
        for words in commands:
            if _runs_barred_command(words):
                return "Rightful's commands that approve or write"
            if words[0] in ("cd", "pushd"):
                folder = os.path.expandvars(words[-1]) if len(words) > 1 else "~"
                starts = _unique([*starts, absolute_path(folder, starts[-1]), absolute_path(folder, cwd)])
            what = self._touched_by_command(words, starts=starts, literals=literals, only_reads=only_reads)
            if what:
                return what
        return None

    def _touched_by_command(
        self, words: list[str], *, starts: list[str], literals: set[str], only_reads: bool
    ) -> str | None:
        """Name the first protected thing that one command may touch, from any of the folders `starts`."""
        removed = [] if only_reads else _moved_paths(words) + _cleaned_paths(words)
        for word in _unique([*words, *removed, *_copy_targets(words)]):
            is_removed = word in removed
            may_glob = is_removed or word not in literals
            for start in starts:
                for path in _expansions(word, start, may_glob=may_glob):
                    what = self._touched_by_path(path, start, only_reads=only_reads, with_contents=is_removed)
                    if what:
                        return what
        return None


def _settings_files(root: str) -> Iterator[Path]:
    """Yield the project's and the user's settings, any of which can turn the hook off."""
    project_folder = Path(root, ".claude")
    user_folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    for folder in (project_folder, user_folder):
        yield folder / "settings.json"
        yield folder / "settings.local.json"


def _unique(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _forms_of(path: str, start: str) -> list[str]:
    """Make a path absolute, both as it is spelt and with its links followed."""
    return _unique([absolute_path(path, start), *real_paths(path, start)])


def _is_within(path: str, folder: str) -> bool:
    """Say whether a path is the folder or lies under it. Case is ignored, as some file systems ignore it."""
    prefix = folder.rstrip("/") + "/"
    return f"{path}/".casefold().startswith(prefix.casefold())


def _is_same_file(one: str, other: str) -> bool:
    """Say whether two paths name one file, as hard links do."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def _texts_in(value: Any, argument: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in a call's arguments that is not prose, at any depth, after the name that it is given under."""
    if isinstance(value, str):
        yield argument, value
    elif isinstance(value, Mapping):
        for name, member in value.items():
            if name not in _PROSE:
                yield from _texts_in(member, name)
    elif isinstance(value, list) and argument in _SCRIPTS:
        yield argument, shlex.join(str(word) for word in value)
    elif isinstance(value, list):
        for member in value:
            yield from _texts_in(member, argument)


def _runs_barred_command(words: list[str]) -> bool:
    """Say whether a command runs Rightful, directly or through a launcher, for anything that is not open to agents."""
    for position, word in enumerate(words):
        if not _OUR_PROGRAM.fullmatch(word):
            continue
        arguments = [argument for argument in words[position + 1 :] if argument != "--"]
        if not arguments:
            continue
        # Later in a command, `rightful` may be run (`uv run rightful erase`) or be plain text (`grep rightful src`).
        is_run = position == 0 or words[position - 1] == "-m" or arguments[0] in _BARRED_FIRST_WORDS
        if is_run and not _is_open_to_agents(arguments):
            return True
    return False


def _is_open_to_agents(arguments: list[str]) -> bool:
    """Say whether Rightful's arguments ask for help or name an open command. An unknown command is not open."""
    if _ASKS_FOR_HELP.match(" ".join(arguments)):
        return True
    return any(arguments[: len(command)] == command for command in _OPEN_COMMANDS)


def _quoted_paths_as_commands(script: str, cwd: str) -> list[list[str]]:
    """Make a command of each quoted word that holds a space, and a `cd` of each that is a folder.

    `parts` splits such a word, which would hide a path with a space in it.
    """
    lexer = shlex.shlex(script, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        spaced = [word for word in lexer if " " in word]
    except ValueError:  # A quotation is not closed.
        return []
    commands = [["cd", word] for word in spaced if os.path.isdir(absolute_path(word, cwd))]
    commands += [[word] for word in spaced]
    return commands


def _literal_words(script: str, commands: list[list[str]]) -> set[str]:
    """Find the words that occur only in quotes, where `*` is no glob unless another program expands it."""
    words = set().union(*commands)
    if any(os.path.basename(word) in _EXPANDERS for word in words):
        return set()
    without_documents = _QUOTED_HERE_DOCUMENT.sub(r"\3", script)
    masked = _QUOTED.sub(_mask_wildcards, without_documents)
    # A word that is still there after the masking had no wildcard, or had one outside quotes.
    return words.difference(*parts(masked))


def _mask_wildcards(match: re.Match[str]) -> str:
    if match[1]:
        return _WILDCARD.sub("_", match[0])
    return match[0]


def _arguments_of(programs: set[str], words: list[str]) -> list[str]:
    """Return the words after the first that names one of these programs, which a launcher such as sudo may precede."""
    for position, word in enumerate(words):
        if os.path.basename(word) in programs:
            return words[position + 1 :]
    return []


def _moved_paths(words: list[str]) -> list[str]:
    """List the paths that a command removes, moves or changes the rights of, with all that is in them."""
    paths = _arguments_of(_MOVERS, words)
    if "mv" in words:
        return paths[:-1]  # The last is where they go.
    return paths


def _copy_targets(words: list[str]) -> list[str]:
    """List the files that a copy or a move would replace: those of the same names in the folder that they go to."""
    sources = _arguments_of(_COPIERS, words)[:-1]
    names = [Path(source).name for source in sources]
    return [f"{words[-1]}/{name}" for name in names if name]


def _cleaned_paths(words: list[str]) -> list[str]:
    """List the paths under which `git clean` removes what is not tracked, as a store and local settings are not."""
    if words[:2] != ["git", "clean"]:
        return []
    if any(re.fullmatch(r"-[a-zA-Z]*n[a-zA-Z]*|--dry-run", word) for word in words):
        return []
    paths = [word for word in words[2:] if not word.startswith("-")]
    return paths or ["."]


def _expansions(word: str, start: str, *, may_glob: bool) -> Iterator[str]:
    """Yield the paths that a shell or a program may take a word for, in the folder `start`."""
    for reading in _readings(word, start):
        if not reading or not is_path(reading):
            continue
        yield reading
        if may_glob and _WILDCARD.search(reading):
            matches = glob.iglob(os.path.expanduser(reading), root_dir=start)
            yield from islice(matches, _MAX_GLOB_MATCHES)


def _readings(word: str, start: str) -> list[str]:
    """Expand a word's variables and one pair of braces, and take out what may be an option's value."""
    with_folder = re.sub(r"\$(PWD\b|\{PWD\})", lambda _: start, word)  # The hook's own $PWD is not the agent's.
    text = os.path.expandvars(with_folder)
    readings = [text]
    braces = re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", text)
    if braces:
        before, choices, after = braces.groups()
        readings += [before + choice + after for choice in choices.split(",")]
    readings += re.split("[=,:@]", text)  # As in --output=FILE.
    readings.append(re.sub(r"^-\w", "", text))  # As in -oFILE.
    return _unique(readings)
