purpose: sales
version: 1.0.0
description: Make an offer to an account that is close to buying.

entities:
  account-1: {identifiers: ["web:101"]}
  account-2: {identifiers: ["web:102"]}
  account-3: {identifiers: ["web:103"]}

events:
  pricing: {match: {page: pricing}, time: at, entity: account}
  trial: {match: {page: trial}, time: at, entity: account, fields: {seats: integer}}
  evaluation: {sequence: [pricing, trial], within: 2h, fields: {seats: integer}}

evidence:
  visit: {of: pricing, trust: 0.8}
  evaluation: {of: evaluation, trust: 0.9}

meaning:
  axes:
    intent: {means: How close it is to buying., range: [0, 1], value: "IF(?event = 'evaluation', 1, 0.3)"}

aggregate: {window: 1d, compose: decayed-sum}

actions:
  offer: {when: "?intent > 1", reversibility: reversible, cooldown: 7d, arguments: {discount: "10"}}
