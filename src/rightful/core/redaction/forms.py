"""Finds the credentials that are known by their place: in a URL, a statement of SQL, a call or a pipe."""

from collections.abc import Iterator
from collections.abc import Set as AbstractSet

from rightful.core.redaction.names import is_credential
from rightful.core.redaction.patterns import QUOTED, VALUE, Span, captured, compiled

URL_PASSWORD = r"""://[^\s/:?#\\"']{0,256}+:([^\s/\\"']+)@"""

_TEXT = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w.]++)"""
_ECHO = r"""\b(?:echo|printf)(?: -n)? ++["']?"""
_PIPED = rf"""{_ECHO}([^\s"'|]++)["']? *+\|"""

# Each form is tried only on a text that holds one of its words.
_FORMS = {
    "://": (
        URL_PASSWORD,
        # A password with a slash that was not escaped. Digits before the slash are a port.
        r"""://[\w.-]{0,64}+:(?!\d*+/)([^\s@"'?#]{1,200}+)@""",
        r"://([\w-]{20,}+)@",
        r"hooks\.slack\.com/services/([\w/]++)",
        r"discord(?:app)?\.com/api/webhooks/\d++/([\w-]++)",
        r"api\.telegram\.org/bot\d++:([\w-]++)",
    ),
    "key sig signature": (r"[?&](?i:key|sig|signature)=([\w%+/=.~-]{16,}+)",),
    "bearer": (r"\b(?i:bearer) ++([\w.~+/=-]{16,}+)",),
    "basic": (r"\bBasic ++((?![a-z]++\b)[A-Za-z0-9+/]{16,}+=*+)",),
    "private": (r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----((?s:(?!-----END).)*+)",),
    "tcp": (r"(?<![\w:])\w++:([^\s:]{1,200})@tcp\(",),
    "oracle sqlplus expdp impdp rman": (
        r"""(?:oracle:\w{1,8}:|\b(?:sqlplus|expdp|impdp|rman target)(?: -\w)? ++["']?)\w++/([^\s@"']++)""",
    ),
    "identified": (
        rf"(?i)\bidentified (?:with \w++ )?(?:by|as) (?:password )?{QUOTED}",
        r"""\bIDENTIFIED BY (?!PASSWORD )([^\s"';]++)""",
        r"""(?i)\buser \S{1,64}+ identified by (?!password )([^\s"';]++)""",
    ),
    "password": (rf"(?i)\bset password for \S{{1,200}}+ = {QUOTED}", rf"\blogin \S{{1,200}}+\s++password {VALUE}"),
    "auth httpbasicauth httpdigestauth basicauth setbasicauth login authenticate networkcredential getconnection": (
        rf"(?:\bauth ?= ?|(?:Basic|Digest)Auth|\.login|\.authenticate|NetworkCredential|getConnection)"
        rf"\((?:{_TEXT}, *+){{1,2}}{QUOTED}\s*+\)",
    ),
    "chpasswd": (rf"""{_ECHO}[\w.-]++:([^\n"'|]{{1,200}}?)["']? *+\| *+(?:sudo )?chpasswd""",),
    "stdin": (rf"{_PIPED}[^\n|;&]{{0,200}}?-stdin\b",),
    "sudo": (
        rf"{_PIPED} *+sudo -k?S\b",
        rf"\bsudo -k?S [^\n<]{{0,200}}+<<< ?{VALUE}",
    ),
    "mysqli": (rf"\bmysqli(?:_connect)?\((?:{_TEXT}, *+){{2}}{QUOTED}",),
    "wifi": (rf"\bWiFi\.begin\({_TEXT}, *+{QUOTED}",),
    "wpa": (rf"\bwpa_passphrase {_TEXT} {VALUE}",),
    "securestring": (rf"(?i)ConvertTo-SecureString (?:-String )?(?![-$]){VALUE}",),
    "net": (rf"\bnet user \S{{1,64}}+ (?![/*]){VALUE}",),
    "rabbitmqctl": (rf"\brabbitmqctl (?:add_user|change_password) \S{{1,64}}+ {VALUE}",),
    "htpasswd": (rf"\bhtpasswd -(?=\w{{0,4}}b)(?:(?=\w{{0,4}}n)\w++|\w++ \S{{1,200}}+) \S{{1,64}}+ {VALUE}",),
    "sshpass": (rf"\bsshpass (?:-v )?-p ?{VALUE}",),
    "vault": (r"\bvault login ([^\s=;&|-][^\s=;&|]*+)(?!=)",),
}
_BY_WORD = {word: patterns for words, patterns in _FORMS.items() for word in words.split()}

_INSERT = r"(?i)\binsert into [^\s(]{1,200}+\s*+\(([^()]++)\)\s*+values\s*+(?=\()"
_SQL_PART = r"'((?:[^']|'')*+)'?|[(),;]|\b(?i:insert)\b"


def form_spans(text: str, words: AbstractSet[str]) -> Iterator[Span]:
    """Find the credentials in the forms that a text's `words`, in lower case, call for."""
    patterns = {pattern for word in _BY_WORD.keys() & words for pattern in _BY_WORD[word]}
    for pattern in patterns:
        yield from map(captured, compiled(pattern).finditer(text))
    if "insert" in words:
        yield from _inserted_spans(text)


def _inserted_spans(text: str) -> Iterator[Span]:
    """Find the texts that an INSERT statement puts in a column of credentials."""
    position = 0
    while statement := compiled(_INSERT).search(text, position):
        columns = statement[1].split(",")
        column = 0
        depth = 0
        for part in compiled(_SQL_PART).finditer(text, statement.end()):
            position = part.start()
            if part[0] == "(":
                depth += 1
            elif part[0] == ")":
                depth -= 1
            elif part[0] == "," and depth == 0:
                column = 0
            elif part[0] == "," and depth == 1:
                column += 1
            elif part[0].lower() in (";", "insert"):
                break
            elif part[1] and depth and column < len(columns) and is_credential(columns[column], part[1]):
                yield part.span(1)
