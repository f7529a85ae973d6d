"""Histories of all four modules and the gate.

Chance alone would seldom meet six clauses at once. So `pursue` gets what a call lacks, as an agent would, and then
spoils one thing that the call rests on.
"""

from hypothesis.stateful import precondition, rule
from properties.histories import History
from properties.whole.model import COOLDOWN, DAY, DELAYS, HOUR, PRINCIPALS, REQUIRED, Call, required
from properties.whole.world import ARTIFACTS, World, prepare

RESERVATIONS = ["RES-1", "RES-1", "RES-1", "RES-2", *DELAYS]
OUTCOMES = ["business", "business", "economy", "empty", "raises", "raises", None]
WAITS = [6, 11, 20, 40, 70, DAY + HOUR]


def some_call(random, tools):
    about = random.choice(tools), random.choice(["one", *PRINCIPALS]), random.choice(RESERVATIONS)
    return Call(
        *about,
        random.choice([100, 100, 100, 150, 250] if about[0] == "refund" else [100] * 5 + [150]),
        random.choice("aAbcdefg"),
    )


def supply(world, call, random):
    model, needs = world.model, required(call.tool)
    if call.tool == "certify" and model.key(call) and (model.used(call) or not model.emitted(call.reservation)):
        world.wait(random.choice([0, COOLDOWN, COOLDOWN]))
    if "binding" in needs and not model.bound():
        world.provide(model.provider or "0")
        world.bind(random.choice([HOUR, 30 * DAY]))
    if "authority" in needs and not model.granted(call):
        world.grant(call.principal, call.reservation, random.choice([30, DAY]), random.random() < 0.5)
    if call.tool != "rebook" and model.cabin(call) != "business":
        world.call(call._replace(tool="look"), "business")
    if call.tool == "certify":
        model.definition = "first"
        if not model.emitted(call.reservation) or model.used(call):
            world.report(call.reservation)
    if "context" in needs and not model.current(world.decided.get(call.reservation), call.reservation):
        if not model.sound(call.reservation):
            world.claim(call.reservation)
        world.decide(call.reservation)


def spoilers(world, call, random):
    """Each takes away, or seems to take away, something that the call rests on."""
    model, name, needs = world.model, call.reservation, required(call.tool)
    found = [lambda: world.wait(random.choice(WAITS)), lambda: world.restart(random.choice([0, 1]))]
    if call.tool != "rebook":
        found += [
            lambda: world.retract(model.results[call.conversation, name]),
            lambda: world.call(call._replace(tool="look"), random.choice(["economy", "empty"])),
            lambda: world.call(call._replace(tool="look"), "raises"),
        ]
    if call.tool == "mail":
        found.append(lambda: world.call(call._replace(tool="browse"), random.choice(OUTCOMES)))
    if call.tool == "certify":
        found.append(lambda: setattr(model, "definition", "second"))
        found.append(lambda: world.retract(random.choice(model.reports[name][-2:])))
    if "binding" in needs:
        found.append(lambda: world.provide(random.choice([None, "0", "1"])))
    if "authority" in needs:
        found.append(lambda: world.revoke(random.choice(list(model.grants)[-2:])))
    if "context" in needs:
        found += [
            world.orient,
            lambda: world.claim(name),
            lambda: world.retire(name) if random.random() < 0.5 else world.retract(model.claims[name][1]),
            lambda: world.decide(name, dissent=True, adopt=False),
        ]
    return found


class Whole(History):
    prepare = staticmethod(prepare)
    make_world = World

    def attempt(self, call):
        """Make the call. If it asks, a person may answer, and it is made again, now or later."""
        random = self.random
        world, self.last = self.world, call
        if world.call(call, random.choice(OUTCOMES)) == "ask" and random.random() < 0.8:
            world.answer(self.model.exact(call), random.random() < 0.7)
            world.wait(random.choice([0, 0, 0, 11, 20]))
            world.call(call, random.choice(OUTCOMES))

    @rule()
    def pursue(self):
        random = self.random
        for tool in random.sample(sorted(REQUIRED), 2):
            supply(self.world, call := some_call(random, [tool]), random)
            if random.random() < 0.6:
                random.choice(spoilers(self.world, call, random))()
            self.attempt(call)
            if random.random() < 0.5:
                self.attempt(call._replace(ref=random.choice([call.ref, call.ref.swapcase(), "h", "i"])))

    @rule()
    def retry(self):
        random = self.random
        call = self.last._replace(conversation=random.choice([self.last.conversation] * 3 + list(PRINCIPALS)))
        if self.model.attempts and random.random() < 0.6:
            keyed = [id for id, each in self.model.attempts.items() if each.open and each.key]
            self.world.reconcile(id := random.choice(keyed or list(self.model.attempts)), random.random() < 0.4)
            call = self.model.attempts[id].call
        supply(self.world, call, random)
        self.attempt(call)

    @rule()
    def call_anything(self):
        random = self.random
        call = some_call(random, [*REQUIRED, "look", "look", "browse", "drop", "unnamed"])
        self.world.call(call, random.choice(OUTCOMES), about=random.choice([None, None, *DELAYS]))
        supply(self.world, call := some_call(random, sorted(REQUIRED)), random)
        self.attempt(call)

    @precondition(lambda self: self.world.running or self.model.requests)
    @rule()
    def settle(self):
        random = self.random
        if self.world.running:
            self.world.end(random.choice(list(self.world.running)), random.choice(OUTCOMES[:-1]))
        if self.model.requests:
            exact = random.choice(list(self.model.requests))
            self.world.answer(exact, random.random() < 0.5, random.choice(["lead", "deputy"]))

    @rule()
    def change(self):
        random = self.random
        world, model, name, pick = self.world, self.model, random.choice(RESERVATIONS), random.choice
        changes = [
            lambda: world.report(name),
            lambda: world.wait(pick(WAITS)),
            lambda: world.restart(pick([0, 1])),
            lambda: world.grant(
                pick(["agent", "lead"]), pick(["", "RES-", name]), pick([30, DAY]), pick([True, False])
            ),
            lambda: world.provide(pick([None, "0", "1"])),
            lambda: world.bind(pick([30, DAY])),
            lambda: world.claim(name),
            lambda: world.retire(name),
            lambda: world.decide(name, pick(["answer", "abstain", "disagree"]), pick([True, False])),
            lambda: world.grounds and world.retract(pick(list(world.grounds.values()))),
            lambda: model.grants and world.revoke(pick(list(model.grants))),
            # It is for good, and stops most calls, so it comes late.
            lambda: len(model.attempts) > 12 and world.revoke_artifact(pick(list(ARTIFACTS))),
        ]
        for each in random.sample(changes, 3):
            each()
        self.attempt(self.last)
