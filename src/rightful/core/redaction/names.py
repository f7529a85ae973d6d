"""Says whether a name, with the value under it, is that of a credential. Only the end of a name counts."""

import re
from enum import Enum, auto
from functools import lru_cache

from rightful.core.redaction.harmless import is_a_state, is_harmless
from rightful.core.redaction.patterns import compiled

MAX_NAME = 64

CUE = re.compile(
    r"pass|pw|pswd|secret|token|key|cred|auth|cookie|jwt|bearer|signature|conn|psk|otp|cv[vc]|pin|_pat|contra"
)
"""In lower case, every name of a credential holds one of these."""

# These two are matched against a name's words, joined by single spaces. A suffix stands before any that it starts with.
_SUFFIXES = (
    r"(?: ?(?:value|hash|confirmation|confirm|base|b|pem|json|header|string|str|data)"
    r"| (?:production|prod|dev|staging|test|live|old|new|plaintext|plain|admin|root))*+$"
)
_CREDENTIAL = (
    r"(?:(?:pass ?w(?:or)?d|passwort|pass ?phrase|pass ?code|pswd|pword|contrase(?:n| )a|secret|credential|cookie"
    r"|authori[sz]ation|(?:access|api|auth|refresh) ?token"
    r"|(?:api|access|account|admin|app|auth|client|consumer|crypto|decryption|deploy|encryption|hmac|jwt|licen[cs]e"
    r"|master|pre ?shared|priv|private|secret|service role|signing|ssh|subscription|webhook"
    r"|anthropic|aws|azure|datadog|gemini|mailgun|openai|sendgrid|stripe|twilio) ?key)s?"
    r"|(?<!page )(?<!next )(?<!max )(?<!continuation )(?<!page)(?<!next)(?<!max)(?<!continuation)"
    r"(?<!idempotency )(?<!idempotency)(?<!client request )(?<!clientrequest)token"
    r"|jwt|bearer|conn(?:ection)? ?str(?:ing)?|(?:amz|goog) ?signature|(?:^|\b(?:x|basic|proxy|rediscli) ?)auth"
    r"|\b(?:admin|db|database|ftp|key|login|mail|mysql|pg|redis|require|root|smtp|ssh|store|user) ?pass"
    r"|(?<!^old)(?<!^)pwd|\b(?:(?:bind|root)?pw|psk|creds)"
    r"|\b(?:github|gitlab|gh|azure|devops) pat|^(?:otp|totp|cvv|cvc)|\b(?:card|atm|sim|account|user|security) ?pin)"
)
# Of those names, these two kinds also have everyday meanings. They too are matched against a name's words.
_AMBIGUOUS = r"(?:\btoken(?: b)?|\bauthori[sz]ations?|^bearer)$"
_QUALIFIED = (
    r"\b(?:access|admin|api|app|auth|bearer|bot|client|csrf|id|jwt|login|mfa|oauth|otp|private|proxy|refresh|reset"
    r"|secret|security|service|session|user|verification|webhook|x|xsrf|discord|git|hub|github|lab|gitlab|npm|slack"
    r"|telegram|vault) "
)
_MAY_HOLD_A_STATE = r"\bcredentials?$|^auth$|^cookies?$"
_ORDINARY_KEYS = (
    r"\b(?:idempoten\w++|dedup\w*+|primary|foreign|sort|sorting|partition|range|hash|unique|composite|natural|surrogate"
    r"|business|row|record|index|lookup|join|group|shard|routing|cache|lock|object|s|blob|file|bucket|issue|project"
    r"|ticket|message|event|request|correlation|transaction|order|invoice|payment|customer|product|sku|item|entity|parent"
    r"|next|last|start|evaluated|public|pub|publishable|host|site|translation|config|setting|flag|feature|hot) key$"
)
_ORDINARY_PASSES = (
    r"\b(?:boarding|season|day|bus|rail|ski|gate|guest|visitor|parking|first|second|last|single|multi|one|two"
    r"|low|high|band|forward|backward|render|compiler|lint|proxy|fastcgi|uwsgi|grpc|to|must|should|qc|qa|num|n) pass$"
)
_NO_VALUE = frozenset({"", "true", "false", "none", "null", "nil", "undefined"})
_REFERENCE = (
    r"\$[A-Z_]++|\$\{[A-Za-z_]\w*+\}|%[A-Z_]++%|\$?\{\{ [\w .|()-]++\}\}|\$?\{\{[a-z_.]++\}\}|\{[a-z_.]++\}"
    r"|\?|%s|\$\d"
)
_CODE_OR_FILE = r"[A-Z\d]++(?:-\d++)++|(?:~|\.\.?)?/[a-z\d_./-]++|[\w./-]+\.[a-z]{2,4}"
_DIRECTORY = r"(?:~|\.\.?|/[\w.@-]*+|[A-Za-z]:)(?:[/\\][\w .@+()-]*+)*+"


