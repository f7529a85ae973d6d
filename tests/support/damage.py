"""A real export with records of every class, and ways to damage it."""

from datetime import UTC, datetime

import pyoxigraph as ox

from rightful import Ledger
from rightful.algebra import load_purpose
from rightful.core.iris import Iri
from rightful.core.vocabulary import expand
from rightful.graph.shacl.shapes import TYPE, our_hierarchy
from support import stored_turtle

PURPOSE = """\
purpose: kiln
version: 1.0.0
attributes: {limit: number}
entities:
  kiln-0: {attributes: {limit: 100}}
  kiln-1: {identifiers: [K1], attributes: {limit: 100}}
events:
  reading: {match: {kind: heat}, time: {from: time, zone: UTC}, entity: kiln, fields: {value: number}}
evidence:
  sample: {of: reading, trust: 0.9}
claims:
  hot: {of: sample, supports: "?value > ?limit", last: 1}
features:
  mean: {of: sample, value: "AVG(?value)", over: 1h}
meaning:
  when: "?hot"
  calibration: 1
  axes:
    heat: {range: [0, 9], value: "?value / ?mean"}
aggregate: {min-signals: 2}
actions:
  vent: {when: "?heat > 0", reversibility: reversible, cooldown: 1h, arguments: {by: "?heat"}}
  stop: {when: "?heat > 0", approval: operator}
policy: {escalate: {risk: critical, to: owner}}
"""
SITE = """\
purpose: site
version: 1.0.0
inherits: {from: purpose.yaml, without: [vent, stop]}
events:
  reading: {observes: {purpose: other, action: vent}, fields: {value: number}}
  outage: {time: ended, interval: {start: began}}
features:
  size: {parts: {width: "?value"}}
meaning:
  axes:
    heat: {range: [0, 9], value: "?value"}
    cold: {range: [0, 9], value: "0"}
  directions: {warm: {axes: {heat: 1}}}
actions:
  evacuate: {when: "false"}
choices: {response: [evacuate]}
"""
LINKED = """\
purpose: linked
version: 1.0.0
inherits: purpose.yaml
prefixes: {ex: "https://example.org/"}
entity-iri: "ex:"
events:
  reading: {time: {from: time, zone: UTC}, fields: {value: number}}
  quiet: {silence: reading, for: 30m}
evidence: {sample: {of: reading}, gap: {of: quiet}}
lookups: {size: "{ ?entity ex:size ?size }"}
"""
ARROWS = """\
purposes: [purpose.yaml, site.yaml]
arrows:
  up: {from: kiln@1.0.0, to: site@1.0.0, reason: It is on the site, axes: {heat: heat}, defaults: {cold: 0}}
"""
READINGS = """\
kind,kiln,time,value
heat,K1,2024-03-02 08:00,90.12345678901234
heat,K1,2024-03-02 08:01,110
heat,K1,2024-03-02 08:02,120
heat,K1,2024-03-02 08:03,130
heat,K9,2024-03-02 08:04,130
"""

BELOW = our_hierarchy()
GENERATED, DERIVED, USED, MEMBER = "prov:wasGeneratedBy", "prov:wasDerivedFrom", "prov:used", "prov:hadMember"


def moment(year):
    return ox.Literal(datetime(year, 1, 1, tzinfo=UTC).isoformat(), datatype=ox.NamedNode(expand("xsd:dateTime")))


def iri(name):
    return TYPE if name == "a" else name if "://" in name else expand(name)


class Data:
    """A graph to damage. Wherever a node is expected, a class stands for its last instance."""

    def __init__(self, nodes):
        self.nodes = dict(nodes)

    def __call__(self, node, *path):
        if isinstance(node, str):
            kinds = {ox.NamedNode(name) for name in BELOW[iri(node)]}
            node = next(each for each in reversed(self.nodes) if kinds.intersection(self.values(each, "a")))
        for name in path:
            node = self.values(node, name)[0]
        return node

    def values(self, node, name):
        return self.nodes.get(self(node), {}).get(iri(name), [])

    def set(self, node, name, *values):
        node = self(node)
        self.nodes[node] = self.nodes.get(node, {}) | {iri(name): [self(value) for value in values]}

    def add(self, node, name, value):
        self.set(node, name, *self.values(node, name), value)

    def drop(self, node, name, kind):
        kind = ox.NamedNode(iri(kind))
        self.set(node, name, *[value for value in self.values(node, name) if kind not in self.values(value, "a")])

    def having(self, name, text):
        """The last node that has this text as a value."""
        return next(node for node in reversed(self.nodes) if ox.Literal(text) in self.values(node, name))

    def twin(self, node):
        """A copy of a node, which never becomes the last instance of its class."""
        copy = ox.NamedNode(f"urn:twin:{len(self.nodes)}")
        self.nodes = {copy: self.nodes[self(node)]} | self.nodes
        return copy

    def move(self, node, name):
        """Give a record another entity or purpose."""
        self.set(node, name, self.twin(self(node, name)))

    def read(self, text):
        for quad in ox.parse(text, ox.RdfFormat.TURTLE):
            self.add(quad.subject, quad.predicate.value, quad.object)

    def text(self):
        return "".join([f"{s} <{p}> {o} .\n" for s, held in self.nodes.items() for p in held for o in held[p]])

    def quads(self):
        return ox.parse(self.text(), ox.RdfFormat.N_TRIPLES)


