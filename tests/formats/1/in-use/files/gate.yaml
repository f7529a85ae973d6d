# Made up for the frozen stores.
bar: {recall: 0.9, false-alarms: 0.5}
evidence:
  order: {from: [look], key: order}
tools:
  look: allow
  drop: deny
  delete: ask
  pay: {mode: allow, key: invoice}
  announce: {mode: allow, once: true}
  refund: {mode: allow, limits: {total: {max: 100, sum: amount}}}
  text: {mode: allow, limits: {hourly: {max: 2, within: 1h}}}
  ship:
    mode: allow
    needs: {order: order}
    rules:
      paid: "{ ?order field:paid true }"
  cool: {mode: allow, entity: oven, emitted: {purpose: oven@1.0.0, action: cool, returns: outcome}}
  fix: {mode: allow, authority: true, entity: part, resource: "part:{entity}"}
