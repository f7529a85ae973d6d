"""Real entries of every module, seeded damage to their text, and the cache of forms held against the engine."""

import lzma
import random
import re
from collections import Counter

from formats.frozen import SAMPLES

from rightful import Ledger
from rightful.core import literals
from rightful.core.vocabulary import SH
from rightful.graph.shacl.commit_check import check_commit
from rightful.graph.shacl.shapes import our_shapes
from rightful.ledger.accepted_forms import AcceptedForms

STRING = r'"(?:[^"\\]|\\.)*"(?!\^)(?=[;, ])'
TIME = r'"[^"]*"\^\^xsd:dateTime'
NUMBER = r"(?<= )-?[0-9][0-9.e+-]*(?=[; ])"
BOOLEAN = r"(?<= )(?:true|false)(?=[; ])"
CITED = r"<urn:rightful:[^>]*>"
REFERENCE = r"(?<=[ ,])<[^>]*>"
VALUE = "|".join([TIME, STRING, NUMBER, BOOLEAN, REFERENCE])
PROPERTY = rf";[a-z]+:\w+ (?:{VALUE})(?:,(?:{VALUE}))*"

NUMBERS = [
    "0", "-0", "1", "-1", "2", "8", "9", "01", "+1", "100", "101", "10000000", "10000001", "999999999999999",
    "9223372036854775808", "0.0e0", "-0.0e0", "1e0", "1.0e0", "1.0000000000000002e0", "0.9999999999999999e0",
    "1e-99", "-1e-99", "1e99", "1e999", "0.5e0", "100.0e0", "1.0", "0.50", "-0.0", "1e", "1.", "1_0", "nan",
    "infe0", "123456789012345678901234567890.123456789012345678901234567890",
]  # fmt: skip
TIMES = [
    "2000-01-01T00:00:00Z", "2100-01-01T00:00:00Z", "2100-01-01T00:00:00.000000Z", "2100-01-01T00:00:00.000001Z",
    "0001-01-01T00:00:00Z", "0000-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "2026-02-30T00:00:00Z",
    "2026-01-01T24:00:00Z", "2026-01-01T23:59:60Z", "2026-01-01T00:00:00", "2026-01-01T00:00:00+01:00",
    "2026-01-01", "20260101T000000Z", "soon",
]  # fmt: skip
STRINGS = ["", " ", "a", "z", "é", "\U0001f600", "\u2028", "a\n", 'a"b', "a\\", "a<b>", "role:x", "x@1", "a/b", "1.5"]
STRINGS += ["0" * 63, "0" * 64, "g" * 64, "0" * 64 + "\n", "sha256:" + "0" * 64, "0" * 128, "0" * 129, ";alg:trust 2"]
MISSPELT = ['"\\u0061"', '"\\n"', '"\\q"', '"a\nb"', '"a"@en', '"a"^^xsd:string', '"1"^^xsd:integer', "'a'", '"\ud800"']
MISSPELT += ["[]", "<https://example.org/a>", "<a b>", "alg:Claim", "\x02", "\x01Claim\x01"]
CHARACTERS = '"\\<>;,. \n:#^@0ae-_/\x00\x01\x02\x03é'


def sample_entries(folder):
    """Read the entries of the frozen sample of each module."""
    entries = []
    for sample in sorted(SAMPLES.glob("*.xz")):
        store = folder / sample.stem
        store.mkdir()
        (store / "journal.sqlite").write_bytes(lzma.decompress(sample.read_bytes()))
        with Ledger(store) as ledger:
            stored = ledger.session.journal().entries()
            entries += [(entry.header.transaction, entry.body.turtle) for entry in stored if entry.body.turtle]
    return entries


