"""The walk through a script's statements, which lists its commands and follows the folder that each may run in."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from rightful.connectors.shell.builtins import ANY_FOLDER, Folders, folders_after, moved, united, variables_set_by
from rightful.connectors.shell.guesses import guesses_in, rows_in
from rightful.connectors.shell.here_documents import HereDocument
from rightful.connectors.shell.listing import MAX_DEPTH, Listing, Outcome, Place
from rightful.connectors.shell.model import Assignment, Command, Unreadable, Word, unknown_word
from rightful.connectors.shell.operands import with_operands
from rightful.connectors.shell.scanner import Scanner
from rightful.connectors.shell.syntax import KEYWORDS, UNCLEAR, UNCLEAR_DOCUMENT, Source, Token
from rightful.connectors.shell.wrappers import Wrapped, role_of, wrapped_by

if TYPE_CHECKING:
    from tree_sitter import Node

_ENDS_OF_LISTS = {"\n", ";", "&", ";;", ";&", ";;&", "(", ")", "$(", "<(", ">(", *KEYWORDS} - {"!"}
_JOINERS = ("&&", "||", "|", "|&")
_IN_THIS_SHELL = ("builtin", "command", "eval", "time", "source", ".", "trap")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_CLOSING_BRACKET = re.compile(r"\)")
_QUOTING_CAT = re.compile(r"\$\(\s*cat[ \t]*<<")


class Walk:
    """Reads scripts into a listing. Each method that reads statements says where the shell may be after them."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing

    def script(self, text: str, place: Place) -> Folders:
        """Read a whole script, which starts in the circumstances of a place."""
        self.listing.charge(len(text))
        source = Source(text)
        if source.root.has_error:
            self.listing.note("it has a syntax error, or syntax that is not known")
        place = place._replace(source=source, scope=-1)
        folders = self.statements(source.tokens_of(source.root, start=0, end=len(text), scope=place.scope), place)
        if not source.here_documents_agree:
            self.listing.note(UNCLEAR_DOCUMENT)
        return folders

    def statements(self, tokens: Sequence[Token], place: Place) -> Folders:
        """Read lists of commands. After a keyword such as `else`, the shell may be wherever it has been among them."""
        passed = place.folders
        for chain, end in _split(_without_continued_lines(tokens), _ENDS_OF_LISTS):
            if end == "&":
                self._chain(chain, place._replace(in_background=True))
            elif chain:
                place = place._replace(folders=self._chain(chain, place))
                passed = united(passed, place.folders)
            if end not in ("\n", ";", "&", ""):
                place = place._replace(folders=passed)
        return place.folders

    def _chain(self, tokens: Sequence[Token], place: Place) -> Folders:
        """Read pipelines that `&&` and `||` join."""
        outcome = Outcome(on_success=place.folders, on_failure=())
        joiner = "&&"
        for pipeline, next_joiner in _split(tokens, ("&&", "||")):
            if joiner == "&&":
                last = self._pipeline(pipeline, place._replace(folders=outcome.on_success))
                outcome = Outcome(last.on_success, united(outcome.on_failure, last.on_failure))
            else:
                last = self._pipeline(pipeline, place._replace(folders=outcome.on_failure))
                outcome = Outcome(united(outcome.on_success, last.on_success), last.on_failure)
            joiner = next_joiner
        return outcome.folders

    def _pipeline(self, tokens: Sequence[Token], place: Place) -> Outcome:
        stages = list(_split([token for token in tokens if token.name != "!"], ("|", "|&")))
        outcome = Outcome(place.folders, place.folders)
        for stage, _ in stages:
            try:
                outcome = self._stage(stage, place, input_text=outcome.output)
            except Unreadable as unreadable:
                # The rest is still read, so that a denied command in it is denied.
                self.listing.note(str(unreadable))
                self.listing.charge(0)
        if len(stages) > 1 or tokens[:1] != stages[0][0][:1]:
            # `!` swaps success and failure. The last stage of a pipeline moves zsh, though not bash.
            folders = united(place.folders, outcome.folders)
            return Outcome(folders, folders)
        return outcome

    def _stage(self, tokens: Sequence[Token], place: Place, *, input_text: Word | None) -> Outcome:
        """Read a simple command, or a compound one with its redirections."""
        kinds = [token.kind for token in tokens]
        if kinds == ["text"]:
            return self.run(self._scanner(tokens[0], place).command(), place, input_text=input_text)
        if kinds not in (["compound"], ["compound", "text"]):
            raise Unreadable(UNCLEAR)
        folders = self._compound(tokens[0], place.deeper())
        for token in tokens[1:]:
            redirections = self._scanner(token, place).command()
            if redirections.words or redirections.assignments:
                raise Unreadable(UNCLEAR)
            self.run(redirections, place, input_text=None)
        return Outcome(folders, folders)

    def _scanner(self, token: Token, place: Place) -> Scanner:
        return Scanner(place.parsed.text, start=token.start, end=token.end, nested=_Nested(self, place))

    def _compound(self, token: Token, place: Place) -> Folders:
        assert token.node is not None
        first = len(self.listing.commands)
        if place.parsed.text.startswith("((", token.start):
            if self._arithmetic(token, place) != token.end:
                raise Unreadable(UNCLEAR)
            self.listing.evaluates_variables = True
            return place.folders
        start = token.start
        if token.name == "c_style_for_statement":
            start = self._arithmetic(token._replace(start=place.parsed.text.index("((", start)), place)
        tokens = place.parsed.tokens_of(token.node, start=start, end=token.end, scope=place.scope)
        if token.name == "for_statement":
            tokens = self._after_loop_header(tokens, place)
        elif token.name == "case_statement":
            tokens = self._without_case_patterns(tokens, place)
        elif token.name == "function_definition":
            name = next(token for token in tokens if token.kind != "keyword")
            self.listing.functions += [word.text for word in self._scanner(name, place).words()]
            tokens = tokens[tokens.index(name) + 1 :]
        folders = self.statements(tokens, place)
        if token.name in _LOOPS and folders != place.folders:
            # The next round starts where this one ended.
            folders = united(folders, [ANY_FOLDER])
            self.listing.widen(first, folders)
        return place.folders if token.name == "subshell" else folders

    def _arithmetic(self, token: Token, place: Place) -> int:
        """Read the `(( ))` with which a token starts, and give its end."""
        scanner = self._scanner(token, place)
        scanner.arithmetic()
        return scanner.position

    def _after_loop_header(self, tokens: list[Token], place: Place) -> list[Token]:
        """Read `for name in words`, which sets a variable, and give the tokens from `do` on."""
        body = next((index for index, token in enumerate(tokens) if token.name == "do"), 0)
        texts = [token for token in tokens[:body] if token.kind == "text"]
        words = [word for token in texts for word in self._scanner(token, place).words()]
        if not words or len(texts) > 2:
            raise Unreadable(UNCLEAR)
        values = words[1:] or [unknown_word("$@")]
        assignments = tuple(Assignment(words[0].text, value) for value in values)
        self.run(Command(assignments=assignments), place, input_text=None)
        return tokens[body:]

    def _without_case_patterns(self, tokens: list[Token], place: Place) -> list[Token]:
        """Read the subject and the patterns of a `case`, and give the other tokens."""
        others = []
        in_pattern = True
        for token in tokens:
            if in_pattern and token.kind == "text":
                self._scanner(token, place).words()
            elif not in_pattern or token.name != "|":
                others.append(token)
            if token.name in (")", ";;", ";&", ";;&"):
                in_pattern = token.name != ")"
        return others

    def run(self, command: Command, place: Place, *, input_text: Word | None) -> Outcome:
        """List a simple command, and all that it runs. `input_text` is what a pipe is known to feed it."""
        command = command._replace(
            assignments=(*command.assignments, *variables_set_by(command)),
            folders=place.folders,
            shell_folders=place.folders,
            in_background=place.in_background,
            wrapper=place.wrapper,
        )
        input_text = _input_of(command, input_text)
        wrapped = wrapped_by(command, input_text=input_text)
        if wrapped:
            # A command in a shell's input can read some of that input away, and so change the rest.
            reads_script = input_text is not None and wrapped[0].script is input_text
            command = command._replace(role="other" if reads_script else role_of(command))
        is_clear = all(inner.script is None or inner.script.is_literal for inner in wrapped)
        if not wrapped or not is_clear or command.program == "find":
            command = with_operands(command)
            self.listing.guesses += guesses_in(command, input_text=input_text)
        self.listing.add(command)

        outcome = Outcome(folders_after(command, visited=self.listing.visited), place.folders)
        for inner in wrapped:
            folders = self._wrapped(inner, place.deeper()._replace(wrapper=command), input_text=input_text)
            if command.program in _IN_THIS_SHELL:
                outcome = Outcome(united(place.folders, folders), united(place.folders, folders))
        self.listing.visited = united(self.listing.visited, outcome.on_success)
        return outcome._replace(output=_output_of(command, input_text))

    def _wrapped(self, inner: Wrapped, place: Place, *, input_text: Word | None) -> Folders:
        for move in inner.moves:
            place = place._replace(folders=moved(place.folders, move))
        if inner.detaches:
            place = place._replace(in_background=True)
        if inner.script is None:
            if inner.words[0].text in KEYWORDS:
                raise Unreadable(UNCLEAR)
            if place.wrapper and place.wrapper.program == "xargs":
                input_text = None
            return self.run(Command(inner.words, inner.assignments), place, input_text=input_text).folders
        if inner.script.is_literal:
            return self.script(inner.script.text, place)
        self.listing.guesses += rows_in(inner.script.text)
        return self.run(Command((unknown_word(inner.script.text),)), place, input_text=None).folders


