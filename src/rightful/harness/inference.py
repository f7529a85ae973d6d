"""Grading a tool that no operator has declared. docs/harness/tool-lists.md has the rules.

Any sign of running code or of writing outranks every sign of reading. A description never makes a tool non-writing.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from rightful.connectors.tool_definitions import Definition
from rightful.harness import vocabulary as known
from rightful.harness.tools import EFFECTS, TOP, Capability, Effect, capability, unknown
from rightful.harness.vocabulary import words

_Act = Literal["writes", "doubtful", "reads", "computes", "silent"]
_READING = known.READS | known.READS_OR_NOUNS
_RETURNING = _READING | {"return", "provide", "download", "look", "obtain", "display"}
_FORMS = 200
_SAID = 4000
"""How many characters of a description are read."""
_CODE_AS_LABEL = re.compile(
    r"\b(iso|iata|letter|digit|(country|airport|currency|language|status|error|discount|promo|coupon|verification"
    r"|authorization|postal|zip|station|stock|product) code)\b"
)
_DESTINATION = re.compile(r"(out|output|save|download|dest|destination|export)( \w+)? (to|path|file|filename|dir\w*)")
_SIDE_EFFECT = re.compile(r"\b(?:and|or|then|also|will|automatically) (?=(\w+))")


@dataclass(frozen=True)
class _Parameter:
    """`choices` are the texts that it names, and it is `free` if it admits any other."""

    words: list[str]
    said: list[str]
    choices: list[str]
    free: bool
    flag: bool

    @property
    def name(self) -> str:
        return " ".join(self.words)


def _objects(tree: Any) -> Iterator[Mapping[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), Mapping):
            yield node
            waiting.extend(node.values())
        elif isinstance(node, list):
            waiting.extend(node)


def _forms(schema: Any, root: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The alternatives that a value may take. One that cannot be followed admits anything."""
    waiting = [schema]
    for _ in range(_FORMS):
        if not waiting:
            return
        node = waiting.pop()
        if not isinstance(node, Mapping):
            yield {}
        elif isinstance(reference := node.get("$ref"), str):
            target: Any = root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, Mapping) else None
            waiting.append(target)
        elif isinstance(branches := node.get("anyOf") or node.get("oneOf") or node.get("allOf"), list):
            waiting.extend(branches[:_FORMS])
            if "enum" in node:
                yield node
        elif "items" in node:
            waiting.append(node["items"])
        else:
            yield node
    yield {}


def _parameter(name: str, schema: Any, root: Mapping[str, Any]) -> _Parameter:
    choices: list[str] = []
    free = flag = False
    for form in _forms(schema, root):
        listed = [form["const"]] if "const" in form else form.get("enum")
        types = form["type"] if isinstance(form.get("type"), list) else [form.get("type")]
        flag = flag or "boolean" in types
        if isinstance(listed, list):
            choices += (each for each in listed if isinstance(each, str))
        elif any(each not in ("boolean", "integer", "number", "null") for each in types):
            free = True
    said = schema.get("description") or schema.get("desc") if isinstance(schema, Mapping) else None
    return _Parameter(words(name), words(said[:_SAID]) if isinstance(said, str) else [], choices, free, flag)


def _parameters(schema: Mapping[str, Any]) -> list[_Parameter]:
    """At any depth."""
    tables = (node["properties"] for node in _objects(schema) if isinstance(node.get("properties"), Mapping))
    return [_parameter(name, each, schema) for table in tables for name, each in table.items() if words(name)]


def _changes(word: str, verbs: frozenset[str] = known.CHANGES) -> bool:
    return word in verbs or (word.startswith("un") and word[2:] in known.CHANGES)


def _stems(word: str) -> set[str]:
    return {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}


def _is_noun(name: list[str], n: int, reading: int) -> bool:
    """Whether a word is what the verb of reading reads: `get_commit` and `commit_get`, but not `list_archive`."""
    verb = name[reading]
    if n < reading:
        return verb == "get" or (n > 0 and verb in known.READS)
    return n < len(name) - 1 or verb not in ("list", "view", "check")


def _act(name: list[str]) -> tuple[_Act, str]:
    """What the words of a name say, and the word that says it."""
    at = next((n for n, word in enumerate(name) if word in _READING | known.COMPUTES), None)
    doubt = ""
    for n, word in enumerate(name):
        joined = n > 0 and name[n - 1] in known.JOINS
        if joined and _changes(word, known.CHANGES | known.RUNS | known.SHELLS):
            return "writes", word
        if _changes(word, known.WRITES):
            if at is None or name[at] not in known.READS or n <= at + 1 or word not in known.EVENTS:
                return "writes", word
            doubt = word
        elif word in ("exec", "eval") or (word in known.SHELLS and (at is None or n < at)):
            doubt = word
        elif word in known.WRITES_OR_NOUNS or word in known.RUNS:
            if name[-1] not in known.REPORTS if at is None else n < at and name[n + 1] in known.JOINS:
                return "writes", word
            if at is None or not _is_noun(name, n, at):
                doubt = word
        elif (joined and word not in _READING) or (n and name[n - 1] == "check" and word in ("in", "out", "off")):
            doubt = word
    if doubt:
        return "doubtful", doubt
    if at is None:
        return "silent", ""
    return "computes" if name[at] in known.COMPUTES else "reads", name[at]


