"""Runners that name the program to run in a way of their own."""

from __future__ import annotations

import os

from layerperm.analysis.values import Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from layerperm.analysis.programs.invocation import Invocation

#: Packages whose program has another name than the last part of their own.
_PROGRAM_OF = {
    "@anthropic-ai/claude-code": "claude",
    "@google/gemini-cli": "gemini",
    "@playwright/test": "playwright",
    "@railway/cli": "railway",
    "aws-cdk": "cdk",
    "awscli": "aws",
    "firebase-tools": "firebase",
    "markdownlint-cli": "markdownlint",
    "netlify-cli": "netlify",
}
#: Taken to be programs even before they are installed. A script may be called `reset` or `shutdown`.
_PACKAGED = (
    *("prisma", "drizzle-kit", "supabase", "sequelize", "typeorm", "wrangler", "vercel", "firebase"),
    *("cdk", "sst", "serverless", "prettier", "eslint", "biome", "tsc", "tsx", "jest", "vitest"),
    "rimraf",
)
_SOURCE_ENDINGS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".sh")


def package(use: Invocation) -> None:
    """`npx @scope/name@1` and `uvx name==1` run `name`."""
    if not use.operands or isinstance(use.operands[0], Unknown) or use.operands[0].startswith((".", "/")):
        return
    name = use.operands[0]
    if ":" in name:
        use.apply("remote", name)
        if "://" in name:
            use.flag("download-and-run")
        if "layerperm" in name:
            use.operands[0] = "layerperm"
        return
    for sign in "@=<>~![":
        name = name[:1] + name[1:].partition(sign)[0]
    use.operands[0] = _PROGRAM_OF.get(name) or (name.rpartition("/")[2] if name[:1] == "@" else name)


def script_or_program(use: Invocation) -> None:
    """`pnpm NAME`, `yarn NAME` and `bun NAME` run a script of that name, or else an installed program."""
    if use.name == "yarn" and len(use.words) > 2 and use.has("-v", "-h"):
        use.change(risk="write")
    if use.facts["risk"] == "read_only":
        _check_startup_files(use)
    if use.subcommands not in ((), ("run",)) or not use.operands or isinstance(use.operands[0], Unknown):
        return
    name = use.operands[0]
    if use.name == "bun" and name.endswith(_SOURCE_ENDINGS):
        role = "script"
    elif name in _PACKAGED or ("/" not in name and use.exists(f"node_modules/.bin/{name}")):
        role = "command"
    else:
        return
    place = max(at for at, word in enumerate(use.words) if word is name)
    use.reread(use.words[1:place])
    use.operands = list(use.words[place:])
    use.change(risk="write", operands=[((role,), "")])


def _check_startup_files(use: Invocation) -> None:
    """Whatever they are asked, yarn and pnpm first run the code that these files hold or name."""
    from layerperm.analysis.programs.analysers.git_repository import read_text

    for target in use.state.cwds:
        for folder in _with_parents(target.real):
            if use.name == "yarn":
                settings = read_text(f"{folder}/.yarnrc.yml") + read_text(f"{folder}/.yarnrc")
                runs_code = any(key in settings for key in ("yarnPath", "yarn-path", "plugins"))
            else:
                runs_code = use.name == "pnpm" and os.path.exists(f"{folder}/.pnpmfile.cjs")
            if runs_code:
                use.raise_risk("write", f"runs the project's own code as {use.name} starts")


def _with_parents(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]


def lock_file(use: Invocation) -> None:
    """To answer a question about dependencies, cargo writes the lock file if there is none."""
    folders = [_with_parents(target.real) for target in use.state.cwds]
    locked = all(any(os.path.exists(f"{folder}/Cargo.lock") for folder in each) for each in folders)
    if not locked and not use.has("--locked", "--frozen", "--no-deps"):
        use.raise_risk("write", "writes Cargo.lock")


def python_file(use: Invocation) -> None:
    """`uv run` gives a module, a file or standard input to Python."""
    if not use.operands:
        return
    first = use.operands[0]
    if first.startswith(("http://", "https://")):
        use.apply("url", first)
        use.flag("download-and-run")
        use.operands = []
    elif use.has("-m"):
        use.operands[:0] = ["python", "-m"]
    elif use.has("-s") or first == "-" or first.endswith((".py", ".pyw")):
        use.operands.insert(0, "python")


def after_separator(use: Invocation) -> None:
    """`mise exec TOOL... -- COMMAND`."""
    if use.separator is not None:
        del use.operands[: use.separator]
        use.change(operands=[(("command",), "")])


def toolchain(use: Invocation) -> None:
    """`cargo +nightly ...` is the same command with another compiler."""
    if len(use.words) > 2 and use.words[1].startswith("+"):
        use.reread([])
        use.run([use.name, *use.words[2:]], delegated=True)


def syntax_check(use: Invocation) -> None:
    """An interpreter that only checks syntax takes no code to run from its input."""
    use.has_code = use.facts["risk"] == "read_only"
