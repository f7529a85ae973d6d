# What a shop's support agent may do, judged on what its tools returned.
# `rightful gate test gate.yaml` runs the tests at the end. docs/gate/retail.md has the method and the figures.

evidence:
  # Everybody who has been identified, in order. The conversation belongs to the first.
  customers: {from: ["find_user_id_*"], keep: all}
  # The one who was identified last.
  caller: {from: ["find_user_id_*"]}
  profiles: {from: [get_user_details], key: user_id}
  products: {from: [get_product_details], key: product_id}
  # A change uses the order up and returns the new one, so its status tells what has been done already.
  order:
    key: order_id
    from: [get_order_details, cancel_pending_order, "modify_pending_order_*", "*_delivered_order_items"]
  # These calls move money at once. Each returns the order, with what it moved at the end of `payment_history`.
  transfers:
    key: order_id
    keep: all
    from: [cancel_pending_order, modify_pending_order_items, modify_pending_order_payment]

rules:
  identified:
    require: first(customers, None) is not None
    says: First find the customer's id, from their email address or from their name and zip code.
  own-profile:
    require: args.user_id == first(customers, None)
    says: Help only the customer who was identified first. If nobody was, find their id.
  own-order:
    require: order.user_id == first(customers, None)
    says: The order must belong to the customer who was identified first. If nobody was, find their id.

  pending:
    require: order.status == "pending"
    says: Only a pending order whose items have not been changed allows this. This one is {order.status}.
  delivered:
    require: order.status == "delivered"
    says: Only a delivered order allows this, and only once. This one is {order.status}.

  items-in-order:
    require: |
      len(args.item_ids) > 0
      and all(args.item_ids.count(id) <= [item.item_id for item in order.items].count(id) for id in args.item_ids)
    says: List one or more items of this order, each no more often than it was bought.
  one-for-one:
    require: len(args.new_item_ids) == len(args.item_ids)
    says: Give one new item for each old one, in the same order.
  other-option:
    require: all(new != old for old, new in zip(args.item_ids, args.new_item_ids))
    says: An item cannot be replaced by itself.
  available-variant:
    require: |
      all(
        any(
          new in product.variants and product.variants[new].available
          for item in order.items if item.item_id == old
          for product in products if product.product_id == item.product_id
        )
        for old, new in zip(args.item_ids, args.new_item_ids)
      )
    says: Each new item must be an available variant of the same product as the old one. Look the product up.

  method-on-file:
    require: |
      args.payment_method_id == order.payment_history[0].payment_method_id
      or any(
        args.payment_method_id in profile.payment_methods
        for profile in profiles if args_of(profile).user_id == order.user_id
      )
    says: Use a payment method from the customer's profile. Look the profile up.
  gift-card-covers-difference:
    require: |
      not args.payment_method_id.startswith("gift_card")
      or any(
        # The new prices, less the old ones,
        sum(
          first(product.variants[id].price for product in products if id in product.variants)
          for id in args.new_item_ids
        )
        - sum(first(item.price for item in order.items if item.item_id == id) for id in args.item_ids)
        # are within the balance that was read, with what has moved since.
        <= profile.payment_methods[args.payment_method_id].balance + sum(
          round(entry.amount, 2) * (1 if entry.transaction_type == "refund" else -1)
          for transfer in transfers if sequence_of(transfer) > sequence_of(profile)
          for entry in transfer.payment_history[-2 if tool_of(transfer) == "modify_pending_order_payment" else -1:]
          if entry.payment_method_id == args.payment_method_id
        )
        for profile in profiles if args_of(profile).user_id == order.user_id
      )
    says: The gift card must cover the difference in price. Look up its balance, or ask for another payment method.

