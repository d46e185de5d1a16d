"""Proposes the narrow allow rules that would have spared an ask."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

import tomli_w

from layerperm.analysis.call import Analysis
from layerperm.analysis.programs.invocation import program_name
from layerperm.decision import Decision
from layerperm.model import DOUBT, HOLE, Action, Command, is_within
from layerperm.policy.compiler.patterns import literal, literal_path
from layerperm.redaction import redact

#: The contents of a `[[rule]]`.
Table = dict[str, Any]

#: Whatever follows one of these, or the start of one, is code to run or says which. `_` is any word.
_LAUNCHERS = [
    words.split()
    for words in re.split(
        r",\s*",
        """sh, bash, zsh, dash, ksh, fish, pwsh, powershell, cmd, wsl, eval, exec, source, ., command,
        builtin, env, sudo, doas, su _, xargs, parallel, nohup, nice, time, timeout _, watch, ssh _, screen,
        tmux send-keys, tmux new-session, tmux new-window, tmux split-window, tmux run-shell, python, pypy,
        ipython, node, tsx, ts-node, deno run, deno eval, bun run, bun x, ruby, perl, php, lua, rscript,
        julia, java, osascript, awk, gawk, npx, bunx, pnpx, uvx, pipx run, npm exec, npm x, pnpm exec,
        pnpm dlx, yarn dlx, yarn exec, uv run, uv tool run, poetry run, pdm run, hatch run, pipenv run,
        conda run, bundle exec, mise exec, mise x, direnv exec _, nix run, nix shell _, nix develop,
        nix-shell, go run, docker run _, docker exec _, docker compose run _, docker compose exec _,
        podman run _, podman exec _, kubectl run _, kubectl exec _, rtk proxy""",
    )
]
#: After any other option of a launcher, the next word may be that option's value.
_TAKE_NO_VALUE = {"-m", "-y", "--yes", "-u", "-q", "--frozen", "--no-sync", "--no-install", "--", "-it"}
#: With any operands, such a subcommand runs or sends whatever it is given.
_OPEN_VERBS = {"run", "exec", "eval", "shell", "send", "api", "install", "i", "add", "get", "link"}
#: The first word after these picks a task, or says what happens, so a rule should keep it.
_DISPATCHERS = {"make", "just", "task", "rake", "gradlew", "mvnw", "npm", "pnpm", "yarn", "bun", "mise"}
_CODE_OPTIONS = {"-c", "-e", "-E", "-p", "-r", "-", "--eval", "--print", "-lc", "-X", "--method"}
_PLAIN_WORD = re.compile(r"[\w@%+:,./=-]+")
_VERB = re.compile(r"[a-z][\w:-]*")


def runs_anything(words: Sequence[str]) -> bool:
    """Whether a command pattern, with `HOLE` as its wildcard, leaves open which code runs."""
    cut = next((place for place, word in enumerate(words) if HOLE in word), None)
    if cut is None:
        return False
    fixed = [word for word in [*words[:cut], words[cut].partition(HOLE)[0]] if word]
    if fixed[:2] in (["command", "-v"], ["command", "-V"]):
        return False
    while fixed:
        word = fixed[0]
        if word in ("--test", "--check", "--version", "--help"):
            return False
        if word.startswith("-") or re.match(r"\w+=", word):
            del fixed[: 1 if word in _TAKE_NO_VALUE or "=" in word else 2]
            continue
        names = [re.sub(r"(?<=[a-z])[\d.]+$", "", program_name(word)), *fixed[1:]]
        for launcher in _LAUNCHERS:
            named = [each for each in launcher if each != "_"]
            if named[: len(names)] == names[: len(named)]:
                break
        else:
            return False
        del fixed[: len(named)]
        if launcher[-1] == "_":
            del fixed[: next((n + 1 for n, each in enumerate(fixed) if each[0] != "-"), len(fixed))]
    return True


def propose(decision: Decision, exact: bool = True) -> list[Table]:
    """Rules for every action that asks for want of one; none if some action cannot have its rule.

    Where no pattern would be narrow, the rule spells out the whole command if `exact` permits.
    """
    call = decision.call
    tables: list[Table] = []
    if not isinstance(call, Analysis) or call.shell == "powershell":
        return []
    for step in decision.trace:
        if step.winner.effect != "allow":
            selectors = _selectors(step.action, call, exact) if step.winner.cause == "risk" else None
            if selectors is None or any(redact(text) != text for text in selectors.values()):
                return []
            if (table := {"effect": "allow", **selectors}) not in tables:
                tables.append(table)
    return tables


def describe(table: Table) -> str:
    """A proposed rule's selectors on one line, as TOML."""
    return ", ".join(tomli_w.dumps({key: value}).strip() for key, value in table.items() if key != "effect")


