"""Registering providers, and binding contracts to them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from rightful.contracts.binding import BINDINGS, capabilities
from rightful.contracts.providers import BINDER, PROVIDERS, load_providers
from rightful.contracts.service.resolving import Resolving
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.core.times import parse_duration
from rightful.ledger.reasons import checked_name, checked_reason


@dataclass(frozen=True)
class Verdict:
    provider: str
    code: str
    text: str


@dataclass(frozen=True)
class BindingCut:
    """The state is `Bound`, with B_id as `binding`; `Ambiguous`; or `Unbound`, with a gap and what it `lacks`."""

    state: str
    capability: str
    capability_type: str
    environment: str
    verdicts: list[Verdict]
    binding: str | None
    expires: datetime | None
    gap: str | None
    lacks: str | None


def seconds(lifetime: timedelta | str) -> float:
    try:
        length = parse_duration(lifetime) if isinstance(lifetime, str) else lifetime
    except ValueError as error:
        raise BadInput("bad-duration", str(error)) from None
    if not timedelta(0) < length < timedelta(days=365_000):
        raise BadInput("bad-duration", "Give a lifetime above zero and under 1000y.")
    return length.total_seconds()


class Binding(Resolving):
    def register(self, *files: File, by: str | None = None, key: File | None = None) -> list[str]:
        """As a binder, register providers and environments. Gives the names that are new or changed."""
        contents = [content for file in files for content in load_providers(file)]
        receipts = self._session.submit_signed("register-provider", PROVIDERS, contents, BINDER, by, key)
        return [receipt.command.content["name"] for receipt in receipts if receipt.records]

    def withdraw(self, name: str, reason: str, *, by: str | None = None, key: File | None = None) -> None:
        """As a binder, withdraw a provider or an environment. Its bindings stop being valid at once."""
        content = {"name": checked_name("name", name), "text": checked_reason(reason)}
        self._session.submit_signed("withdraw-provider", PROVIDERS, [content], BINDER, by, key)

    def bind(
        self,
        contract: str,
        environment: str,
        *,
        capability: str | None = None,
        provider: str | None = None,
        lifetime: timedelta | str = "30d",
        by: str | None = None,
        key: File | None = None,
    ) -> list[BindingCut]:
        """As a binder, bind each of a contract's capabilities, or one. `provider` chooses among equal matches."""
        record = self._contract(contract)
        pinned = [each.reference for _, each in capabilities(self._session.view(), record)]
        if not pinned:
            raise BadInput("no-capability", "The contract pins no capability, so there is nothing to bind.")
        common = {"contract": record["con:identity"], "environment": environment, "provider": provider}
        names = [capability] if capability else pinned
        contents = [{**common, "capability": name, "seconds": seconds(lifetime)} for name in names]
        receipts = self._session.submit_signed("bind", BINDINGS, contents, BINDER, by, key)
        return [self._cut(each) for receipt in receipts for each in receipt.records if each.type == "con:BindingCut"]

    def _cut(self, cut: Record) -> BindingCut:
        view = self._session.view()
        verdicts = [
            Verdict(view.record(each["con:provider"])["core:name"], each["con:code"], each["core:description"])
            for each in view.records(cut.all("con:providerVerdict"))
        ]
        kind = view.record(cut["con:capabilityType"])["con:identity"]
        about = (cut["con:state"], cut["con:reference"], kind, cut["con:environmentName"], verdicts)
        if cut.get("con:binding"):
            bound = view.record(cut["con:binding"])
            return BindingCut(*about, bound["con:identity"], bound["con:validUntil"], None, None)
        gap = cut.get("con:gap")
        return BindingCut(*about, None, None, gap, gap and view.record(gap)["con:lacks"])
