import random
import shutil
import subprocess

import pytest

from layerperm.analysis.languages.sed import effects


@pytest.mark.parametrize(
    "script",
    [
        "1,20p",
        "s/where/were/gI",
        "/^def /,/^$/p",
        r"\,were,I!d",
        "s|w out|r in|2",
        "s/[/]/w out/",
        "s/[[:space:]/]*$//;/error/{p;q}",
        "0~3{/e/d};/w/,+2 !p",
        "y/wre/WRE/",
        "1a write this; w out",
        "1i\\\nw out\\\ne date",
        "# w out\np",
        ":repeat;N;$!brepeat;s/\\n/ /g",
        "s/e/one\\\nw two/",
    ],
)
def test_harmless(script):
    assert effects(script) == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("w out", [("write", "out")]),
        ("/a/ I , + 2 ! W out; p", [("write", "out; p")]),
        ("s/a/b/ g w out", [("write", "out")]),
        ("s/[/]/x/w out", [("write", "out")]),
        (r"s/[\]/x/w out", [("write", "out")]),
        ("1r one\n$R two", [("read", "one"), ("read", "two")]),
        ("1e date", [("shell", "date")]),
        (":a w out", [("write", "out")]),
        ("{b};w out", [("write", "out")]),
        ("a text\\\\\nw out", [("write", "out")]),
        ("a\\\\\nw out", [("write", "out")]),
        ("#x\\\nw out", [("write", "out")]),
        ("y/[/]/;w out", [("write", "out")]),
    ],
)
def test_effects(script, expected):
    assert effects(script) == expected


def test_a_bsd_label_runs_to_the_end_of_the_line():
    assert effects(":a;a text\\\nw out") == [("write", "out")]


@pytest.mark.parametrize("script", ["e", "s/a/b/e", r"e echo \x3b", "s/where", "w", ":a#;w out", "k;w out"])
def test_opaque(script):
    assert "opaque" in dict(effects(script))


def test_whatever_the_sandbox_of_gnu_sed_refuses_has_an_effect():
    if not shutil.which("sed") or subprocess.run(["sed", "--sandbox", ""], input=b"").returncode:
        pytest.skip("needs GNU sed")
    pieces = ["s/", "/", "/", "[", "]", "\\", "\n", ";", " ", "w o", "a", ":a", "y/", "#", "p", "s/a/b/", "^"]
    generator = random.Random(1)
    refused = 0
    for _ in range(300):
        script = "".join(generator.choices(pieces, k=generator.randint(0, 6))) + "w o"
        real = subprocess.run(["sed", "--sandbox", "-n", script], input=b"", capture_output=True)
        if b"sandbox" in real.stderr:
            refused += 1
            assert effects(script), script
    assert refused > 20
