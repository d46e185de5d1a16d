"""A walk never leaves out a file that git would not ignore, nor a secret that it reaches."""

import os
import random
import subprocess

import pytest

from layerperm import limits

FILES = ["a.log", "keep.log", "b.py", "dist", "build/x", "src/build", "src/dist/y", "src/a.log", "src/c.py"]
LINES = """*.log !keep.log !*.log build build/ /build dist/ /dist src/dist src/*.py **/build a.* *.py/
    !src/c.py *.p? b*/ /src/dist/ [ab].log !dist #b.py src * !*/""".split()  # noqa: SIM905


def reached(place, line):
    (tree,) = [action.target for action in place.call("Bash", {"command": line}).actions if action.target]
    return {os.path.relpath(each.path, place.project) for each in tree.reached()}


def test_what_git_does_not_ignore_is_reached(place):
    place.write(*FILES)
    git = ["git", "-C", str(place.project)]
    env = {"PATH": os.environ["PATH"], "HOME": str(place.home), "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run([*git, "init", "-q"], check=True, env=env)
    chance = random.Random(1)
    for _ in range(100):
        for name in (".gitignore", "src/.gitignore"):
            place.write(name, text="\n".join(chance.sample(LINES, 3)))
        listed = subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"], text=True, env=env)
        assert set(listed.split()) <= reached(place, "rg --hidden x")


def test_plain_ignore_lines_narrow_the_walk(place):
    place.write(*FILES)
    place.write(".gitignore", text="\ufeff*.log\r\n!keep.log\r\nbuild/\r\n/src/dist\r\nb.* \r\n")
    assert reached(place, "rg x") == {"keep.log", "dist", "src", "src/build", "src/c.py"}


def test_a_list_of_whole_paths_may_include_any_name(place):
    place.write("src/server.key")
    assert "!secret" in place.bash("rg -g '{src/server.key,docs/a}' x")


@pytest.mark.parametrize(
    "name", [".env", "a/B.PEM", ".ssh/work", ".kube/config", ".config/op/a", ".cargo/credentials", ".npmrc"]
)
def test_a_search_finds_each_kind_of_secret(place, name):
    place.write("../home/notes.txt")
    assert "!secret" not in place.bash("grep -r x ~")
    place.write(f"../home/{name}")
    assert "!secret" in place.bash("grep -r x ~")


def test_a_link_to_a_secret_counts_only_when_followed(place):
    place.write("../home/.netrc")
    (place.project / "notes").symlink_to(place.home / ".netrc")
    assert "!secret" not in place.bash("grep -r x .")
    assert "!secret" in place.bash("grep -R x .")


def test_a_walk_past_the_bound_might_reach_a_secret(place, monkeypatch):
    place.write("a", "b", "c")
    monkeypatch.setattr(limits, "WALKED_FILES", 3)
    assert "!secret" not in place.bash("grep -r x .")
    place.write("d")
    assert "!secret" in place.bash("grep -r x .")
