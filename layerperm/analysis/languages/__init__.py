"""Analysers for the small languages that programs take as an argument.

Each module has one public function, `effects(code)`. It returns what the code does as
`(role, value)` pairs, in the roles of the program facts:

    ("read", path)  ("list", path)  ("write", path)  ("delete", path)  ("url", address)
    ("shell", code)      runs this shell code, on input that is not known
    ("variable", name)   may print this environment variable; "*" stands for all of them
    ("finding", name)    a finding from `layerperm.analysis.findings`
    ("changes", what)    changes something that is not a known file, such as "changes rows"
    ("opaque", why)      cannot be seen into, such as "runs a command that it builds"
    ("import", module)   imports this top-level Python module. The working folder comes first on
                         `sys.path`, so a local file named like it, or like any standard module (they
                         import each other), would run in its place; the caller must rule that out

No pairs means that the code only reads its input and prints. Nothing here raises on bad code.
Where versions of a program read the same text differently, the pairs are the union of the readings.
"""

Effect = tuple[str, str]


class Unreadable(Exception):
    """Ends one reading of the code; `effects` turns it into an opaque pair."""
