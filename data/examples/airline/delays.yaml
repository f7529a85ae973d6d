# Made up for this example. The entity is a reservation.
purpose: flight-delays
version: 1.0.0
description: Offer compensation for a long delay.

events:
  report:
    time: at
    fields: {minutes: integer, passengers: integer}

evidence:
  delay: {of: report, trust: 0.95, fresh-for: 1h}

meaning:
  axes:
    hours: {means: How late the flight is., value: "?minutes / 60", range: [0, 48], clamp: true}
    party: {means: How many passengers it holds up., value: "?passengers", range: [0, 9]}

aggregate: {window: 1h}

actions:
  compensate:
    when: "?hours >= 3"
    reversibility: reversible
    cooldown: 24h
    arguments: {amount: "50 * ROUND(?party)"}
