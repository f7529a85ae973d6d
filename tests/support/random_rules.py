"""Random graphs and ASK queries, and their answers both from the loads and from Oxigraph on the whole graph."""

import random
from collections import Counter

import pyoxigraph as ox

from rightful.core.iris import Iri
from rightful.graph.sparql.lookups.ask import Ask
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.loads.rules import LoadRule

EX = "https://example.org/ns#"
NODES = [f"ex:n{number}" for number in range(7)]
LINKS = ["ex:p", "ex:q", "ex:r"]
# Each variable holds values of one type, so that every comparison has an answer.
THINGS = ["?a", "?b", "?c", "?d"]
NUMBERS = ["?m", "?n"]


def random_graph(chance):
    """Give the triples of a graph in which every node and every property occurs."""
    nodes = [*NODES, "_:x"]
    triples = [f"{node} ex:size {chance.randrange(4)} ." for node in nodes]
    triples += [f'{chance.choice(nodes)} ex:code "c{chance.randrange(3)}" .' for _ in range(6)]
    for link in LINKS:
        triples += [f"{chance.choice(nodes)} {link} {chance.choice(nodes)} ." for _ in range(chance.randint(2, 9))]
    return triples


class Writer:
    """Writes one query. It mostly goes on from variables that it has used, as an author would."""

    def __init__(self, chance):
        self.chance = chance

    def path(self, depth):
        pick = self.chance.random()
        if depth == 0 or pick < 0.55:
            return self.chance.choice(LINKS)
        if pick < 0.65:
            return f"^({self.path(depth - 1)})"
        if pick < 0.82:
            return f"({self.path(depth - 1)}{self.chance.choice('/|')}{self.path(depth - 1)})"
        return f"({self.path(depth - 1)}){self.chance.choice('*+?')}"

    def triple(self, used, inputs):
        chance = self.chance
        things = [name for name in used if name in THINGS]
        start = chance.choice(things * 4 + inputs + NODES[:1])
        pick = chance.random()
        if pick < 0.2:
            end = chance.choice([*NUMBERS, "1"])
            used.append(end)
            return f"{start} ex:size {end} ."
        end = chance.choice([*THINGS, *THINGS, "[]", chance.choice(NODES)])
        used.append(end)
        if pick < 0.3 and inputs:
            return f"{end} ex:code ?code ."
        if pick < 0.35:
            return f"{end} ?verb {start} ."
        ends = chance.sample([start, end], 2)
        return f"{ends[0]} {self.path(2)} {ends[1]} ."

    def condition(self, used, inputs, depth):
        chance = self.chance
        things = [name for name in used if name in THINGS] or ["ex:n1"]
        numbers = [name for name in used if name in NUMBERS] or ["2"]
        pick = chance.random()
        if depth and pick < 0.55:
            return f"{chance.choice(['', 'NOT ', 'NOT '])}EXISTS {self.group(list(used), inputs, depth - 1)}"
        if depth and pick < 0.7:
            left, right = (self.condition(used, inputs, depth - 1) for _ in range(2))
            return f"(!({left}) {chance.choice(['&&', '||'])} {right})"
        options = [
            f"{chance.choice(things)} {chance.choice(['=', '!='])} {chance.choice(things + NODES[:2])}",
            f"{chance.choice(numbers)} {chance.choice(['<', '>=', '=', '!='])} {chance.randrange(4)}",
            f"{chance.choice(things)} {chance.choice(['IN', 'NOT IN'])} (ex:n0, ex:n1, ex:n2)",
        ]
        options += [f"!BOUND({name})" for name in things[-1:] if name in THINGS]
        return chance.choice(options)

    def group(self, used, inputs, depth):
        chance = self.chance
        parts = [self.triple(used, inputs)]
        for _ in range(chance.randrange(3)):
            pick = chance.random()
            if pick < 0.25 or not depth:
                parts.insert(chance.choice([0, len(parts)]), self.triple(used, inputs))
            elif pick < 0.4:
                parts.append(f"OPTIONAL {self.group(used, inputs, depth - 1)}")
            elif pick < 0.5:
                # An input is a constant to Oxigraph, and a MINUS that shared nothing else would remove nothing.
                parts.append(f"MINUS {self.group(list(used), [], depth - 1)}")
            elif pick < 0.62:
                branches = [self.group(list(used), inputs, depth - 1) for _ in range(chance.randint(1, 2))]
                parts.insert(chance.choice([0, len(parts)]), " UNION ".join(branches))
            elif pick < 0.66:
                used.append(chance.choice(THINGS))
                parts.append(f"VALUES {used[-1]} {{ {' '.join(chance.sample(NODES, 3))} }}")
            elif pick < 0.7 and "?n" not in used:
                parts.append(f"BIND({chance.choice([name for name in used if name == '?m'] or ['0'])} + 1 AS ?n)")
                used.append("?n")
            else:
                parts.append(f"FILTER({self.condition(used, inputs, depth)})")
        return f"{{ {' '.join(parts)} }}"


def compare(ledger, folder, seed, queries):
    """Load a graph as two loads, and check that each query that is answered has Oxigraph's answer. Count outcomes."""
    chance = random.Random(seed)
    triples = random_graph(chance)
    head = f"@prefix ex: <{EX}> .\n"
    # A blank node belongs to one file. Each load declares the properties, so that it never lacks one which it had.
    second = [triple for triple in triples if "_:" not in triple and chance.random() < 0.4]
    declared = [f"{name} ex:declared true ." for name in (*LINKS, "ex:size", "ex:code")]
    for name, part in (("one", [triple for triple in triples if triple not in second]), ("two", second)):
        (folder / f"{name}.ttl").write_text(head + "\n".join(part + declared))
        ledger.load(folder / f"{name}.ttl")
    whole = ox.Store()
    whole.load(head + "\n".join(triples + declared), ox.RdfFormat.TURTLE)
    knowledge = Knowledge(ledger.session.view())

    outcomes = Counter()
    for _ in range(queries):
        query = f"ASK {Writer(chance).group([], ['?thing'], 3)}"
        thing = chance.choice(NODES)
        code = f"c{chance.randrange(4)}"
        try:
            rule = LoadRule(Ask(query), knowledge, inputs=["thing", "code"])
        except ValueError:
            outcomes["refused"] += 1
            continue
        answer = rule.answer({"thing": Iri(EX + thing[3:]), "code": code})
        outcomes[answer.value] += 1
        if answer.value is None:
            assert "has no value" in answer.problem, (query, answer.problem)
        else:
            text = query.replace("?thing", thing).replace("?code", f'"{code}"')
            assert answer.value == bool(whole.query(text, prefixes={"ex": EX})), (seed, text)
    return outcomes
