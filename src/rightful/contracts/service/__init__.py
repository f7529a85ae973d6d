"""`ledger.contracts`."""

from rightful.contracts.service.authorizing import Authorizing


class Contracts(Authorizing):
    """The catalogue, contracts, bindings and authority."""