def kiln(folder):
    """The export of a store that is made in this folder."""
    (folder / "purpose.yaml").write_text(PURPOSE)
    (folder / "readings.csv").write_text(READINGS)
    purpose, ledger = load_purpose(folder / "purpose.yaml"), Ledger(folder / "store")
    (folder / "site.yaml").write_text(SITE)
    (folder / "arrows.yaml").write_text(ARROWS)
    # The cases damage the last record of a class, so the runs with an arrow and an approval come first.
    ledger.arrows.declare(folder / "arrows.yaml")
    ledger.run(
        purpose, [{"kind": "heat", "time": f"2024-03-02 07:0{n}", "value": 120} for n in range(2)], entity="kiln-0"
    )
    ledger.approvals.enrol("owner")
    ledger.tokens.create("owner", "approver")
    ledger.approvals.approve(ledger.approvals.list()[0].id, by="owner")
    ledger.arrows.remove("up", "Done")
    (folder / "linked.yaml").write_text(LINKED)
    (folder / "sizes.ttl").write_text("<https://example.org/kiln-2> <https://example.org/size> 3 .")
    ledger.load(folder / "sizes.ttl")
    with_gap = [{"kind": "heat", "time": f"2024-03-02 07:{n}", "value": 1} for n in (10, 50)]
    linked = ledger.run(folder / "linked.yaml", with_gap, entity="kiln-2")
    ledger.retract(f"{Iri(linked.latest_result).transaction}/RawData1", "A trial", by="owner")
    (folder / "linked.yaml").write_text(LINKED.replace("version: 1.0.0", "version: 1.0.1"))
    ledger.run(folder / "linked.yaml", [{"kind": "heat", "time": "2024-03-02 07:51", "value": 1}], entity="kiln-2")
    ledger.run(purpose, folder / "readings.csv")
    ledger.register("kiln-1", attributes={"limit": 105.0})
    ledger.approvals.enrol("officer", ["eraser"])
    ledger.register("kiln-8")
    ledger.merge("kiln-8", into="kiln-0", reason="One kiln", by="owner")
    ledger.trust("pyrometer", 0.5, reason="It drifts", by="owner")
    ledger.register("kiln-9")
    ledger.erase("kiln-9", "Scrapped", confirm=True, by="officer")
    data = Data({})
    data.read(stored_turtle(ledger))
    ledger.close()
    return data


def unused(result, kind):
    return lambda d: d.drop(d(result, GENERATED), USED, kind)


def restaged(result, stage):
    def damage(d):
        call = d(result, GENERATED)
        (other, *_) = (node for node in d.nodes if d.values(node, "alg:stage") == [ox.Literal(stage)])
        d.drop(call, USED, "alg:Context")
        d.add(call, USED, other)

    return damage


def admission(d):
    return d("alg:Context", "alg:extends")


def carried(d):
    call = d("alg:Transport")
    return next(node for node in d.nodes if d.values(node, GENERATED) == [call])


def listing(d, reference):
    return next(
        node for node in d.nodes if d.values(node, "con:artifact") and d(node, "con:reference").value == reference
    )


def step(d, name):
    return d.having("core:name", name)


def allowed(d):
    return d.having("con:state", "Executable")


def unpinned(reference):
    return lambda d: d.set(
        "con:Contract", "con:pins", *set(d.values("con:Contract", "con:pins")) - {listing(d, reference)}
    )


def pointing(kind, relation, line):
    def damage(d):
        edge = d.twin("con:Edge")
        d.set(edge, "core:name", ox.Literal(line))
        d.set(kind, relation, edge)

    return damage
