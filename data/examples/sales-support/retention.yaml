# It reads no file. It borrows from support by an arrow, and observes what sales does, which needs none.
purpose: retention
version: 1.0.0
description: Check in with an account that may leave.

events:
  offered: {observes: {purpose: sales, action: offer}, fields: {discount: number}}

evidence:
  offer: offered

meaning:
  axes:
    risk: {means: How likely it is to leave., range: [0, 1], value: "0"}
    stake: {means: How much would be lost., range: [0, 1], value: "?discount / 20"}

aggregate: {window: 7d, compose: decayed-sum}

actions:
  check-in: {when: "?risk > 0.4 && ?stake > 0.6", reversibility: reversible, cooldown: 7d}
  refund: {when: "?risk > 0.7 && ?stake > 0.6", reversibility: irreversible, approval: operator}
