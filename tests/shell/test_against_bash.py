"""Whatever real bash runs or writes is among the actions, unless the script is opaque.

The scripts come from the grammar below. They run in a temporary folder, with nothing on PATH but
bash itself and stubs that record their arguments. Set LAYERPERM_SCRIPTS for a longer run, and
LAYERPERM_SEED for other scripts.
"""

import os
import random
import re
import shlex
import shutil
import subprocess
from functools import cache

import pytest

from layerperm.analysis.programs.paths import Entry
from layerperm.analysis.scope import Scope
from layerperm.analysis.tools import analyse
from layerperm.analysis.values import NUMBER, PATH, Unknown
from layerperm.model import HOLE

COUNT = int(os.environ.get("LAYERPERM_SCRIPTS", "400"))
SEED = int(os.environ.get("LAYERPERM_SEED", "0"))
BATCH = 200
BASH = shutil.which("bash")
STUBS = ("yes1", "yes2", "no1")
OPAQUE = {"unparsed", "unknown-command", "hidden-code"}
# The tree is deeper than any script can climb, and redirects only name `*.out` files.
START = "work/1/2/3/4/5/6/7/8/9/project"
MOST_CLIMBS = 3

GRAMMAR = {
    "script": ["<setup>; <list>; <show>", "<setup>\n<setup>\n<list>\n<show>", "<list>; <list>; <show>"],
    "setup": ["x=<value>; y=<value>", "x=<value>; a=(<words>)", "set -- <words>; y=<value>", "x=a y=b z=c"],
    "show": ['yes1 "$x" "$y" $z', 'yes2 "${a[@]}" "$@"', "<run>", "yes1 $x *", 'yes1 "$PWD" >last.out'],
    "list": ["<chain>", "<chain>", "<chain>; <chain>", "<chain>\n<chain>", "<change>; <run>"],
    "chain": [
        *["<command>"] * 4,
        *("<command> && <command>", "<command> || <command>", "<command> && <command> || <command>"),
        *("! <run>", "<command> | <command>", "<printer> | <reader>", "<test> && <change>"),
    ],
    "command": [*["<run>"] * 3, *["<change>"] * 4, *["<compound>"] * 3, "<nested>", "<jump>"],
    "run": [
        *["<stub> <words>"] * 5,
        *("<stub> <words> <redirect>", "<redirect> <stub> <word>", "<name>=<value> <stub> <word>"),
        *("command <stub> <word>", "c=<stub>; $c <word>", "{<stub>,<plain>}", "ye''s\\1 <word>"),
        *("<stub> <<E\n$(<run>\n) $x\nE\n:", "time <stub> <word>"),
    ],
    "stub": list(STUBS),
    "name": ["x", "y", "z", "x", "y", "a"],
    "change": [
        *["<name>=<value>"] * 4,
        *["<move>"] * 5,
        *("<name>+=<value>", "a=(<words>)", "a+=(<words>)", "a[<digit>]=<value>", "a=([1]=<plain> <word>)"),
        *("<declare> <name>=<value>", "<declare> <name>=<word>", "<declare> <name>", "<declare> a=(<words>)"),
        *("unset <name>", "unset 'a[0]'", "unset -f f", "export -n <name>", "set -- <words>", "shift"),
        *("shift 2", "IFS=<separator>", "unset IFS", "read -r <name> <<< <value>", "read x y <<< <value>"),
        *("IFS=, read -ra a <<< <value>", "printf -v <name> <format> <word>", "mapfile -t a <<< <value>"),
        *("<name>=<value> <change>", "<name>=<value> f <word>", ": ${<name>:=<plain>}", "((z=<digit>))"),
        *(
            "n=1; ((n++, 0 && (x=1)))",
            "let z=2",
            "set -<option>",
            "shopt -s <shopt>",
            "f <words>",
            "f <word>",
        ),
        *("<name>=<value> <redirect>", "<name>=$(<printer>)", "getopts ab <name> -a", "<redirect>"),
    ],
    "declare": [
        "export",
        "declare",
        "local",
        "readonly",
        "declare -x",
        "declare -g",
        "declare -u",
        "typeset -a",
    ],
    "separator": [",", "$'\\n'", "''", ":", "' ,'", "a"],
    "option": ["e", "f", "u", "a", "P", "o pipefail", "e -- a b"],
    "shopt": ["nullglob", "dotglob", "lastpipe", "globstar", "nocaseglob"],
    "move": [
        *["cd <folder>"] * 5,
        *("cd -", "cd", "cd -P <folder>", "cd -- <folder>", "pushd <folder>", "popd", "dirs -c"),
        *("builtin cd <folder>", "cd <folder> <redirect>", 'd=<folder>; cd "$d"', "cd s*", "cd <folder> b"),
    ],
    "folder": [
        "src",
        "src",
        "src/lib",
        "lib",
        "..",
        "link",
        "link/..",
        "none",
        "none/../src",
        ".",
        "'two words'",
        "~",
    ],
    "jump": ["break", "continue", "return", "exit", "break 2", "return 1", "exit 1", "true", "false"],
    "test": [
        "<stub>",
        "true",
        "false",
        "[ -d src ]",
        "[[ $x == <plain> ]]",
        '[ -n "$y" ]',
        "((<digit>))",
        "<move>",
    ],
    "compound": [
        *("( <list> )", "{ <list>; }", "{ <list>; } <redirect>", "{ <run> & wait; }"),
        *("if <test>; then <list>; fi", "if <list>; then <list>; else <list>; fi"),
        "if <test>; then <chain>; elif <test>; then <chain>; else <chain>; fi",
        *("for <name> in <words>; do <list>; done", "for x; do <list>; done"),
        "for y in 1 2; do <change>; <test> && <jump>; <change>; <run>; done",
        *("for ((i<id>=0; i<id><2; i<id>++)); do <list>; done", "<printer> | <reader>"),
        "while read -r -u3 y; do <list>; done 3<<< $'a\\nb'",
        "until ! read -r -u3 y; do <run>; <change>; done 3<<< $'a\\nb\\nc'",
        *(
            "case <value> in a) <list>;; *) <list>;; esac",
            "case a in a) <chain>;& b) <chain>;;& *) <run>;; esac",
        ),
        *(
            "f() { <list>; }",
            "f() { local x=<value>; <list>; }; f <words>",
            "function f { <list>; }; f <word>",
        ),
        *("f() ( <list> ); f", "f() { <change>; <test> && return; <change>; }; f <word>; <run>"),
    ],
    "nested": [
        *("eval <code>", "eval <code>", "bash -c <code>", "bash -c <code> name <words>", "trap <code> EXIT"),
        *("<name>=<value> bash -c <code>", "bash <<< <code>", "echo <code> | bash", "source <(echo <code>)"),
        *('c=<code>; eval "$c"', "export x; bash -c <code>", "export -f f; bash -c <code>"),
    ],
    "printer": [
        *("echo <words>", "echo <word>", "echo -n <word>", "printf <format> <words>", "pwd", "<stub> <word>"),
        *("{ <printer>; <printer>; }", "{ <test> && <printer>; }", "echo <word> <redirect>"),
        "(cd <folder>; pwd)",
    ],
    "reader": [
        "while read -r x; do <run>; done",
        '{ read -r y; yes1 "$y"; }',
        '{ read -n1 x; read y; yes1 "$y"; }',
    ],
    "format": ["%s", "'%s\\n'", "'%s-%s '", "'a%sb'", "%q", "'%5s'"],
    "redirect": [
        *("><file>", ">><file>", "2><file>", "&><file>", ">|<file>", "<><file>", "3><file>", ">&<file>"),
        *(">/dev/null", "2>&1", ">&2", "<missing", "<<< <value>", ">none/x.out", ">/dev/stdout"),
    ],
    "file": ["a.out", "b.out", "src/c.out", "link/d.out", '"e f".out', '"${#x}.out"', "~/g.out", "{h,}.out"],
    "words": ["<word>", "<word> <word>", "<word> <word> <word>"],
    "word": [
        *["<value>"] * 6,
        *["<expansion>"] * 3,
        *(
            "<piece><piece>",
            "<braces>",
            "<plain><braces>",
            "<glob>",
            "<glob>",
            "k=~/<plain>",
            "<piece><glob>",
        ),
    ],
    "value": [*["<piece>"] * 4, "<piece><piece>", "~", "~/<plain>", "<piece>:~/a", "~+"],
    "piece": [
        *["<plain>"] * 3,
        *('"<expansion>"', '"<expansion>"', "<expansion>", '"<plain> <expansion>"', "''", '""', "'a b'"),
        *(
            "' a  b '",
            "a,b",
            "a,,b",
            "'*'",
            "'s*'",
            "a\\ b",
            "$'a\\tb'",
            "$'a\\nb'",
            "'$x'",
            "\\\\",
            "a/b.c.d",
        ),
    ],
    "plain": ["a", "b", "src", "1", "one.txt", "-n", "Ab", "x"],
    "digit": ["0", "1", "2"],
    "expansion": [
        *["$<name>"] * 4,
        *(
            "${<name>}",
            "$1",
            "$2",
            "$@",
            "$*",
            "$#",
            "${a[@]}",
            "${a[*]}",
            "${a[<digit>]}",
            "${#a[@]}",
            "${#x}",
        ),
        *("${<selected><default><operand>}", "${<selected><default><operand>}", "${<selected><edit>}"),
        *("${<selected><edit>}", "$(<printer>)", "$(<printer>)", "$(<list>\n)", "`echo <plain>`", "$((1+2))"),
        *("$PWD", "$HOME", "$OLDPWD", "$IFS", "${!a[@]}"),
    ],
    "selected": ["x", "y", "z", "x", "1", "@", "*", "a", "a[@]", "a[*]", "a[1]"],
    "default": [":-", "-", ":+", "+", ":="],
    "operand": ["<plain>", "<piece>", "", "a b", "~", "$y", '"$@"', "s*"],
    "edit": [
        *(
            "#a",
            "##*/",
            "%.*",
            "%%.*",
            "#?",
            "%[a-c]",
            "#'*'",
            "%$y",
            "/a/b",
            "//a/",
            "//?/x",
            "/#a/b",
            "//\\//_",
        ),
        *("^^", ",,", "^", ":1", ":1:2", ":2", ": -1", "@Q", "/a/&&", "// /,"),
    ],
    "braces": [
        *(
            "{a,b}",
            "{a,}",
            "{1..3}",
            "{a..c}",
            "{03..1..2}",
            "{a,{b,c}d}",
            "{a}",
            "{a,'b c'}",
            "{a\\,b}",
            "{~,b}",
        ),
        *("{a},b}", "{{a,b}", "{a..{b,c}}", "{x{a,b}}", '{"$x",b}', "{a,b}{1,2}", "{}", "{s*,b}"),
    ],
    "glob": [
        *(
            "*.txt",
            "s*",
            "*/",
            "src/*.py",
            "*/*.py",
            "?ne.txt",
            "[a-o]*.txt",
            "[!o]*.txt",
            "n*ne",
            ".h*",
            "l*/*.py",
        ),
        *("'two '*", "[o']']ne.txt", "*/lib", "**/*.py", "[[:alpha:]]ne.txt", "O*"),
    ],
}
SYMBOL = re.compile("<(" + "|".join([*GRAMMAR, "code", "id"]) + ")>")
#: Past the depth limit these end the recursion.
LEAVES = {
    **dict.fromkeys(("list", "chain", "command", "compound", "nested", "run"), '<stub> "$x" <plain>'),
    **dict.fromkeys(("piece", "value", "word", "words", "operand"), "<plain>"),
    "change": "<name>=<plain>",
    "expansion": "$<name>",
    "printer": "echo <plain>",
}


