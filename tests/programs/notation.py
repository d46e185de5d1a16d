"""The notation in which the program facts list their examples' actions."""

import os


def describe(call, project):
    """The actions of a call in the notation of the examples."""
    found = set()
    for action in call.actions:
        found |= {f"!{finding.name}" for finding in action.findings}
        if action.target:
            path = action.target.path
            inside = path == project or path.startswith(project + "/")
            found.add(f"{action.kind} {os.path.relpath(path, project) if inside else path or '?'}")
        elif action.kind == "fetch":
            found.add(f"fetch {action.host}".replace("\0", "?"))
        elif action.kind == "opaque":
            found.add("opaque")
        elif action.risk != "read_only":
            found.add(f"run {action.command.name or '?'}" if action.command else f"call {action.risk}")
    return found
