"""JSON through the standard library's C core. Importing `json` would load `re`, a third of a hook's time."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(data: bytes) -> Any:
    """The one value in UTF-8 text. Raises `ValueError` for anything else."""
    text = data.decode().lstrip("\ufeff").strip()
    try:
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, SystemError, RecursionError):  # how it fails while `json` is not imported
        raise ValueError("it is not JSON") from None
    if end != len(text):
        raise ValueError("text follows its JSON")
    return value


def dumps(value: object) -> str:
    """Plain data as one line of ASCII."""
    encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0))