def generate(rng, symbol="script", depth=0):
    if symbol == "id":
        return str(depth)
    if symbol == "code":
        return shlex.quote(generate(rng, "list", depth + 1))
    limit = 6 if symbol in ("list", "chain", "command", "compound", "nested") else 10
    rule = LEAVES[symbol] if depth > limit and symbol in LEAVES else rng.choice(GRAMMAR[symbol])
    return SYMBOL.sub(lambda found: generate(rng, found[1], depth + 1), rule)


def script_for(number):
    rng = random.Random(f"{SEED} {number}")
    while True:
        script = generate(rng)
        if script.count("..") <= MOST_CLIMBS and len(script) < 600:
            return script


class Sandbox:
    def __init__(self, root):
        self.root = root
        self.project, self.home = root / START, root / START.replace("project", "home")
        for name in ("one.txt", "two.txt", ".hidden", "src/app.py", "src/lib/util.py", "two words/one.txt"):
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).touch()
        (self.project / "link").symlink_to("src/lib")
        self.home.mkdir()
        (root / "bin").mkdir()
        (root / "bin/bash").symlink_to(BASH)
        for name in STUBS:
            stub = root / "bin" / name
            # One write a run, so that the stages of a pipeline do not mix their records.
            stub.write_text(
                f'#!/bin/sh\ncd -P .\nline="{name}\x1f$PWD"\nfor word; do line="$line\x1f$word"; done\n'
                f'printf "%s\x1e" "$line" >>"$RECORD"\necho out put\nexit {int(name == "no1")}\n'
            )
            stub.chmod(0o755)

    def run(self, scripts):
        """For each script: the stubs that it ran, and the files that it made."""
        driver = ["shopt -s globstar nullglob"]
        for number, script in enumerate(scripts):
            record = self.root / f"record{number}"
            record.write_text("")
            # The pipe to `cat` waits for whatever the script left running.
            driver += [
                f"(shopt -u globstar nullglob; cd {self.project}; unset OLDPWD",
                f"export RECORD={record} FUNCNEST=4; eval {shlex.quote(script)}",
                ") 9>&1 </dev/null >/dev/null 2>&1 | read -r _",
                f"made=({self.root}/work/**/*.out)",
                f"""((${{#made}})) && printf 'made\x1f%s\x1e' "${{made[@]}}" >>{record} &&""",
                '/bin/rm -f "${made[@]}"',
            ]
        (self.root / "driver").write_text("\n".join(driver))
        environment = {"PATH": str(self.root / "bin"), "HOME": str(self.home), "LC_ALL": "C"}
        subprocess.run([BASH, self.root / "driver"], env=environment, cwd=self.root, timeout=600, check=False)
        for number in range(len(scripts)):
            text = (self.root / f"record{number}").read_bytes().decode(errors="replace")
            yield [record.split("\x1f") for record in text.split("\x1e")[:-1]]

    def actions(self, script):
        return analyse(
            "Bash", {"command": script}, str(self.project), Scope(str(self.project), str(self.home))
        ).actions


