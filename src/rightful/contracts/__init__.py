"""Knowledge contracts: was this task committed to, is it bound to a real tool, and may this principal do it now?

What is available is only a candidate until it is verified and selected. A contract says what is obligatory, a binding
how it is realised, and an authorization what is permitted now. None of the three stands in for another.
"""

from rightful.contracts import binding, decisions, grants, issuance, lifecycle, providers
from rightful.ledger.run import Handlers

HANDLERS: Handlers = {
    "publish": lifecycle.publish,
    "set-profile": lifecycle.set_profile,
    "acquire": lifecycle.acquire,
    "propose-successor": lifecycle.propose_successor,
    "attest": lifecycle.attest,
    "check": lifecycle.check,
    "review": lifecycle.review,
    "mark": lifecycle.mark,
    "resolve": issuance.assemble,
    "reword": issuance.reword,
    "issue": issuance.issue,
    "register-provider": providers.register,
    "withdraw-provider": providers.withdraw,
    "bind": binding.bind,
    "grant": grants.grant,
    "revoke-grant": grants.revoke,
    "authorize": decisions.authorize_alone,
    "executable": decisions.decide,
}
