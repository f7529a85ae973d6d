"""The paths that a shell script touches, from what `connectors/shell` says of its words."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from rightful.connectors import shell
from rightful.connectors.shell import Command, Operand, Use, Word
from rightful.connectors.shell.guesses import rows_in
from rightful.connectors.shell.operands import invocation_of
from rightful.connectors.shell.options import sort_arguments
from rightful.connectors.shell.programs import INTERPRETERS, PROGRAMS
from rightful.gate.paths import loose_words
from rightful.gate.paths.disk import is_path
from rightful.gate.paths.globs import is_glob, says_something
from rightful.gate.paths.listers import names_printed_by
from rightful.gate.paths.reach import reach_of, reach_of_find, reads_folders
from rightful.gate.paths.searches import Filter, Reach
from rightful.gate.paths.site import Script
from rightful.gate.paths.touches import Access, Touches
from rightful.gate.paths.variables import Variables

_ACCESS: Mapping[Use, Access] = {
    "list": Access.LISTS,
    "read": Access.READS,
    "search": Access.READS,
    "write": Access.WRITES,
    "remove": Access.REMOVES,
    "unknown": Access.UNKNOWN,
}
_PRINT_NAMES = ("echo", "printf", "ls", "realpath", "readlink", "basename")
"""Programs whose words may come back as the operands of another, as in `echo a | xargs cat`."""
_PATCHERS = ("patch", "apply_patch", "applypatch")
_OWN_OUTPUTS = ("-o", "--output", "--write-policy", "--write-expected")
"""The options with which Rightful's reading commands write a file."""
_MAX_FOLDERS = 16


class _Use(NamedTuple):
    """What a command does with a word, in the terms of a `Touch`."""

    access: Access
    reach: Reach | None = None
    is_indirect: bool = False


def add_script(touches: Touches, script: Script) -> None:
    """Add what a script touches. If it cannot be parsed, any of its words may be a path."""
    parsed = shell.read_script(script.text) if script.is_bash else shell.Script(problem="it is not for bash")
    reader = _Reader(touches, parsed, start=touches.disk.join(touches.disk.cwd, script.folder))
    for command in parsed.commands:
        reader.add_command(command)
    for row in parsed.guesses:
        reader.add_guess(row)
    if not parsed.is_whole:
        reader.add_unparsed(script.text)