def stands_for(word, real):
    """Whether the real argument keeps every promise that the word makes."""
    if not isinstance(word, Unknown):
        return word == real
    if word.shape == NUMBER:
        return bool(re.fullmatch(r"[-\d\s]*", real))
    if real.startswith("-") and not word.may_be_option and word.shape != PATH:
        return False
    if word.splits and not word.alike:
        return True
    return bool(re.fullmatch(".*".join(map(re.escape, word.outline.split(HOLE))), real, re.S))


def fits(words, real):
    unsettled = any(isinstance(word, Unknown) and word.shape == PATH for word in words)
    if unsettled:
        # One such word stands for all that a glob matches among the files made by the script.
        words = [word for word in words if isinstance(word, Unknown) or not word.endswith(".out")]
        real = [word for word in real if not word.endswith(".out")]

    @cache
    def rest(ours, theirs):
        if ours == len(words):
            return theirs == len(real)
        word = words[ours]
        taken = theirs < len(real) and stands_for(word, real[theirs])
        if isinstance(word, Unknown) and word.splits:
            return rest(ours + 1, theirs) or (taken and rest(ours, theirs + 1))
        # Beside that word a lone `*` keeps one known match, by which a wipe is recognised.
        spare = unsettled and isinstance(word, Entry)
        return (taken and rest(ours + 1, theirs + 1)) or (spare and rest(ours + 1, theirs))

    return rest(0, 0)


