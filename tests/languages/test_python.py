import builtins
import importlib
import importlib.util
import types

import pytest

from layerperm.analysis.languages.python import effects
from layerperm.analysis.languages.python_names import ATTRIBUTES, BUILTINS, MEMBERS


def beyond_imports(code):
    return [effect for effect in effects(code) if effect[0] != "import"]


@pytest.mark.parametrize(
    "code",
    [
        "import json, sys; d = json.load(sys.stdin); print(json.dumps(d.get('a'), indent=2))",
        "import sys, yaml; print(yaml.safe_load(sys.stdin)['a'])",
        "from collections import Counter as C; print(C(open(0).read().split()).most_common(3))",
        "def show(v):\n    print(type(v).__name__, type(v), isinstance(v, type(None)))\nshow(1)",
        "try:\n    print('{:.2f} {a}'.format(1, a=2))\nexcept ValueError as e:\n    print(f'{e}')",
        "import os.path; print(os.path.basename('a/b'))",
        "match [1]:\n    case [a, *rest]: print(a, rest)",
        "# coding: utf-8\nprint(1)",
    ],
)
def test_harmless(code):
    assert beyond_imports(code) == []


def test_each_import_is_named():
    code = "import json, os.path\nfrom urllib.parse import quote"
    assert effects(code) == [("import", "json"), ("import", "os"), ("import", "urllib")]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("print(open('a', encoding='utf-8').read())", [("read", "a")]),
        ("p = 'a'\nwith open(p, 'rb') as f: print(f.read())", [("read", "a")]),
        ("for p in ['a', 'b']: print(open(p).read())", [("read", "a"), ("read", "b")]),
        ("from pathlib import Path; print(Path('a').read_text())", [("read", "a")]),
        ("import pathlib; p = pathlib.Path('a'); print(p, p.open().read())", [("read", "a")]),
        ("import os; print(os.listdir('a'))", [("list", "a")]),
        ("import os; print(os.environ['A'], os.getenv('B'))", [("variable", "A"), ("variable", "B")]),
        ("import os; print(os.environ.get(input()))", [("variable", "*")]),
    ],
)
def test_reads(code, expected):
    assert beyond_imports(code) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("open('a', 'w').write('b')", ("write", "a")),
        ("open('a', mode='r+')", ("write", "a")),
        ("open('a', input())", ("write", "a")),
        ("from pathlib import Path; Path('a').write_text('b')", ("write", "a")),
        ("from pathlib import Path; Path('a').replace('b')", ("delete", "a")),
        ("import shutil; shutil.rmtree('a')", ("delete", "a")),
        ("import shutil; shutil.copy('a', 'b')", ("write", "b")),
        ("from os import remove as r; r('a')", ("delete", "a")),
        ("import os; os.system('echo a')", ("shell", "echo a")),
        ("import subprocess as s; s.run(['echo', 'a b', input()])", ("shell", "echo 'a b' \"$argument\"")),
        ("import os; print(dict(os.environ))", ("variable", "*")),
        ("import os; open(os.path.expanduser('~/a'))", ("read", "~/a")),
    ],
)
def test_opaque_scripts_still_name_what_they_touch(code, expected):
    assert expected in effects(code)
    assert "opaque" in dict(effects(code))


@pytest.mark.parametrize(
    "code",
    [
        "__import__('os')",
        "\uff45val('1')",
        "print(().__class__)",
        "print((a for a in []).gi_frame)",
        "getattr(1, 'real')",
        "import json; json.codecs.open('a', 'w')",
        "from json import codecs",
        "from json import *",
        "import re; re.enum",
        "import sys; sys.modules",
        "import os; m = os",
        "import os; os.path.os",
        "import os; os.environ['A'] = 'b'",
        "import yaml; yaml.load('a')",
        "o = open",
        "list(map(open, ['a']))",
        "open(*['a', 'w'])",
        "open('a', **{'mode': 'w'})",
        "p = 'a'; p += 'b'; open(p)",
        "p = 'a'\ndef f(p): open(p)",
        "p = 'a'\nmatch 'b':\n    case p: open(p)",
        "if 0: eval = 1\neval('1')",
        "if 0: from json import loads as eval\neval('1')",
        "type(open('a', 'rb', 0))('b', 'w')",
        "print = lambda c: c('b', 'w')\nprint(type(open('a', 'rb', 0)))",
        "from pathlib import Path; [Path('a')][0].replace('b')",
        "'{0.__globals__}'.format(lambda: 1)",
        "'{0[:].__globals__}'.format({})",
        "'{0:{1.__doc__}}'.format(1, 2)",
        "str.format(input(), 1)",
        "@print\ndef f(): pass",
        "class A: pass",
        "match 1:\n    case object(__class__=c): pass",
        "raise SyntaxError('a', ('private', 1, 1, None))",
        "import ast; ast.parse('(', 'private')",
        "# coding: utf-7\nprint(1)",
        "#!/bin/python\r# coding=unicode_escape\rprint(1)",
        "print(",
        "-" * 20_000 + "1",
    ],
    ids=lambda code: code[:50],
)
def test_escapes_are_opaque(code):
    assert "opaque" in dict(effects(code))


def test_warnings_about_the_script_stay_quiet(recwarn):
    assert effects(r"print('\d')") == []
    assert not recwarn


def test_no_allowed_name_leads_to_a_module_or_a_frame():
    values = [getattr(builtins, name, None) for name in BUILTINS]
    for module, members in MEMBERS.items():
        if importlib.util.find_spec(module):
            values += [getattr(importlib.import_module(module), member) for member in members.split()]
    for _ in range(3):
        assert not [value for value in values if isinstance(value, types.ModuleType | types.FrameType)]
        values = [getattr(value, name) for value in values for name in ATTRIBUTES.intersection(dir(value))]
