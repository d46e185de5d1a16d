import importlib
import random

import pytest

from layerperm.analysis.findings import CATALOGUE

ROLES = {
    "read",
    "list",
    "write",
    "delete",
    "url",
    "shell",
    "variable",
    "finding",
    "changes",
    "opaque",
    "import",
}
PIECES = [
    *"\\\"'`/[](){}<>|;:,.#$@=!*-+ \n\r\t\0\ud800é1aesyw",
    *[
        "print",
        "getline",
        "system",
        "ARGV",
        "ENVIRON",
        "env",
        "load",
        "\\(",
        "select ",
        "pragma ",
        "explain ",
    ],
    *[
        "with ",
        " as ",
        "from ",
        "copy ",
        "\\copy ",
        "--",
        "/*",
        "*/",
        ".once ",
        "open(",
        "import os;",
        "type",
    ],
]


@pytest.mark.parametrize("language", ["sed", "awk", "jq", "sql", "python"])
def test_any_text_gives_well_formed_pairs(language):
    effects = importlib.import_module(f"layerperm.analysis.languages.{language}").effects
    generator = random.Random(language)
    for _ in range(3000):
        code = "".join(generator.choices(PIECES, k=generator.randint(0, 9)))
        for role, value in effects(code):
            assert role in ROLES, code
            assert value in CATALOGUE if role == "finding" else isinstance(value, str), code