class _Nested:
    """Reads the scripts within the words of one command, for its `Scanner`."""

    def __init__(self, walk: Walk, place: Place) -> None:
        self._walk = walk
        self._place = place

    def substitution(self, start: int, *, end: int) -> tuple[int, str | None]:
        listing = self._walk.listing
        source = self._place.parsed
        offset = 0
        node = source.substitution_at(start)
        if node is None:
            offset = start
            source, node = self._parsed_apart(start, end=end)
        if node.has_error or offset + node.end_byte > end:
            raise Unreadable(UNCLEAR)
        first = len(listing.commands)
        place = self._place.deeper()._replace(source=source, scope=start - offset)
        tokens = source.tokens_of(node, start=place.scope, end=node.end_byte, scope=place.scope)
        self._walk.statements(tokens, place)
        if source is not self._place.source and not source.here_documents_agree:
            raise Unreadable(UNCLEAR_DOCUMENT)
        quotation = None
        if len(listing.commands) == first + 1 and _QUOTING_CAT.match(source.text, place.scope):
            quotation = _quotation_by(listing.commands[first])
        if quotation is not None:
            listing.commands[first] = listing.commands[first]._replace(is_quotation=True)
        return offset + node.end_byte, quotation

    def _parsed_apart(self, start: int, *, end: int) -> tuple[Source, "Node"]:
        """Parse a substitution that the tree lacks, as in a here-document or `${a#$(b)}`, up to each `)` in turn."""
        text = self._place.parsed.text
        for bracket in islice(_CLOSING_BRACKET.finditer(text, start, end), MAX_DEPTH):
            self._walk.listing.charge(bracket.end() - start)
            source = Source(text[start : bracket.end()])
            node = source.substitution_at(0)
            if node and not node.has_error:
                return source, node
        raise Unreadable(UNCLEAR)

    def here_document(self, operator: int) -> HereDocument:
        return self._place.parsed.take_here_document(operator, scope=self._place.scope)

    def backquoted(self, script: str) -> None:
        self._walk.script(script, self._place.deeper())

    def evaluation(self) -> None:
        self._walk.listing.evaluates_variables = True


