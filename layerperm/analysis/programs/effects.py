"""Turns a program's arguments, once read, into actions."""

from __future__ import annotations

import os

from layerperm import limits
from layerperm.analysis.programs import paths
from layerperm.analysis.shell.streams import Stream, flag_origin
from layerperm.analysis.values import NUMBER, PIPE, WORD, Unknown, after, join_words, outline, unknown
from layerperm.model import HOLE
from layerperm.secret_names import is_secret_file, is_secret_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from layerperm.analysis.programs.catalogue import Facts
    from layerperm.analysis.programs.invocation import Invocation

_SILENT_ROLES = frozenset(("text", "pattern", "include", "exclude", "exclude-folder", "cwd"))
#: An option with only such roles, slipped in through an unknown word, does no harm.
_HARMLESS_ROLES = _SILENT_ROLES | {"read", "stat", "list", "pattern-file", "revision"}
_INTERPRETED = ("python", "shell", "other")
_INPUT = ("-", "/dev/stdin")
#: Asking one of these is a query even if the command names it. Any other host learns what it is asked.
_USUAL_HOSTS = ("localhost", "127.0.0.1", "::1", "github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
_modules: dict[str, ModuleType] = {}


def _module(name: str) -> ModuleType:
    if name not in _modules:
        _modules[name] = __import__(f"layerperm.analysis.{name}", fromlist=["_"])
    return _modules[name]


def analyse(use: Invocation) -> None:
    """Call the analysers of the program and of its subcommands, from the top down."""
    for facts in (*use.parents, use.facts):
        if "analyser" in facts:
            module, _, function = facts["analyser"].partition(".")
            getattr(_module(f"programs.analysers.{module}"), function)(use)


def record(use: Invocation) -> None:
    """Record all that a known program does."""
    if use.inert:
        return
    if use.parents or "analyser" in use.facts:
        analyse(use)
    facts = use.facts
    if facts["risk"] != "read_only" or "finding" in facts or "findings" in facts:
        _record_risk(use, facts)
    if use.loose:
        _record_unknown_words(use, facts)
    elif use.unsure:
        use.opaque(f"has the option {use.unlisted[0] if use.unlisted else 'value'}, which is not known")

    roles = use.roles
    rest: tuple[str, list[str]] | None = None
    if use.operands:
        roles = roles.copy()
        for names, values in use.operand_roles():
            if not names:
                use.raise_risk("write")
                roles += [("mention", value) for value in values]
            elif names[0] in ("command", "remote-command", "remote-shell", "script"):
                rest = names[0], values
            elif names[0] == "remote" and len(names) > 1:
                for value in values:
                    roles += [(name, value) for name in (names[:1] if _is_remote(value) else names[1:])]
            else:
                roles += [(name, value) for name in names for value in values]
        if use.late and not use.subcommands and not rest and "style" not in facts:
            _add_late_operands(use, roles)
    if "default" in facts and not (facts.get("piped") and use.stdin):
        _add_default(use, roles)
    if roles:
        _apply_roles(use, roles)
    if rest:
        _run_the_rest(use, *rest)
    if "language" in facts and not use.has_code:
        _take_code_from_input(use)
    if "query" in facts and not use.fetches and not use.state.remote:
        use.shell.call.fetch(facts["query"].replace("*", HOLE), use, use.action.span, query=True)
    if facts.get("folder") or use.action.risk != "read_only":
        paths.work_in_folder(use)


def _record_risk(use: Invocation, facts: Facts) -> None:
    use.raise_risk(facts["risk"], facts.get("does", ""))
    carriers = facts.get("findings", [facts] if "finding" in facts else [])
    for each in carriers:
        use.flag(each["finding"], each.get("does", ""), each.get("hint", ""))
    if facts["risk"] == "destructive" and not carriers:
        use.flag("destroy", facts.get("does", ""), facts.get("hint", ""))


def _record_unknown_words(use: Invocation, facts: Facts) -> None:
    """An unknown word could be any option, or the subcommand."""
    options = facts["options"].values()
    changes = [change for *_, change in options if change]
    if "sub" in facts and use.operands and type(use.operands[0]) is Unknown:
        use.flag("unknown-option", "has a subcommand that is not known")
    elif any(change.get("risk") == "destructive" for change in changes):
        use.flag("unknown-option")
    elif (
        use.unsure
        or facts.get("other_options") != "harmless"
        or any(change.get("risk", "read_only") != "read_only" or "becomes" in change for change in changes)
        or any("finding" in change or "operands" in change for change in changes)
        or not all(_HARMLESS_ROLES.issuperset(roles) for _, roles, *_ in options)
    ):
        use.opaque("has an unknown word that could be an option")
    else:
        if any(change.get("recursive") for change in changes):
            use.change(recursive=True)
        reads = any("read" in roles for roles, _ in facts.get("operands", ()))
        for word in use.words:
            if reads and isinstance(word, Unknown) and word.splits and word.may_be_option:
                use.apply("read", word)


def _add_late_operands(use: Invocation, roles: list[tuple[str, str]]) -> None:
    """BSD's programs stop reading options at the first operand, so `head a -n .env` shows `.env`."""
    for names, repeat in use.facts.get("operands", ()):
        if repeat == "*" and names[0] in ("read", "write", "delete"):
            for word in use.late:
                if _may_name_a_file(use, word):
                    roles += [(name, word) for name in names]


def _may_name_a_file(use: Invocation, word: str) -> bool:
    if isinstance(word, Unknown):
        return word.shape not in (NUMBER, WORD)
    if len(word) > limits.PATH_CHARS:
        return False
    home = use.shell.call.scope.home
    return any(os.path.isfile(each.real) or is_secret_file(each.real, home) for each in use.locate(word))


def _add_default(use: Invocation, roles: list[tuple[str, str]]) -> None:
    expected = [names for names, _ in use.facts.get("operands", ()) if names[0] in paths.ROLES]
    if expected:
        given = len(roles) - len(use.roles)
        if not given or all(role not in expected[0] for role, _ in roles[-given:]):
            roles += [(name, use.facts["default"]) for name in expected[0]]


def _apply_roles(use: Invocation, roles: list[tuple[str, str]]) -> None:
    if becomes := use.facts.get("becomes"):
        roles = [(new, value) for role, value in roles for new in becomes.get(role, role).split("+")]
    for role, value in use.roles:
        if role == "cwd":
            use.state = use.state.moved(use.locate(value))
    code = []
    for role, value in roles:
        if role in paths.ROLES:
            paths.record(use, role, value, roles)
        elif role == "code":
            code.append(value)
        elif role == "code-file" and value in _INPUT:
            code.append(use.stdin.text() if use.stdin else unknown(value))
        elif role not in _SILENT_ROLES:
            if role == "shell":
                # The program may add arguments of its own, with which even `tee` does harm.
                use.raise_risk("write")
            apply_role(use, role, value)
    # Each piece of SQL is sent alone, so a quote that one leaves open does not reach the next.
    if len(code) > 1 and use.facts.get("language") != "sql":
        code = [join_words(code, "\n")]
    for piece in code:
        run_code(use, piece)


def apply_role(use: Invocation, role: str, value: str) -> None:
    """Record one value that is not a plain path, from the facts or from a language's analyser."""
    if role in paths.ROLES:
        paths.record(use, role, value, ())
    elif role in ("url", "host") or (role == "remote" and _is_remote(value)):
        _fetch(use, value)
    elif role == "data":
        name, at, _ = outline(value).partition("@")
        if at and (not name or name.endswith("=") or name.isidentifier()):
            path = after(value, len(name) + 1)
            paths.record(use, "read", path if type(path) is Unknown else path.partition(";")[0], ())
        elif outline(value).partition("=")[2][:1] == HOLE or outline(value)[:1] == HOLE:
            use.mention(value)
    elif role == "shell":
        use.run_shell(value)
    elif role in ("command", "remote-command", "remote-shell", "script"):
        _run_the_rest(use, role, [value])
    elif role == "code-file":
        _run_the_rest(use, "script", [value])
    elif role == "variable":
        if value == "*" or type(value) is Unknown:
            use.flag("secret", "prints environment variables", "Print only the variable that you need.", "*")
        elif is_secret_variable(value):
            use.flag("secret", f"prints the secret variable {value}", subject=value)
    elif role == "finding":
        use.flag(value)
    elif role == "changes":
        use.raise_risk("write", value)
    elif role == "import":
        _module("programs.analysers.python").check_import(use, value)
    elif role == "opaque":
        use.opaque("has an argument that hides what it does")
    elif role == "mention":
        use.mention(value)
        paths.check_mention(use, value)


def _is_remote(value: str) -> bool:
    before, colon, _ = outline(value).partition(":")
    return bool(colon) and "/" not in before and len(before) > 1


def _fetch(use: Invocation, address: str) -> None:
    from layerperm.analysis.hosts import host_of

    text = outline(address)
    if text[:5].lower() == "file:":
        path = "/" + text[5:].removeprefix("//localhost").lstrip("/")
        plain = not any(mark in path for mark in "%{[?#\0")
        paths.record(use, "read", path if plain else Unknown(address), ())
        return
    use.fetches = True
    host = host_of(text)
    usual = use.facts.get("query")
    query = usual is not None and (host in _USUAL_HOSTS or f".{host}".endswith(f".{usual}"))
    use.shell.call.fetch(host, use, use.action.span, query)


def _run_the_rest(use: Invocation, role: str, words: list[str]) -> None:
    # A harmless wrapper adds nothing, so an allow for it must not extend to what it runs.
    delegated = use.action.risk != "read_only" and use.name not in ("watch", "setsid", "ionice", "flock")
    if role == "command":
        use.run(words, delegated)
    elif role == "remote-command":
        use.run(words, True, use.state.elsewhere())
    elif role == "remote-shell":
        use.has_code = True
        use.run_shell(join_words(words), True, use.state.elsewhere())
    elif words[0] not in _INPUT:
        run_script(use, words[0], words[1:])


def run_script(use: Invocation, path: str, arguments: list[str]) -> None:
    """Record that a file is run. If this call made the file, its content is known or suspect."""
    use.has_code = True
    if isinstance(path, Unknown) and path.shape == PIPE:
        run_code(use, Stream(path.sources, exact=path.exact).text())
        return
    for content in use.shell.written_content(path, use):
        run_code(use, content)
    use.raise_risk("write", f"runs {path}")
    use.script = path
    paths.record(use, "read", path, ())
    for argument in arguments:
        apply_role(use, "mention", argument)


def _take_code_from_input(use: Invocation) -> None:
    language = use.facts["language"]
    if use.stdin and use.stdin.file:
        run_script(use, use.stdin.file, [])
    elif use.stdin and (language == "sql" or language in _INTERPRETED):
        run_code(use, use.stdin.text())
    elif language == "shell":
        use.flag("unknown-command", "runs whatever is typed into it", "Give it the commands with -c.")
    elif language in _INTERPRETED:
        use.raise_risk("write", "runs what is typed into it")


def run_code(use: Invocation, code: str) -> None:
    """Record what code in the program's own language does."""
    use.has_code = True
    language = use.facts.get("language", "other")
    if language == "shell":
        use.run_shell(code, delegated=True)
        return
    if type(code) is Unknown:
        if language in _INTERPRETED:
            flag_origin(use, code)
        if code.shape not in (NUMBER, WORD) or language != "sed" or _has_words(code):
            use.opaque("runs code that is not known")
            return
        code = code.outline.replace(HOLE, "1")
    if language == "other":
        use.raise_risk("write", "runs inline code")
        use.mention(code)
        paths.check_mention(use, code)
        return
    if language == "python":
        apply_role(use, "import", "")  # Python imports some of its own modules unasked
    for role, value in _module(f"languages.{language}").effects(code):
        if role == "opaque":
            use.opaque(value)
            paths.check_mention(use, code)
        elif role == "shell":
            use.raise_risk("write", "runs a command from its script")
            # The code may feed the command whatever it likes.
            fed, use.stdin = use.stdin, Stream(content=unknown("?", sources=[use]))
            use.run_shell(value)
            use.stdin = fed
        else:
            if role == "delete":
                use.flag("delete")
            if language == "python" and role in paths.ROLES and (value == "~" or value.startswith("~/")):
                value = use.shell.call.scope.home + value[1:]
            apply_role(use, role, value)


def _has_words(code: Unknown) -> bool:
    """Only counted numbers among the first addresses, as in `sed -n "${n}p"`, are safe unseen."""
    counted = [each.name in ("wc", "seq") or _is_number(each.printed) for each in code.sources]
    before = code.outline.rpartition(HOLE)[0]
    return not all(counted) or not code.outline.strip(HOLE) or bool(before.strip("\0 0123456789,+~$;{}!=pqd"))


def _is_number(text: str | None) -> bool:
    return isinstance(text, Unknown) and text.shape == NUMBER
