# An agent pays invoices. It may pay only an approved supplier, up to that supplier's limit, and each invoice once.
tools:
  pay:
    mode: allow
    key: invoice
    rules:
      approved:
        ask: |
          ASK { ?payee sup:account ?arg_account ; a/rdfs:subClassOf* sup:Supplier ; sup:status sup:Approved }
        says: "{args.account} is no approved supplier's account."
      within-limit:
        ask: |
          ASK { [] sup:account ?arg_account ; sup:limit ?most FILTER (0 < ?arg_amount && ?arg_amount <= ?most) }
        says: "{args.amount} is not within the limit for {args.account}."

tests:
  loads: {register: may.ttl}
  an approved supplier is paid up to its limit:
    steps:
      - {call: pay, args: {invoice: A1, account: ACC-1001, amount: 5000}}
      - {call: pay, args: {invoice: A1, account: ACC-1001, amount: 5000}, expect: deny, because: key}
      - {call: pay, args: {invoice: A2, account: ACC-1001, amount: 5001}, expect: deny, because: within-limit}
  a new version binds the next call:
    steps:
      - {call: pay, args: {invoice: B1, account: ACC-1002, amount: 100}}
      - {load: june.ttl, name: register}
      - {call: pay, args: {invoice: B2, account: ACC-1002, amount: 100}, expect: deny, because: approved}
