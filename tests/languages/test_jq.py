import pytest

from layerperm.analysis.languages.jq import effects


@pytest.mark.parametrize(
    "program",
    [
        ".a | keys",
        ".env, .a.env.PATH, .imports, .payload",
        "{env: .env, system: 1}",
        ".[] | {name, env, include}",
        '"env $ENV load(x) import" # env',
        r'"\(.env) env \(.a // "env")"',
        ". as $env | $env.a",
        "def payload: .a; payload",
    ],
)
def test_harmless(program):
    assert effects(program) == []


@pytest.mark.parametrize(
    ("program", "name"),
    [
        ("env", "*"),
        ("$ENV | keys", "*"),
        ("$ ENV", "*"),
        ("{$ENV}", "*"),
        ("{a: env}", "*"),
        ("{a: if . then 1, env, 2 else 3 end}", "*"),
        ("[1, env, 2]", "*"),
        ("env[.name]", "*"),
        ("envsubst", "*"),
        ("{envsubst: 1}", "*"),
        ("env.TOKEN", "TOKEN"),
        ('$ENV["TOKEN"]', "TOKEN"),
        ('env."TOKEN"', "TOKEN"),
        (r'"a \("b \(env.TOKEN)")"', "TOKEN"),
        (".a = strenv(TOKEN)", "TOKEN"),
        (".a =cenv(TOKEN)", "TOKEN"),
    ],
)
def test_variables(program, name):
    assert effects(program) == [("variable", name)]


@pytest.mark.parametrize("function", ["load", "load_str", "strload", "load_base64", "lengthorload"])
def test_yq_reads_a_file(function):
    assert effects(f'{function}("a.yml")') == [("read", "a.yml")]


@pytest.mark.parametrize(
    "program",
    [
        'import "a" as a; .',
        'include "a"; .',
        "load(.path)",
        r'load("a\(.b)")',
        "eval(.code)",
        'system("date")',
        '1 # \\\n"\n, env # "',
        '.a"|load_str(.b)|.c"',
        '"env',
        "(.env]",
    ],
)
def test_opaque(program):
    assert "opaque" in dict(effects(program))
