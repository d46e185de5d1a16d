"""What SQL given to a client such as sqlite3, psql, mysql or duckdb does.

The text alone is judged: a view, a trigger or a redefined function in the database is out of sight.
"""

from __future__ import annotations

from layerperm.analysis.languages import Effect
from layerperm.analysis.languages import sql_names as names
from layerperm.analysis.languages.sql_commands import command_effects, mysql_delimiter
from layerperm.analysis.languages.sql_tokens import Reading, readings

_DROPPED = ("finding", "dropped-data")
_ROW_CHANGES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE")
_EXPLAIN_WORDS = ("EXPLAIN", "QUERY", "PLAN", "VERBOSE", "ANALYZE", "ANALYSE", "FORMAT", "=", "JSON", "TREE")
# After these, UPDATE or DELETE names an event, a lock or a branch, and starts no statement.
_BEFORE_AN_EVENT = ("FOR", "DO", "KEY", "ON", "THEN", "BEFORE", "AFTER", "OF", "OR")
_BEFORE_A_TABLE = ("INTO", "TABLE", "EXISTS", "REFERENCES", "VIEW", "COPY")
_SERVER_FUNCTIONS = ("PG_", "LO_", "DBLINK", "TS_", "NEXTVAL")
_MARGIN = [";"] * 4  # lets a rule look at neighbours, on both sides, without checking bounds
_MOST_DELIMITERS = 32


def effects(code: str) -> list[Effect]:
    """The effects of one argument or one standard input of a client."""
    found: list[Effect] = []
    every = readings(code)
    if not any(reading.complete for reading in every):
        found.append(("opaque", "leaves a quote or comment open"))
    for at, reading in enumerate(every):
        if reading.doubt:
            found.append(("opaque", reading.doubt))
        if at and (reading.statements, reading.commands) == (every[0].statements, every[0].commands):
            continue
        for command in reading.commands:
            found += command_effects(command)
            if command.startswith("\\copy "):
                found += _copy(readings(command[1:])[0].statements[0] + _MARGIN)
        for statement in reading.statements:
            if statement:
                found += _statement(statement + _MARGIN)
    if _may_split_elsewhere(every[0]):
        found.append(("opaque", "has statements after \\d, which changes where mysql ends them"))
    return list(dict.fromkeys(found))


def _may_split_elsewhere(reading: Reading) -> bool:
    delimiters = {mysql_delimiter(command) for command in reading.commands} - {""}
    if not delimiters or not any(reading.statements):
        return False
    text = "\n".join(line for line in reading.code.split("\n") if not line.startswith("\\"))
    return len(delimiters) > _MOST_DELIMITERS or any(delimiter in text for delimiter in delimiters)


def _statement(tokens: list[str]) -> list[Effect]:
    first = tokens[0]
    if first == "." or names.TRANSACTION_WORDS.issuperset(tokens) or (first == "USE" and tokens[2] == ";"):
        return []  # a dot command is judged on its own, and is a syntax error to other clients
    if first == "EXPLAIN":
        return _explain(tokens)
    if first == "PRAGMA":
        return _pragma(tokens)
    found = _calls(tokens) + _tables(tokens) + _losses(tokens) + _named_files(tokens)
    if first in names.QUERIES:
        for at, token in enumerate(tokens):
            if token in names.NEVER_IN_A_QUERY and tokens[at - 1] not in (".", "SHOW"):
                if token != "TRUNCATE" or tokens[at + 1] != "(":
                    found.append(_change(token))
            elif token == "NEXT" and tokens[at + 1] == "VALUE":
                found.append(_change("NEXTVAL"))
    elif first in names.CHANGES:
        found.append(_change(first))
        if first == "COPY":
            found += _copy(tokens)
    else:
        found.append(("opaque", f"has a statement that is not known, {first[:20]!r}"))
    return found


def _change(keyword: str) -> Effect:
    return ("changes", "changes rows" if keyword in _ROW_CHANGES else f"changes the database with {keyword}")