class _Reader:
    """Adds the parts of one script to what a call touches."""

    def __init__(self, touches: Touches, script: shell.Script, *, start: str) -> None:
        self._touches = touches
        self._disk = touches.disk
        self._script = script
        self._start = start
        self._variables = Variables(script, touches.disk)
        self._fed_uses: set[_Use] = set()

    def add_command(self, command: Command) -> None:
        """Add a command's redirections and operands."""
        for folder in self._folders(command.shell_folders):
            for redirection in command.redirections:
                if redirection.use != "text":
                    self._add_word(redirection.target, folder, _Use(_ACCESS[redirection.use]))
        if not command.words:
            return
        for program in self._variables.readings(command.words[0], folder=self._start):
            self._touches.commands.append([program.text, *(word.text for word in command.words[1:])])
        for folder in self._folders(command.folders):
            for word, use in self._uses(command, folder):
                self._add_word(word, folder, use)
            for text in self._texts_of_code(command):
                self._touches.add(text, folder, Access.UNKNOWN)
            for file in self._patched_files(command, folder):
                self._touches.add(file, folder, Access.WRITES)

    def add_guess(self, row: tuple[Word, ...]) -> None:
        """Add what may be a command within another's word, as in `watch 'cat a'`."""
        self._touches.guessed_commands.append([word.text for word in row])
        if row and row[0].text in PROGRAMS and row[0].text not in ("gh", "npm", "test"):
            for word in row[1:]:
                self._add_word(word, self._start, _Use(Access.UNKNOWN))

    def add_unparsed(self, text: str) -> None:
        """Add every word of a script as what may be a path, from any folder that another of them names."""
        self._touches.is_unparsed = True
        self._touches.is_open_ended = True
        for reading in dict.fromkeys([text, text.replace("\\", "/")]):
            self._touches.guessed_commands += [[word.text for word in row] for row in rows_in(reading)]
        words = [word for word in loose_words.words_in(text) if is_path(word)]
        named = (self._disk.absolute(word, self._start) for word in words)
        folders = dict.fromkeys([self._start, *filter(self._disk.is_folder, named)])
        for folder in list(folders)[:_MAX_FOLDERS]:
            for word in words:
                # PowerShell writes `$HOME` as `$env:HOME`.
                spelt = word.replace("$env:", "$")
                if "$" in spelt:
                    pattern = "*/" + spelt.partition("/")[2] if "/" in spelt else "*"
                    self._add_word(Word(spelt, "expansion", pattern), folder, _Use(Access.UNKNOWN))
                elif is_glob(spelt) and says_something(spelt):
                    self._add_word(Word(spelt, "glob", spelt), folder, _Use(Access.UNKNOWN))
                elif not spelt.replace("_", "").isalnum() or self._disk.exists(self._disk.join(folder, spelt)):
                    # Most words of a long text are plain ones, which name no file.
                    self._touches.add(spelt, folder, Access.UNKNOWN)

    # What a command does with its words

    def _uses(self, command: Command, folder: str) -> Iterator[tuple[Word, _Use]]:
        if command.program == "find":
            yield from self._uses_of_find(command)
            return
        yield from self._uses_of_listed(command)
        operands = self._operands(command, folder)
        for word, use, is_option_value in operands:
            if use not in _ACCESS or _is_found_path(word, command):
                continue
            if use == "unknown" and word.text.startswith(("http://", "https://")):
                if command.program == "wget" or invocation_of(command).arguments.has("-O --remote-name"):
                    yield Word(word.text.rpartition("/")[2]), _Use(Access.WRITES)
                continue
            # An empty folder changes no file.
            access = Access.LISTS if command.program == "mkdir" else _ACCESS[use]
            yield word, _Use(access, reach_of(command) if use == "search" else None)
            if command.program == "git" and use != "unknown" and not is_option_value:
                yield from _uses_of_pathspec(word, access, command)
            if use == "unknown":
                if reads_folders(command) and not is_option_value:
                    yield word, _Use(Access.READS, reach_of(command), is_indirect=True)
                for value in loose_words.values_within(word.text):
                    yield _part_of(word, value), _Use(Access.UNKNOWN)
        if invocation_of(command).entry.operands == "unknown" and command.program != "rightful":
            for assignment in command.assignments:
                yield assignment.value, _Use(Access.UNKNOWN)

    def _operands(self, command: Command, folder: str) -> list[Operand]:
        if command.program == "rightful":
            # The hook's protection lets only its reading commands run.
            arguments = sort_arguments(command.words[1:], valued=(*_OWN_OUTPUTS, "--store"))
            options = [(name, value) for name, value in arguments.options if value and name != "--store"]
            operands = [Operand(value, "write" if name in _OWN_OUTPUTS else "read") for name, value in options]
            return operands + [Operand(word, "read") for word in arguments.others[1:]]
        if not invocation_of(command).entry.copies:
            return list(command.operands)
        # What a copy replaces depends on the names that its sources turn out to have.
        *first, last = command.words
        words = [source for word in first for source in self._sources(word, folder, command)]
        expanded = shell.command_of([*words, *self._matches(last, folder)]).operands
        changes = ("write", "remove")
        kept = [operand for operand in command.operands if operand.use not in changes]
        return kept + [operand for operand in expanded if operand.use in changes]

    def _sources(self, word: Word, folder: str, command: Command) -> list[Word]:
        """List what a word gives to a copy. `a/.`, and for rsync `a/`, gives what is in the folder."""
        endings = ("/.", "/") if command.program == "rsync" else ("/.",)
        if word.is_literal and word.text.endswith(endings) and is_path(word.text):
            paths = self._touches.children_of(self._disk.join(folder, word.text))
            if paths:
                return [Word(path) for path in paths]
        return self._matches(word, folder)

    def _matches(self, word: Word, folder: str) -> list[Word]:
        matches = []
        for reading in self._variables.readings(word, folder=folder):
            paths = self._touches.matches_of(reading.pattern, folder, Access.READS) if reading.kind == "glob" else []
            matches += [Word(path) for path in paths] or [reading]
        return matches

    def _uses_of_find(self, command: Command) -> Iterator[tuple[Word, _Use]]:
        """Say what becomes of the files that `find` finds: by `-delete`, by `-exec`, or in a later command."""
        for word, use, is_option_value in command.operands:
            if not is_option_value:
                yield word, _Use(Access.LISTS)
                yield from ((word, handed_on) for handed_on in self._uses_of_found(command))
            elif use in _ACCESS:
                yield word, _Use(_ACCESS[use])

    def _uses_of_found(self, command: Command) -> Iterator[_Use]:
        reach = reach_of_find(command)
        if reach is None:
            return
        if any(word.text == "-delete" for word in command.words):
            yield _Use(Access.REMOVES, reach, is_indirect=True)
        yield from self._later_uses(command, reach)

    def _uses_of_listed(self, command: Command) -> Iterator[tuple[Word, _Use]]:
        """Say what may become of the files that `grep -l`, `git ls-files` and their like name."""
        names = names_printed_by(command)
        if names is None:
            return
        uses = list(self._later_uses(command, names.reach))
        if names.are_used:
            uses.append(_Use(Access.UNKNOWN, names.reach, is_indirect=True))
        for use in uses:
            # Which of the files are named is not sure, and so neither is a change.
            access = Access.READS if use.access is Access.READS else Access.UNKNOWN
            yield from ((start, use._replace(access=access)) for start in names.starts)

    def _later_uses(self, command: Command, reach: Reach) -> Iterator[_Use]:
        """Say what later commands do with the files whose names a command prints."""
        commands = self._script.commands
        later = commands[commands.index(command) + 1 :]
        for taker in takewhile(lambda other: other.program != "find", later):
            for use in self._uses_of_output(taker, of=command.words[0].text.rpartition("/")[2]):
                if _ACCESS[use] is Access.READS:
                    skips_binary = reach_of(taker).skips_binary
                    handed_on = reach._replace(skips_binary=skips_binary, takes_folders=use == "search")
                else:
                    handed_on = reach._replace(takes_folders=use != "write")
                yield _Use(_ACCESS[use], handed_on, is_indirect=True)

    def _uses_of_output(self, command: Command, *, of: str) -> list[Use]:
        """List what a command does with the files that an earlier program may have given it."""
        uses = []
        redirected = [Operand(found.target, found.use) for found in command.redirections]
        for word, use, _ in (*command.operands, *redirected):
            readings = self._variables.readings(word, folder=self._start)
            is_given = _is_found_path(word, command) or any(_is_output(found, of=[of]) for found in readings)
            is_given = is_given or _is_put_in_by_xargs(word, command)
            if is_given and use in _ACCESS and use != "list":
                uses.append(use)
        return list(dict.fromkeys(uses))

    def _texts_of_code(self, command: Command) -> Iterator[str]:
        """Yield what may be a path in the code that a command is given, as by `python -c` or `awk`."""
        unknown = [operand.word.text for operand in command.operands if operand.use == "unknown"]
        if invocation_of(command).entry.plain_script:
            for code in unknown:
                yield from loose_words.words_in(code)
        elif INTERPRETERS.fullmatch(command.program or ""):
            reads_input = set(unknown) <= {"-"}
            for code in (*unknown, *(self._here_documents() if reads_input else ())):
                yield from loose_words.quoted_in(code)

    def _patched_files(self, command: Command, folder: str) -> Iterator[str]:
        """Yield the files that a patch changes, whether it is in the script or already in a file."""
        subcommand = invocation_of(command).subcommand
        if command.program not in _PATCHERS and not (subcommand and subcommand.text in ("apply", "am")):
            return
        given = [word.text for word in command.words[1:]]
        given += [redirection.target.text for redirection in command.redirections if redirection.use == "read"]
        in_files = [self._disk.text(self._disk.absolute(file, folder)) for file in given if is_path(file)]
        for patch in (*given, *in_files, *self._here_documents()):
            yield from loose_words.patched_by(patch)

    def _here_documents(self) -> list[str]:
        redirections = [found for command in self._script.commands for found in command.redirections]
        return [redirection.target.text for redirection in redirections if redirection.is_text]

    # From a word to its paths

    def _folders(self, words: tuple[Word, ...]) -> list[str]:
        """List the folders that a command may run in. For one that is not known, the likely ones stand in."""
        folders = []
        for word in words:
            if word.kind == "expansion":
                self._touches.is_open_ended = True
            for reading in self._variables.readings(word, folder=self._start):
                if reading.kind == "glob":
                    folders += self._touches.matches_of(reading.pattern, self._start, Access.LISTS)
                elif reading.is_literal and is_path(reading.text):
                    folders.append(self._disk.join(self._start, reading.text))
                else:
                    tail = _known_end(reading) or "."
                    folders += [self._disk.join(base, tail) for base in (self._start, self._disk.root)]
        return list(dict.fromkeys(folders)) or [self._start]

    def _add_word(self, word: Word, folder: str, use: _Use) -> None:
        if word.kind == "expansion":
            # The script may have given its variables other values than those that we see.
            self._touches.is_open_ended = True
        for reading in self._variables.readings(word, folder=folder):
            if reading.kind == "expansion":
                self._add_expansion(reading, folder, use)
            elif reading.kind == "glob":
                self._add_glob(reading.pattern, folder, use)
            elif reading.text not in ("", "-", "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"):
                self._add_path(reading.text, folder, use)

    def _add_glob(self, glob: str, folder: str, use: _Use) -> None:
        if use.access is Access.LISTS and not says_something(glob):
            # `ls *` tells no more than `ls`.
            self._touches.add(glob, folder, use.access, is_indirect=True)
            return
        matches = self._touches.matches_of(glob, folder, use.access)
        for path in matches or [glob]:
            self._add_path(path, folder, use._replace(is_indirect=True))

    def _add_expansion(self, word: Word, folder: str, use: _Use) -> None:
        """Add what the known parts of a word show, as `.env` in `$(pwd)/.env`."""
        known = _known_end(word)
        if known and known != "*":
            for base in dict.fromkeys([folder, self._disk.root]):
                self._add_word(Word(known, "glob", known) if is_glob(known) else Word(known), base, use)
        elif not word.pattern.rpartition("/")[2].startswith("*") and not word.pattern.startswith("*"):
            self._add_glob(word.pattern, folder, use)
        elif not word.pattern.startswith("*"):
            self._touches.add(word.pattern, folder, use.access, is_indirect=True)
        if _is_output(word, of=_PRINT_NAMES) and use not in self._fed_uses:
            self._fed_uses.add(use)
            self._add_printed_names(folder, use)

    def _add_printed_names(self, folder: str, use: _Use) -> None:
        """Take the words of `echo`, `ls` and their like for what another command was given by a pipe or `$(...)`."""
        for command in self._script.commands:
            if command.program in _PRINT_NAMES:
                for operand in command.operands:
                    if operand.word.text != ".":
                        self._add_word(operand.word, folder, use._replace(is_indirect=True))

    def _add_path(self, path: str, folder: str, use: _Use) -> None:
        if use.reach:
            self._touches.add_folder(path, folder, use.access, use.reach, is_indirect=use.is_indirect)
        else:
            is_whole = use.access is Access.REMOVES
            self._touches.add(path, folder, use.access, is_whole=is_whole, is_indirect=use.is_indirect)


