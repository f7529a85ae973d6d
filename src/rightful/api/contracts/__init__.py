"""`ledger.contracts`."""

from rightful.api.contracts.authorizing import Authorizing


class Contracts(Authorizing):
    """The catalogue, contracts, bindings and authority."""
