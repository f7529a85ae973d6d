"""The members of a webhook's body that Slack shows.

Slack makes mentions and links out of `mrkdwn` and of the top `text`. So those hold only our own words and link, and
users' text goes into `plain_text` blocks.
"""

import html
import re
from typing import Any

from rightful.core.display import printable
from rightful.core.readable_json import show_json
from rightful.runtime.notifications.notification import Notification, how_to_find, summary_of

_MAX_BLOCK = 3000
"""The most characters that Slack takes in a block's text."""
_MAX_VALUE = 300
_CUT_SHORT = "… (cut short)"


def slack_members(notification: Notification) -> dict[str, Any]:
    """Word a notification for an incoming webhook. `text` is what a phone shows, and `blocks` what the channel does."""
    pointer = how_to_find(notification)
    if notification.link:
        pointer = f"<{notification.link}|Open the request>"
    blocks = [_plain_block(summary_of(notification))]
    if notification.reason:
        blocks.append(_plain_block(printable(notification.reason)))
    if notification.arguments:
        lines = [_argument_line(name, value) for name, value in notification.arguments.items()]
        blocks.append(_plain_block("\n".join(lines)))
    blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": pointer, "verbatim": True}})

    subject = "A request"
    # With a dot or a slash, a name could be taken for an address.
    if notification.action and re.fullmatch(r"[\w-]+", notification.action):
        subject = notification.action
    text = f"{subject} waits for a person. {pointer}"
    return {"text": text, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _argument_line(name: str, value: Any) -> str:
    line = printable(f"{name}: {show_json(value)}")
    if len(line) > _MAX_VALUE:
        return line[:_MAX_VALUE] + _CUT_SHORT
    return line


def _plain_block(text: str) -> dict[str, Any]:
    escaped = html.escape(text, quote=False)
    if len(escaped) > _MAX_BLOCK:
        start = escaped[: _MAX_BLOCK - len(_CUT_SHORT)]
        escaped = re.sub(r"&\w*$", "", start) + _CUT_SHORT
    return {"type": "section", "text": {"type": "plain_text", "text": escaped, "emoji": False}}
