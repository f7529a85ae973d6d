"""A contract that can be used: issued, bound to its only provider, and granted."""

from support.workshop import FILES

TASK = "{task: mend, needs: {blueprint:repair: ^1}, actions: [fix], resources: ['part:*']}"


def usable_contract(ledger, folder):
    """Give the contract's K_id, and the grant. The binding lasts two days, and the grant one."""
    files = {name: folder / f"{name}.yaml" for name in ("catalogue", "providers", "task")}
    for name, file in files.items():
        file.write_text((FILES | {"task": TASK})[name])
    contracts = ledger.contracts
    ledger.approvals.enrol("gov", ["publisher", "issuer", "binder", "grantor"])
    contracts.publish(files["catalogue"], by="gov")
    contracts.register(files["providers"], by="gov")
    contract = contracts.resolve(files["task"]).contract
    unready = contracts.usability(contract)
    assert unready.state == "not-ready"
    codes = dict.fromkeys(obstacle.code for obstacle in unready.obstacles)
    assert list(codes) == ["NOT_ISSUED", "NO_BINDING", "NO_GRANT"]
    contracts.issue(contract, by="gov")
    contracts.bind(contract, "bench", lifetime="2d", by="gov")
    return contract, contracts.grant("agent", "fix", "part:a*", lifetime="1d", by="gov")
