"""Runners that name the program to run in a way of their own."""

from __future__ import annotations

from layerperm.analysis.values import Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        return
    for sign in "@=<>~![":
        name = name[:1] + name[1:].partition(sign)[0]
    use.operands[0] = _PROGRAM_OF.get(name) or (name.rpartition("/")[2] if name[:1] == "@" else name)


def script_or_program(use: Invocation) -> None:
    """`pnpm NAME`, `yarn NAME` and `bun NAME` run a script of that name, or else an installed program."""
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
