"""Reads the host out of an address."""

from __future__ import annotations

from layerperm.model import HOLE

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyz0123456789.-_")


def host_of(address: str) -> str:
    """The host of a URL or of `user@host:path`, or `HOLE` where programs might disagree about it."""
    scheme, found, rest = address.strip().partition("://")
    if not found or not scheme.replace("+", "").isalnum():
        rest = address.strip().removeprefix("//")
        if rest.lower().startswith(("http:", "https:")):
            return HOLE
    for end in "/?#":
        rest = rest.partition(end)[0]
    if "\\" in rest or HOLE in rest or rest.count("@") > 1:
        return HOLE
    host = rest.rpartition("@")[2].lower()
    if host.startswith("["):
        inside = host[1:].partition("]")[0]
        return _normal_address(inside) if ":" in inside else HOLE
    return normal_host(host.partition(":")[0])


def normal_host(host: str) -> str:
    """One spelling for each host: lower case, ASCII, no final dot, numbers in dotted form."""
    if not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return HOLE
    host = host.lower().rstrip(".")
    if not host or not _PLAIN.issuperset(host):
        return HOLE
    last = host.rpartition(".")[2]
    return _normal_address(host) if last.isdigit() or last.startswith("0x") else host


def _normal_address(text: str) -> str:
    # The C half of `socket` is enough here, and a tenth of the cost to import.
    import _socket

    try:
        if ":" not in text:
            return _socket.inet_ntoa(_socket.inet_aton(text))
        address = _socket.inet_ntop(_socket.AF_INET6, _socket.inet_pton(_socket.AF_INET6, text))
        return address.removeprefix("::ffff:") if "." in address else address
    except OSError:
        return HOLE