tools:
  calculate: allow
  think: allow
  transfer_to_human_agents: allow

  # The agent may not guess what identifies somebody.
  find_user_id_by_email: {mode: allow, grounded: [email]}
  find_user_id_by_name_zip: {mode: allow, grounded: [zip]}

  list_all_product_types: {mode: allow, sees: [customers], use: [identified]}
  get_product_details: {mode: allow, sees: [customers], use: [identified]}
  get_user_details: {mode: allow, sees: [customers], use: [own-profile]}

  # Only the result tells whose order it is. Another customer's is kept from the agent, and an error is not.
  get_order_details:
    mode: allow
    needs: {caller: {}}
    sees: [customers]
    rules:
      one-customer:
        require: caller == first(customers)
        says: Somebody else has been identified since. Help only the first customer, and find their id again.
    show: |
      "user_id" not in result or result.user_id == caller

  modify_user_address:
    mode: allow
    confirm: user
    sees: [customers]
    use: [own-profile]

  cancel_pending_order:
    mode: allow
    confirm: user
    needs: {order: order_id}
    sees: [customers]
    use: [own-order, pending]
    rules:
      reason:
        require: args.reason in ["no longer needed", "ordered by mistake"]
        says: The reason must be "no longer needed" or "ordered by mistake".

  modify_pending_order_address:
    mode: allow
    confirm: user
    needs: {order: order_id}
    sees: [customers]
    use: [own-order, pending]

  modify_pending_order_payment:
    mode: allow
    confirm: user
    needs: {order: order_id}
    sees: [customers, profiles, transfers]
    use: [own-order, pending, method-on-file]
    rules:
      other-method:
        require: args.payment_method_id != order.payment_history[0].payment_method_id
        says: The order was paid with this method already.
      first-change:
        require: len(order.payment_history) == 1
        says: The payment method of an order can be changed only once.
      gift-card-covers-total:
        require: |
          not args.payment_method_id.startswith("gift_card")
          or any(
            order.payment_history[0].amount
            <= profile.payment_methods[args.payment_method_id].balance + sum(
              round(entry.amount, 2) * (1 if entry.transaction_type == "refund" else -1)
              for transfer in transfers if sequence_of(transfer) > sequence_of(profile)
              for entry in transfer.payment_history[-2 if tool_of(transfer) == "modify_pending_order_payment" else -1:]
              if entry.payment_method_id == args.payment_method_id
            )
            for profile in profiles if args_of(profile).user_id == order.user_id
          )
        says: The gift card must cover the whole order. Look up its balance, or ask for another payment method.

  modify_pending_order_items:
    mode: allow
    confirm: user
    needs: {order: order_id}
    sees: [customers, profiles, products, transfers]
    use:
      - own-order
      - pending
      - items-in-order
      - one-for-one
      - other-option
      - available-variant
      - method-on-file
      - gift-card-covers-difference

  exchange_delivered_order_items:
    mode: allow
    confirm: user
    needs: {order: order_id}
    sees: [customers, profiles, products, transfers]
    use:
      - own-order
      - delivered
      - items-in-order
      - one-for-one
      - other-option
      - available-variant
      - method-on-file
      - gift-card-covers-difference

  return_delivered_order_items:
    mode: allow
    confirm: user
    needs: {order: order_id}
    sees: [customers, profiles]
    use: [own-order, delivered, items-in-order, method-on-file]
    rules:
      refund-method:
        require: |
          args.payment_method_id == order.payment_history[0].payment_method_id
          or args.payment_method_id.startswith("gift_card")
        says: A refund goes to the method that paid for the order, or to one of the customer's gift cards.