@dataclass(frozen=True)
class _Signs:
    """What a definition shows. Each method gives its reason, or nothing."""

    name: list[str]
    sentences: list[list[str]]
    parameters: list[_Parameter]
    has_schema: bool

    @property
    def opening(self) -> list[str]:
        return self.sentences[0] if self.sentences else []

    @property
    def looks(self) -> bool:
        return _act(self.name)[0] in ("reads", "computes")

    @property
    def choices(self) -> list[list[str]]:
        return [words(one) for each in self.parameters if each.words[-1] in known.SELECTORS for one in each.choices]

    def takes(self, *last: str) -> list[_Parameter]:
        return [each for each in self.parameters if each.free and each.words[-1] in last]

    def program(self) -> str:
        for each in self.takes("command", "commands", "cmd", "cmdline", "argv", "script", "javascript", "js", "python"):
            return f"`{each.name}` takes a program"
        for each in self.takes("code", "source", "line", "function", "expression"):
            qualified = {*each.words[:-1]} & (known.LANGUAGES | known.SHELLS | {"source", "command"})
            bare = each.words == ["code"] and not _CODE_AS_LABEL.search(" ".join(each.said))
            if (qualified and each.name != "source line") or bare or {*each.said} & {"javascript", "python"}:
                return f"`{each.name}` takes a program"
        for name in (self.name, *self.choices):
            found = {*name}
            if _act(name)[0] == "reads":
                continue
            if word := min(found & known.SHELLS, default=""):
                return f"`{word}` runs programs"
            if found & known.RUNS and found & (known.PROGRAMS | known.LANGUAGES) and name[-1] not in known.REPORTS:
                return "its name says that it runs programs"
        if (named := {*self.name} - {"use", "tool", "preview"}) and named <= known.LANGUAGES:
            return "its name is that of an interpreter"
        if self._says_it_runs(known.SHELLS | known.LANGUAGES | {"command", "commands", "code", "script"}):
            return "its description says that it runs programs"
        return ""

    def _says_it_runs(self, what: frozenset[str]) -> bool:
        return any(
            _stems(sentence[0]) & {"run", "execute", "evaluate"} and what & {*sentence[1:6]}
            for sentence in self.sentences
        )

    def delegation(self) -> str:
        found = {*self.name}
        if found & {"delegate", "handoff"} and not self.looks:
            return "it hands work to another agent"
        agent = found & known.AGENTS
        if found == {"task"} or (agent and (found == agent or found & (known.STARTS | {"ask", "call", "message"}))):
            return "" if self.looks else "it hands work to another agent"
        if self.takes("prompt", "instructions", "task", "goal") and known.AGENTS & {*self.name, *self.opening}:
            return "it hands free text to another agent"
        return ""

    def statements(self) -> str:
        for each in self.parameters:
            if each.free and known.QUERY_LANGUAGES & {*each.words} and each.words[-1] not in known.IDENTIFIERS:
                return f"`{each.name}` takes statements"
        found, text = {*self.name}, self.takes("query", "queries", "statement", "statements")
        for each in text:
            if known.QUERY_LANGUAGES & {*each.said, *(() if "search" in found else self.opening)}:
                return f"`{each.name}` takes statements"
        if found & known.RUNS and found & {"query", "statement"} and self.name[0] not in _READING:
            return "its name says that it runs statements"
        if found & known.QUERY_LANGUAGES and (not self.looks or "query" in found):
            return "its name says that it runs statements"
        return "its description says that it runs statements" if self._says_it_runs(known.QUERY_LANGUAGES) else ""

    def writing(self) -> str:
        act, word = _act(self.name)
        if act == "writes":
            return f"its name has `{word}`"
        for choice in self.choices:
            if _act(choice)[0] == "writes" and choice[0] != "download":
                return f"it offers `{' '.join(choice)}`"
        for each in self.parameters:
            if each.flag and each.words[0] in known.WRITES - {"ignore", "resolve", "truncate", "enable", "disable"}:
                return f"it offers `{each.name}`"
            if each.free and _DESTINATION.fullmatch(each.name):
                return f"`{each.name}` is a place to write to"
        if self.opening and any(_changes(stem, known.WRITES) for stem in _stems(self.opening[0])):
            return f"its description begins with `{self.opening[0]}`"
        if self.name and {*self.name} <= known.CONTROLLER:
            return "it keeps the agent's memory"
        return ""

    def doubt(self) -> str:
        """Why a name that reads is not believed."""
        found = {*self.name}
        if "query" in found and (not self.has_schema or self.takes("query", "statement", "q", "prompt", "pipeline")):
            return "its query may be in a language that writes"
        for each in self.parameters:
            if each.free and each.name in (known.SELECTORS - {"mode"}) | known.PAYLOADS:
                return f"`{each.name}` may make it write"
        for each in self.parameters:
            reading = {_RETURNING.isdisjoint(words(choice)) for choice in each.choices}
            if each.words[-1] in known.SELECTORS - {"mode"} and len(reading) > 1:
                return f"not every `{each.name}` reads"
        if self.opening and _stems(self.opening[0]) & (known.CHANGES | known.RUNS) - _RETURNING:
            return f"its description begins with `{self.opening[0]}`"
        for n, sentence in enumerate(self.sentences):
            # Past the first sentence, a bare verb is advice to the caller; `creates` is said of the tool.
            for word in (sentence[0], *_SIDE_EFFECT.findall(" ".join(sentence))):
                if (_stems(word) - ({word} if n else set())) & known.WRITES:
                    return f"its description has `{word}`"
        verb = _act(self.name)[1]
        noun = verb in known.READS_OR_NOUNS and self.name[0] != verb
        if noun and self.opening and not any(_stems(word) & _RETURNING or word == "listing" for word in self.opening):
            return f"`{verb}` may be a noun in its name"
        return ""

    def networked(self) -> bool:
        named = (word for each in self.parameters for word in each.words)
        return bool(known.NETWORK & {*self.name, *self.opening, *named})

    def fixed(self) -> bool:
        """Whether a call can only choose among values and records."""
        return bool(self.parameters) and all(not each.free or each.words[-1] == "id" for each in self.parameters)


