"""Loads the seven layers once, and resolves calls against them."""

from __future__ import annotations

import os

from layerperm import resolver
from layerperm.analysis.call import Analysis
from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse
from layerperm.decision import Decision, failure
from layerperm.policy.loading import load_policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from layerperm.model import Action, Match, Problem
    from layerperm.policy.layers import Policy

    Path = str | os.PathLike[str]


class Engine:
    """Policy, ready to decide. It is safe to share between threads."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        place = policy.place
        self._scope = Scope(
            place.project,
            place.home,
            place.aliases,
            policy.sealed,
            policy.protected,
            policy.tools,
            policy.programs,
        )
        self._terms = resolver.Terms(
            policy.standing_votes(), policy.in_workspace, policy.lock.deny_possible, policy.mode != "dontAsk"
        )

    @classmethod
    def load(
        cls,
        project: Path | None = None,
        *,
        home: Path | None = None,
        system_root: Path | None = None,
        enterprise: Iterable[Path] | Path | None = None,
        org: Iterable[Path] | Path | None = None,
        allowed_tools: Iterable[str] | None = None,
        disallowed_tools: Iterable[str] | None = None,
        mode: str | None = None,
        tools: Mapping[str, Any] | None = None,
        trust_project: bool = False,
        policy: Path | Mapping[str, Any] | None = None,
        discover: bool = True,
        require_admin: bool = False,
    ) -> Engine:
        """Read every layer. Bad input does not raise: it shows in `problems`, and in each decision."""
        return cls(
            load_policy(
                project=project,
                home=home,
                system_root=system_root,
                enterprise=enterprise,
                org=org,
                allowed_tools=allowed_tools,
                disallowed_tools=disallowed_tools,
                mode=mode,
                tools=tools,
                trust_project=trust_project,
                policy=policy,
                discover=discover,
                require_admin=require_admin,
            )
        )

    @property
    def problems(self) -> Sequence[Problem]:
        """What is wrong with the policy files, each with its file, line and fix."""
        return self.policy.problems

    def is_current(self) -> bool:
        """Whether loading again would read the same policy."""
        return self.policy.place.watch.is_current()

    def resolve(self, tool: str, args: Mapping[str, Any] | None = None, cwd: Path | None = None) -> Decision:
        """Decide a call. `cwd` is where its relative paths start; by default, where the agent started."""
        start = self.policy.place.start
        try:
            folder = start if cwd is None else os.path.join(start, os.fspath(cwd))
            call = analyse(tool, args, folder, self._scope)
            if not self.policy.index.namespaces:
                return resolver.resolve(call, _no_matches, self._terms)
            return resolver.resolve(call, self.policy.matcher(call).matches, self._terms)
        except Exception as error:  # a deny might have matched, so nobody may approve this either
            call = Analysis(tool if isinstance(tool, str) else "", {}, start, self._scope)
            cause = f"the call could not be judged ({type(error).__name__}: {error})"
            return failure(call, "runtime", "layerperm", cause)


def _no_matches(action: Action) -> Sequence[Match]:
    return ()


_nearby: dict[str, Engine] = {}


def resolve(tool: str, args: Mapping[str, Any] | None = None, cwd: Path | None = None) -> Decision:
    """Decide a call under the policy found from `cwd`, or from the current folder."""
    try:
        folder = os.path.abspath(cwd) if cwd else os.getcwd()
    except (OSError, TypeError):
        return Engine.load(cwd).resolve(tool, args)  # which says what is wrong
    engine = _nearby.get(folder)
    if engine is None or not engine.is_current():
        if len(_nearby) >= 32:
            _nearby.clear()
        engine = _nearby[folder] = Engine.load(folder)
    return engine.resolve(tool, args)