def _uses_of_pathspec(word: Word, access: Access, command: Command) -> Iterator[tuple[Word, _Use]]:
    """Yield what git makes of a word: the file of `HEAD:FILE`, and the files that a quoted glob matches."""
    if not word.is_literal or word.text.startswith((":!", ":^", ":(exclude")):
        return
    path = word.text.rpartition(":")[2].lstrip("/") if ":" in word.text else word.text
    if is_glob(path) and access is not Access.LISTS:
        reach = reach_of(command)._replace(filters=(Filter(path),))
        yield Word("."), _Use(access, reach, is_indirect=True)
    elif path and path != word.text:
        yield Word(path), _Use(access)


def _part_of(word: Word, text: str) -> Word:
    """Make a word of a part of another."""
    if word.kind == "expansion" and "$" in text:
        return Word(text, "expansion", "*")
    return Word(text)


def _known_end(word: Word) -> str | None:
    """Give the relative path that follows an expansion at the start of a word."""
    return word.pattern.removeprefix("*/") if word.pattern.startswith("*/") else None


def _is_output(word: Word, *, of: Sequence[str]) -> bool:
    """Say whether a word may be what one of some programs prints. The parser writes what is read in as `$(cat)`."""
    if word.kind != "expansion" or word.pattern != "*":
        return False
    return word.text in ("$(cat)", "{}") or any(name in of for name in loose_words.words_in(word.text))


def _is_found_path(word: Word, command: Command) -> bool:
    """Say whether a word is the `{}` of `find -exec`."""
    by_find = command.wrapper is not None and command.wrapper.program == "find"
    return by_find and word.kind == "expansion" and word.text.endswith("{}")


def _is_put_in_by_xargs(word: Word, command: Command) -> bool:
    """Say whether a word holds the mark of `xargs -I`, whatever that is."""
    by_xargs = command.wrapper is not None and command.wrapper.program == "xargs"
    return by_xargs and word.kind == "expansion" and "$" not in word.text
