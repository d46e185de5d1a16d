"""How Python takes its code: `-c`, `-m`, a script or standard input."""

from __future__ import annotations

import os
import sys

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
    "layerperm",
)
_MODULE_ENDINGS = (".py", ".pyc", ".so", ".pyd")


def analyse(use: Invocation) -> None:
    end = _end_of_options(use.words)
    if end is None:
        script = use.operands[0].removesuffix("/__main__.py").rstrip("/") if use.operands else ""
        if script.endswith("manage.py"):
            use.run(["django-admin", *use.operands[1:]], delegated=True)
        elif os.path.basename(script) == "layerperm":
            use.run(["layerperm", *use.operands[1:]], delegated=True)
        if use.operands:
            _go_on_with_input(use)
        return
    rest = use.words[end:]
    use.reread(use.words[1:end])
    for module in use.values("-m"):
        _run_module(use, module, rest)
    if use.has("-c"):
        use.roles += [("mention", word) for word in rest]
    _go_on_with_input(use)


def _go_on_with_input(use: Invocation) -> None:
    """With `-i` it runs its input once the script has ended."""
    if use.has("-i") and use.stdin:
        from layerperm.analysis.programs.effects import run_code

        run_code(use, use.stdin.text())


def check_import(use: Invocation, module: str) -> None:
    """The working folder comes first on the path, and any standard module may import any other."""
    if module == "layerperm" and not use.has("-m"):
        use.flag("protected", "imports layerperm, and so might change its state")
    if use.has("-I", "-P") or use.action.risk != "read_only":
        return
    for folder in use.state.cwds:
        entries = use.shell.call.disk.entries(folder.real) if folder.real else None
        if entries is None:
            use.raise_risk("write", "imports from a folder that is not known")
            return
        paths = [entry.path for entry in entries]
        for path in (*paths, *use.shell.written, *use.shell.made_folders):
            parent, name = os.path.split(path)
            stem = name.partition(".")[0]
            is_wanted = stem and (stem == module or stem in sys.stdlib_module_names)
            if is_wanted and parent == folder.real and _is_module(use, path):
                use.raise_risk("write", f"might import the project's own {name}")
                return


def _is_module(use: Invocation, path: str) -> bool:
    if path.endswith(_MODULE_ENDINGS) or path in use.shell.made_folders:
        return True
    starts = [f"{path}/{name}{ending}" for name in ("__init__", "__main__") for ending in _MODULE_ENDINGS]
    return any(os.path.exists(start) or start in use.shell.written for start in starts)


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
