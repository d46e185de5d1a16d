"""How Python takes its code: `-c`, `-m`, a script or standard input."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.programs.invocation import Invocation

#: Modules that are the program of the same name. Any other is unknown code, whatever it is called.
_PROGRAMS = (
    "pip",
    "json.tool",
    "pytest",
    "mypy",
    "ruff",
    "black",
    "isort",
    "flake8",
    "pylint",
    "uv",
    "poetry",
)


def analyse(use: Invocation) -> None:
    end = _end_of_options(use.words)
    if end is None:
        if use.operands and use.operands[0].endswith("manage.py"):
            use.run(["django-admin", *use.operands[1:]], delegated=True)
        return
    rest = use.words[end:]
    use.reread(use.words[1:end])
    for module in use.values("-m"):
        _run_module(use, module, rest)
    if use.has("-c"):
        use.roles += [("mention", word) for word in rest]


def _end_of_options(words: Sequence[str]) -> int | None:
    """Where the words end that Python reads itself, if `-c` or `-m` ends them."""
    place = 1
    while place < len(words):
        text = outline(words[place])
        place += 1
        if not text.startswith("-") or text in ("-", "--"):
            break
        for at, letter in enumerate("" if text.startswith("--") else text, 1):
            if letter in "cmWX":
                place += at == len(text)
                if letter in "cm":
                    return place
                break
    return None


def _run_module(use: Invocation, module: str, arguments: Sequence[str]) -> None:
    if isinstance(module, Unknown):
        use.raise_risk("write", "runs a module that is not known")
        use.run([module, *arguments], delegated=True)
        return
    package = module.partition(".")[0]
    if package in ("layerperm", "pip") or module.endswith(".__main__"):
        module = package
    use.apply("import", package)
    use.run(["django-admin" if module == "django" else module, *arguments], delegated=True)
    if module not in _PROGRAMS or any(_does_more_than_read(use, inner) for inner in use.inner):
        use.raise_risk("write", f"runs the module {module}")


def _does_more_than_read(use: Invocation, inner: object) -> bool:
    return any(action.command is inner and action.risk != "read_only" for action in use.shell.call.actions)