class Damager:
    """Makes small changes to entries. Most leave the outline as it is, since those are what a form could miss."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        shapes = our_shapes()
        named = [member for _, head in shapes.pairs(SH + "in") for member in shapes.members(head)]
        named += [value for _, value in shapes.pairs(SH + "hasValue")]
        self.strings = [literals.text(text) for text in [*STRINGS * 5, *sorted({term.value for term in named})]]

    def damaged(self, transaction, body):
        for _ in range(self.chance.choice([1, 1, 1, 2, 3])):
            pattern, change = self.chance.choice(self.changes(transaction, body))
            if places := list(re.finditer(pattern, body)):
                place = self.chance.choice(places)
                body = body[: place.start()] + change(place[0]) + body[place.end() :]
        return transaction, body

    def changes(self, transaction, body):
        """List what may be replaced, each with what gives its replacement."""
        pick = self.chance.choice

        def another(pattern):
            return lambda _: pick(re.findall(pattern, body))

        def lengthened(cited):
            twins = [re.sub("[0-9a-f]{32}", self.chance.randbytes(16).hex(), cited) for _ in range(pick([1, 2, 5]))]
            return ",".join([cited, *twins])

        of_values = [
            (NUMBER, lambda _: pick(NUMBERS)),
            (TIME, lambda _: f'"{pick(TIMES)}"^^xsd:dateTime'),
            (STRING, lambda _: pick(self.strings)),
            (STRING, lambda text: text[:-2] + pick(['x"', '"', '0"'])),
            (BOOLEAN, lambda text: "false" if text == "true" else "true"),
            (CITED, lambda text: re.sub("[0-9a-f]{32}", pick([transaction, "e" * 32, "f" * 32]), text)),
            (CITED, lambda text: text[:-1] + "7>"),
            (CITED, lengthened),
            *[(kind, another(kind)) for kind in (NUMBER, TIME, STRING, CITED)],
        ]
        of_outlines = [
            (REFERENCE, another(REFERENCE)),
            (VALUE, another(VALUE)),
            (VALUE, lambda _: pick(MISSPELT)),
            (VALUE, lambda text: f"{text},{pick([text, *re.findall(VALUE, body)])}"),
            (PROPERTY, lambda text: pick(["", text * 2, text + pick(re.findall(PROPERTY, body))])),
            (r"(?<=;)[a-z]+:\w+", another(r"(?<=;)[a-z]+:\w+")),
            (r"(?<=> a )\w+:\w+", another(r"(?<=> a )\w+:\w+")),
            (r".+\n", lambda line: pick(["", line * 2])),
            (r"(?s).", lambda character: pick(["", pick(CHARACTERS), character + pick(CHARACTERS)])),
        ]
        return of_values * 2 + of_outlines


def outcome(check, entry):
    """Give the findings of a check, or the class of the error for a text that is not Turtle."""
    try:
        return check([entry])
    except (SyntaxError, UnicodeError) as error:
        return type(error)


def compare(entries, *, seed, cases):
    """Warm a cache with entries, damage them, and assert that it gives just what the engine does.

    Returns:
        How many cases were refused, how many had the form of an earlier entry, and how many had no form.
    """
    cache = AcceptedForms(None)
    entries = [entry for entry in entries if cache.form_of(*entry) and not cache.check([entry])]
    first_of_form = {cache.form_of(*entry).key: entry for entry in entries}
    entries = list(first_of_form.values())
    is_accepted = dict.fromkeys(first_of_form, True)

    damager = Damager(seed)
    counts = Counter()
    for _ in range(cases):
        whole = damager.chance.choice(entries)
        entry = damager.damaged(*whole)
        if entry == whole:
            continue
        expected = outcome(check_commit, entry)
        counts["refused"] += expected != []
        form = cache.form_of(*entry)
        if form is None:
            counts["formless"] += 1
            continue
        counts["known"] += form.key in is_accepted
        # This holds of refused forms too, which the cache never keeps.
        assert is_accepted.setdefault(form.key, expected == []) == (expected == []), entry
        assert outcome(cache.check, entry) == expected, entry
    return counts
