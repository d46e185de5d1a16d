"""Takes secrets out of text that is logged or sent away."""

from __future__ import annotations

from layerperm.regexes import regex

MARK = "[redacted]"

_NAMES = ("token", "secret", "passw", "passp", "pwd", "_pass", "key", "credential", "auth", "_pat", "sig")
_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|_pwd|_pass|(?:api|access|private|secret|_|-)key|credential"
    r"|auth|_pat|signature|(?<=[?&])(?:key|sig|pwd))s?(?:[_-](?:key|base|value|\d{1,3}))?"
)
#: A quoted string or a word. A plain reference to a variable is no secret, nor is a wildcard.
_VALUE = r"""(?!["']?\$[{(\w]|\*)(?:\\?"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|["']?[^\s"'&;|<>]++)"""
#: The rest of a command, up to one of its words.
_LATER = r"[^|;&\n]{0,300}?(?<!\S)"
_ISSUED = (
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}"
    r"|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}|hf_\w{30,}"
    r"|pypi-[\w-]{40,}|ya29\.[\w.-]{20,}|eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*"
)
_PREFIXES = """ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- sk- k_live_ k_test_ xox akia asia aiza npm_ hf_ pypi-
    ya29. eyj"""

#: (what the text must hold, in lower case, for the pattern to be tried; the pattern). Group 1 stays.
_SECRETS: tuple[tuple[tuple[str, ...], str], ...] = (
    (("private key",), r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)"),
    (tuple(_PREFIXES.split()), rf"(?<![\w-])()(?:{_ISSUED})"),
    (("://",), r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    (("://",), r"(https?://)[\w-]{16,500}(?=@)"),
    (("hooks",), r"(hooks\.slack\.com/services/|/api/webhooks/)[\w/-]++"),
    (("authorization", "cookie"), r"""(?i)((?:authorization|cookie)\\?["']?: *\\?["']?)[^"'\n]++"""),
    (("bearer",), r"(?i)(\bbearer +)[\w.~+/=-]{8,}"),
    (_NAMES, rf"""(?i)({_NAME}\\?["']?(?:=|: ?| = )){_VALUE}"""),
    (_NAMES, rf"(?i)((?:(?<!\S)--?|configure set |config set )[\w:/.-]{{0,60}}?{_NAME} +)(?!-){_VALUE}"),
    (("password", "identified"), r"(?i)((?:password|identified by) +)'[^'\n]{1,500}'"),
    (("curl", "http"), r"""((?<!\S)(?:-[a-zA-Z]{0,6}[uU]|--user|--proxy-user|-a)[ =]?["']?[^\s:"']{0,200}:)"""
     r"""(?!//)[^\s"']++"""),
    (("mysql", "mariadb"), rf"((?:mysql|mariadb)\w{{0,10}}\s{_LATER}-p){_VALUE}"),
    (("sshpass", "login", "mongo"), rf"((?:sshpass|login|mongo(?:sh)?) {_LATER}-p ?){_VALUE}"),
    (("redis-cli",), rf"(redis-cli {_LATER}(?:-a|--pass) ){_VALUE}"),
    (("secret",), rf"(secret (?:set|create) {_LATER}(?:--body[ =]|-b |--from-literal=\w+=)){_VALUE}"),
)  # fmt: skip
PATTERNS = [pattern for _, pattern in _SECRETS]


def redact(text: str) -> str:
    """The text without tokens, private keys, and passwords in addresses, headers, options or assignments."""
    lower = text.lower()
    for cues, pattern in _SECRETS:
        for cue in cues:
            if cue in lower:
                text = regex(pattern).sub(lambda found: found[1] + MARK, text)
                break
    return text


def names_a_secret(name: str) -> bool:
    """Whether the value of an argument or header by this name is one."""
    plain = name.lower().replace("_", "").replace("-", "")
    endings = ("token", "secret", "password", "passwd", "passphrase", "authorization", "cookie", "credential")
    keys = ("apikey", "accesskey", "privatekey", "secretkey", "credentials", "secrets")
    return plain.endswith(endings + keys) or plain in ("auth", "pwd", "pass")
