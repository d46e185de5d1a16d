"""Analysers for the small languages that programs take as an argument.

Each module has one public function, `effects(code)`. It returns what the code does as
`(role, value)` pairs, in the roles of the program facts:

    ("read", path)  ("list", path)  ("write", path)  ("delete", path)  ("url", address)
    ("shell", code)      runs this shell code
    ("variable", name)   may print this environment variable; "*" stands for all of them
    ("finding", name)    a finding from `layerperm.analysis.findings`
    ("changes", what)    changes something that is not a known file, such as "changes rows"
    ("opaque", why)      cannot be seen into, such as "runs a command that it builds"

No pairs means that the code only reads its input and prints. Nothing here raises on bad code.
"""
