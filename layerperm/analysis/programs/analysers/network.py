"""The settings of ssh and its kin, and the words of dig."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, after, outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_SETTING_ROLES = {
    "proxycommand": "shell",
    "localcommand": "shell",
    "knownhostscommand": "shell",
    "remotecommand": "remote-shell",
    "hostname": "host",
    "proxyjump": "host",
    "userknownhostsfile": "write",
    "include": "opaque",
    "pkcs11provider": "opaque",
    "securitykeyprovider": "opaque",
    "xauthlocation": "opaque",
}
_RECORDS = ("a", "aaaa", "any", "caa", "cname", "dnskey", "ds", "in", "mx", "ns", "ptr", "soa", "srv", "txt")


def ssh(use: Invocation) -> None:
    ssh_settings(use)
    if len(use.operands) == 1 and not use.has("-n", "-N", "-W") and (fed := use.stdin_text()):
        use.operands.append(fed)  # without a command, the other side's shell runs the input


def ssh_settings(use: Invocation) -> None:
    """`-o Name=value` can run a command here, or lead to another host."""
    for setting in use.values("-o"):
        text = outline(setting)
        name = text.replace("=", " ").split()[:1]
        if not name or not name[0].isalnum():
            use.opaque("has a setting that is not known")
        elif role := _SETTING_ROLES.get(name[0].lower()):
            value = text.lstrip()[len(name[0]) :].lstrip("= \t")
            use.apply(role, after(setting, len(text) - len(value)))


def dig(use: Invocation) -> None:
    """Only the names and the `@server` are hosts."""
    use.operands = [
        word
        for word in use.operands
        if type(word) is Unknown or not (word.startswith("+") or word.lower() in _RECORDS)
    ]
