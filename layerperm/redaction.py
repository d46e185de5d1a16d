"""Takes secrets out of text that is logged or sent away."""

from __future__ import annotations

from layerperm.regexes import regex
from layerperm.secret_names import is_secret_variable

MARK = "[redacted]"

_NAME_CUES = ("token", "secret", "pass", "pwd", "key", "credential", "auth", "pat", "sig", "dsn", "cookie")
#: A name and what joins it to a value: an assignment, a field, or the space after an option.
_NAMED = r"""(?<![\w.-])([\w.-]++)(?:\\?["']?(?:=|: ?| = )|((?:[ \t]|\\\n)++)(?!-))"""
_HUMPS = r"(?<=[a-z])(?=[A-Z])|[.-]+"
#: A quoted string or a word. A variable, a substitution or a wildcard is no secret, and must stay in view.
_VALUE = (
    r"""(?:'[^'\n]{1,4000}'|(?!"?\$[{(\w]|\*)(?:\\"[^"\n`]{1,4000}"|"(?:[^"\\\n`$]|\\.|\$(?!\()){1,4000}"|"""
    r"""["']?(?:[^\s"'&;|<>`$]|\$(?!\()){1,4000}))"""
)
#: The rest of a command, up to one of its words.
_LATER = r"(?:[^|;&\n\\]|\\\n?){0,300}?(?<!\S)"
_ISSUED = (
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}"
    r"|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}|hf_\w{30,}"
    r"|pypi-[\w-]{40,}|ya29\.[\w.-]{20,}|eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*"
)
_PREFIXES = """ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- sk- k_live_ k_test_ xox akia asia aiza npm_ hf_ pypi-
    ya29. eyj"""
_HEADER = r"(?:authorization|cookie)"
_KEY = r"(?:[\w+/=,\\\r-]|\n[ \t]*+|: | (?=[\w+/=]{16}))*"

#: (what the text must hold, in lower case, for the pattern to be tried; the pattern). Group 1 stays.
_SECRETS: tuple[tuple[tuple[str, ...], str], ...] = (
    (("private key",), rf"()-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?{_KEY}"),
    (tuple(_PREFIXES.split()), rf"(?<![\w-])()(?:{_ISSUED})"),
    (("://",), r"(://[^\s/:@]{0,200}:)(?!\d{1,5}/)[^\s`]{1,500}(?=@)"),
    (("://",), r"(https?://)[\w-]{16,500}(?=@)"),
    (("hooks",), r"(hooks\.slack\.com/services/|/api/webhooks/)[\w/-]++"),
    (("authorization", "cookie"), rf"""(?i)(["'][\w-]{{0,9}}{_HEADER}: *+)(?:[^"'\n`$]|\$(?!\())+"""),
    (("authorization",), r"(?i)(authorization: *+)(?:basic|token|digest|apikey) +[\w.~+/=-]++"),
    (("bearer",), r"(?i)(\bbearer +)[\w.~+/=-]{8,}"),
    (("password", "identified"), r"(?i)((?:password|identified by) +)'[^'\n]{1,500}'"),
    (("curl", "http"), r"""((?<!\S)(?:-[a-zA-Z]{0,6}[uU]|--user|--proxy-user|-a)[ =]?["']?[^\s:"']{0,200}:)"""
     r"""(?!//)[^\s"';&|`]++"""),
    (("mysql", "mariadb"), rf"((?:mysql|mariadb)\w{{0,10}}\s{_LATER}-p){_VALUE}"),
    (("sshpass", "login", "mongo"), rf"((?:sshpass|login|mongo(?:sh)?) {_LATER}-p ?){_VALUE}"),
    (("redis-cli",), rf"(redis-cli {_LATER}-a ){_VALUE}"),
    (("secret",), rf"(secret (?:set|create) {_LATER}(?:--body[ =]|-b |--from-literal=\w+=)){_VALUE}"),
)  # fmt: skip
PATTERNS = [_NAMED, _HUMPS, _VALUE, *(pattern for _, pattern in _SECRETS)]


def redact(text: str) -> str:
    """The text without tokens, private keys, and passwords in addresses, headers, options or assignments."""
    lower = text.lower()
    for cues, pattern in _SECRETS:
        for cue in cues:
            if cue in lower:
                text = regex(pattern).sub(lambda found: found[1] + MARK, text)
                break
    return _without_named_values(text) if any(cue in lower for cue in _NAME_CUES) else text


def _without_named_values(text: str) -> str:
    pieces, done = [], 0
    for found in regex(_NAMED).finditer(text):
        name, start = found[1], found.start()
        if start < done or (found[2] and name[0] != "-" and not text.endswith(" set ", 0, start)):
            continue
        in_address = name in ("key", "sig", "signature", "auth") and text[start - 1 : start] in ("?", "&")
        if (in_address or names_a_secret(name)) and (value := regex(_VALUE).match(text, found.end())):
            pieces += [text[done : found.end()], MARK]
            done = value.end()
    return "".join([*pieces, text[done:]])


def names_a_secret(name: str) -> bool:
    """Whether the value of a variable, option, argument or header by this name is one."""
    plain = name.lower().strip("-")
    if plain in ("key", "auth", "pat") or not any(cue in plain for cue in _NAME_CUES):
        return False
    if plain.endswith(("authorization", "cookie", "-signature")) or (plain == "pwd" and name != "PWD"):
        return True
    return is_secret_variable(regex(_HUMPS).sub("_", name.strip("-")))
