"""Git's settings: those given with `-c`, those that `git config` changes, and aliases."""

from __future__ import annotations

from layerperm.analysis.programs.analysers.git_refs import PUSH_SETTINGS
from layerperm.analysis.programs.analysers.git_repository import Repository
from layerperm.analysis.values import Unknown, after, concatenate, outline
from layerperm.model import HOLE
from layerperm.wildcard import fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

# Git has hundreds of keys and gains more that run code, so only these are taken to be harmless.
_HARMLESS = """
    advice.* author.* blame.date blame.showemail branch.*.description branch.*.merge branch.*.rebase
    branch.*.remote branch.*.pushremote branch.autosetup* branch.sort checkout.defaultremote color.* column.*
    commit.cleanup commit.gpgsign commit.verbose committer.* core.abbrev core.autocrlf core.commentchar
    core.compression core.eol core.filemode core.ignorecase core.longpaths core.precomposeunicode
    core.preloadindex core.quotepath core.safecrlf core.sparsecheckout* core.untrackedcache core.whitespace
    diff.algorithm diff.colormoved* diff.context diff.indentheuristic diff.mnemonicprefix diff.noprefix
    diff.relative diff.renamelimit diff.renames fetch.prune fetch.prunetags format.pretty gc.auto grep.*
    http.lowspeed* http.postbuffer http.version i18n.* init.defaultbranch log.abbrevcommit log.date
    log.decorate log.follow log.mailmap log.showsignature maintenance.auto merge.conflictstyle merge.ff
    merge.renamelimit pack.* pretty.* protocol.version pull.ff pull.rebase push.autosetupremote push.default
    push.followtags rebase.autosquash rebase.autostash rebase.updaterefs remote.*.fetch remote.*.mirror
    remote.*.prune remote.*.push remote.*.pushurl remote.*.tagopt remote.*.url remote.pushdefault rerere.*
    status.* tag.gpgsign tag.sort user.email user.name user.signingkey user.useconfigonly versionsort.*"""
_COMMANDS = """
    core.alternaterefscommand core.askpass core.editor core.fsmonitor core.gitproxy core.pager core.sshcommand
    credential*.helper diff.external diff.*.command diff.*.textconv *tool.*.cmd *tool.*.path filter.*.clean
    filter.*.process filter.*.smudge gpg*.program gpg.ssh.defaultkeycommand hook.*.command
    interactive.difffilter merge.*.driver pager.* remote.*.receivepack remote.*.uploadpack sequence.editor
    submodule.*.update trailer.*.cmd trailer.*.command uploadpack.packobjectshook"""
_SECRETS = "*token* *password* *pass *secret* *extraheader*"
_IDLE_COMMANDS = ("", "cat", "less", "true", "false", ":")
_READING = ("--get", "--get-all", "--get-regexp", "--get-urlmatch", "--get-color", "--get-colorbool", "-l")
_CHANGING = ("--add", "--replace-all", "--unset", "--unset-all", "--rename-section", "--remove-section", "-e")
_MODES = ("get", "list", "set", "unset", "edit", "rename-section", "remove-section")


def _is_among(key: str, patterns: str) -> bool:
    return any(fits(pattern.split("*"), key.lower()) for pattern in patterns.split())


def _is_harmless(key: str, value: str) -> bool:
    is_address = key.lower().endswith(("url", "remote", "pushdefault"))
    runs_helper = is_address and ("::" in value or HOLE in outline(value))
    return HOLE not in outline(key) and _is_among(key, _HARMLESS) and not runs_helper


def analyse(use: Invocation, command: str) -> None:
    for place, (name, setting) in enumerate(use.options):
        if name in ("-c", "--config-env") and (place < use.global_options or command in ("", "clone")):
            key = outline(setting).partition("=")[0]
            value = after(setting, len(key) + 1) if name == "-c" else Unknown(setting)
            _set_for_one_run(use, key, value)
    if command == "config":
        _config(use)
    elif not command and use.operands:
        _run_alias(use)


def _set_for_one_run(use: Invocation, key: str, value: str) -> None:
    if _is_harmless(key, value):
        if key.lower().endswith("url"):
            use.apply("remote", value)
    elif not _is_among(key, _COMMANDS):
        use.raise_risk("write", f"sets {key.replace(HOLE, '?')}, which may run code")
        use.mention(value)
    elif value not in _IDLE_COMMANDS:
        use.raise_risk("write", f"runs the command in {key}")
        use.run_shell(after(value, 1) if outline(value).startswith("!") else value)


def _run_alias(use: Invocation) -> None:
    name, *arguments = use.operands
    # Without a subcommand the reader counts no option as global.
    use.global_options = len(use.options)
    expansion = dict(Repository(use).settings()).get(f"alias.{name.lower()}")
    if expansion is None:
        return
    if HOLE in expansion:
        use.run_shell(Unknown(name))
        return
    import shlex

    if expansion.startswith("!"):
        quoted = [word if isinstance(word, Unknown) else shlex.quote(word) for word in arguments]
        use.run_shell(
            concatenate([expansion[1:], *(piece for word in quoted for piece in (" ", word))]), True
        )
        return
    try:
        words = shlex.split(expansion)
    except ValueError:
        return  # git refuses it too
    kept = [
        word
        for option, value in use.options
        if option in ("-c", "--git-dir") and not value.lower().startswith(f"alias.{name.lower()}=")
        for word in (option, value)
    ]
    use.run(["git", *kept, *words, *arguments], delegated=True)


def _config(use: Invocation) -> None:
    if use.operands and use.operands[0] in _MODES:
        # The newer `git config set ...` takes options after its mode.
        mode = use.operands[0]
        place = len(use.words) - len(use.operands)
        roles = use.roles
        use.reread([*use.words[1:place], *use.words[place + 1 :]])
        use.roles = roles + [(role, value) for role, value in use.roles if role == "revision"]
    elif use.has(*_CHANGING):
        removes = use.has("--unset", "--unset-all", "--remove-section")
        mode = "edit" if use.has("-e", "--rename-section") else "unset" if removes else "set"
    else:
        several = len(use.operands) > 1 or any(isinstance(w, Unknown) and w.splits for w in use.operands)
        mode = "set" if several and not use.has(*_READING) else "get"
    key, value = [*use.operands, "", ""][:2]
    files = use.values("-f")
    if mode in ("get", "list"):
        use.change(risk="read_only")
        use.roles += [("read", path) for path in files]
        if _is_among(key, _SECRETS):
            use.flag("secret", f"prints the setting {key}")
        return
    if use.has("--global"):
        files.append(f"{use.shell.call.scope.home}/.gitconfig")
    use.roles += [("write", path) for path in files]
    if use.has("--system"):
        use.flag("system", "changes git's settings for every user")
    if mode in ("edit", "rename-section") or (mode == "set" and not _is_harmless(key, value)):
        what = key if mode == "set" else "a key"
        use.flag("protected", f"sets {what} in git's settings, which may run code later", subject=key.lower())
    if _is_among(key, "push.default remote.*.push remote.*.mirror branch.*.merge"):
        use.remember(PUSH_SETTINGS, HOLE)