class Sign(Enum):
    """How much a name says about the value under it."""

    NONE = auto()
    SURE = auto()
    """`password`, `api_key`: any value is a credential."""
    UNLESS_A_STATE = auto()
    """`credential`, `auth`: any value but a word such as `expired`."""
    AMBIGUOUS = auto()
    """`token`, `from_token`, `authorization`: any value but a word or two, a symbol or a public address."""
    PWD = auto()
    """`pwd`: any value but a directory."""
    PASS = auto()
    """`pass`, `ACME_PASS`: any value but a count or a verdict."""
    VARIABLE = auto()
    """`ACME_KEY`, `acme_pass`: a value that is not just words or a number."""
    KEY = auto()
    """`acme_key`: a long, random value. Most such names hold ids."""


def sign_of(name: str) -> Sign:
    """Classify a name, in any case style."""
    return _sign_of(name[-MAX_NAME:])


@lru_cache(maxsize=4096)
def _sign_of(name: str) -> Sign:
    if not CUE.search(name.lower()):
        return Sign.NONE
    # A column's title may end in a note, as in `Password (old)`.
    name = compiled(r"(?<=\w) ?(?:\([^()]*+\)| \[[^\[\]]*+\])$").sub("", name)
    words = " ".join(compiled(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])").findall(name)).lower()
    if words in ("pwd", "oldpwd"):
        return Sign.PWD
    # Capitals do not always start a word, as `APIkey` shows.
    unsplit = " ".join(compiled("[a-z]++").findall(name.lower()))
    if any(map(compiled(_CREDENTIAL + _SUFFIXES).search, (words, unsplit))):
        return _sign_of_credential(name, words)
    if words == "pass":
        return Sign.PASS
    if words.endswith(" pass") and not compiled(_ORDINARY_PASSES).search(words):
        return Sign.PASS if name.isupper() else Sign.VARIABLE
    if words.endswith(" key") and not compiled(_ORDINARY_KEYS).search(words):
        return Sign.VARIABLE if name.isupper() or words.startswith("x ") else Sign.KEY
    if words.endswith(" auth") and name.isupper():
        return Sign.VARIABLE
    return Sign.NONE


def _sign_of_credential(name: str, words: str) -> Sign:
    """Say how sure the name of a credential is. One of an environment variable, such as `ACME_TOKEN`, always is."""
    if name.isupper():
        return Sign.SURE
    if compiled(_AMBIGUOUS).search(words) and not compiled(_QUALIFIED).search(words):
        return Sign.AMBIGUOUS
    if compiled(_MAY_HOLD_A_STATE).search(words):
        return Sign.UNLESS_A_STATE
    return Sign.SURE


def may_name_a_secret(name: str) -> bool:
    """Say whether some value under this name would be a credential."""
    return sign_of(name) is not Sign.NONE


def is_credential(name: str, value: object) -> bool:
    """Say whether a JSON value is a credential, given the name that it goes under."""
    sign = sign_of(name)
    if sign is Sign.NONE or value is None or isinstance(value, bool):
        return False
    if sign is Sign.AMBIGUOUS and is_harmless(value):
        return False
    if not isinstance(value, str | int | float):
        return sign in (Sign.SURE, Sign.UNLESS_A_STATE, Sign.AMBIGUOUS) and bool(value)
    text = str(value).strip()
    if is_placeholder(text):
        return False
    match sign:
        case Sign.UNLESS_A_STATE:
            return not is_a_state(text)
        case Sign.PWD:
            return not compiled(_DIRECTORY).fullmatch(text)
        case Sign.PASS:
            return not compiled(r"(?i)\d{1,3}(?:\.\d++)?%?|yes|no|y|n|ok|pass(?:ed)?|fail(?:ed)?").fullmatch(text)
        case Sign.VARIABLE:
            return looks_like_a_password(text)
        case Sign.KEY:
            return _looks_like_a_key(text)
    return True


def is_placeholder(text: str) -> bool:
    """Say whether a value is empty, or only says where the credential is, as `$TOKEN` does."""
    if text.lower() in _NO_VALUE:
        return True
    return text[0] in "$%{?" and bool(compiled(_REFERENCE).fullmatch(text))


def looks_like_a_password(text: str) -> bool:
    """Say whether a value is more than words, a number, a code such as `INV-42`, or the name of a file."""
    if len(text) < 7 or compiled(_CODE_OR_FILE).fullmatch(text):
        return False
    if compiled(r"[A-Za-z]\d|\d[A-Za-z]|[A-Za-z][!@#%^*]\d").search(text):
        return True
    return len(text) >= 16 and len(compiled(r"[a-z][A-Z]").findall(text)) * 6 > len(text)


def _looks_like_a_key(text: str) -> bool:
    """Hashes and UUIDs have one case, and the ids of most services have a prefix such as `pi_`."""
    if not compiled(r"(?![a-z]{1,8}_)[\w+/=-]{20,}+").fullmatch(text):
        return False
    return all(compiled(kind).search(text) for kind in ("[a-z]", "[A-Z]", r"[A-Za-z]\d++[A-Za-z]"))
