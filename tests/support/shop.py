"""A shop whose agent is of any framework. Each step opens the store and builds the agent anew, as after a restart."""

import asyncio
from contextlib import asynccontextmanager

from rightful import Ledger

POLICY = """
session: [user_id]
evidence:
  order: {from: [get_order, get_own_order], key: id}
tools:
  get_order: allow
  get_own_order: {mode: allow, show: result.user == session.user_id}
  fetch: allow
  mail: {mode: allow, not-after: [fetch]}
  delegate: allow
  refund:
    mode: allow
    needs: {order: id}
    rules:
      own: {require: order.user == session.user_id, says: It is another customer's.}
      covered: {require: args.amount <= order.total, says: "The order is for {order.total}."}
  cancel: {mode: allow, needs: {order: id}, rules: {open: order.total > 0}, confirm: user}
  close_account: {mode: allow, confirm: user}
  wipe: ask
  voucher: {mode: allow, limits: {few: {max: 3}}}
"""
ANN = {"user_id": "ann"}


class Shop:
    def __init__(self, framework, folder, policy=POLICY):
        self.framework = framework
        self.folder = folder
        self.options = {}
        self.effects = []
        self.orders = {"A1": {"user": "ann", "total": 40}, "B1": {"user": "bob", "total": 40}}
        self.tools = _tools_of(self)
        (folder / "gate.yaml").write_text(policy)

    def ledger(self):
        return Ledger(self.folder / "store")

    @asynccontextmanager
    async def agent(self):
        with self.ledger() as ledger:
            self.gate = ledger.gate(self.folder / "gate.yaml", create=True)
            async with self.framework(self.gate, self.tools, self.folder, **self.options).opened() as agent:
                yield agent

    def start(self, *turns, conversation="chat", facts=ANN):
        """Play turns. One that is a single call need not be in a list."""
        turns = [turn if isinstance(turn, list) else [turn] for turn in turns]
        return self._with_agent(lambda agent: agent.start(conversation, turns, facts))

    def resume(self, run, *, approve=True, facts=ANN, **options):
        return self._with_agent(lambda agent: agent.resume("chat", run.saved, facts, approve=approve, **options))

    def _with_agent(self, step):
        async def take():
            async with self.agent() as agent:
                return await step(agent)

        return asyncio.run(take())

    def approve(self):
        with self.ledger() as ledger:
            ledger.approvals.enrol("lead")
            (request,) = ledger.approvals.list()
            ledger.approvals.approve(request.id, by="lead")


def call(tool, **arguments):
    return (tool, arguments)


def _tools_of(shop):
    def get_order(id: str):
        """Read an order."""
        order = shop.orders[id]
        if isinstance(order, Exception):
            raise order
        return order

    def get_own_order(id: str):
        """Read one of the user's orders."""
        return get_order(id)

    def refund(id: str, amount: float = 100) -> str:
        """Pay money back."""
        shop.effects.append(f"refund {id} {amount:g}")
        return "refunded"

    def cancel(id: str) -> str:
        """Cancel an order."""
        shop.effects.append(f"cancel {id}")
        return "cancelled"

    def acting(name):
        def tool() -> str:
            """Do one thing."""
            shop.effects.append(name)
            return f"{name} is done"

        tool.__name__ = name
        return tool

    simple = map(acting, ["fetch", "mail", "close_account", "wipe", "voucher", "unnamed"])
    return [get_order, get_own_order, refund, cancel, *simple]
