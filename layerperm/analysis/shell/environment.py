"""Which environment variables are harmless to set, and which change what runs."""

from __future__ import annotations

_HARMLESS = frozenset(
    """CI LANG LANGUAGE TZ TERM COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE
    NODE_ENV NODE_NO_WARNINGS RAILS_ENV RACK_ENV RUST_BACKTRACE RUST_LOG CARGO_TERM_COLOR GOOS GOARCH
    CGO_ENABLED GO111MODULE PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONUTF8 PYTHONIOENCODING
    PYTHONHASHSEED DEBIAN_FRONTEND GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GH_PROMPT_DISABLED GH_FORCE_TTY
    GH_NO_UPDATE_NOTIFIER MSYS_NO_PATHCONV GREP_COLOR GREP_COLORS LS_COLORS TIME_STYLE""".split()  # noqa: SIM905
)
_COMMAND_SUFFIXES = ("PAGER", "EDITOR", "VISUAL", "BROWSER", "_COMMAND", "ASKPASS", "EXTERNAL_DIFF", "_SSH")
_STEERING = frozenset(
    """PATH path HOME SHELL ENV CDPATH cdpath FPATH fpath GLOBIGNORE EXECIGNORE SHELLOPTS BASHOPTS PS0 PS1 PS2
    PS4 ZDOTDIR TMPDIR POSIXLY_CORRECT GCONV_PATH CLASSPATH NODE_OPTIONS NODE_PATH RUBYOPT RUBYLIB GOFLAGS
    RUSTC_WRAPPER MAKEFLAGS JAVA_TOOL_OPTIONS RIPGREP_CONFIG_PATH GREP_OPTIONS TAR_OPTIONS AWKPATH KUBECONFIG
    CURL_HOME WGETRC GH_HOST GH_CONFIG_DIR DOCKER_HOST NULLCMD READNULLCMD""".split()  # noqa: SIM905
)
_STEERING_PREFIXES = ("LD_", "DYLD_", "GIT_", "BASH_", "PYTHON", "PERL5", "LESS", "XDG_", "npm_config_")


def is_harmless(name: str, value: object) -> bool:
    """Whether exporting this changes nothing that matters."""
    if name in _HARMLESS or name.startswith("LC_"):
        return True
    return name.endswith(("PAGER", "EDITOR")) and type(value) is str and value in ("", "cat", "true", ":")


def is_expanded_again(name: str) -> bool:
    """Whether bash itself runs the substitutions in its value."""
    return name in ("PS0", "PS1", "PS2", "PS4", "ENV", "BASH_ENV")


def redefines_commands(name: str) -> bool:
    return name in ("BASH_CMDS", "BASH_ALIASES", "SHELLOPTS", "BASHOPTS") or name.startswith("BASH_FUNC_")


def holds_a_command(name: str) -> bool:
    return name.endswith(_COMMAND_SUFFIXES)


def steers(name: str) -> bool:
    """Whether it changes what later commands run. Such a variable may be exported already."""
    return (
        name in _STEERING
        or name.startswith(_STEERING_PREFIXES)
        or name.endswith(_COMMAND_SUFFIXES)
        or name.lower().endswith("_proxy")
    )
