"""The table of error codes, tools/errors.toml, has every code that the source can raise, and no other."""

import re
import tomllib
from pathlib import Path

from rightful.core import resources

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "rightful"
SOURCES = {file.relative_to(PACKAGE).as_posix(): file.read_text("utf-8") for file in PACKAGE.rglob("*.py")}
TABLE = tomllib.loads((ROOT / "tools" / "errors.toml").read_text("utf-8"))

FACTORIES = ("failure", "_failure", "refusal", "_damaged")
"""The functions that make an error from the code that is their first argument."""
INDIRECT_CODES = {
    "algebra/arrows/checks.py": ["bad-arrow"],
    "connectors/chat.py": [],
    "connectors/tool_lists.py": ["bad-tool-list"],
    "contracts/commitment/plan.py": [],
    "core/errors.py": [],
    "gate/decorator.py": ["ask", "deny"],
    "gate/delegation/service.py": [],
    "graph/sparql/parameters.py": [],
    "integrations/mcp_server/memory.py": [],
    "ledger/checked_entries.py": [],
    "ledger/index/sparql_client.py": [],
    "ledger/rdf/named.py": [f"unknown-{file.stem}" for file in (resources.QUERIES / "names").glob("*.rq")],
    "memory/decisions.py": ["needs-review", "unchecked", "unsupported"],
    "memory/merges.py": ["conflict", "stale"],
    "memory/service/memory.py": [],
    "web/app.py": ["bad-method", "not-found"],
    "web/sign_in.py": ["not-signed-in", "unauthenticated"],
    "web/sparql.py": [],
}
"""Each file that makes an error from a variable, with the codes that start there. Most only pass a code on."""


def error_classes():
    """Name RightfulError and all its subclasses, without importing the modules that define them."""
    pairs = [pair for text in SOURCES.values() for pair in re.findall(r"\nclass (\w+)\((\w+)", text)]
    names = {"RightfulError"}
    while children := {child for child, parent in pairs if parent in names} - names:
        names |= children
    return names


def first_arguments(function):
    """Yield the file and the text of the first argument of each call. Parsing all the source would take seconds."""
    for file, text in SOURCES.items():
        for call in re.finditer(rf"{function}\(\s*([^,\n]+),", text):
            if not re.search(r"(\w|def |class )$", text[call.start() - 6 : call.start()]):
                yield file, call[1]


def literal_codes(function):
    return {argument.strip('"') for _, argument in first_arguments(function) if re.fullmatch(r'"\w[\w-]*"', argument)}


def raised_codes():
    codes = {f"unknown-{what}" for what in literal_codes("one_of")}
    for function in (*error_classes(), *FACTORIES):
        codes |= literal_codes(function)
    for text in SOURCES.values():
        codes.update(re.findall(r'code="([\w-]+)"', text))
    return codes.union(*INDIRECT_CODES.values())


def test_the_table_has_each_code_that_is_raised_once_and_no_other():
    listed = [code for section in TABLE.values() for code in section]
    raised = raised_codes()
    assert sorted(raised.difference(listed)) == [], "Add these to tools/errors.toml, and run `make docs`."
    assert sorted(set(listed) - raised) == [], "Nothing raises these. Remove them from tools/errors.toml."
    assert len(listed) == len(set(listed))


def test_no_code_hides_in_a_variable():
    files = set()
    for function in (*error_classes(), "one_of"):
        for file, argument in first_arguments(function):
            if not argument.startswith('"') and argument != "error.code":
                files.add(file)
    assert files == set(INDIRECT_CODES), "Write the code in the call, or bring INDIRECT_CODES up to date."


def test_each_indirect_code_is_still_in_the_source():
    source = "".join(SOURCES.values())
    for file, codes in INDIRECT_CODES.items():
        if file != "ledger/rdf/named.py":  # Its codes are the names of files.
            assert [code for code in codes if f'"{code}"' not in source] == []


def test_each_code_has_a_meaning_and_a_fix():
    for section in TABLE.values():
        for code, (meaning, fix) in section.items():
            assert meaning.endswith("."), code
            assert fix.endswith("."), code