def _explain(tokens: list[str]) -> list[Effect]:
    at = 0
    while tokens[at] in _EXPLAIN_WORDS:
        at += 1
    runs = "ANALYZE" in tokens[:at] or "ANALYSE" in tokens[:at]
    if tokens[at] == "(" and tokens[at + 1] not in names.QUERIES and ")" in tokens:
        at, runs = tokens.index(")") + 1, True
    inner = tokens[at:] + _MARGIN
    if inner[0] == "EXPLAIN":
        return [("opaque", "has EXPLAIN twice")]
    if inner[0] in _ROW_CHANGES and not runs:
        return _calls(inner) + _tables(inner)
    return _statement(inner)


def _pragma(tokens: list[str]) -> list[Effect]:
    name, *argument = tokens[3 if tokens[2] == "." else 1 :]
    plain = (
        argument[0] == ";"
        or (argument[0] == "=" and argument[2] == ";")
        or (argument[0] == "(" and argument[2:4] == [")", ";"])
    )
    quiet = name in names.DESCRIBING_PRAGMAS or name in names.CONNECTION_PRAGMAS
    if plain and (quiet or (name in names.SETTING_PRAGMAS and argument[0] == ";")):
        return []
    return [_change("PRAGMA"), *_losses(tokens)]


def _calls(tokens: list[str]) -> list[Effect]:
    found: list[Effect] = []
    for at, token in enumerate(tokens):
        if token[0].isascii() and not (token[0].isalpha() or token[0] in "_'$"):
            continue
        name, before = token.removeprefix("'").upper(), tokens[at - 1]
        if name.startswith("PRAGMA_"):
            known = name[7:] in names.DESCRIBING_PRAGMAS or name[7:] in names.SETTING_PRAGMAS
        elif tokens[at + 1] == "(":
            known = _is_pure(tokens, at) or _names_columns(tokens, at)
            if tokens[at + 2][0] == "'" and (name == "WRITEFILE" or name in names.FILE_READERS):
                found.append(("write" if name == "WRITEFILE" else "read", tokens[at + 2][1:]))
        elif before == "." and tokens[at - 2] != "PG_CATALOG":
            # Postgres calls a function on `value.function` too.
            known = tokens[at - 2] != ")" and not name.startswith(_SERVER_FUNCTIONS)
            known = known and name not in names.FILE_TABLES
        else:
            is_alias = name == "PG_CATALOG" and tokens[at + 1] != "." and before not in ("=", ">", "(", ",")
            known = name not in names.FILE_TABLES and not is_alias
        if not known:
            found.append(("opaque", f"calls {name[:40].lower()!r}, which is not known to be pure"))
    return found


def _is_pure(tokens: list[str], at: int) -> bool:
    if tokens[at - 1] == ".":
        return tokens[at - 2] == "PG_CATALOG" and tokens[at] in names.PURE_FUNCTIONS
    return tokens[at] in names.PURE_FUNCTIONS or tokens[at] in names.NOT_CALLS


def _names_columns(tokens: list[str], at: int) -> bool:
    """Whether `name(...)` is a table with its columns, and so no call."""
    before = tokens[at - 1]
    if before == "AS" or (before in _BEFORE_A_TABLE and tokens[0] in names.CHANGES):
        return True
    if tokens[0] == "CREATE" and before == "ON" and "INDEX" in tokens[:3]:
        return True
    end = at + 2
    while tokens[end] not in ("(", ")", ";"):
        end += 1
    if before not in ("WITH", "RECURSIVE", ",") or tokens[end : end + 3] != [")", "AS", "("]:
        return False
    # Without a query after it, this is Postgres's `FROM a, function(...) AS (column type)`.
    return tokens[end + 3] == "SELECT" or tokens[end + 3 : end + 5] == ["VALUES", "("]