def _selectors(action: Action, call: Analysis, exact: bool) -> dict[str, str] | None:
    command, target = action.command, action.target
    weighty = action.level >= DOUBT or action.risk == "destructive"
    if command and command.name and not action.redirect:
        outside = target and not is_within(target.real, call.scope.project)
        if action.kind in ("run", "opaque") or weighty or (action.kind == "delete" and not outside):
            return _for_command(command, exact, narrow=not weighty and action.kind == "run")
    if action.kind == "call":
        return {"tool": literal(call.tool.strip())} if exact or not weighty else None
    if weighty:
        return None
    if action.kind == "fetch":
        return None if HOLE in action.host else {"host": action.host}
    if target and target.real and target.path == target.real:
        pattern = _path_pattern(target.real, call)
        return {"read" if action.kind == "read" else "write": pattern} if pattern else None
    return None


def _path_pattern(path: str, call: Analysis) -> str:
    """In the project, its top folder. Anywhere else, the path alone."""
    project, home = call.scope.project, call.scope.home
    if is_within(path, project) and path != project:
        top, slash, _ = os.path.relpath(path, project).partition("/")
        return "/" + literal_path(top) + "/**" * bool(slash)
    # A folder takes its contents along, and one of these holds too much.
    if os.path.isdir(path) and (path.count("/") < 2 or is_within(home, path) or is_within(project, path)):
        return ""
    return "~" + literal_path(path[len(home) :]) if is_within(path, home) else "/" + literal_path(path)


def _for_command(command: Command, exact: bool, narrow: bool) -> dict[str, str] | None:
    outermost = command
    while outermost.outer and outermost.delegated:
        outermost = outermost.outer
    if narrow and not command.assignments and (prefix := _prefix(outermost)):
        return {"command": f"{shlex.join(prefix)} *"}
    return {"command": literal(command.source)} if exact and command.known and command.source else None


def _prefix(command: Command) -> list[str]:
    """The first words that say what the command does; none if no start of it is narrow."""
    words = list(command.words)
    length = 1 + len(command.subcommands)
    if length > 1 and any(word.startswith("-") for word in words[1:length]):
        return []
    picks = command.name in _DISPATCHERS and command.subcommands in ((), ("run",))
    if picks or (length == 1 and command.mentioned_words() and _VERB.fullmatch("".join(words[1:2]))):
        length += 1
    elif length == 1 and command.mentioned_words() and "".join(words[1:2])[:1] == "-" and "/" not in words[0]:
        return []  # its subcommand may come later
    while length <= len(words) and (runs_anything([*words[:length], HOLE]) or _is_open(words[:length])):
        length += 1
    prefix = words[:length]
    spelt = all(type(word) is str and _PLAIN_WORD.fullmatch(word) for word in prefix)
    if length > len(words) or not spelt or prefix[-1].startswith("-") or _CODE_OPTIONS.intersection(prefix):
        return []
    return prefix


def _is_open(prefix: Sequence[str]) -> bool:
    return len(prefix) > 1 and prefix[-1] in _OPEN_VERBS and prefix[0] not in ("git", "golangci-lint")
