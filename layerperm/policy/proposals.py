"""Proposes the narrow allow rules that would have spared an ask."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

import tomli_w

from layerperm.analysis.call import Analysis
from layerperm.analysis.programs.catalogue import look_up, programs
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
_OPEN_VERBS = {"run", "exec", "eval", "shell", "send", "api", "install", "i", "add", "get", "link", "x"}
_OPEN_VERBS |= {"runner", "tinker", "console", "repl", "call", "dbshell"}
_TAME = ("git", "golangci-lint", "vitest")
#: What these change is somewhere else, and their arguments say where.
_DESTINED = {"curl", "wget", "http", "scp", "rsync", "aws", "gcloud", "az", "kubectl", "helm", "terraform"}
_DESTINED |= {"psql", "mysql", "sqlite3", "redis-cli", "mongosh"}
#: A tool with such a word in its name, or in an argument's, takes code or loses data.
_OPEN_TOOL = re.compile(r"exec|eval|run|code|command|script|shell|sql|drop|delete|remove", re.IGNORECASE)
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
        if names[0] in ("yarn", "pnpm") and names[1:2] in _LAUNCHERS and names[1] != "exec":
            del fixed[0]  # these run any installed program by its name
            continue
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
        is_open = _OPEN_TOOL.search(" ".join([call.tool.rpartition("__")[2], *map(str, call.args)]))
        return {"tool": literal(call.tool.strip())} if exact or not (weighty or is_open) else None
    if weighty:
        return None
    if action.kind == "fetch":
        return None if HOLE in action.host else {"host": action.host}
    if target and target.real and target.path == target.real:
        pattern = _path_pattern(target.real, action.kind == "read", call)
        return {"read" if action.kind == "read" else "write": pattern} if pattern else None
    return None


def _path_pattern(path: str, reads: bool, call: Analysis) -> str:
    """In the project, its top folder unless that is hidden. Anywhere else, one file."""
    project, home = call.scope.project, call.scope.home
    if is_within(path, project) and path != project:
        top, slash, _ = (inside := os.path.relpath(path, project)).partition("/")
        return f"/{literal_path(top)}/**" if slash and top[0] != "." else f"/{literal_path(inside)}"
    if os.path.isdir(path) or (reads and not os.path.isfile(path)):  # a folder takes its contents along
        return ""
    return "~" + literal_path(path[len(home) :]) if is_within(path, home) else "/" + literal_path(path)


def _for_command(command: Command, exact: bool, narrow: bool) -> dict[str, str] | None:
    prefix = _prefix(command) if narrow and not command.assignments else []
    while prefix and command.outer and command.delegated:
        command, inner = command.outer, command
        prefix = _through(command, inner, prefix)
    if prefix and not runs_anything([*prefix, HOLE]):
        return {"command": f"{shlex.join(prefix)} *"}
    return {"command": literal(command.source)} if exact and command.known and command.source else None


def _through(outer: Command, inner: Command, prefix: list[str]) -> list[str]:
    """A launcher's own words, and then the start of the command that it runs."""
    own = list(outer.words[: -len(inner.words)])
    return own + prefix if prefix and own + list(inner.words) == list(outer.words) and _is_plain(own) else []


def _prefix(command: Command) -> list[str]:
    """The first words that say what the command does; none if no start of it is narrow."""
    if command.inner:
        return (
            _through(command, command.inner[0], _prefix(command.inner[0])) if len(command.inner) == 1 else []
        )
    words, length = list(command.words), 1 + len(command.subcommands)
    if command.name in _DESTINED or command.subcommands == ("push",):
        return []
    if any(word.startswith("-") for word in words[1:length]):
        return []
    length += command.name in _DISPATCHERS and command.subcommands in ((), ("run",))
    while length <= len(words) and runs_anything([*words[:length], HOLE]):
        length += 1
    is_script = "/" in "".join(words[:1]) or (not command.subcommands and runs_anything([*words[:1], HOLE]))
    unknown = command.name not in programs()
    has_verb = bool(_VERB.fullmatch("".join(words[length : length + 1])))
    # Of a program that is not known, any operand may be code, unless a verb says what happens.
    unlisted = length == 1 and "sub" in (look_up(programs(), command.name)[1] or ())
    if (unknown or unlisted) and not is_script and (command.outer or not has_verb):
        return []
    length += has_verb and (unknown or unlisted or is_script)
    if 1 < length <= len(words) and words[length - 1] in _OPEN_VERBS and words[0] not in _TAME:
        length += 1 if command.subcommands else len(words)
    prefix = words[:length]
    return prefix if length <= len(words) and _is_plain(prefix) and not prefix[-1].startswith("-") else []


def _is_plain(words: Sequence[str]) -> bool:
    return all(
        type(word) is str and _PLAIN_WORD.fullmatch(word) and word not in _CODE_OPTIONS for word in words
    )
