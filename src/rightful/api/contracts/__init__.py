"""`ledger.contracts`."""

from rightful.api.contracts.resolving import Resolving


class Contracts(Resolving):
    """The catalogue, contracts, bindings and authority."""