def _split(tokens: Sequence[Token], separators: Collection[str]) -> Iterator[tuple[list[Token], str]]:
    """Yield the tokens between separators, each row with the separator that ends it."""
    row: list[Token] = []
    for token in tokens:
        if token.name in separators:
            yield row, token.name
            row = []
        else:
            row.append(token)
    yield row, ""


def _without_continued_lines(tokens: Sequence[Token]) -> list[Token]:
    """Drop the newlines after `&&`, `||` and `|`, which end nothing."""
    kept: list[Token] = []
    for token in tokens:
        if token.name != "\n" or not kept or kept[-1].name not in _JOINERS:
            kept.append(token)
    return kept


def _input_of(command: Command, piped: Word | None) -> Word | None:
    """Give the text that a command is fed, if the script shows it."""
    text = piped
    for redirection in command.redirections:
        if redirection.descriptor.strip("0") == "" and (redirection.descriptor or redirection.operator[0] == "<"):
            text = redirection.target if redirection.is_text else None
    return text


def _output_of(command: Command, input_text: Word | None) -> Word | None:
    """Give the text that `echo`, `printf` or `cat` prints. Unless that is certain, it is an expansion."""
    arguments = command.words[1:]
    if command.text == "cat":
        return input_text
    if command.program not in ("echo", "printf"):
        return None
    text = " ".join(word.text for word in arguments)
    is_plain = all(word.is_literal for word in arguments) and "\\" not in text and not text.startswith("-")
    if command.words[0].text == "echo" and is_plain:
        return Word(text)
    return unknown_word(text.replace("\\n", "\n"))


def _quotation_by(cat: Command) -> str | None:
    """Give what `$(cat <<'EOF' ...)` stands for, if it is just that."""
    if len(cat.words) != 1 or len(cat.redirections) != 1 or not cat.redirections[0].target.is_literal:
        return None
    return cat.redirections[0].target.text.rstrip("\n")
