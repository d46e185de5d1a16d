"""The approvers that come with layerperm."""

from __future__ import annotations

import hmac
import json
import logging
import secrets
import time
import urllib.request
from collections.abc import Callable
from urllib.parse import urlsplit

from layerperm.guard.pending import REQUEST_SECONDS, Queue, how_to_approve
from layerperm.guard.request import Answer, Request

_MOST_REPLY_BYTES = 65_536
_POLL_SECONDS = 0.05


def signature(secret: str | bytes, timestamp: str, body: bytes) -> str:
    """What the header `X-Layerperm-Signature` holds."""
    key = secret.encode() if isinstance(secret, str) else secret
    return "sha256=" + hmac.new(key, timestamp.encode() + b"." + body, "sha256").hexdigest()


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: object) -> None:
        """Only the address that was given may answer."""


class WebhookApprover:
    """Posts the signed request, and takes the reply as the answer."""

    def __init__(self, url: str, secret: str | bytes) -> None:
        parts = urlsplit(url)
        self._is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        if parts.scheme != "https" and not (parts.scheme == "http" and self._is_local):
            raise ValueError("a webhook's reply allows calls, so its address must be https, or on loopback")
        if not secret:
            raise ValueError("a webhook needs a secret to sign its requests with")
        self._url = url
        self._secret = secret

    def __call__(self, request: Request) -> Answer:
        body = json.dumps({"version": 1, "id": secrets.token_hex(16), **request.to_dict()}).encode()
        now = str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "X-Layerperm-Timestamp": now,
            "X-Layerperm-Signature": signature(self._secret, now, body),
        }
        proxies = urllib.request.ProxyHandler({} if self._is_local else None)
        post = urllib.request.Request(self._url, body, headers)
        with urllib.request.build_opener(_NoRedirects, proxies).open(
            post, timeout=request.seconds_left
        ) as reply:
            said = json.loads(reply.read(_MOST_REPLY_BYTES))
        reason, by = str(said.get("reason") or ""), str(said.get("by") or "webhook")
        return Answer(said["allow"] is True, reason, said.get("remember", "once"), by)


def _log_waiting(name: str) -> None:
    logging.getLogger("layerperm").warning("a call waits for `layerperm approve %s`", name)


class QueueApprover:
    """Takes its answers from `layerperm approve`. `notify` is given each new request's ID.

    It waits as long as the guard does. With a shorter `wait` it then refuses, naming the ID, and the same
    call passes when it is made again after the approval.
    """

    def __init__(self, notify: Callable[[str], object] = _log_waiting, wait: float | None = None) -> None:
        self._notify = notify
        self._wait = wait

    def __call__(self, request: Request) -> Answer:
        queue, key = Queue(request.home), request.key
        end = request.deadline if self._wait is None else time.monotonic() + self._wait
        name, checked = "", 0.0
        while not (said := queue.take(key)):
            # An equal call that waits too may have used up the request.
            if not name or time.monotonic() > checked + 1:
                seconds = request.seconds_left if self._wait is None else REQUEST_SECONDS
                known, name, checked = name, queue.submit(key, request.decisions, seconds), time.monotonic()
                if name != known:
                    self._notify(name)
            if time.monotonic() >= end and self._wait is not None:
                return Answer(False, how_to_approve(name), by="queue")
            if not request.seconds_left:
                queue.withdraw(key)
                raise TimeoutError
            time.sleep(_POLL_SECONDS)
        return Answer(said["allow"] is True, said["reason"], by=said["by"])
