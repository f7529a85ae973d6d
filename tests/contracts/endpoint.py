"""The example `protected-endpoint`, issued and bound, for tests to change."""

import json
from itertools import count

from rightful.contracts import decisions
from rightful.contracts.requests import Request
from rightful.core.resources import EXAMPLES

EXAMPLE = EXAMPLES / "protected-endpoint"
STAGING, ADAPTER = "staging:api-service@2026-08", "repository-change-adapter@7.2"
ACTION, RESOURCE, TICKET = "protected-endpoint:update", "api:/v1/admin/accounts/7", {"ticket": "CHG-1"}
ROLES = ["publisher", "issuer", "binder", "grantor"]
PROVIDER = {
    "producer": "tools-team",
    "transport": "cli",
    "interface-digest": "sha256:" + "0" * 64,
    "inputs": ["task-diff"],
    "outputs": ["patch", "test-evidence", "audit-record"],
    "effects": ["source-change", "test-run"],
    "trust": ["scoped-to-resource", "no-deploy"],
    "runs-in": ["staging:*"],
    "evidence": {"negative-tests": "assurance", "scope-enforcement": "assurance"},
}
_numbers = count()


def fresh(name):
    return f"{name}-{next(_numbers)}"


def written(ledger, **tree):
    path = ledger.folder.parent / f"{fresh('declared')}.yaml"
    path.write_text(json.dumps(tree), "utf-8")
    return path


class Endpoint:
    def __init__(self, ledger, *, ready=True):
        self.ledger, self.contracts = ledger, ledger.contracts
        ledger.approvals.enrol("gov", ROLES)
        self.contracts.publish(EXAMPLE / "catalogue.yaml", by="gov")
        self.id = self.contracts.resolve(EXAMPLE / "task.yaml").contract
        if ready:
            self.contracts.issue(self.id, by="gov")
            self.register({ADAPTER: PROVIDER})
            self.bound = self.bind()
            self.granted = self.grant("agent")

    def register(self, providers, environment=None):
        file = written(self.ledger, providers=providers, environments={STAGING: environment or {}})
        return self.contracts.register(file, by="gov")

    def bind(self, environment=STAGING, **options):
        return self.contracts.bind(self.id, environment, by="gov", **options)[0]

    def grant(self, principal, actions=ACTION, resources="api:*", by="gov", **options):
        return self.contracts.grant(principal, actions, resources, by=by, **options)

    def publish(self, **tree):
        self.contracts.publish(written(self.ledger, producer="platform-team", **tree), by="gov")

    def ask(self, principal="agent", action=ACTION, resource=RESOURCE, environment=STAGING, context=TICKET):
        return self.contracts.executable(self.id, principal, action, resource, environment=environment, context=context)

    def reason_at(self, time):
        request = Request("agent", ACTION, RESOURCE, TICKET)
        command = decisions.executable_command(request, time, contract=self.id, environment=STAGING)
        return self.ledger.session.writer().submit([command])[0].records[-1].code
