"""`layerperm hook HOST`: one call in, one answer out.

The clients run the call when a hook crashes, stalls or prints anything odd, so every path here ends in one
well-formed answer.
"""

from __future__ import annotations

import _thread
import gc
import os
import time

from layerperm import jsontext, limits
from layerperm.hosts import protocols

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_LISTS = ("enterprise", "org", "allowed_tools", "disallowed_tools")
_VALUES = ("project", "home", "system_root", "policy", "mode")
_SWITCHES = {
    "--trust-project": ("trust_project", True),
    "--require-admin": ("require_admin", True),
    "--discover": ("discover", True),
    "--no-discover": ("discover", False),
    "--no-audit": ("audit", False),
}


class _Exchange:
    def __init__(self, host: type[protocols.Claude]) -> None:
        self.client = host({})
        self._answering = _thread.allocate_lock()

    def finish(self, effect: str, message: str) -> NoReturn:
        self._answering.acquire()
        try:
            data = (jsontext.dumps(self.client.answer(effect, message)) + "\n").encode() if effect else b""
            while data:
                data = data[os.write(1, data) :]
        except BaseException:
            os._exit(2)
        os._exit(0)  # tidying the interpreter away takes a tenth of the time

    def block(self, cause: str) -> NoReturn:
        advice = "Tell the user to run `layerperm doctor`."
        self.finish("deny", f"Denied (layerperm): the call could not be checked: {cause[:1000]}. {advice}")

    def watch(self) -> None:
        time.sleep(limits.HOOK_SECONDS)
        self.block(f"there was no decision within {limits.HOOK_SECONDS} seconds")


def main(arguments: list[str]) -> NoReturn:
    gc.disable()
    host = protocols.HOSTS.get(arguments[0].lower() if arguments else "")
    if host is None:
        _warn(f"name the client after `hook`: {', '.join(protocols.HOSTS)}")
        os._exit(2)
    exchange = _Exchange(host)
    try:
        _thread.start_new_thread(exchange.watch, ())
        options = _options(arguments[1:])
        client = exchange.client = protocols.sender(host, _payload())
        from layerperm.engine import Engine
        from layerperm.hosts.verdict import judge

        audit = options.pop("audit", True)
        options.setdefault("project", client.start())
        engine = Engine.load(**options)
        effect, message = judge(engine, client, audit, _warn)
    except BaseException as error:
        exchange.block(str(error) if type(error) is ValueError else repr(error))
    exchange.finish(effect, message)


def _warn(message: str) -> None:
    os.write(2, f"layerperm: {message}\n".encode(errors="replace"))


def _payload() -> dict[str, Any]:
    with open(0, "rb", closefd=False) as stdin:
        data = stdin.read(limits.HOOK_BYTES + 1)
    if len(data) > limits.HOOK_BYTES:
        raise ValueError(f"the hook's input is over {limits.HOOK_BYTES:,} bytes")
    try:
        payload = jsontext.loads(data)
    except ValueError as error:
        raise ValueError(f"the hook's input cannot be read, as {error}") from None
    if not isinstance(payload, dict):
        raise ValueError("the hook's input is not a JSON object")
    return payload


def _options(arguments: list[str]) -> dict[str, Any]:
    """The options that mirror `Engine.load`, without the cost of importing a parser."""
    options: dict[str, Any] = {}
    words = iter(arguments)
    for word in words:
        flag, attached, value = word.partition("=")
        name = flag.replace("Tools", "-tools").removeprefix("--").replace("-", "_")
        if word in _SWITCHES:
            options.update([_SWITCHES[word]])
        elif name not in _LISTS + _VALUES or not (value := value if attached else next(words, "")):
            raise ValueError(f"the hook's option {word} is not known, or lacks its value")
        else:
            options[name] = [*options.get(name, ()), value] if name in _LISTS else value
    return options
