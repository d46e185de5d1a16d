"""Database clients: where their commands come from, and what they connect to."""

from __future__ import annotations

from layerperm.analysis.programs.effects import run_code
from layerperm.analysis.values import Unknown, join_words, outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_REDIS_QUERIES = frozenset(
    """bitcount dbsize echo exists get getrange hexists hget hgetall hkeys hlen hmget hscan hvals info keys
    lastsave lindex llen lrange mget ping pttl randomkey role scan scard sismember smembers sscan strlen time
    ttl type xinfo xlen xpending xrange xrevrange zcard zcount zrange zrangebyscore zrank zrevrange zscan
    zscore""".split()  # noqa: SIM905
)
_PLAIN_SETTINGS = ("host", "port", "dbname", "user", "password", "sslmode", "connect_timeout")


def sqlite(use: Invocation) -> None:
    """The database file is written if the SQL changes anything."""
    start = len(use.shell.call.actions)
    database, *statements = use.operands or [""]
    use.operands = []
    for code in (*use.values("-cmd"), *statements):
        run_code(use, code)
    use.has_code = bool(statements)
    if not statements and use.stdin and not use.stdin.file:
        run_code(use, use.stdin.text())
    if outline(database).startswith("file:"):
        plain = not isinstance(database, Unknown) and "%" not in database and "//" not in database[:7]
        database = database[len("file:") :].partition("?")[0] if plain else Unknown(database)
    if database not in ("", ":memory:"):
        use.apply("read", database)
        unseen = any(action.kind == "opaque" for action in use.shell.call.actions[start:])
        from_file = not statements and use.stdin and use.stdin.file
        changes = unseen or from_file or use.action.risk != "read_only" or use.facts["risk"] != "read_only"
        if changes and not use.has("-readonly"):
            use.apply("write", database)


def _log_in(use: Invocation) -> None:
    """A password or an address from a secret variable is used, and not printed."""
    if not use.known and any(isinstance(word, Unknown) and word.secret for word in use.words):
        use.raise_risk("write", "logs in with a secret")


def mysql(use: Invocation) -> None:
    """It sends all of its `-e` values as one text."""
    _log_in(use)
    if len(statements := use.values("-e")) > 1:
        use.apply("code", join_words(statements))


def psql(use: Invocation) -> None:
    """Its variables, and the settings in a connection string."""
    _log_in(use)
    if any(not each.startswith("ON_ERROR_STOP=") for each in use.values("-v")):
        use.opaque("sets a variable that may stand for any SQL")
    for connection in (*use.operands[:1], *use.values("-d")):
        text = outline(connection)
        settings = text.partition("?")[2].split("&") if "://" in text else text.split()
        for name, equals, value in (setting.partition("=") for setting in settings):
            if name in ("host", "hostaddr") and value and value[0] != "/":
                use.apply("host", value)
            elif equals and (name not in _PLAIN_SETTINGS or not value):
                use.opaque(f"has the connection setting {name}, which is not known")
    # A folder in place of a host holds a socket on this machine.
    use.roles = [(role, value) for role, value in use.roles if role != "host" or value[:1] != "/"]


def redis(use: Invocation) -> None:
    if use.operands:
        commands = [outline(use.operands[0])]
    else:
        commands = [line.split()[0] for line in outline(use.stdin_text() or "").splitlines() if line.split()]
    names = {command.lower() for command in commands}
    if names & {"flushall", "flushdb"}:
        use.flag("dropped-data")
    elif "shutdown" in names:
        use.flag("stop")
    elif _REDIS_QUERIES.issuperset(names) and (names or use.has("--scan")):
        use.change(risk="read_only", query="*")
