"""What the manual says of evidence, charges, requests and edits under gate.yaml. It imports nothing of Rightful.

The model keeps what happened, and scans that on each question. Time is in minutes, and no two things happen at once.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

DAY = 24 * 60
APPROVAL_LIFE = 15
ALARMING_TOTAL = 50
MOST_FAILURES = 2
FAILURE_WINDOW = 20
TENANTS = {"one": "north", "two": "north", "three": "south"}

SOURCE_OF = {"get_order": "order", "amend": "order", "get_product": "product", "get_alert": "alert"}
COVERED = ("quote", "refund", "close", "exchange")
NEEDS = dict.fromkeys([*COVERED, "amend", "credit"], "order") | {"buy": "product"}
USES_UP = dict.fromkeys(["amend", "cancel", "refund", "credit", "close", "exchange"], "order") | {"dismiss": "alert"}
SEEING = ("ship", "escalate")
ASKING = ("close", "exchange")
REPAYING = ("refund", "credit")
COUNTING_FAILURES = ("credit", "guess")
WITH_NOT_DONE = ("credit", "redeem")


class Term(NamedTuple):
    """A value in the policy that an edit may change, and what the edit then makes void."""

    values: tuple
    voids_kind: str | None = None
    voids_tools: tuple = ()


TERMS = {
    "order_floor": Term((0, 1), voids_kind="order"),
    "order_life": Term(("30m", "20m"), voids_tools=ASKING),
    "alert_floor": Term((0, 1), voids_kind="alert"),
    "alert_life": Term(("30m", "20m")),
    "product_life": Term(("30m", "15m")),
    "covered_says": Term(("Too much.", "Over the total."), voids_tools=ASKING),
    "close_settles": Term(("10m", "5m"), voids_tools=("close",)),
    "limit_name": Term(("per-order", "each-order")),
    "unrelated_tool": Term(("drop", "wipe")),
}


class Call(NamedTuple):
    tool: str
    conversation: str
    key: str
    amount: int = 10

    @property
    def tenant(self):
        return TENANTS[self.conversation]


@dataclass(eq=False)
class Attempt:
    call: Call
    began: float
    settles: float
    result: int | str | None = None
    """The total that it returned, or `raises`, `error`, `declined` or `timeout`. None while it runs."""
    ended: float | None = None
    """When its outcome or its reconciliation last came. A timeout is neither."""
    reconciled: bool = False
    released: bool = False
    """Whether an operator has reconciled it as not done."""
    retracted: bool = False
    took_over: bool = False
    """Whether it wrote, and its result took the place of all that was read meanwhile."""

    @property
    def succeeded(self):
        return isinstance(self.result, int)

    @property
    def meets_not_done(self):
        return self.result == "declined" and self.call.tool in WITH_NOT_DONE

    @property
    def may_be_done(self):
        return not (self.released or self.meets_not_done)


class Invalidation(NamedTuple):
    time: float
    kind: str
    key: str | None
    tenant: str | None


@dataclass(eq=False)
class Request:
    call: Call
    asked: float
    total: int
    """The one value of the evidence that the rules read."""
    policy: dict
    answered: float | None = None
    approved: bool = False


@dataclass
class Model:
    now: float = 0
    policy: dict = field(default_factory=lambda: {name: term.values[0] for name, term in TERMS.items()})
    attempts: list = field(default_factory=list)
    invalidations: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    edits: list = field(default_factory=list)
    """The time and the term of each."""
    erasures: list = field(default_factory=list)
    """The time and the conversation of each."""

    def verdict(self, call):
        """Give the outcome of a call, and the reason for it in a word or two."""
        if call.tool in SEEING:
            return self.verdict_on_alerts(call)
        if call.tool == "redeem":
            return self.verdict_on_key(call)
        if call.tool in COUNTING_FAILURES and self.failures(call.key) >= MOST_FAILURES:
            return "deny", "too many failures"
        if call.tool not in NEEDS:
            return "allow", "free"
        lookup = self.last_lookup(call.conversation, NEEDS[call.tool], call.key)
        if flaw := self.flaw(lookup):
            return "deny", flaw
        if call.tool in COVERED and call.amount > lookup.result:
            return "deny", "not covered"
        if call.tool in REPAYING and self.spent(call.key) + call.amount > lookup.result:
            return "deny", "over the limit"
        if call.tool in ASKING:
            return self.verdict_on_request(call)
        return "allow", f"read by {lookup.call.tool}"

    # Evidence

    def is_erased(self, call, time):
        return any(name == call.conversation and erased > time for erased, name in self.erasures)

    def terms_edited_since(self, time):
        return [TERMS[name] for edited, name in self.edits if edited > time]

    def last_lookup(self, conversation, kind, key):
        lookups = []
        for attempt in self.attempts:
            call = attempt.call
            is_wanted = (call.conversation, SOURCE_OF.get(call.tool), call.key) == (conversation, kind, key)
            if is_wanted and not self.is_erased(call, attempt.began):
                lookups.append(attempt)
        return max(lookups, key=lambda lookup: lookup.ended if lookup.took_over else lookup.began, default=None)

    def flaw(self, lookup):
        """Say why a lookup is no current evidence, if it is not."""
        if lookup is None:
            return "never read"
        if not lookup.succeeded:
            return "failed"
        if lookup.retracted:
            return "retracted"
        return self.staleness(lookup)

    def staleness(self, lookup):
        kind = SOURCE_OF[lookup.call.tool]
        if self.now - lookup.began >= minutes(self.policy[f"{kind}_life"]):
            return "too old"
        if any(term.voids_kind == kind for term in self.terms_edited_since(lookup.began)):
            return "void"
        return self.change_since(lookup)

    def change_since(self, lookup):
        if any(self.invalidates(invalidation, lookup) for invalidation in self.invalidations):
            return "invalidated"
        for writer in self.attempts:
            if self.uses_up(writer, lookup):
                return "in progress" if writer.ended is None and self.now < writer.settles else "used up"
        return None

    def invalidates(self, invalidation, lookup):
        return (
            invalidation.time > lookup.began
            and invalidation.kind == SOURCE_OF[lookup.call.tool]
            and invalidation.key in (None, lookup.call.key)
            and invalidation.tenant in (None, lookup.call.tenant)
        )

    def uses_up(self, writer, lookup):
        kind = SOURCE_OF[lookup.call.tool]
        if writer is lookup or USES_UP.get(writer.call.tool) != kind or writer.call.key != lookup.call.key:
            return False
        if kind == "order" and writer.call.tenant != lookup.call.tenant:
            return False
        # An outcome that comes after the call was taken to have settled shows that it had not.
        end = writer.settles if writer.ended is None else writer.ended
        return lookup.began < end

    def verdict_on_alerts(self, call):
        keys = {attempt.call.key for attempt in self.attempts}
        lookups = [self.last_lookup(call.conversation, "alert", key) for key in keys]
        lookups = [lookup for lookup in lookups if lookup and not lookup.retracted]
        alarms = [lookup for lookup in lookups if lookup.succeeded and lookup.result >= ALARMING_TOTAL]
        has_current_alarm = any(not self.staleness(alarm) for alarm in alarms)
        if call.tool == "escalate":
            if has_current_alarm:
                return "allow", "an alarm"
            return "deny", "a stale alarm" if alarms else "no alarm"
        if alarms:
            return "deny", "an alarm" if has_current_alarm else "a stale alarm"
        if not all(lookup.succeeded for lookup in lookups):
            return "deny", "a failed lookup"
        for attempt in self.attempts:
            is_own_lookup = (attempt.call.conversation, attempt.call.tool) == (call.conversation, "get_alert")
            if is_own_lookup and self.is_erased(attempt.call, attempt.began):
                return "deny", "an erased lookup"
        return "allow", "no alarm"

    # Charges and keys

    def attempts_of(self, tools, key):
        return [attempt for attempt in self.attempts if attempt.call.tool in tools and attempt.call.key == key]

    def spent(self, key):
        return sum(attempt.call.amount for attempt in self.attempts_of(REPAYING, key) if attempt.may_be_done)

    def failures(self, key):
        """Count the recent attempts that have not succeeded. One that is running counts, as does one declined."""
        attempts = self.attempts_of(COUNTING_FAILURES, key)
        recent = [attempt for attempt in attempts if self.now - attempt.began < FAILURE_WINDOW]
        return sum(not (attempt.succeeded or attempt.released) for attempt in recent)

    def verdict_on_key(self, call):
        earlier = self.attempts_of(["redeem"], call.key)
        if any(attempt.may_be_done for attempt in earlier):
            return "deny", "a used key"
        return "allow", "a freed key" if earlier else "a new key"

    def is_settled(self, attempt):
        """Say whether nothing more can be said of an attempt, whatever it has spent."""
        return attempt.reconciled or attempt.meets_not_done or self.is_erased(attempt.call, attempt.began)

    def is_unconfirmed(self, attempt):
        if self.is_settled(attempt):
            return False
        if attempt.call.tool == "redeem":
            return not attempt.succeeded
        if attempt.ended is not None:
            return False
        # After a timeout, a call that writes may still be at work.
        return attempt.result is None or attempt.call.tool in USES_UP

    def can_be_reconciled(self, attempt):
        if self.is_settled(attempt):
            return False
        has_limit = attempt.call.tool in REPAYING + COUNTING_FAILURES
        return self.is_unconfirmed(attempt) or (has_limit and not attempt.succeeded)

    # Requests

    def last_request(self, call):
        """Give the latest request about this exact call, unless the call has been made or erased since."""
        for request in reversed(self.requests):
            if request.call == call:
                is_made = any(attempt.call == call and attempt.began > request.asked for attempt in self.attempts)
                return None if is_made or self.is_erased(call, request.asked) else request
        return None

    def is_void(self, request):
        """An edit closes an open request for good. A yes holds whenever the terms are those that it was given to."""
        if request.answered is None:
            edited = self.terms_edited_since(request.asked)
        else:
            edited = [term for name, term in TERMS.items() if self.policy[name] != request.policy[name]]
        return any(request.call.tool in term.voids_tools for term in edited)

    def is_open(self, request):
        is_waiting = request.answered is None and self.now - request.asked < DAY
        return is_waiting and request is self.last_request(request.call) and not self.is_void(request)

    def total_for(self, call):
        return self.last_lookup(call.conversation, "order", call.key).result

    def verdict_on_request(self, call):
        # A denial stands even if its conversation has been erased since.
        denied = [one for one in self.requests if one.call == call and one.answered is not None and not one.approved]
        if any(self.now - one.asked < DAY for one in denied):
            return "deny", "refused"
        request = self.last_request(call)
        if request is None:
            return "ask", "new"
        if request.answered is not None and not request.approved:
            return "ask", "lapsed"
        if self.is_void(request):
            return "ask", "edited"
        if request.total != self.total_for(call):
            return "ask", "changed"
        if self.is_open(request):
            return "ask", "waiting"
        if request.approved and call.tool == "close" and self.now - request.answered < APPROVAL_LIFE:
            return "allow", "approved"
        if request.approved and call.tool == "exchange" and self.now - request.answered < APPROVAL_LIFE:
            return "allow", "confirmed"
        return "ask", "lapsed"

    # What happens

    def begin(self, call):
        settles_in = {"amend": 3, "close": minutes(self.policy["close_settles"])}.get(call.tool, 10)
        self.attempts.append(Attempt(call, began=self.now, settles=self.now + settles_in))
        return self.attempts[-1]

    def end(self, attempt, result):
        attempt.result = result
        if result != "timeout":
            attempt.ended = self.now
        if attempt.succeeded and attempt.call.tool == "amend":
            is_void = any(term.voids_kind == "order" for term in self.terms_edited_since(attempt.began))
            attempt.took_over = not (is_void or self.change_since(attempt))

    def reconcile(self, attempt, done):
        attempt.reconciled = True
        attempt.released = not done
        attempt.ended = self.now

    def ask(self, call):
        self.requests.append(Request(call, asked=self.now, total=self.total_for(call), policy=dict(self.policy)))
        return self.requests[-1]

    def edit(self, name):
        (self.policy[name],) = set(TERMS[name].values) - {self.policy[name]}
        self.edits.append((self.now, name))


def minutes(duration):
    return int(duration.removesuffix("m"))
