# Made up for this example.
producer: airline-support

profiles:
  "*/medium": [review]

skills:
  compensate-delay@1.0.0:
    inputs: [reservation]
    strategy: Confirm the delay and the reservation, then send one certificate.
    outputs: [certificate]
    effects: [payment]
    requires: {capability:send-certificates: ^1}
    evidence: &reviewed {review: assurance}

blueprints:
  delay-compensation@1.0.0:
    actions: [certificate:send]
    recovery: Hand over to a person when in doubt.
    instantiates: {skill:compensate-delay: ^1}
    governed-by: {policy:certificates: ^1}
    evidence: *reviewed

policies:
  certificates@1.0.0:
    description: Whoever holds a grant for a reservation may send its certificate.
    applies-to: ["certificate:*"]
    cedar-schema: |
      entity Principal, Resource;
      action "certificate:send" appliesTo {principal: Principal, resource: Resource};
    cedar: permit (principal, action, resource);
    evidence: *reviewed

capabilities:
  send-certificates@1.0.0:
    inputs: [reservation]
    outputs: [certificate]
    effects: [payment]
    proof: [tests]
    evidence: *reviewed
