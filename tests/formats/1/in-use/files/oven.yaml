# Made up for the frozen stores.
purpose: oven
version: 1.0.0
events:
  reading: {time: at, entity: {from: oven, register: true}, fields: {value: number}}
  outcome: {time: at, match: {event: outcome}, fields: {state: text, succeeded: boolean}}
evidence:
  sample: {of: reading}
meaning:
  axes:
    heat: {range: [0, 500], value: "?value"}
actions:
  cool: {when: "?heat > 250 && ?heat < 400", reversibility: reversible, arguments: {degrees: "?heat - 250"}}
  shut: {when: "?heat >= 400", reversibility: reversible, approval: operator}