def _writer(signs: _Signs, effects: set[Effect], reason: str) -> Capability:
    # Many names end in `tool` without acting on one.
    found = {*signs.name} - ({"tool"} if len(signs.name) > 2 else set())
    verbs = {each[0] for each in signs.choices if each} | {_act(signs.name)[1]}
    starts: set[Effect] = {"spawn"} if verbs & known.STARTS else set()
    base = capability({"read", "write", *effects, *starts}, False, "inferred", reason)
    above = ((known.INSTALLS, 5), (known.CAPABILITIES, 6), (known.CONTROLLER, TOP))
    return replace(base, level=max([base.level, *(level for nouns, level in above if found & nouns)]))


def bare_name(name: str) -> str:
    """`TOOL`, of a name that may be `mcp__SERVER__TOOL`."""
    return name.split("__", 2)[-1] if name.startswith("mcp__") else name


def _grade(name: str, definition: Definition) -> Capability:
    own = bare_name(name)
    if "*" in name or (name.startswith("mcp__") and name.count("__") < 2):
        return unknown("it stands for any number of tools")
    sentences = [each for text in re.split(r"[.!?;]\s|\n", definition.description[:_SAID]) if (each := words(text))]
    signs = _Signs(words(own), sentences, _parameters(definition.schema), bool(definition.schema))
    hints = definition.annotations
    read_only, open_world = hints.get("readOnlyHint"), hints.get("openWorldHint")
    # `destructiveHint` has a meaning only for a tool that is not read-only.
    hinted = isinstance(read_only, bool) or hints.get("destructiveHint") is True
    reaches = signs.networked() or open_world is True or (hinted and open_world is not False)
    network: set[Effect] = {"network"} if reaches else set()
    despite = ", though the server calls it read-only" if read_only is True else ""
    act, word = _act(signs.name)

    if reason := signs.program() or signs.delegation():
        return capability(EFFECTS, True, "inferred", reason + despite)
    if reason := signs.statements():
        return capability({"read", "write", *network}, True, "inferred", reason + despite)
    if word in known.RUNS and act == "writes" and (not signs.has_schema or word != "run"):
        return unknown("it does not say what it runs" + despite)
    writing = signs.writing()
    if hinted and read_only is not True:
        return replace(_writer(signs, network, "the server says that it writes"), basis="hinted")
    if writing:
        return _writer(signs, network, writing + despite)
    if any(letter.isalpha() and not letter.isascii() for letter in own):
        return unknown("its name has letters that the rules cannot read")
    if read_only is True:
        reader = capability({"read", *network}, False, "hinted", "the server says that it only reads")
    elif act in ("doubtful", "silent"):
        return unknown(f"`{word}` in its name may mean a change" if word else "its name does not say what it does")
    elif reason := signs.doubt():
        return unknown(reason)
    elif act == "computes" and not network and len(signs.name) == 1:
        return capability((), bool(signs.takes("expression")), "inferred", f"its name is `{word}`")
    else:
        reader = capability({"read", *network}, False, "inferred", f"its name has `{word}`, and nothing says it writes")
    return replace(reader, level=1) if signs.fixed() and not network else reader


def graded(definition: Definition) -> Capability:
    """From a whole definition, or from a bare name. A provider's own tool is also graded by its `type`."""
    found, kind = _grade(definition.name, definition), definition.whole.get("type")
    if isinstance(kind, str) and kind not in ("function", "custom", "mcp") and not definition.schema:
        return max(found, _grade(kind, definition), key=lambda each: (each.level, each.basis != "unknown"))
    return found
