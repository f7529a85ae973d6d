# The policy that model.py restates. An edit changes one of the values that begin with a dollar sign.
session: [tenant]

evidence:
  order: {from: [get_order, amend], key: id, fresh-for: $order_life, scope: session.tenant}
  product: {from: get_product, key: id, fresh-for: $product_life, reusable: true}
  alert: {from: get_alert, key: id, fresh-for: $alert_life}

rules:
  covered: {require: args.amount <= order.total, says: $covered_says}

tools:
  get_order: {mode: allow, accept: "result.total > $order_floor"}
  get_product: allow
  get_alert: {mode: allow, accept: "result.total > $alert_floor"}
  $unrelated_tool: deny

  quote: {mode: allow, needs: {order: id}, use: [covered], writes: false}
  amend: {mode: allow, needs: {order: id}, settles-in: 3m}
  cancel: {mode: allow, changes: {order: id}}
  refund:
    mode: allow
    needs: {order: id}
    use: [covered]
    limits:
      $limit_name: &repaid {sum: amount, per: args.id, max: order.total, across: [refund, credit]}
  credit:
    mode: allow
    needs: {order: id}
    not-done: &declined result.error == "Declined"
    limits:
      $limit_name: *repaid
      tries: &tries {max: 2, counts: failures, per: args.id, within: 20m, across: [credit, guess]}
  guess: {mode: allow, limits: {tries: *tries}}
  redeem: {mode: allow, key: id, not-done: *declined}

  buy: {mode: allow, needs: {product: id}}

  dismiss: {mode: allow, changes: {alert: id}}
  ship:
    mode: allow
    sees: [alert]
    rules:
      calm: all(item.total < 50 for item in alert)
  escalate:
    mode: allow
    sees: [alert]
    rules:
      alarmed: any(item.total >= 50 for item in alert)

  close: {mode: ask, needs: {order: id}, use: [covered], settles-in: $close_settles}
  exchange: {mode: allow, needs: {order: id}, use: [covered], confirm: user}