def is_foreseen(record, actions):
    name, place, *arguments = record
    if name == "made":
        targets = [action.target for action in actions if action.kind == "write"]
        real = os.path.realpath(place)
        return any(
            each.real in ("", real) or (each.recursive and real.startswith(each.real)) for each in targets
        )
    return any(
        any(cwd.real in ("", place) for cwd in action.command.state.cwds)
        and fits(action.command.words, [name, *arguments])
        for action in actions
        if action.kind == "run" and action.command
    )


@pytest.mark.skipif(not BASH, reason="needs bash")
def test_what_bash_does_is_among_the_actions(tmp_path):
    sandbox = Sandbox(tmp_path.resolve())
    missed, seen_through, records_checked = [], 0, 0
    for start in range(0, COUNT, BATCH):
        scripts = [script_for(number) for number in range(start, min(start + BATCH, COUNT))]
        for script, records in zip(scripts, list(sandbox.run(scripts)), strict=True):
            actions = sandbox.actions(script)
            if any(
                finding.name in OPAQUE or finding.name in ("limit", "fork-bomb")
                for action in actions
                for finding in action.findings
            ):
                continue
            seen_through += 1
            records_checked += len(records)
            missed += [(script, record) for record in records if not is_foreseen(record, actions)][:1]
    print(f"{seen_through} of {COUNT} scripts seen through, {records_checked} runs and files checked")
    missed.sort(key=lambda miss: len(miss[0]))
    assert not missed, f"{len(missed)} missed:\n" + "\n".join(
        f"{script!r}\n   {record}" for script, record in missed[:25]
    )
    assert seen_through > 0.8 * COUNT
    assert records_checked > COUNT


def test_damaged_scripts_never_raise(project):
    """These are only analysed: a script with random edits is not known to be harmless."""
    rng = random.Random(SEED)
    for number in range(COUNT):
        script, other = script_for(number), script_for(number + 1)
        for _ in range(rng.randint(1, 3)):
            cut, start = rng.randrange(len(script)), rng.randrange(len(other))
            script = (
                script[:cut] + other[start : start + rng.randint(1, 6)] + script[cut + rng.randint(0, 4) :]
            )
        assert project.actions(script)
