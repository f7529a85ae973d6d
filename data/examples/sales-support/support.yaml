purpose: support
version: 1.0.0
description: Put first the tickets that matter most.

events:
  ticket: {time: at, entity: account, fields: {severity: integer}}

evidence:
  ticket: {of: ticket, admit: "?severity >= 1 && ?severity <= 5", trust: 0.9}

meaning:
  axes:
    urgency: {means: How soon it needs an answer., range: [0, 1], value: "?severity / 10"}
    frustration: {means: How much it has been let down., range: [0, 1], value: "?severity / 5"}

aggregate: {window: 1d, compose: decayed-sum}

actions:
  prioritise: {when: "?urgency > 0.6 && ?frustration > 0", reversibility: reversible, cooldown: 1d}
