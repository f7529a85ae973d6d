# What an airline's support agent may do, judged on what its tools returned.
# `rightful gate test gate.yaml` runs the tests at the end.
# docs/gate/airline.md has the method, the figures, and the airline's rules that are left out.

evidence:
  # A change uses the reservation up and returns the new one.
  reservation:
    key: reservation_id
    from: [get_reservation_details, book_reservation, cancel_reservation, "update_reservation_*"]
  profile: {from: [get_user_details], key: user_id}
  # A direct search gives a list of flights, and one with a stop gives a list of pairs.
  searches: {from: [search_direct_flight, search_onestop_flight], keep: all}

rules:
  not-cancelled:
    require: reservation.get("status") != "cancelled"
    says: This reservation has been cancelled.
  passenger-details:
    require: |
      all(
        person.first_name != "" and person.last_name != "" and matches(person.dob, r"\d{4}-\d\d-\d\d")
        for person in args.passengers
      )
    says: Get every passenger's first name, last name and date of birth.
  card-on-file:
    require: |
      args.payment_id.startswith(("credit_card", "gift_card"))
      and (
        any(payment.payment_id == args.payment_id for payment in reservation.payment_history)
        or any(
          args.payment_id in user.payment_methods for user in profile if args_of(user).user_id == reservation.user_id
        )
      )
    says: Use a credit card or a gift card that has paid for this reservation, or one from the customer's profile.

