purposes: [sales.yaml, support.yaml, retention.yaml]
arrows:
  sales-to-support:
    from: sales@1.0.0
    to: support@1.0.0
    reason: An account that is about to buy should not wait.
    axes: {urgency: {from: intent, scale: 0.5}}
    defaults: {frustration: 0}
  support-to-retention:
    from: support@1.0.0
    to: retention@1.0.0
    reason: Frustrated accounts leave.
    axes: {risk: frustration, stake: {from: urgency, scale: 0.5}}
