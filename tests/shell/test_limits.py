"""Huge and exploding commands are refused, and large honest ones are followed to their end."""

import pytest

from layerperm import limits

VARIABLES = "".join(f"v{number}=1;" for number in range(1_500))
REFUSED = {
    "too long": "a" * (limits.COMMAND_CHARS + 1),
    "many commands": "a;" * (limits.COMMAND_CHARS // 2),
    "long pipeline": "a|" * limits.COMMANDS + "a",
    "deep subshells": "( " * 5_000 + "a" + " )" * 5_000,
    "deep substitutions": "$(" * 5_000 + ")" * 5_000,
    "deep wrappers": "nice " * 5_000 + "a",
    "endless eval": "x='eval $x'; eval $x",
    "endless arithmetic": "a=b; b=a; echo $((a))",
    "brace bomb": "echo " + "{a,b}" * 40,
    "wide brace bomb": "echo " + "x" * 500_000 + "{a,b}" * 16,
    "doubling text": "x=ab;" + "x=$x$x;" * 60,
    "doubling unknown text": 'set -- "$y";' + 'set -- "$1$1";' * 60,
    "doubling array": "a=(x);" + 'a+=("${a[@]}");' * 60,
    "one wide word": "x=ab;" + "x=$x$x;" * 19 + "echo " + "$x" * 100_000,
    "doubling functions": "f0() { a; };"
    + "".join(f"f{n + 1}() {{ f{n}; f{n}; }};" for n in range(40))
    + "f40",
    "long command in a loop": "for i in {1..200}; do echo " + "a " * 300_000 + "; done",
    "many variables": "".join(f"v{number}=1;" for number in range(2 * limits.VARIABLES)),
    "many assignments for one command": "v=1 " * 20_000 + "a",
    "many states": VARIABLES + "a && x=1;" * 5_000,
    "many shells": VARIABLES + "sh -c a;" * 5_000,
}
FOLLOWED = {
    "long argument": "echo " + "a" * 900_000,
    "many arguments": "echo " + "a " * 400_000,
    "long document": "cat <<E\n" + "line $x\n" * 20_000 + "E",
    "many commands": "true;" * 10_000,
    "long pipeline": "cat README.md" + " | sort" * 5_000,
    "nested loops": "for a in {1..99}; do " * 6 + "echo $a;" + " done;" * 5 + " done",
    "nested while loops": "".join(f"while read v{n}; do " for n in range(20)) + "a" + "; done" * 20,
    "long range": "echo {1..999999999}",
    "many folders": "cd src; cd ..;" * 2_000,
    "deep folders": "cd a && " * 5_000 + "true",
    "failing folders": "cd a;" * 5_000,
    "recursion": "f() { f; f; }; f",
    "many variables": VARIABLES,
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(project, name):
    assert "limit" in project.findings(REFUSED[name])


@pytest.mark.parametrize("name", FOLLOWED)
def test_followed_to_the_end(project, name):
    last = project.actions(FOLLOWED[name] + "\ndeploy x")[-3:]
    assert any(action.command and action.command.words == ["deploy", "x"] for action in last)


def test_a_loop_too_long_to_unroll_still_reads_every_file(project):
    names = " ".join(f"f{number}" for number in range(3_000))
    paths = project.paths(f'for f in {names} private/plan.txt; do echo; echo; cat "$f"; done')
    assert {"f0", "f2999", "private/plan.txt"} <= paths
    assert "?" not in paths
