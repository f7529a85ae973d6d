"""Finds the passwords that commands take after a short flag. Long flags, such as `--password`, are labels."""

from collections.abc import Iterator
from collections.abc import Set as AbstractSet

from rightful.core.redaction.patterns import VALUE, Span, captured, compiled

_ARGUMENTS = r"""(?:"[^"\n]*+"|'[^'\n]*+'|\\\r?\n|[^\n;&|])*+"""
# `-p 3306:3306` publishes a port, though an image may be named for a database.
_PASSWORD = rf"(?!-|[\d.]++:\d){VALUE}"


def _after_user(separator: str) -> str:
    """Make the pattern of the password in an argument such as `me:abc`."""
    user = rf"""[^\s"'{separator}]*+{separator}"""
    return rf"""(?:"{user}([^"\n]++)"|'{user}([^'\n]++)'|\\?["']?{user}([^\s"';&|]++))"""


# Programs, and the argument in which they take a password. `redis` stands for `redis-cli`, `keygen` for `ssh-keygen`.
_FLAGS = {
    "mysql mysqldump mysqladmin mysqlimport mysqlshow mysqlcheck mysqlpump mysqlbinlog mysqlsh mariadb 7z 7za 7zz rar"
    " unrar": rf"-p{_PASSWORD}",
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher login twine"
    " ncftpput ncftpget psexec keychain": rf"-p ?{_PASSWORD}",
    "snmpwalk snmpget snmpset": rf"-[AX] {_PASSWORD}",
    "sqlcmd bcp osql isql ipmitool mosquitto zip unzip": rf"-P ?{_PASSWORD}",
    "redis valkey": rf"-a {_PASSWORD}",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": rf"-w ?{_PASSWORD}",
    "keygen": rf"-[NP] {_PASSWORD}",
    "openssl": rf"(?:-[kK] |pass:){_PASSWORD}",
    "curl": rf"(?:(?:-[a-zA-Z]{{0,4}}u|-U|--user|--proxy-user)[ =]?{_after_user(':')}"
    r"""|(?:-u|--user)[ =]?["']?([\w.-]{8,}+):(?=["']?(?:\s|$))"""  # A key as the user, with no password.
    rf"|(?:-b|--cookie) (?=\S{{1,64}}=){VALUE})",
    "http https xh": rf"-a {_after_user(':')}",
    "lftp": rf"-u {_after_user(',')}",
    "smbclient rpcclient": rf"(?:-U ?|--user=){_after_user('%')}",
    "xfreerdp": rf"/p:{VALUE}",
    "secret": rf"(?:-b |--body[ =]){VALUE}",
}
_BY_PROGRAM = {program: flag for programs, flag in _FLAGS.items() for program in programs.split()}


def flag_spans(text: str, words: AbstractSet[str]) -> Iterator[Span]:
    """Find the passwords of the programs that are among a text's `words`, each within its own command."""
    if " -" not in text and " /" not in text:
        return
    for program in _BY_PROGRAM.keys() & words:
        # The name may go on, as `redis-cli` and `sqlcmd.exe` do. After `--name` it is a container's.
        command_pattern = rf"(?<![\w.])(?<!--name ){program}(?:[_.-][a-z]{{1,8}})?(?= )({_ARGUMENTS})"
        for command in compiled(command_pattern).finditer(text):
            flags = compiled(rf"(?<=\s){_BY_PROGRAM[program]}").finditer(text, *command.span(1))
            yield from map(captured, flags)
