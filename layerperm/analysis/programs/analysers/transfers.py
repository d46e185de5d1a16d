"""The files that curl and wget read and write, and requests that do more than fetch."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, after, concatenate, outline, unknown
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

_ONLY_FETCH = ("http", "https", "ftp", "ftps", "file")


def curl(use: Invocation) -> None:
    addresses = [*use.operands, *use.values("--url")]
    for address in addresses:
        scheme, found, _ = outline(address).lower().partition(":/")
        if found and scheme.isalnum() and scheme not in _ONLY_FETCH:
            use.raise_risk("write", f"speaks {scheme}")
        elif scheme == "file" and use.has("-T"):
            use.opaque("uploads to a local file")
    for name, value in use.options:
        _read_curl_option(use, name, value)
    _place_curl_outputs(use, addresses)


def _read_curl_option(use: Invocation, name: str, value: str) -> None:
    text = outline(value)
    if name == "-H":
        if text.lower().startswith(("x-http-method", "x-method-override")):
            use.raise_risk("write", "overrides the method of a request")
    elif name == "-w":
        if "%output{" in text or text.startswith("@") or HOLE in text:
            use.opaque("has a format that can write files")
    elif name == "-b":
        if "=" not in text:
            use.apply("read", value)
    elif name == "-F":
        _read_form_field(use, value)
    elif name in ("--data-urlencode", "--url-query"):
        field, at, _ = text.partition("@")
        if at and "=" not in field:
            use.apply("read", after(value, len(field) + 1))
    elif name == "-T" and ("{" in text or "[" in text):
        _replace(use, "read", value, unknown(value))


def _read_form_field(use: Invocation, value: str) -> None:
    """`name=@file,file;type=…` and `name=<file` send files, and so does `;headers=@file`."""
    name, _, content = outline(value).partition("=")
    if "headers=@" in content or "headers=<" in content or HOLE in name + content[:1]:
        use.apply("read", unknown(value))
    elif content.startswith(("@", "<")):
        if type(value) is Unknown or '"' in content:
            use.apply("read", unknown(value))
        else:
            for file in content[1:].split(","):
                use.apply("read", file.partition(";")[0].strip())


def _place_curl_outputs(use: Invocation, addresses: list[str]) -> None:
    folder = use.values("--output-dir")[-1:]
    for output in use.values("-o"):
        if "#" in output:  # stands for a part of the address
            _replace(use, "write", output, unknown(output))
        elif folder and output != "-":
            _replace(use, "write", output, _inside(folder, output))
    if use.has("-O", "--remote-name-all"):
        for address in addresses:
            name = unknown(address) if use.has("-J") else _file_name(address, "?#", unknown(address))
            use.apply("write", _inside(folder, name))


def wget(use: Invocation) -> None:
    """Unless told otherwise, it saves each address under its own name."""
    if use.has("-O", "--spider"):
        return
    folder = use.values("-P")[-1:]
    if use.has("-r", "--content-disposition"):
        use.apply("fill", folder[0] if folder else ".")
    else:
        for address in use.operands:
            use.apply("write", _inside(folder, _file_name(address, "#", "index.html")))


def _file_name(address: str, ends: str, otherwise: str) -> str:
    path = outline(address).split("://", 1)[-1]
    for end in ends:
        path = path.partition(end)[0]
    name = path.rpartition("/")[2] if "/" in path else ""
    if type(address) is Unknown or any(mark in path for mark in "{[\\") or "%" in name:
        return unknown(address)
    return name or otherwise


def _inside(folder: list[str], name: str) -> str:
    return concatenate([folder[0], "/", name]) if folder else name


def _replace(use: Invocation, role: str, old: str, new: str) -> None:
    use.roles = [(role, new) if entry == (role, old) else entry for entry in use.roles]