tools:
  calculate: allow
  think: allow
  transfer_to_human_agents: allow
  list_all_airports: allow
  "get_*": allow
  "search_*": allow

  book_reservation:
    mode: allow
    # A booking spends balances and certificates, so it uses the profile up.
    needs: {profile: user_id}
    sees: [searches]
    use: [passenger-details]
    rules:
      party-size:
        require: 1 <= len(args.passengers) <= 5
        says: One reservation holds one to five passengers.
      flights-on-offer:
        require: |
          all(
            any(
              flight.status == "available" and flight.available_seats[args.cabin] >= len(args.passengers)
              for search in searches for option in search
              for flight in (option if tool_of(search) == "search_onestop_flight" else [option])
              if flight.flight_number == leg.flight_number and flight.get("date", args_of(search).date) == leg.date
            )
            for leg in args.flights
          )
        says: Search for each flight on its date. It must be available, with a seat in this cabin for everyone.
      route:
        require: |
          all(
            [args.origin] + [leg.destination for leg in legs]
            == [leg.origin for leg in legs] + [args.origin if args.flight_type == "round_trip" else args.destination]
            and args.destination in [leg.destination for leg in legs]
            # A loop over a list of one gives a value a name.
            for found in [[
              flight for search in searches for option in search
              for flight in (option if tool_of(search) == "search_onestop_flight" else [option])
            ]]
            for legs in [[first(f for f in found if f.flight_number == leg.flight_number) for leg in args.flights]]
          )
        says: The flights must connect, from the origin to the destination, and back again on a round trip.
      bag-allowance:
        require: |
          args.nonfree_baggages == max(0, args.total_baggages - len(args.passengers) * min(3,
            {"basic_economy": 0, "economy": 1, "business": 2}[args.cabin]
            + {"regular": 0, "silver": 1, "gold": 2}[profile.membership]
          ))
        says: &allowance >-
          nonfree_baggages must be the number of bags beyond the allowance. Each passenger has 0 free bags in basic
          economy, 1 in economy and 2 in business; silver adds 1 and gold adds 2, up to 3. The profile gives the tier.
      payment-mix:
        require: |
          all(
            len([payment for payment in args.payment_methods if payment.payment_id.startswith(source)]) <= most
            for source, most in {"certificate": 1, "credit_card": 1, "gift_card": 3}.items()
          )
        says: Pay with no more than one certificate, one credit card and three gift cards.
      payment-on-file:
        require: |
          all(
            payment.payment_id in profile.payment_methods
            and 0 <= payment.amount <= profile.payment_methods[payment.payment_id].get("amount", payment.amount)
            for payment in args.payment_methods
          )
        says: Use only payment methods from the customer's profile, each for no more than its balance.
      payment-adds-up:
        require: |
          sum(payment.amount for payment in args.payment_methods)
          == 50 * args.nonfree_baggages + len(args.passengers) * ((30 if args.insurance == "yes" else 0) + sum(
            first(
              flight.prices[args.cabin]
              for search in searches for option in search
              for flight in (option if tool_of(search) == "search_onestop_flight" else [option])
              if flight.flight_number == leg.flight_number and flight.get("date", args_of(search).date) == leg.date
            )
            for leg in args.flights
          ))
        says: >-
          The payments must total the fares found by search for every passenger, plus $50 for each bag that is not
          free, plus $30 for each passenger if insured.

  # After a change of cabin this tool still reports the old one. So rules take the cabin from the call that gave the
  # reservation, if that names one.
  update_reservation_flights:
    mode: allow
    needs: {reservation: reservation_id}
    sees: [searches, profile]
    use: [not-cancelled, card-on-file]
    rules:
      basic-economy-keeps-its-flights:
        require: |
          args_of(reservation).get("cabin", reservation.cabin) != "basic_economy"
          or {(leg.flight_number, leg.date) for leg in args.flights}
          == {(leg.flight_number, leg.date) for leg in reservation.flights}
        says: A basic economy reservation can move to another cabin, but not to other flights.
      cabin-before-departure:
        require: |
          args_of(reservation).get("cabin", reservation.cabin) == args.cabin
          or all(time(leg.date) >= now.astimezone("EST").date() for leg in args.flights)
        says: A flight that has left cannot be rebooked in another cabin, and all the flights share one cabin.
      new-flights-on-offer:
        require: |
          all(
            any(kept.flight_number == leg.flight_number and kept.date == leg.date for kept in reservation.flights)
            or any(
              flight.status == "available" and flight.available_seats[args.cabin] >= len(reservation.passengers)
              for search in searches for option in search
              for flight in (option if tool_of(search) == "search_onestop_flight" else [option])
              if flight.flight_number == leg.flight_number and flight.get("date", args_of(search).date) == leg.date
            )
            for leg in args.flights
          )
        says: Search for each new flight on its date. It must be available, with a seat in this cabin for everyone.
      same-trip:
        require: |
          all(
            [reservation.origin] + [leg.destination for leg in legs]
            == [leg.origin for leg in legs]
            + [reservation.origin if reservation.flight_type == "round_trip" else reservation.destination]
            and reservation.destination in [leg.destination for leg in legs]
            for found in [reservation.flights + [
              flight for search in searches for option in search
              for flight in (option if tool_of(search) == "search_onestop_flight" else [option])
            ]]
            for legs in [[first(f for f in found if f.flight_number == leg.flight_number) for leg in args.flights]]
          )
        says: List every flight of the trip in order, kept ones too. Its origin, destination and type must not change.
      gift-card-covers-fares:
        require: |
          not args.payment_id.startswith("gift_card")
          or any(
            user.payment_methods[args.payment_id].amount >= len(reservation.passengers) * (
              sum(
                # A flight that is kept, in the same cabin, keeps its price.
                first([
                  kept.price for kept in reservation.flights
                  if (kept.flight_number, kept.date, reservation.cabin) == (leg.flight_number, leg.date, args.cabin)
                ] + [
                  flight.prices[args.cabin]
                  for search in searches for option in search
                  for flight in (option if tool_of(search) == "search_onestop_flight" else [option])
                  if flight.flight_number == leg.flight_number and flight.get("date", args_of(search).date) == leg.date
                ])
                for leg in args.flights
              )
              - sum(leg.price for leg in reservation.flights)
            )
            for user in profile if args_of(user).user_id == reservation.user_id
          )
        says: The gift card must cover the rise in fares. Look up the profile and the fares, or ask for another card.

  update_reservation_baggages:
    mode: allow
    needs: {reservation: reservation_id}
    sees: [profile]
    use: [not-cancelled, card-on-file]
    rules:
      no-bag-removed:
        require: args.total_baggages >= reservation.total_baggages
        says: Checked bags can be added, never taken off.
      added-bag-allowance:
        require: |
          any(
            args.nonfree_baggages == max(0, args.total_baggages - len(reservation.passengers) * min(3,
              {"basic_economy": 0, "economy": 1, "business": 2}[args_of(reservation).get("cabin", reservation.cabin)]
              + {"regular": 0, "silver": 1, "gold": 2}[tier]
            ))
            # Bags that are free for a regular member are free for all, so they need no profile.
            for tier in [user.membership for user in profile if args_of(user).user_id == reservation.user_id]
            + (["regular"] if args.nonfree_baggages == 0 else [])
          )
        says: *allowance
      gift-card-covers-bags:
        require: |
          not args.payment_id.startswith("gift_card")
          or any(
            user.payment_methods[args.payment_id].amount >= 50 * (args.nonfree_baggages - reservation.nonfree_baggages)
            for user in profile if args_of(user).user_id == reservation.user_id
          )
        says: The gift card must cover $50 for each bag that is not free. Look up the profile, or ask for another card.

  update_reservation_passengers:
    mode: allow
    needs: {reservation: reservation_id}
    use: [not-cancelled, passenger-details]
    rules:
      same-party-size:
        require: len(args.passengers) == len(reservation.passengers)
        says: Who travels can change, but not how many.

  cancel_reservation:
    mode: allow
    needs: {reservation: reservation_id}
    use: [not-cancelled]
    rules:
      not-flown:
        require: all(time(leg.date) >= now.astimezone("EST").date() for leg in reservation.flights)
        says: Part of this trip is in the past. Transfer the customer to a human agent.
      refundable:
        require: |
          reservation.insurance == "yes"
          or args_of(reservation).get("cabin", reservation.cabin) == "business"
          or now - time(reservation.created_at, "EST") <= duration("24h")
        says: >-
          Only a reservation that is insured, in business or at most 24 hours old can be cancelled here. No tool shows
          that the airline cancelled a flight. If the customer says so, transfer them to a human agent.

  send_certificate:
    mode: allow
    needs: {profile: user_id}
    sees: [reservation]
    rules:
      entitled:
        require: |
          any(
            profile.membership in ["silver", "gold"] or trip.insurance == "yes" or trip.cabin == "business"
            for trip in reservation if trip.user_id == args.user_id
          )
        says: Compensation is for silver and gold members, insured trips and business class. Look up the reservation.
      amount:
        require: |
          any(args.amount / len(trip.passengers) in [50, 100] for trip in reservation if trip.user_id == args.user_id)
        says: For each passenger on the reservation, give $100 for a cancelled flight or $50 for a delayed one.

