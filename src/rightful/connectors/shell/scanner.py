"""From the text of one simple command to its assignments, words and redirections, by bash's rules of quoting.

Whatever would end the command, or is not known here, raises `Unreadable`. So a tree that is wrong about a command's
extent cannot hide another command in it.
"""

import re
from typing import Protocol

from rightful.connectors.shell.builtins import DECLARERS
from rightful.connectors.shell.here_documents import HereDocument
from rightful.connectors.shell.model import Assignment, Command, Redirection, Unreadable, Word, unknown_word
from rightful.connectors.shell.syntax import KEYWORDS, UNCLEAR
from rightful.connectors.shell.words import Piece, word_of, words_of

_BLANK = re.compile(r"(?:[ \t]|\\\n)++")
_PLAIN = re.compile(r"""[^ \t\n;&|()<>'"\\$`]++""")
_SINGLE_QUOTED = re.compile(r"'([^']*+)'")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.S)
_ANSI_ESCAPE = re.compile(r"""\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)""", re.S)
_ANSI_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", '"': '"'}
_IN_QUOTES = re.compile(r"""[^"\\$`]++""")
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.S)
_ESCAPE = re.compile(r"\\.?", re.S)
_VARIABLE = re.compile(r"\$(?:[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])")
_PARAMETER = re.compile(r"\$\{([#!]?)([A-Za-z_][A-Za-z0-9_]*|[0-9]+|[@*#?$!-])(\[[@*0-9]+\])?(:?[-=?+]|[#%/^,}]|)")
_IN_PARAMETER = re.compile(r"""(?:[^}'"\\$`<>]|[<>](?![(\\])|'[^'"\\$`}]*+')++|\\.""", re.S)
_OLD_ARITHMETIC = re.compile(r"\$\[[a-z]+\]")
"""A stored command has `$[redacted]` where a variable gave a credential."""
_IN_ARITHMETIC = re.compile(r"""[^()'"\\$`]++""")
_REDIRECTION = re.compile(r"([0-9]*)(<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())|()(&>>|&>)")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(\[[0-9]+\])?\+?=")
_SUBSCRIPTED = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\[")
_TEST_OPERATOR = re.compile(r"&&|\|\||[<>](?!\()|[()|\n]")


class Nested(Protocol):
    """Who reads the scripts within a word."""

    def substitution(self, start: int, *, end: int) -> tuple[int, str | None]:
        """Read the `$(`, `<(` or `>(` at a position. Give its end, and its output if it only quotes a text."""

    def here_document(self, operator: int) -> HereDocument:
        """Find the here-document whose `<<` is at a position."""

    def backquoted(self, script: str) -> None:
        """Read the script between two backquotes."""

    def evaluation(self) -> None:
        """Note that bash may take a variable's value for code, or set a variable, within a word."""


class Scanner:
    """Reads `text[start:end]` once, from left to right."""

    def __init__(self, text: str, *, start: int, end: int, nested: Nested) -> None:
        self._text = text
        self._position = start
        self._end = end
        self._nested = nested

    def command(self) -> Command:
        """Read a simple command."""
        if self._text.startswith(("[[ ", "[[\t", "[[\n"), self._position):
            return self._test()
        words: list[Word] = []
        assignments = []
        redirections = []
        while self._has_more():
            start = self._position
            may_assign = not words or words[0].text in DECLARERS
            if operator := self._take(_REDIRECTION):
                redirections.append(self._redirection(operator))
            elif may_assign and (name := self._take(_ASSIGNMENT)):
                value = self._value()
                assignments.append(Assignment(name[1], value))
                if words:
                    words.append(word_of([Piece(name[0], "quoted"), _piece_of(value)], may_glob=False))
            elif words and any(redirection.operator.startswith("&") for redirection in redirections):
                # In `a &> file b`, a shell that is not bash runs `b`.
                raise Unreadable(UNCLEAR)
            elif words:
                words += words_of(self._word())
            else:
                words += words_of(self._word())
                written = self._text[start : self._position].replace("\\\n", "")
                # Bash reads `a[1 + 2]=x` as one word.
                if written in KEYWORDS or written == "[[" or _SUBSCRIPTED.match(written) or _ASSIGNMENT.match(written):
                    raise Unreadable(UNCLEAR)
        return Command(tuple(words), tuple(assignments), tuple(redirections))

    def words(self) -> list[Word]:
        """Read words that are no command, such as those after `for x in`."""
        words = []
        while self._has_more():
            words += words_of(self._word())
        return words

    def arithmetic(self) -> None:
        """Read from `((` to its `))`."""
        start = self._position
        self._position += 2
        depth = 0
        while depth > 0 or not self._skip("))"):
            if self._skip("("):
                depth += 1
            elif depth > 0 and self._skip(")"):
                depth -= 1
            elif not self._take(_IN_ARITHMETIC) and not self._expansion(in_quotes=True):
                raise Unreadable(UNCLEAR)
        if re.search(r"[A-Za-z_$`]", self._text[start : self._position]):
            self._nested.evaluation()

    @property
    def position(self) -> int:
        return self._position

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._position, self._end)
        if match:
            self._position = match.end()
        return match

    def _is_at(self, *starts: str) -> bool:
        return self._text.startswith(starts, self._position, self._end)

    def _skip(self, start: str) -> bool:
        is_there = self._is_at(start)
        if is_there:
            self._position += len(start)
        return is_there

    def _has_more(self) -> bool:
        self._take(_BLANK)
        return self._position < self._end

    def _test(self) -> Command:
        """Read `[[ ... ]]`, in which `<`, `&&` and brackets are words, and then its redirections."""
        words = []
        while self._has_more():
            start = self._position
            if operator := self._take(_TEST_OPERATOR):
                words.append(Word(operator[0]))
                continue
            words.append(word_of(self._word(), may_glob=False))
            if self._text[start : self._position].replace("\\\n", "") == "]]":
                rest = self.command()
                if rest.words or rest.assignments:
                    break
                return rest._replace(words=tuple(words))
        raise Unreadable(UNCLEAR)

    def _value(self) -> Word:
        """Read what follows the `=` of an assignment."""
        start = self._position
        if not self._skip("("):
            return word_of(self._pieces(), may_glob=False)
        while self._has_more() and not self._is_at(")"):
            if self._is_at("["):
                self._nested.evaluation()
            if not self._skip("\n"):
                self._word()
        if not self._skip(")") or self._pieces():
            raise Unreadable(UNCLEAR)
        return unknown_word(self._text[start : self._position])

    def _redirection(self, match: re.Match[str]) -> Redirection:
        descriptor = match[1] or ""
        operator = match[2] or match[4]
        if self._text.endswith("}", 0, match.start()):
            # `{name}>file` sets a variable.
            raise Unreadable(UNCLEAR)
        if operator in ("<<", "<<-"):
            return Redirection(operator, self._here_document(operator), descriptor)
        self._take(_BLANK)
        if operator.endswith("&") and self._skip("-"):
            return Redirection(operator, Word("-"), descriptor)
        pieces = self._word()
        if operator == "<<<":
            return Redirection(operator, word_of(pieces, may_glob=False), descriptor)
        targets = words_of(pieces)
        # Bash expands the target of `>&` twice.
        if len(targets) != 1 or (operator == ">&" and not re.fullmatch(r"[\w./-]+", targets[0].text)):
            raise Unreadable(UNCLEAR)
        return Redirection(operator, targets[0], descriptor)

    def _here_document(self, operator: str) -> Word:
        place = self._nested.here_document(self._position - len(operator))
        self._position = place.after_delimiter
        if place.is_quoted:
            word = Word(self._text[place.start : place.end])
        else:
            body = Scanner(self._text, start=place.start, end=place.end, nested=self._nested)
            word = word_of(body._quoted(closer=""), may_glob=False)
        if operator == "<<-":
            return word._replace(text=re.sub(r"(?m)^\t+", "", word.text))
        return word

    def _word(self) -> list[Piece]:
        if self._is_at("#"):
            raise Unreadable(UNCLEAR)
        pieces = self._pieces()
        if not pieces:
            raise Unreadable(UNCLEAR)
        return pieces

    def _pieces(self) -> list[Piece]:
        """Read up to the end of a word."""
        pieces: list[Piece] = []
        while self._position < self._end:
            start = self._position
            if plain := self._take(_PLAIN):
                pieces.append(Piece(plain[0], "plain"))
            elif quoted := self._take(_SINGLE_QUOTED):
                pieces.append(Piece(quoted[1], "quoted"))
            elif quoted := self._take(_ANSI_QUOTED):
                pieces.append(_ansi_piece(quoted))
            elif self._skip('"') or self._skip('$"'):
                pieces += self._quoted(closer='"')
            elif escape := self._take(_ESCAPE):
                if escape[0] == "\\":
                    raise Unreadable(UNCLEAR)
                if escape[0] != "\\\n":
                    pieces.append(Piece(escape[0][1], "quoted"))
            elif self._is_at("<(", ">("):
                self._position, _ = self._nested.substitution(start, end=self._end)
                pieces += [Piece("/dev/fd/", "quoted"), Piece("$N", "expansion")]
            elif expansion := self._expansion(in_quotes=False):
                pieces.append(expansion)
            else:
                break
        return pieces

    def _quoted(self, *, closer: str) -> list[Piece]:
        """Read up to a closing `"`, or with no closer to the end of a here-document."""
        pieces = [Piece("", "quoted")]
        while self._position < self._end:
            if closer and self._skip(closer):
                return pieces
            if text := self._take(_IN_QUOTES):
                pieces.append(Piece(text[0], "quoted"))
            elif self._skip('"'):
                pieces.append(Piece('"', "quoted"))
            elif escape := self._take(_ESCAPE):
                if escape[0][1:] in ("$", "`", "\\", closer):
                    pieces.append(Piece(escape[0][1:], "quoted"))
                elif escape[0] != "\\\n":
                    pieces.append(Piece(escape[0], "quoted"))
            elif expansion := self._expansion(in_quotes=True):
                pieces.append(expansion)
        if closer:
            raise Unreadable("a quotation is not closed")
        return pieces

    def _expansion(self, *, in_quotes: bool) -> Piece | None:
        """Read what starts with `$` or a backquote, if that is what comes next."""
        start = self._position
        if self._take(_OLD_ARITHMETIC):
            self._nested.evaluation()
            return Piece(self._text[start : self._position], "expansion" if in_quotes else "splitting")
        # The last three are expansions in zsh.
        if self._is_at("$[", "$\\\n", "$(\\\n", "$=", "$~", "$^"):
            raise Unreadable(UNCLEAR)
        if self._is_at("$(("):
            self._position += 1
            self.arithmetic()
        elif self._is_at("$("):
            self._position, quotation = self._nested.substitution(start, end=self._end)
            if quotation is not None and in_quotes:
                return Piece(quotation, "quoted")
        elif self._is_at("${"):
            self._parameter()
        elif self._is_at("`"):
            script = self._take(_BACKQUOTED)
            # What `\"` means here depends on the quotes around it.
            if script is None or '\\"' in script[1]:
                raise Unreadable(UNCLEAR)
            self._nested.backquoted(re.sub(r"\\([$`\\])|\\\n", r"\1", script[1]))
        elif not self._take(_VARIABLE):
            return Piece("$", "quoted") if self._skip("$") else None
        written = self._text[start : self._position]
        is_list = written.startswith(("$@", "${")) and "@" in written
        return Piece(written, "expansion" if in_quotes and not is_list else "splitting")

    def _parameter(self) -> None:
        """Read from `${` to its `}`."""
        head = self._take(_PARAMETER)
        if head is None or (not head[4] and not self._is_at(":", "[")):
            raise Unreadable(UNCLEAR)
        # An offset and a subscript are arithmetic, `${!a}` evaluates a name, and `${a:=b}` sets one.
        if head[1] == "!" or head[4] in ("", "=", ":="):
            self._nested.evaluation()
        if head[4] == "}":
            return
        while not self._skip("}"):
            if self._is_at("$'", '$"', "@P}"):
                raise Unreadable(UNCLEAR)
            if self._skip('"'):
                self._quoted(closer='"')
            elif not self._take(_IN_PARAMETER) and not self._expansion(in_quotes=True):
                raise Unreadable(UNCLEAR)
        if self._text.endswith("@P}", 0, self._position):
            raise Unreadable(UNCLEAR)


def _piece_of(word: Word) -> Piece:
    return Piece(word.text, "quoted" if word.is_literal else "expansion")


def _ansi_piece(quoted: re.Match[str]) -> Piece:
    """Decode `$'...'`. With an escape that is rare, or that depends on the locale, it counts as an expansion."""
    if "'" in quoted[1]:
        # A shell that is not bash ends the quotation there.
        raise Unreadable(UNCLEAR)
    decoded = []
    for index, part in enumerate(_ANSI_ESCAPE.split(quoted[1])):
        if index % 2 == 0:
            decoded.append(part)
        elif part in _ANSI_LETTERS:
            decoded.append(_ANSI_LETTERS[part])
        elif 0 < (code := _code_of(part)) < 128:
            decoded.append(chr(code))
        else:
            return Piece(quoted[0], "expansion")
    return Piece("".join(decoded), "quoted")


def _code_of(escape: str) -> int:
    """Give the number in an escape such as `x41` or `101`, or 0 if it has none."""
    if escape[0] == "x" and escape[1:]:
        return int(escape[1:], 16)
    return int(escape, 8) if escape[0] in "01234567" else 0
