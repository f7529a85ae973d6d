"""A contract is called usable just while a decision under it can be `Executable`, and otherwise the reason is given."""

from contextlib import closing

import pytest
from support import bench
from support.bench import usable_contract
from support.gates import Desk
from support.workshop import FILES
from typer.testing import CliRunner

from rightful.cli import app
from rightful.web.browsing.dossier import Dossier

HOUSE_POLICY = """\
producer: maker
policies:
  house@1.0.0:
    applies-to: ["*"]
    cedar: permit (principal, action, resource);
    cedar-schema: "entity Principal, Resource; action fix appliesTo {principal: Principal, resource: Resource};"
"""


def change_provider(desk, _):
    file = desk.file.with_name("providers.yaml")
    file.write_text(file.read_text().replace("0" * 64, "1" * 64))
    desk.ledger.contracts.register(file, by="gov")


ENDINGS = {
    "PROVIDER_WITHDRAWN": lambda desk, _: desk.ledger.contracts.withdraw("patcher@1", "It leaks", by="gov"),
    "ENVIRONMENT_WITHDRAWN": lambda desk, _: desk.ledger.contracts.withdraw("bench", "It leaks", by="gov"),
    "REVOKED_GRANT": lambda desk, grant: desk.ledger.contracts.revoke(grant.id, "It leaks", by="gov"),
    "REVOKED_ARTIFACT": lambda desk, _: desk.ledger.contracts.mark("skill:edit@1.0.0", "revoked", "It leaks", by="gov"),
    "INTERFACE_CHANGED": change_provider,
    "EXPIRED_GRANT": lambda desk, _: desk.wait(days=1),
    "BINDING_EXPIRED": lambda desk, _: desk.wait(days=2),
}


@pytest.mark.parametrize("code", ENDINGS)
def test_what_ends_a_contract_is_what_a_decision_says(tmp_path, code):
    with closing(Desk(tmp_path)) as desk:
        contracts = desk.ledger.contracts
        contract, grant = usable_contract(desk.ledger, tmp_path)
        assert contracts.usability(contract).state == "usable"
        ENDINGS[code](desk, grant)
        usability = contracts.usability(contract)
        decision = contracts.executable(contract, "agent", "fix", "part:axle", environment="bench")
    first = usability.obstacles[0]
    assert (usability.state, first.code, first.actions) == ("unusable", code, ["fix"])
    assert decision.reason == code
    if "WITHDRAWN" in code or "REVOKED" in code:
        assert first.text.endswith("By gov, 2026-05-04 09:00 UTC: It leaks")


def test_a_contract_is_partly_usable_until_each_action_is_granted(tmp_path, monkeypatch):
    catalogue = FILES["catalogue"].replace("actions: [fix]", "actions: [fix, oil]")
    monkeypatch.setitem(FILES, "catalogue", catalogue.replace("action fix ", "action fix, oil "))
    monkeypatch.setattr(bench, "TASK", bench.TASK.replace("[fix]", "[fix, oil]"))
    with closing(Desk(tmp_path)) as desk:
        contracts = desk.ledger.contracts
        contract, _ = usable_contract(desk.ledger, tmp_path)
        usability = contracts.usability(contract)
        assert usability.state == "partly-usable"
        assert [(obstacle.code, obstacle.actions) for obstacle in usability.obstacles] == [("NO_GRANT", ["oil"])]
        assert contracts.executable(contract, "agent", "fix", "part:axle", environment="bench").state == "Executable"
        assert contracts.executable(contract, "agent", "oil", "part:axle", environment="bench").reason == "NO_GRANT"
        contracts.grant("agent", "oil", "part:a*", lifetime="1d", by="gov")
        assert contracts.usability(contract).state == "usable"


@pytest.mark.parametrize(("policy", "code"), [("open", "REVOKED_ARTIFACT"), ("house", "REVOKED_POLICY")])
def test_a_revoked_policy_ends_a_contract_whether_it_is_pinned_or_only_governs(tmp_path, policy, code):
    house = tmp_path / "house.yaml"
    house.write_text(HOUSE_POLICY)
    with closing(Desk(tmp_path)) as desk:
        contracts = desk.ledger.contracts
        contract, _ = usable_contract(desk.ledger, tmp_path)
        contracts.publish(house, by="gov")
        assert contracts.usability(contract).state == "usable"
        contracts.mark(f"policy:{policy}@1.0.0", "revoked", "It leaks", by="gov")
        usability = contracts.usability(contract)
        decision = contracts.executable(contract, "agent", "fix", "part:axle", environment="bench")
    first = usability.obstacles[0]
    assert (usability.state, first.code, decision.reason) == ("unusable", code, code)
    assert f"policy:{policy}@1.0.0" in first.text


def test_a_decision_gives_its_rules_and_the_command_what_stands_in_the_way(tmp_path):
    with closing(Desk(tmp_path)) as desk:
        contracts = desk.ledger.contracts
        contract, grant = usable_contract(desk.ledger, tmp_path)
        assert contracts.executable(contract, "agent", "fix", "part:axle", environment="bench").state == "Executable"
        rules = {rule.name.split()[0]: rule.text for rule in Dossier(desk.ledger, None).rules}
        ENDINGS["PROVIDER_WITHDRAWN"](desk, grant)
        shown = CliRunner().invoke(app, ["contract", "show", contract, "--store", str(desk.ledger.folder)]).output
    assert "cedar: permit (principal, action, resource);" in rules["policy:open@1.0.0"]
    assert "resources: [part:a*]" in rules["grant"]
    assert "resources: [part:*]" in rules["contract"]
    assert "The provider patcher@1 was withdrawn. By gov" in shown