# A test begins at noon UTC on 1 January 2030.
tests:
  fixtures:
    - &ana {first_name: Ana, last_name: Roe, dob: 1990-01-01}
    - &profile
      call: get_user_details
      args: {user_id: ana}
      result: {membership: regular, payment_methods: {credit_card_1: {}, credit_card_2: {}, gift_card_1: {amount: 40}}}
    - &search
      call: search_direct_flight
      args: {origin: BOS, destination: MIA, date: 2030-01-09}
      result:
        - flight_number: F2
          origin: BOS
          destination: MIA
          status: available
          available_seats: {economy: 9, business: 0}
          prices: {economy: 150, business: 400}
    - &booked [{flight_number: F1, date: 2030-01-08, origin: BOS, destination: MIA, price: 100}]
    - &kept [{flight_number: F1, date: 2030-01-08}]
    - &new [{flight_number: F2, date: 2030-01-09}]
    - &economy
      user_id: ana
      origin: BOS
      destination: MIA
      flight_type: one_way
      cabin: economy
      flights: *booked
      passengers: [*ana]
      payment_history: []
      created_at: 2029-12-31T07:30:00
      total_baggages: 1
      nonfree_baggages: 0
      insurance: "no"
    - &ready [*profile, *search, {call: get_reservation_details, args: {reservation_id: R}, result: *economy}]

  a booking is for flights on offer, and is paid in full:
    steps:
      - *ready
      - call: book_reservation
        args: {user_id: ana, origin: BOS, destination: MIA, flight_type: round_trip, cabin: business, flights: *new,
               passengers: [*ana], total_baggages: 0, nonfree_baggages: 0, insurance: "yes",
               payment_methods: [{payment_id: gift_card_1, amount: 400}]}
        expect: deny
        because: [route, flights-on-offer, payment-on-file, payment-adds-up]
      - call: book_reservation
        args: {user_id: ana, origin: BOS, destination: MIA, flight_type: one_way, cabin: economy, flights: *new,
               passengers: [*ana, *ana, *ana, *ana, *ana, {first_name: Bo, last_name: Roe, dob: unknown}],
               total_baggages: 7, nonfree_baggages: 0, insurance: "no",
               payment_methods: [{payment_id: credit_card_1, amount: 450}, {payment_id: credit_card_2, amount: 450}]}
        expect: deny
        because: [party-size, passenger-details, bag-allowance, payment-mix]
      - call: book_reservation
        args: &booking
          {user_id: ana, origin: BOS, destination: MIA, flight_type: one_way, cabin: economy, flights: *new,
           passengers: [*ana], total_baggages: 2, nonfree_baggages: 1, insurance: "yes",
           payment_methods: [{payment_id: gift_card_1, amount: 40}, {payment_id: credit_card_1, amount: 190}]}
        expect: allow
      - {call: book_reservation, args: *booking, expect: deny, because: profile}

  a change keeps the trip, and is paid by a card that can bear it:
    steps:
      - *ready
      - call: update_reservation_flights
        args: {reservation_id: R, cabin: business, flights: *new, payment_id: certificate_1}
        expect: deny
        because: [new-flights-on-offer, card-on-file]
      - call: update_reservation_flights
        args: {reservation_id: R, cabin: economy, flights: [], payment_id: credit_card_1}
        expect: deny
        because: same-trip
      - call: update_reservation_flights
        args: {reservation_id: R, cabin: economy, flights: *new, payment_id: gift_card_1}
        expect: deny
        because: gift-card-covers-fares
      - call: update_reservation_flights
        args: &change {reservation_id: R, cabin: economy, flights: *new, payment_id: credit_card_1}
        expect: allow

  basic economy keeps its flights, and a cabin changes only before departure:
    steps:
      - *ready
      - call: update_reservation_flights
        args: {reservation_id: R, cabin: basic_economy, flights: *kept, payment_id: credit_card_1}
        result: *economy
      - {call: update_reservation_flights, args: *change, expect: deny, because: basic-economy-keeps-its-flights}
      - wait: 8d
      - call: update_reservation_flights
        args: {reservation_id: R, cabin: business, flights: *kept, payment_id: credit_card_1}
        expect: deny
        because: cabin-before-departure

  bags are added, and those beyond the allowance are paid for:
    steps:
      - *ready
      - call: update_reservation_baggages
        args: {reservation_id: R, total_baggages: 0, nonfree_baggages: 1, payment_id: gift_card_1}
        expect: deny
        because: [no-bag-removed, added-bag-allowance, gift-card-covers-bags]
      - call: update_reservation_baggages
        args: {reservation_id: R, total_baggages: 2, nonfree_baggages: 1, payment_id: credit_card_1}
        expect: allow

  the party keeps its size:
    steps:
      - *ready
      - call: update_reservation_passengers
        args: {reservation_id: R, passengers: [*ana, *ana]}
        expect: deny
        because: same-party-size
      - {call: update_reservation_passengers, args: {reservation_id: R, passengers: [*ana]}, expect: allow}

  a reservation is cancelled once, within a day of booking:
    steps:
      - *ready
      - call: cancel_reservation
        args: &cancel {reservation_id: R}
        result: {status: cancelled, flights: *booked, insurance: "yes"}
        expect: allow
      - {call: cancel_reservation, args: *cancel, expect: deny, because: not-cancelled}
      - *ready
      - wait: 1h
      - {call: cancel_reservation, args: *cancel, expect: deny, because: refundable}
      - wait: 8d
      - {call: cancel_reservation, args: *cancel, expect: deny, because: [refundable, not-flown]}

  a certificate is for those who are entitled, at a set amount:
    steps:
      - *ready
      - {call: send_certificate, args: {user_id: ana, amount: 100}, expect: deny, because: entitled}
      - {call: get_user_details, args: {user_id: ana}, result: {membership: silver}}
      - {call: send_certificate, args: {user_id: ana, amount: 200}, expect: deny, because: amount}
      - {call: send_certificate, args: {user_id: ana, amount: 100}, expect: allow}
