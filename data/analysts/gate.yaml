tools:
  pay:
    mode: allow
    approver: finance
    rules:
      approved:
        ask: "ASK { [] ex:account ?arg_account ; ex:status ex:Approved }"
      adds-up: args.amount == sum(line.price for line in args.lines)
      small:
        require: args.amount <= 300
        otherwise: ask
