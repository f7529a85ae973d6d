"""What the modules share: withdrawals, approvals, explanations and bundles."""
