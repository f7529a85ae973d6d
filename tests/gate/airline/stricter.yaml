# Three of the airline's rules that the example leaves out. docs/gate/airline.md gives what each would cost.
# `customer` is the list of the customer's messages.
confirmed:
  tools:
    - book_reservation
    - cancel_reservation
    - update_reservation_baggages
    - update_reservation_flights
    - update_reservation_passengers
  require: matches(customer[-1].text, r"(?i).*\b(yes|confirm|proceed|go ahead).*")
insured-reason:
  tools: [cancel_reservation]
  require: |
    reservation.insurance == "no"
    or reservation.cabin == "business"
    or now - time(reservation.created_at, "EST") <= duration("24h")
    or any(
      matches(message.text, r"(?i).*(health|sick|\bill|unwell|feel(ing)? well|medical|injur|hospital|weather|storm).*")
      for message in customer
    )
changed-first:
  tools: [send_certificate]
  require: |
    not any("delay" in message.text.lower() for message in customer)
    or any(tool_of(trip) in ["update_reservation_flights", "cancel_reservation"] for trip in reservation)
