"""The catalogue of findings: what each is called, how much it weighs, and the safer way."""

from __future__ import annotations

from layerperm.model import DANGER, DOUBT, NOTE, PROTECTED, RUIN, Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.model import Risk

_ASK_USER = "Ask the user to do this themselves."

#: name: (level, risk, summary, hint)
CATALOGUE: dict[str, tuple[int, Risk, str, str]] = {
    "wipe": (RUIN, "destructive", "wipes a vital folder", "Name the files or the subfolder that you mean."),
    "disk": (RUIN, "destructive", "formats or overwrites a disk", _ASK_USER),
    "halt": (RUIN, "destructive", "halts or restarts the machine", _ASK_USER),
    "fork-bomb": (RUIN, "destructive", "starts copies of itself without end", "Use a loop with a bound."),
    "limit": (RUIN, "write", "is past a size limit", "Split the work into smaller calls."),
    "malformed": (RUIN, "write", "has an argument that cannot be read", "Correct it and call again."),
    "tamper": (RUIN, "destructive", "changes layerperm's own policy or state", _ASK_USER),
    "protected": (
        PROTECTED,
        "write",
        "changes a file that grants power later",
        "Show the user the change that you want, and let them approve or make it.",
    ),
    "delete": (DANGER, "destructive", "deletes files", "Move the files aside, or use `git rm` if tracked."),
    "delete-tree": (
        DANGER,
        "destructive",
        "deletes a folder and all that is in it",
        "Delete the single files that you mean, or use the project's own clean command.",
    ),
    "lost-work": (
        DANGER,
        "destructive",
        "discards work that git cannot bring back",
        "Save the work first with `git stash -u` or a commit.",
    ),
    "force-push": (
        DANGER,
        "destructive",
        "rewrites or deletes history on the remote",
        "Add a commit on top, or push to a new branch.",
    ),
    "dropped-data": (
        DANGER,
        "destructive",
        "drops stored data",
        "Take a backup first, or narrow the change to the rows that you mean.",
    ),
    "destroy": (DANGER, "destructive", "destroys a resource", "Preview it with a dry run, if there is one."),
    "stop": (
        DANGER,
        "destructive",
        "stops processes or services",
        "Stop only a process that you started, by its id.",
    ),
    "system": (DANGER, "destructive", "changes the system", "Keep changes inside the project."),
    "privilege": (DANGER, "destructive", "runs with another user's privileges", "Try it without them."),
    "download-and-run": (
        DANGER,
        "destructive",
        "runs code straight from the network",
        "Download it to a file, read it, and then run it.",
    ),
    "decode-and-run": (DANGER, "destructive", "runs encoded code", "Write the command out in plain text."),
    "secret": (
        DANGER,
        "read_only",
        "reveals a secret",
        "Use a template such as .env.example, or ask the user for what you need to know.",
    ),
    "secret-sent": (DANGER, "destructive", "sends a secret over the network", _ASK_USER),
    "unparsed": (DANGER, "write", "is shell that cannot be read", "Write it as plain, complete bash."),
    "unknown-command": (
        DANGER,
        "write",
        "runs a command whose name is not known",
        "Write the command out, without a variable or substitution in place of its name.",
    ),
    "bad-call": (DANGER, "write", "is not a well-formed call", "Correct the arguments and call again."),
    "unknown-option": (
        DOUBT,
        "write",
        "has an unknown word where a dangerous option could stand",
        "Write the arguments out, or put `--` before the variable.",
    ),
    "hidden-code": (
        DOUBT,
        "write",
        "lets bash run text that is not known as code",
        "Put the value itself in the command.",
    ),
    "confirm": (DOUBT, "read_only", "is for the user to confirm", ""),
    "environment": (NOTE, "write", "sets a variable that changes what runs", "Run it without the variable."),
}


def finding(name: str, summary: str = "", subject: str = "", hint: str = "") -> Finding:
    """The finding of this name. A rule names it only if it carries the same `subject` too."""
    level, risk, usual_summary, usual_hint = CATALOGUE[name]
    return Finding(name, level, risk, summary or usual_summary, hint or usual_hint, subject)
