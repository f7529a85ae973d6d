"""The queried graph holds the loads in force, whatever they share and wherever a catch-up is cut short."""

import random
from contextlib import suppress

import pyoxigraph as ox
from support.in_memory_index import Crash, CrashingEditor

from rightful.ledger.index import loaded
from rightful.ledger.index.release import ontology_lines
from rightful.ledger.loads.knowledge import Knowledge

HEAD = "@prefix : <urn:ex:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
STATEMENTS = [
    *(f":{subject} :p {value} ." for subject in "ab" for value in (":c", "1.5", "1.50", "1", "01", '"x\u2028y"')),
    ":a :q [ :p 1 ] .",
    "[] :p :c .",
    "<http://www.w3.org/ns/prov#Entity> a owl:Class .",
]


def canonical(store):
    dataset = ox.Dataset(store)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def test_the_graph_is_always_the_union_of_the_loads_in_force(ledger, tmp_path, monkeypatch):
    ontology = [line for line in ontology_lines() if line.startswith("<http://www.w3.org/ns/prov#Entity>")]
    monkeypatch.setattr(loaded, "ontology_lines", lambda: ontology)
    monkeypatch.setattr(loaded, "_BATCH_CHARACTERS", 150)
    chance = random.Random(19)
    editor = CrashingEditor()
    texts = {}
    for _ in range(80):
        name = chance.choice("xyz")
        if name in texts and chance.random() < 0.25:
            ledger.retract(texts.pop(name)[0], "Wrong")
        else:
            text = HEAD + "\n".join(chance.sample(STATEMENTS, 6))
            (tmp_path / "file.ttl").write_text(text, "utf-8")
            texts[name] = (ledger.load(tmp_path / "file.ttl", name=name).id, text)

        view = ledger.session.view()
        editor.writes_left = chance.choice([None, chance.randrange(6)])
        with suppress(Crash):
            loaded.follow_loads(editor, view, Knowledge(view).in_force, cut=view.journal.cut(), progress=print)
            expected = ox.Store()
            for text in ["".join(ontology), *(text for _, text in texts.values())]:
                expected.load(text, ox.RdfFormat.TURTLE)
            assert canonical(editor.store) == canonical(expected)


def test_a_new_version_costs_the_index_only_what_differs(ledger, tmp_path):
    editor = CrashingEditor()
    for last in ("old", "new"):
        editor.changes = 0
        (tmp_path / "many.ttl").write_text(HEAD + "".join(f":s{n} :p {n} ." for n in range(500)) + f":z :p :{last} .")
        ledger.load(tmp_path / "many.ttl")
        view = ledger.session.view()
        loaded.follow_loads(editor, view, Knowledge(view).in_force, cut=view.journal.cut(), progress=print)
    assert editor.changes == 2