def _tables(tokens: list[str]) -> list[Effect]:
    """The files that stand where a table does, which DuckDB reads."""
    found: list[Effect] = []
    clauses = [""]  # for each open parenthesis: in "tables", in a "join" condition, in a "call", or ""
    for at, token in enumerate(tokens):
        before, clause = tokens[at - 1], clauses[-1]
        if token == "(":
            if before in ("EXTRACT", "SUBSTRING", "TRIM", "OVERLAY"):
                clauses.append("call")
            else:
                clauses.append(clause if clause == "tables" and before not in names.PURE_FUNCTIONS else "")
        elif token == ")":
            if len(clauses) > 1:
                clauses.pop()
        elif before in (".", "AS") and token in names.AFTER_TABLES:
            continue
        elif token in ("FROM", "JOIN", "TABLE", "DESCRIBE", "SUMMARIZE", "PIVOT", "UNPIVOT") or (
            at == 0 and token in ("DESC", "SHOW")
        ):
            if clause != "call" and not (before == "DISTINCT" and tokens[at - 2] in ("IS", "NOT")):
                clauses[-1] = "tables"
        elif token in names.AFTER_TABLES:
            clauses[-1] = ""
        elif (token, clause) in (("ON", "tables"), (",", "join")):
            clauses[-1] = "join" if token == "ON" else "tables"
        elif clause == "tables" and before != "LIKE":
            found += _table_file(tokens, at)
    return found


def _table_file(tokens: list[str], at: int) -> list[Effect]:
    token, before = tokens[at], tokens[at - 1]
    if before == "." and token.removeprefix("'").upper() in names.FILE_ENDINGS:
        return [("opaque", "may read a file as a table")]
    if token[0] != "'":
        return []
    path = token[1:]
    if "\\" in path or before in ("&", "UESCAPE") or (before[0] == "'" and "." in before + path):
        return [("opaque", "may read a file as a table")]
    if "." not in path and "/" not in path:
        return []
    if path.startswith(("http://", "https://")):
        return [("url", path)]
    if any(sign in path for sign in "*?[{~:'\""):
        return [("read", path), ("opaque", "may read a file as a table")]
    return [("read", path)]


def _losses(tokens: list[str]) -> list[Effect]:
    if tokens[0] in ("GRANT", "REVOKE"):
        return []
    unbounded = [False]  # for each open parenthesis, whether an UPDATE or DELETE still lacks its WHERE
    for at, token in enumerate(tokens):
        if token == "(":
            unbounded.append(False)
        elif token == ")" and len(unbounded) > 1:
            if unbounded.pop():
                return [_DROPPED]
        elif tokens[at - 1] == ".":
            continue
        elif token == "DROP" or (token == "TRUNCATE" and tokens[at + 1] not in ("(", ")")):
            return [_DROPPED]
        elif token in ("UPDATE", "DELETE") and tokens[at - 1] not in _BEFORE_AN_EVENT:
            unbounded[-1] = True
        elif token == "WHERE" and not _is_always_true(tokens[at + 1 : at + 5]):
            unbounded[-1] = False
    return [_DROPPED] if any(unbounded) or tokens[:4] == ["CREATE", "OR", "REPLACE", "TABLE"] else []


def _is_always_true(condition: list[str]) -> bool:
    return condition[:2] in (["TRUE", ";"], ["1", ";"]) or condition == ["1", "=", "1", ";"]


def _named_files(tokens: list[str]) -> list[Effect]:
    found: list[Effect] = []
    for at, token in enumerate(tokens):
        if token[0] == "'":
            before = tokens[at - 2] if tokens[at - 1] == "DATABASE" else tokens[at - 1]
            if before in ("OUTFILE", "DUMPFILE", "ATTACH") or (before, tokens[0]) == ("INTO", "VACUUM"):
                found.append(("write", token[1:]))
            elif before == "INFILE":
                found.append(("read", token[1:]))
    return found


def _copy(tokens: list[str]) -> list[Effect]:
    roles = {"TO": "write", "FROM": "read", "PROGRAM": "shell"}
    found = [("opaque", "copies between a table and a file or program")]
    for at, token in enumerate(tokens):
        if token[0] == "'" and tokens[at - 1] in roles:
            found.append((roles[tokens[at - 1]], token[1:]))
    return found
