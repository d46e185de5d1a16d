"""Fetches a bundle, within a bound on size and time."""

from __future__ import annotations

import http.client
import time
import urllib.request

from layerperm import limits
from layerperm.model import Refused
from layerperm.policy.watch import Unreadable, read_file


def download(source: str, seconds: float) -> bytes:
    deadline = time.monotonic() + seconds
    data = bytearray()
    try:
        if not source.lower().startswith(("http://", "https://", "file://")):
            return read_file(source, limits.BUNDLE_BYTES)
        with urllib.request.urlopen(source, timeout=seconds) as reply:
            while chunk := reply.read1(65_536):
                data += chunk
                if len(data) > limits.BUNDLE_BYTES:
                    raise Unreadable(f"it is larger than {limits.BUNDLE_BYTES:,} bytes; make it smaller")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except Unreadable as error:
        raise Refused(f"{source}: {error}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Refused(f"{source}: it cannot be fetched ({error}); check the address and the server") from None
    return bytes(data)
