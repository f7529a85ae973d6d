# Each row is one step in the life of a fine. Each axis is one rule: 1 when the step meets it, and otherwise 0.
purpose: fines
version: 1.0.0
description: Collect a fine only if it was notified and is unpaid, and flag each step that breaks a rule.

events:
  creation:
    match: {activity: Create Fine}
    time: timestamp
    entity: &case {from: case_id, register: true}
    # The running total is read, because `paymentamount` has lost its decimal point.
    fields: {amount: number, paid: &total {from: totalpaymentamount, type: number}}
  sending: {match: {activity: Send Fine}, time: timestamp, entity: *case, fields: {expense: number}}
  notification: {match: {activity: Insert Fine Notification}, time: timestamp, entity: *case}
  penalty: {match: {activity: Add penalty}, time: timestamp, entity: *case, fields: {amount: number}}
  payment: {match: {activity: Payment}, time: timestamp, entity: *case, fields: {paid: *total}}
  appeal: {match: {activity: Insert Date Appeal to Prefecture}, time: timestamp, entity: *case}
  hearing:
    match: {activity: [Send Appeal to Prefecture, Appeal to Judge]}
    time: timestamp
    entity: *case
    fields: {dismissal: text}
  result:
    match: {activity: [Receive Result Appeal from Prefecture, Notify Result Appeal to Offender]}
    time: timestamp
    entity: *case
  referral: {match: {activity: Send for Credit Collection}, time: timestamp, entity: *case}

evidence:
  ticket: {of: creation}
  letter: {of: sending}
  notice: {of: notification}
  increase: {of: penalty}
  receipt: {of: payment}
  petition: {of: appeal}
  ruling: {of: hearing}
  answer: {of: result}
  request: {of: referral}

claims:
  issued: {of: ticket, supports: "true", arguments: {on: "?time"}}
  notified: {of: notice, supports: "true", arguments: {on: "?time"}}
  appealed: {of: petition, supports: "true"}
  answered: {of: answer, supports: "true"}
  dismissed: {of: ruling, supports: "?dismissal IN ('#', 'G')"} # By the prefecture, or by a judge.

features:
  owed: "ROUND(100 * (?amount + COALESCE(?expense, 0) - ?paid)) / 100"
  owed-before: "ROUND(100 * (COALESCE(?previous_amount, ?amount) + COALESCE(?expense, 0) - ?paid)) / 100"
  in-appeal: {type: boolean, value: "?appealed && !?answered && !?dismissed"}

meaning:
  of: [letter, increase, petition, request]
  axes:
    due:
      value: "IF(?event = 'referral' && ?notified && ?owed > 0 && !?dismissed && !?in_appeal, 1, 0)"
      range: &bit [0, 1]
    unnotified: {range: *bit, value: "IF(?event = 'referral' && !?notified, 1, 0)"}
    settled: {range: *bit, value: "IF(?event = 'referral' && ?owed <= 0, 1, 0)"}
    void: {range: *bit, value: "IF(?event = 'referral' && ?dismissed, 1, 0)"}
    disputed: {range: *bit, value: "IF(?event = 'referral' && ?in_appeal, 1, 0)"}
    slow: {range: *bit, value: "IF(?event = 'sending' && ?time - ?issued_on > 'P90D'^^xsd:dayTimeDuration, 1, 0)"}
    slower: {range: *bit, value: "IF(?event = 'sending' && ?time - ?issued_on > 'P150D'^^xsd:dayTimeDuration, 1, 0)"}
    early:
      value: "IF(?event = 'penalty' && (!?notified || ?time - ?notified_on < 'P60D'^^xsd:dayTimeDuration), 1, 0)"
      range: *bit
    needless: {range: *bit, value: "IF(?event = 'penalty' && ?owed_before <= 0, 1, 0)"}
    tardy:
      value: "IF(?event = 'appeal' && ?notified && ?time - ?notified_on > 'P60D'^^xsd:dayTimeDuration, 1, 0)"
      range: *bit

# The log has dates only, so one day's steps share a window. The cooldowns keep a later step from repeating an action.
aggregate: {window: 1d, compose: sum}

actions:
  collect: {when: "?due > 0", reversibility: partial, cooldown: 1d}
  flag-collection-unnotified: {when: "?unnotified > 0", reversibility: reversible, cooldown: 1d}
  flag-collection-paid: {when: "?settled > 0", reversibility: reversible, cooldown: 1d}
  flag-collection-dismissed: {when: "?void > 0", reversibility: reversible, cooldown: 1d}
  flag-collection-in-appeal: {when: "?disputed > 0", reversibility: reversible, cooldown: 1d}
  flag-sent-after-90-days: {when: "?slow > 0", reversibility: reversible, cooldown: 1d}
  flag-sent-after-150-days: {when: "?slower > 0", reversibility: reversible, cooldown: 1d}
  flag-penalty-early: {when: "?early > 0", reversibility: reversible, cooldown: 1d}
  flag-penalty-paid: {when: "?needless > 0", reversibility: reversible, cooldown: 1d}
  flag-appeal-late: {when: "?tardy > 0", reversibility: reversible, cooldown: 1d}
