"""Histories of the gate alone: calls that begin and end in any order, in three conversations, under an edited policy.

Each rule lets a few things happen to one key, and then asks what every conversation may do with it.
"""

from hypothesis.stateful import rule
from properties.evidence.model import ASKING, COUNTING_FAILURES, DAY, NEEDS, REPAYING, SEEING, TENANTS, TERMS, Call
from properties.evidence.world import FAILURES, World, prepare
from properties.histories import History

KEYS = ["A", "A", "A", "B"]
CONVERSATIONS = ["one", "one", "two", *TENANTS]
TOTALS = [40, 40, 60]
RESULTS = [*TOTALS, *TOTALS, *TOTALS, *FAILURES]
WAITS = [2, 4, 7, 11, 16, 31]
LOOKUPS = {"order": "get_order", "product": "get_product", "alert": "get_alert"}
WRITERS = {"order": ["amend", "amend", "cancel", "refund", "quote"], "product": ["buy"], "alert": ["dismiss"]}
READERS = {"order": ["quote"], "product": ["buy"], "alert": SEEING}


class Evidence(History):
    prepare = staticmethod(prepare)
    make_world = World

    def some_call(self, tools, key=None):
        pick = self.random.choice
        return Call(pick(tools), pick(CONVERSATIONS), key or pick(KEYS), pick([10, 10, 25, 25, 50]))

    def new_key(self):
        """Give a key that nothing has touched, so that no earlier call in progress or charge hides what follows."""
        return f"K{len(self.model.attempts)}"

    def supply(self, call):
        """Get the evidence that a call lacks, as an agent would."""
        kind = NEEDS.get(call.tool)
        if kind is None or not self.model.flaw(self.model.last_lookup(call.conversation, kind, call.key)):
            return
        self.world.call(call._replace(tool=LOOKUPS[kind]), self.random.choice(TOTALS))
        if self.model.verdict(call) == ("deny", "in progress") and self.random.random() < 0.7:
            self.world.check(call)
            self.world.wait(11)
            self.world.call(call._replace(tool=LOOKUPS[kind]), self.random.choice(TOTALS))

    def start(self, call):
        """Make a call, and often leave it running."""
        self.supply(call)
        self.world.call(call, self.random.choice([None, self.random.choice(RESULTS)]))

    def end_one(self):
        running = [attempt for attempt in self.model.attempts if attempt.result is None]
        if running:
            self.world.end(self.random.choice(running[-3:]), self.random.choice(RESULTS))

    def reconcile_one(self):
        attempts = [attempt for attempt in self.model.attempts if self.model.can_be_reconciled(attempt)]
        if attempts:
            self.world.reconcile(self.random.choice(attempts[-3:]), done=self.random.random() < 0.4)

    def edit(self, names):
        """Edit the policy, and sometimes undo that at once."""
        name = self.random.choice(names)
        for _ in range(self.random.choice([1, 1, 2])):
            self.world.edit(name, by_restart=self.random.random() < 0.1)

    def disturb(self, kind, key):
        """Let one thing happen that may take evidence away."""
        world = self.world
        pick = self.random.choice
        tenant = pick([None, "north", "south"]) if kind == "order" else None
        lookups = [attempt for attempt in world.facts if attempt.call.key == key]
        events = [
            (5, lambda: self.start(self.some_call([LOOKUPS[kind]], key))),
            (5, lambda: self.start(self.some_call(WRITERS[kind], key))),
            (6, self.end_one),
            (2, self.reconcile_one),
            (3, lambda: world.wait(pick(WAITS))),
            (2, lambda: world.invalidate(kind, pick([None, key, key, "B"]), tenant)),
            (1, lambda: lookups and world.retract(lookups[-1])),
            (2, lambda: self.edit([name for name in TERMS if name.startswith((kind, "unrelated"))])),
            (0.4, lambda: world.erase(pick(CONVERSATIONS))),
        ]
        weights, actions = zip(*events, strict=True)
        self.random.choices(actions, weights)[0]()

    def follow(self, kind):
        key = self.random.choice(KEYS)
        for conversation in self.random.sample(sorted(TENANTS), 2):
            self.world.call(Call(LOOKUPS[kind], conversation, key), self.random.choice(TOTALS))
        for _ in range(4):
            self.disturb(kind, key)
            for conversation in TENANTS:
                self.world.check(Call(self.random.choice(READERS[kind]), conversation, key))

    @rule()
    def pursue(self):
        self.follow("order")

    @rule()
    def watch(self):
        self.follow(self.random.choice(["alert", "alert", "alert", "product"]))

    @rule()
    def overlap(self):
        """Begin several calls on one key in one conversation, and end them in any order."""
        call = self.some_call(["quote"])
        tools = [self.random.choice(["amend", "get_order"]), self.random.choice(["get_order", "get_order", "cancel"])]
        for tool in tools:
            self.supply(call._replace(tool=tool))
            self.world.call(call._replace(tool=tool))
        for _ in tools:
            self.end_one()
            self.world.check(call)

    @rule()
    def linger(self):
        """Let time pass, or another call come and go, while a call runs. Then let time pass after it."""
        world = self.world
        pick = self.random.choice
        call = self.some_call(["quote"], self.new_key())._replace(amount=10)
        slow = call._replace(tool=pick(["get_order", "get_order", "amend"]))
        self.supply(slow)
        if world.call(slow) != "allow":
            return
        attempt = self.model.attempts[-1]
        if self.random.random() < 0.3:
            world.call(call._replace(tool="cancel"), pick(RESULTS))
        world.wait(pick(WAITS))
        if slow.tool == "amend":
            world.call(call._replace(tool="get_order"), pick(TOTALS))
            world.check(call)
        world.end(attempt, pick(RESULTS))
        for _ in range(2):
            world.check(call)
            world.wait(pick([11, 16]))
        world.check(call)

    @rule()
    def spend(self):
        """Make calls that draw on one limit or one idempotency key, and let some turn out not to be done."""
        pick = self.random.choice
        tools = pick([REPAYING, REPAYING, COUNTING_FAILURES, ["redeem"]])
        key = pick([pick(KEYS), self.new_key(), self.new_key()])
        events = [
            self.reconcile_one,
            self.reconcile_one,
            self.end_one,
            lambda: self.edit(["limit_name"]),
            lambda: self.world.wait(pick(WAITS)),
            lambda: None,
        ]
        for _ in range(3):
            call = self.some_call(tools, key)._replace(amount=pick([10, 25, 25]))
            self.supply(call)
            self.world.call(call, pick([None, "declined", pick(RESULTS), pick(RESULTS)]))
            pick(events)()
        self.supply(call)
        self.world.check(call)

    @rule()
    def ask(self):
        world = self.world
        pick = self.random.choice
        call = self.some_call(ASKING)._replace(amount=10)
        events = [
            lambda: world.call(call._replace(tool="get_order"), pick(RESULTS)),
            lambda: world.call(call._replace(tool="get_order"), pick(TOTALS)),
            lambda: self.edit(["covered_says", "close_settles", "order_life", "order_floor", "unrelated_tool"]),
            lambda: self.edit(["covered_says", "unrelated_tool"]),
            lambda: world.wait(pick([*WAITS, DAY + 1])),
            lambda: None,
        ]
        for _ in range(3):
            self.supply(call)
            world.call(call, pick(RESULTS))
            if self.random.random() < 0.3:
                pick(events)()
            requests = [request for request in self.model.requests if request.call == call]
            if requests and self.random.random() < 0.8:
                world.answer(requests[-1], approve=self.random.random() < 0.8)
            pick(events)()
            world.check(call)
