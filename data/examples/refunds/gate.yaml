# A shop's support agent may act on an order only after it has looked that order up.
evidence:
  order: {from: get_order, key: id, fresh-for: 10m}
rules:
  delivered:
    require: order.status == "delivered"
    says: Only a delivered order can be returned, and this one is {order.status}.
tools:
  get_order: allow
  send_label:
    mode: allow
    needs: {order: id}
    use: [delivered]
    writes: false  # A return label does not change the order, so the lookup still serves the refund.
  refund:
    mode: allow
    needs: {order: id}
    use: [delivered]
    rules:
      covered:
        require: 0 < args.amount <= order.refundable
        says: A refund must be above 0, and at most {order.refundable}.
tests:
  a refund needs a lookup:
    steps:
      - {call: refund, args: {id: A1, amount: 25}, expect: deny}
      - {call: get_order, args: {id: A1}, result: {status: delivered, refundable: 40}}
      - {call: refund, args: {id: A1, amount: 50}, expect: deny, because: covered}
      - {call: refund, args: {id: A1, amount: 25}}
  an order on its way is not returned:
    steps:
      - {call: get_order, args: {id: A1}, result: {status: shipped, refundable: 40}}
      - {call: send_label, args: {id: A1}, expect: deny, because: delivered}
      - {call: refund, args: {id: A1, amount: 25}, expect: deny, because: delivered}
