"""Telling people that a request waits. It follows the store, so no decision knows of it or waits for it.

service.py       `Ledger.notifications`: making notifiers, and listing how their deliveries stand
notifier.py      The job that sends what is due to one recipient
deliveries.py    What has been sent, which all processes share through the store
notification.py  What is told of a request
recipients.py    A callback and a webhook
slack.py         The members of a webhook's body that Slack shows
"""
