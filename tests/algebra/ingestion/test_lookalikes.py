import random
import re
from contextlib import closing

import pytest
from ruamel.yaml import YAML
from support import reading, records
from support.meters import meter_file

from rightful import Ledger
from rightful.algebra import registry
from rightful.algebra.ingestion import lookalikes
from rightful.algebra.ingestion.lookalikes import Lookalikes, NewNames, likeness

REGISTERING = {"from": "who", "register": True}
WIDE = "".join(chr(ord(character) + 0xFEE0) for character in "Fridge-1")


def rows(*names):
    return [reading(n, 1, who=name) for n, name in enumerate(names)]


def entities(ledger):
    return [entity.name for entity in records(ledger, "Entity")]


def known_like(ledger, names):
    with closing(NewNames()) as new_names:
        search = Lookalikes(ledger.session.view(), new_names)
        return [search.known_like(name) for name in names]


@pytest.mark.parametrize("batch", [1, 100])
def test_a_lookalike_is_refused_and_things_that_differ_stay_apart(ledger, tmp_path, batch):
    different = ["Fridge-1", "A-11", "A1-1", "1.5", "15", "C", "C++", "café", "cafe"]
    alike = ["fridge 1", WIDE, "FRIDGE1", "fridge\u200b_1.", "cafe\u0301", "1-5"]
    summary = ledger.run(meter_file(tmp_path, entity=REGISTERING), rows(*different, *alike), batch=batch)
    assert entities(ledger) == different
    assert (summary.unreadable, len(records(ledger, "Evidence"))) == (len(alike), len(different))


@pytest.mark.parametrize(("advice", "expected"), [(0, ["Fridge-1"]), (1, ["Fridge-1", 'fridge: "1"'])])
def test_either_fix_in_the_message_takes_the_row_in(ledger, tmp_path, advice, expected):
    history = rows("Fridge-1", 'fridge: "1"')
    (rejection,) = ledger.run(meter_file(tmp_path, entity=REGISTERING), history).rejections
    listed = YAML(typ="safe").load(re.findall(r"`(\".*?)`", rejection.message)[advice])
    meter = meter_file(tmp_path, entity=REGISTERING, entities=listed)
    summary = ledger.run(meter, history)
    assert (summary.waited, summary.ok, entities(ledger)) == (1, True, expected)
    assert ledger.replay().ok and ledger.what_if(meter).ok


def test_exact_names_are_separate_entities(ledger, tmp_path):
    ledger.run(meter_file(tmp_path, entity=REGISTERING | {"exact": True}), rows("aB3", "Ab3"))
    assert entities(ledger) == ["aB3", "Ab3"]


def test_an_identifier_counts_and_an_erased_name_does_not(ledger):
    ledger.register("press", identifiers=["SN-41"])
    assert known_like(ledger, ["sn41"]) == ["press"]
    ledger.approvals.enrol("ada", ["eraser"])
    ledger.erase("press", reason="asked", by="ada", confirm=True)
    assert known_like(ledger, ["sn41"]) == [None]


def test_the_search_finds_what_comparing_every_name_would(store):
    chance = random.Random(7)
    alphabet = "aAbB1-. \0ßs\uff41\u00e9e\u0301冷\U0001d400\u2010\uf900\u8c48"
    names = sorted({"".join(chance.choices(alphabet, k=chance.randint(1, 4))).strip() for _ in range(300)} - {""})
    known = names[::2]
    with Ledger(store) as ledger:
        ledger.session.writer(create=True).submit([registry.registration(name) for name in known])
        found = known_like(ledger, names[1::2])
    alike = [[other for other in known if likeness(other) == likeness(name) != ""] for name in names[1::2]]
    assert found == [min(others, default=None) for others in alike]
    assert sum(map(bool, found)) > 20


def test_the_lookups_do_not_grow_with_the_entities(ledger, monkeypatch):
    lookups = []
    seek = lookalikes.any_name_between
    monkeypatch.setattr(lookalikes, "any_name_between", lambda *bounds: lookups.append(bounds) or seek(*bounds))
    ledger.session.writer(create=True).submit([registry.registration(f"fridge-{n}") for n in range(1000)])
    assert known_like(ledger, ["Fridge 777"]) == ["fridge-777"]
    assert len(lookups) <= 5 * len("fridge-777")
