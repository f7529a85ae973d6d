"""What each of this module's commands does."""

from rightful.contracts import binding, decisions, grants, issuance, lifecycle, providers
from rightful.ledger.transaction import Handlers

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
