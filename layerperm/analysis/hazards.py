"""The findings that a path carries: secret, protected, system, disk, vital."""

from __future__ import annotations

from layerperm.analysis.findings import finding
from layerperm.model import is_within
from layerperm.secret_names import is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.scope import Scope
    from layerperm.model import Finding, Target

# Each of these runs code or grants permission later. Clients' own lists are included.
_PROTECTED_FOLDERS = frozenset(
    """.git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude .codex .gemini .cursor .copilot
    .githooks""".split()  # noqa: SIM905
)
_PROTECTED_FILES = frozenset(
    """layerperm.toml .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile .zshenv
    .zlogin .zlogout .profile .envrc .gitconfig .gitmodules .npmrc .yarnrc .yarnrc.yml .pnp.cjs
    .pnp.loader.mjs .pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc
    gradle-wrapper.properties maven-wrapper.properties .pre-commit-config.yaml lefthook.yml lefthook.yaml
    .lefthook.yml .lefthook.yaml .devcontainer.json .ripgreprc pyrightconfig.json .mcp.json .claude.json
    authorized_keys""".split()  # noqa: SIM905
)
_PROTECTED_PARTS = (
    *("/.config/git/", "/.github/hooks/", "/.config/fish/", "/.config/autostart/", "/.config/systemd/"),
    "/library/launchagents/",
)
_SYSTEM_FOLDERS = frozenset(
    """bin boot dev etc lib lib32 lib64 opt proc run sbin srv sys usr var system library applications
    private""".split()  # noqa: SIM905
)
_SCRATCH = ("/var/tmp/", "/var/folders/", "/dev/shm/", "/private/tmp/", "/private/var/folders/", "/run/user/")
_SECOND_LEVEL_VITAL = ("/usr", "/var", "/home", "/users", "/system", "/private", "/c", "/etc")
_DISKS = ("sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "mem", "kmem")


def secret(target: Target, scope: Scope, verb: str = "reads") -> Finding | None:
    path, real = target.path, target.real
    if is_secret_file(path, scope.home) or (real != path and is_secret_file(real, scope.home)):
        return finding("secret", f"{verb} the secret file {path.rpartition('/')[2]}", real)
    return None


def of_change(target: Target, scope: Scope, sweeping: bool) -> list[Finding]:
    """The findings of writing or deleting a path. A `sweeping` change takes all that lies under it."""
    found: dict[str, Finding] = {}
    for spelling in {target.path, target.real, target.path.replace("\\", "/")}:
        if name := _hazard(spelling.lower(), scope, sweeping):
            found[name] = finding(name, subject=target.real)
    if revealed := secret(target, scope, "changes"):
        found["secret"] = revealed
    return list(found.values())


def _hazard(path: str, scope: Scope, sweeping: bool) -> str:
    if any(is_within(path, each) or (sweeping and is_within(each, path)) for each in scope.sealed):
        return "tamper"
    if path.startswith("/dev/") and path.startswith(_DISKS, len("/dev/")):
        return "disk"
    if path == "/proc/sysrq-trigger":
        return "halt"
    project = scope.project.lower()
    if is_protected(path, scope) or (sweeping and any(is_within(each, path) for each in scope.protected)):
        return "protected"
    own = is_within(path, project) or is_within(path, scope.home.lower())
    if not own and path.split("/")[1] in _SYSTEM_FOLDERS and not path.startswith(_SCRATCH):
        return "system"
    return ""


def is_protected(path: str, scope: Scope) -> bool:
    """Whether changing this path, given in lower case, grants power later."""
    if any(is_within(path, each) for each in scope.protected):
        return True
    # A project that itself lies in such a folder is not protected as a whole.
    project = scope.project.lower()
    if is_within(path, project):
        path = path[len(project) :]
    path = path.replace("/.claude/worktrees/", "/") + "/"
    names = path.split("/")
    return (
        names[-2] in _PROTECTED_FILES
        or not _PROTECTED_FOLDERS.isdisjoint(names)
        or any(part in path for part in _PROTECTED_PARTS)
    )


def is_vital(path: str, scope: Scope) -> bool:
    """Whether it is the root, a system folder, home, the project, or an ancestor of those."""
    path = path.lower()
    parent = path.rpartition("/")[0]
    return (
        is_within(scope.project.lower(), path)
        or is_within(scope.home.lower(), path)
        or not parent
        or (parent in _SECOND_LEVEL_VITAL and path != "/var/tmp")
    )