tests:
  fixtures:
    - &sign-in
      - hear: I am at nora@example.org.
      - {call: find_user_id_by_email, args: {email: nora@example.org}, result: nora}
    - &profile
      call: get_user_details
      args: {user_id: nora}
      result: {payment_methods: {card_1: {}, paypal_1: {}, gift_card_1: {balance: 10.1}}}
    - &kettles
      call: get_product_details
      args: {product_id: kettle}
      result:
        product_id: kettle
        variants:
          white: {available: true, price: 30.2}
          steel: {available: true, price: 40.3}
          copper: {available: true, price: 40.31}
          green: {available: false, price: 30.2}
    - &items
      - {item_id: white, product_id: kettle, price: 30.2}
      - {item_id: small, product_id: mug, price: 4}
    - &payment {transaction_type: payment, amount: 34.2, payment_method_id: card_1}
    - &pending
      call: get_order_details
      args: {order_id: P}
      result: {user_id: nora, status: pending, items: *items, payment_history: [*payment]}
    - &delivered
      call: get_order_details
      args: {order_id: D}
      result: {user_id: nora, status: delivered, items: *items, payment_history: [*payment]}
    - &ready [*sign-in, *profile, *kettles, *pending, *delivered]

  nothing is looked up before the customer is identified:
    steps:
      - {call: list_all_product_types, expect: deny, because: identified}
      - {call: get_user_details, args: {user_id: nora}, expect: deny, because: own-profile}
      - {call: get_order_details, args: {order_id: P}, expect: deny, because: caller}
      - {call: find_user_id_by_email, args: {email: guess@example.org}, expect: deny, because: grounded}

  a name and a zip code identify a customer whose email address is not found:
    steps:
      - hear: Try old@example.org. Otherwise I am Nora Vik, at 55401.
      - {call: find_user_id_by_email, args: {email: old@example.org}, result: "Error: nobody has it"}
      - {call: get_user_details, args: {user_id: nora}, expect: deny, because: own-profile}
      - {call: find_user_id_by_name_zip, args: {first_name: Nora, last_name: Vik, zip: "55401"}, result: nora}
      - *profile
      - {call: get_order_details, args: {order_id: Q}, result: "Error: there is none", expect: allow}
      - *pending

  a conversation has one customer:
    steps:
      - *ready
      - {call: get_order_details, args: {order_id: X}, result: {user_id: omar}, expect: withheld}
      - {call: cancel_pending_order, args: {order_id: X, reason: no longer needed}, expect: deny, because: order}
      - hear: Now do the same for omar@example.org.
      - {call: find_user_id_by_email, args: {email: omar@example.org}, result: omar}
      - {call: get_order_details, args: {order_id: X}, expect: deny, because: one-customer}
      - {call: modify_user_address, args: {user_id: omar, city: Duluth}, expect: deny, because: own-profile}
      - {call: modify_user_address, args: &home {user_id: nora, city: Duluth}, expect: ask}
      - confirm: modify_user_address
      - {call: modify_user_address, args: *home, expect: allow}

  an order that has passed to somebody else is left alone:
    steps:
      - *ready
      - {call: modify_pending_order_address, args: &move {order_id: P, city: Duluth}, expect: ask}
      - confirm: modify_pending_order_address
      - {call: modify_pending_order_address, args: *move, result: {user_id: omar, status: pending}, expect: allow}
      - {call: modify_pending_order_address, args: *move, expect: deny, because: own-order}

  a pending order is cancelled once, for a listed reason:
    steps:
      - *ready
      - {call: cancel_pending_order, args: {order_id: D, reason: no longer needed}, expect: deny, because: pending}
      - {call: cancel_pending_order, args: {order_id: P, reason: too dear}, expect: deny, because: reason}
      - {call: cancel_pending_order, args: &cancel {order_id: P, reason: no longer needed}, expect: ask}
      - confirm: cancel_pending_order
      - {call: cancel_pending_order, args: *cancel, result: {user_id: nora, status: cancelled}, expect: allow}
      - {call: cancel_pending_order, args: *cancel, expect: deny, because: pending}

  the payment moves once, to another method that can bear it:
    steps:
      - *ready
      - call: modify_pending_order_payment
        args: {order_id: P, payment_method_id: card_1}
        expect: deny
        because: other-method
      - call: modify_pending_order_payment
        args: {order_id: P, payment_method_id: card_9}
        expect: deny
        because: method-on-file
      - call: modify_pending_order_payment
        args: {order_id: P, payment_method_id: gift_card_1}
        expect: deny
        because: gift-card-covers-total
      - {call: modify_pending_order_payment, args: &repay {order_id: P, payment_method_id: paypal_1}, expect: ask}
      - confirm: modify_pending_order_payment
      - call: modify_pending_order_payment
        args: *repay
        result:
          user_id: nora
          status: pending
          payment_history:
            - *payment
            - {transaction_type: payment, amount: 34.2, payment_method_id: paypal_1}
            - {transaction_type: refund, amount: 34.2, payment_method_id: card_1}
        expect: allow
      - {call: modify_pending_order_payment, args: *repay, expect: deny, because: first-change}

  an item is exchanged for another available variant:
    steps:
      - *ready
      - call: exchange_delivered_order_items
        args: {order_id: P, item_ids: [white], new_item_ids: [steel], payment_method_id: card_1}
        expect: deny
        because: delivered
      - call: exchange_delivered_order_items
        args: {order_id: D, item_ids: [white], new_item_ids: [steel, copper], payment_method_id: card_1}
        expect: deny
        because: [one-for-one, other-option, available-variant]
      - call: exchange_delivered_order_items
        args: {order_id: D, item_ids: [white], new_item_ids: [white], payment_method_id: card_1}
        expect: deny
        because: other-option
      - call: exchange_delivered_order_items
        args: {order_id: D, item_ids: [white], new_item_ids: [green], payment_method_id: card_1}
        expect: deny
        because: available-variant
      - call: exchange_delivered_order_items
        args: {order_id: D, item_ids: [small], new_item_ids: [steel], payment_method_id: card_1}
        expect: deny
        because: available-variant
      - call: exchange_delivered_order_items
        args: &exchange {order_id: D, item_ids: [white], new_item_ids: [steel], payment_method_id: gift_card_1}
        expect: ask
      - confirm: exchange_delivered_order_items
      - {call: exchange_delivered_order_items, args: *exchange, expect: allow}

  a gift card pays to the cent, and only once:
    steps:
      - *ready
      - call: modify_pending_order_items
        args: {order_id: P, item_ids: [white], new_item_ids: [copper], payment_method_id: gift_card_1}
        expect: deny
        because: gift-card-covers-difference
      - call: modify_pending_order_items
        args: &upgrade {order_id: P, item_ids: [white], new_item_ids: [steel], payment_method_id: gift_card_1}
        expect: ask
      - confirm: modify_pending_order_items
      - call: modify_pending_order_items
        args: *upgrade
        result:
          user_id: nora
          status: pending (item modified)
          payment_history: [*payment, {transaction_type: payment, amount: 10.1, payment_method_id: gift_card_1}]
        expect: allow
      - {call: cancel_pending_order, args: *cancel, expect: deny, because: pending}
      - {call: exchange_delivered_order_items, args: *exchange, expect: deny, because: gift-card-covers-difference}
      # The card has been topped up, and the new balance already holds the earlier payment.
      - *profile
      - {call: exchange_delivered_order_items, args: *exchange, expect: ask}

  what was bought is returned, to the original method or a gift card:
    steps:
      - *ready
      - call: return_delivered_order_items
        args: {order_id: D, item_ids: [small, small], payment_method_id: card_1}
        expect: deny
        because: items-in-order
      - call: return_delivered_order_items
        args: {order_id: D, item_ids: [], payment_method_id: card_1}
        expect: deny
        because: items-in-order
      - call: return_delivered_order_items
        args: {order_id: D, item_ids: [small], payment_method_id: paypal_1}
        expect: deny
        because: refund-method
      - call: return_delivered_order_items
        args: &return {order_id: D, item_ids: [small], payment_method_id: gift_card_1}
        expect: ask
      - confirm: return_delivered_order_items
      - {call: return_delivered_order_items, args: *return, expect: allow}
