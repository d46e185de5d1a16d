"""What inline Python does. A script that only parses its input and prints has no effects but its imports.

Values are not followed. Instead whatever has power (a module, `open`, a `Path`, a class from `type`) must
be used on the spot, in a form that can be judged there; every other name comes from `python_names`.
"""

from __future__ import annotations

import ast
import builtins
import re
import warnings

from layerperm.analysis.languages import Effect
from layerperm.analysis.languages.python_names import ATTRIBUTES, BUILTINS, MEMBERS

_MOST_CHARS = 100_000  # Python's own parser is not linear on every input
_MOST_VALUES = 32  # of a loop over literals
_SOURCE_NAME = "<inline script>"
_PLAIN_NODES = frozenset(
    """Module Expr Assign AugAssign AnnAssign NamedExpr Delete Pass Break Continue Return Raise Assert If For
    While With withitem Try ExceptHandler Global Nonlocal FunctionDef Lambda arguments arg keyword Call BoolOp
    BinOp UnaryOp IfExp Compare Dict Set List Tuple ListComp SetComp DictComp GeneratorExp comprehension Yield
    YieldFrom JoinedStr FormattedValue Constant Subscript Slice Starred alias Match match_case MatchValue
    MatchSingleton MatchSequence MatchMapping MatchStar MatchAs MatchOr""".split()  # noqa: SIM905
)
_OPERATORS = (ast.expr_context, ast.operator, ast.boolop, ast.unaryop, ast.cmpop)
_FILE_FUNCTIONS = {
    **dict.fromkeys(("os.listdir", "os.path.exists", "os.path.isfile", "os.path.isdir"), "list"),
    "os.path.getsize": "list",
    **dict.fromkeys(("os.remove", "os.unlink", "os.rmdir", "os.removedirs", "shutil.rmtree"), "delete"),
    **dict.fromkeys(("os.mkdir", "os.makedirs", "os.truncate", "os.chmod"), "write"),
    **dict.fromkeys(("os.rename", "os.replace", "shutil.move"), "delete write"),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree"), "read write"),
}
_PATH_METHODS = {
    **dict.fromkeys(("read_text", "read_bytes"), "read"),
    **dict.fromkeys(("exists", "is_file", "is_dir"), "list"),
    **dict.fromkeys(("write_text", "write_bytes", "touch", "mkdir", "chmod"), "write"),
    **dict.fromkeys(("unlink", "rmdir", "rename", "replace"), "delete"),
}
_JUDGED_IN_PLACE = {"io.open", "os.environ", "os.getenv", "pathlib.Path", "ast.parse", *_FILE_FUNCTIONS}


def effects(code: str) -> list[Effect]:
    """The effects of a script given with `-c` or on standard input."""
    if len(code) > _MOST_CHARS:
        return [("opaque", f"is a script of more than {_MOST_CHARS:,} characters")]
    # Keeps the parser's warnings about the script off our stderr; `catch_warnings` is not thread-safe.
    warnings.filterwarnings("ignore", module=_SOURCE_NAME)
    code = code.removeprefix("\ufeff")
    try:
        tree = ast.parse(code, _SOURCE_NAME)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [("opaque", "is Python that cannot be read")]
    script = _Script(tree)
    if _declares_an_encoding(code):
        script.doubt("declares an encoding")
    script.judge()
    return list(script.found)


def _declares_an_encoding(code: str) -> bool:
    return "coding" in code and any(
        line.lstrip().startswith("#") and re.search(r"coding[:=](?![ \t]*+(?i:utf-?8)(?![-\w.]))", line)
        for line in re.split(r"\r\n?|\n", code, maxsplit=2)[:2]
    )


def _is_builtin(name: str) -> bool:
    # `help` comes from the site module, which this process may have started without.
    return (
        name in BUILTINS
        or name == "help"
        or name.startswith("__")
        or (name != "_" and name in vars(builtins))
    )


def _is_harmless_member(dotted: str) -> bool:
    module, _, member = dotted.rpartition(".")
    return member in MEMBERS.get(module, "").split()


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _argument(call: ast.Call, position: int, *names: str) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg in names), None)


class _Script:
    """A parsed script. Scopes are ignored: a name counts as known only if the whole script binds it once."""

    def __init__(self, tree: ast.Module) -> None:
        self.found: dict[Effect, None] = {}
        self.is_opaque = False
        self.nodes: list[ast.AST] = [tree]
        self.parents: dict[ast.AST, ast.AST] = {}
        self.bindings: dict[str, list[ast.AST]] = {}
        self.uses: dict[str, list[ast.Name]] = {}
        self.imported: dict[str, str] = {}
        self.judged: set[ast.AST] = set()  # attributes that were judged with what they belong to
        for node in self.nodes:
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, _OPERATORS):
                    self.parents[child] = node
                    self.nodes.append(child)
            self._note(node)

    def doubt(self, why: str) -> None:
        if not self.is_opaque:
            self.is_opaque = True
            self.found["opaque", why] = None

    def judge(self) -> None:
        for name in self.bindings:
            if name in self.imported or name.startswith("__"):
                self.doubt(f"rebinds {name}")
        for name, uses in self.uses.items():
            for use in uses:
                self._name(name, use)
        for node in self.nodes:
            if isinstance(node, ast.Attribute):
                self._attribute(node)
            elif isinstance(node, ast.FunctionDef) and node.decorator_list:
                self.doubt("uses a decorator")
            elif not isinstance(node, ast.Name | ast.Import | ast.ImportFrom):
                kind = type(node).__name__
                if kind not in _PLAIN_NODES:
                    self.doubt(f"uses Python's {kind}")

    def _note(self, node: ast.AST) -> None:
        bound = None
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                self.uses.setdefault(node.id, []).append(node)
            else:
                bound = node.id
        elif isinstance(node, ast.arg):
            bound = node.arg
        elif isinstance(node, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            bound = node.name
        elif isinstance(node, ast.MatchMapping):
            bound = node.rest
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                self._import(alias.name, alias.asname or top, alias.name if alias.asname else top)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            for alias in node.names:
                self._import(module, alias.asname or alias.name, f"{module}.{alias.name}")
        if bound:
            self.bindings.setdefault(bound, []).append(node)

    def _import(self, module: str, name: str, dotted: str) -> None:
        if top := module.partition(".")[0]:
            self.found["import", top] = None
        if module not in MEMBERS:
            self.doubt(f"imports {module}")
        elif not (dotted in MEMBERS or dotted in _JUDGED_IN_PLACE or _is_harmless_member(dotted)):
            self.doubt(f"imports {dotted}")
        # If the import does not run, a builtin of that name is used in its place.
        if self.imported.setdefault(name, dotted) != dotted or _is_builtin(name):
            self.doubt(f"rebinds {name}")

    def _name(self, name: str, node: ast.Name) -> None:
        if name in self.imported:
            self._member(self.imported[name], node)
        elif name == "open":
            self._member("io.open", node)
        elif name == "type":
            call = self._call_of(node)
            if call and len(call.args) != 1:
                self.doubt("makes a class")
            elif call and isinstance(call.args[0], ast.Constant):
                return
            elif not self._is_only_shown(call or node):  # the class of a file could open any other
                self.doubt("keeps the result of type()")
        elif name == "SyntaxError" and isinstance(self.parents[node], ast.ExceptHandler):
            return
        elif name not in BUILTINS and (_is_builtin(name) or name not in self.bindings):
            self.doubt(f"uses {name}")

    def _attribute(self, node: ast.Attribute) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.doubt(f"sets .{node.attr}")
        elif node.attr == "format":
            # A field such as {0.__globals__} reads attributes.
            template = _text(node.value)
            if template is None or re.search(r"\{[^{}:.\[]*+[.\[]", template):
                self.doubt("formats with a template that can read attributes")
        elif node.attr not in ATTRIBUTES and node not in self.judged:
            self.doubt(f"uses .{node.attr}")

    def _member(self, dotted: str, node: ast.AST) -> None:
        """Judges one use of an imported name."""
        while dotted in MEMBERS or dotted in ("shutil", "subprocess"):
            parent = self.parents[node]
            if not isinstance(parent, ast.Attribute):
                self.doubt(f"passes the module {dotted} around")
                return
            dotted, node = f"{dotted}.{parent.attr}", parent
            self.judged.add(node)
        if _is_harmless_member(dotted):
            return
        call = self._call_of(node)
        if dotted == "os.environ":
            self._environment(node)
        elif call is None:
            self.doubt(f"uses {dotted}")
        elif dotted == "io.open":
            self._open(call, self._values(_argument(call, 0, "file")), _argument(call, 1, "mode"))
        elif dotted == "pathlib.Path":
            self._path(call)
        elif dotted == "os.getenv":
            self._variable(_argument(call, 0, "key"))
        elif dotted in _FILE_FUNCTIONS:
            for position, role in enumerate(_FILE_FUNCTIONS[dotted].split()):
                self._files(role, self._values(_argument(call, position, "dst" if position else "path")))
        elif dotted in ("os.system", "os.popen") or dotted.startswith("subprocess."):
            self._command(_argument(call, 0, "args", "command", "cmd"))
        # Given a file name, `ast.parse` shows a line of that file with a syntax error.
        elif dotted != "ast.parse" or len(call.args) != 1 or call.keywords:
            self.doubt(f"uses {dotted}")

    def _call_of(self, node: ast.AST) -> ast.Call | None:
        """The call of this very node, if its arguments are written out."""
        call = self.parents[node]
        if not isinstance(call, ast.Call) or call.func is not node:
            return None
        unpacks = any(isinstance(argument, ast.Starred) for argument in call.args)
        return None if unpacks or any(keyword.arg is None for keyword in call.keywords) else call

    def _is_only_shown(self, node: ast.AST) -> bool:
        """Whether the value is printed, compared or tested, and so goes no further."""
        parent = self.parents[node]
        if isinstance(parent, ast.Attribute):
            return parent.attr == "__name__"
        if isinstance(parent, ast.Call):
            name = parent.func.id if isinstance(parent.func, ast.Name) else ""
            return name in ("print", "str", "repr", "isinstance") and name not in self.bindings
        return isinstance(parent, ast.FormattedValue | ast.Compare)

    def _values(self, node: ast.AST | None) -> list[str]:
        """Every text that the expression can be; none if that is not known."""
        if isinstance(node, ast.Name) and len(bindings := self.bindings.get(node.id, [])) == 1:
            binder = self.parents[bindings[0]]
            if isinstance(binder, ast.Assign):
                node = binder.value
            elif isinstance(binder, ast.For | ast.comprehension):
                items = binder.iter.elts if isinstance(binder.iter, ast.List | ast.Tuple) else []
                texts = [text for item in items[:_MOST_VALUES] if (text := _text(item)) is not None]
                return texts if len(texts) == len(items) else []
        # `expanduser` makes the script opaque; its path is still named, so that a deny can reach it.
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "expanduser" and node.args:
            node = node.args[0]
        text = _text(node)
        return [] if text is None else [text]

    def _files(self, role: str, paths: list[str]) -> None:
        self.found.update(dict.fromkeys((role, path) for path in paths))
        if not paths:
            self.doubt(f"{role}s a path that it builds")
        elif role in ("write", "delete"):  # what it writes, a later import could run
            self.doubt("is a script that changes files")

    def _open(self, call: ast.Call, paths: list[str], mode: ast.expr | None) -> None:
        letters = "r" if mode is None else _text(mode)
        if letters is None or "r" in letters:
            first = _argument(call, 0)
            if paths or not (isinstance(first, ast.Constant) and first.value == 0):  # 0 is standard input
                self._files("read", paths)
        if letters is None or not set(letters) <= set("rbt"):
            self._files("write", paths)
        if len(call.args) > 4 or any(keyword.arg == "opener" for keyword in call.keywords):
            self.doubt("opens a file in a way of its own")

    def _path(self, call: ast.Call) -> None:
        paths = self._values(call.args[0]) if len(call.args) == 1 else []
        uses: list[ast.expr] = [call]
        parent = self.parents[call]
        if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
            target = parent.targets[0]
            if isinstance(target, ast.Name) and len(self.bindings[target.id]) == 1:
                uses = [*self.uses.get(target.id, ())]
        for use in uses:
            method = self.parents[use]
            method_call = self._call_of(method) if isinstance(method, ast.Attribute) else None
            if isinstance(method, ast.Attribute) and method_call:
                self.judged.add(method)
                if method.attr == "open":
                    self._open(method_call, paths, _argument(method_call, 0, "mode"))
                elif method.attr in _PATH_METHODS:
                    self._files(_PATH_METHODS[method.attr], paths)
                else:
                    self.doubt(f"uses Path.{method.attr}")
            elif not self._is_only_shown(use):
                self.doubt("passes a Path around")

    def _environment(self, node: ast.AST) -> None:
        parent = self.parents[node]
        if isinstance(parent, ast.Subscript) and parent.value is node:
            if isinstance(parent.ctx, ast.Load):
                self._variable(parent.slice)
            else:
                self.doubt("changes its environment")
        elif isinstance(parent, ast.Attribute) and parent.attr == "get" and (call := self._call_of(parent)):
            self._variable(_argument(call, 0, "key"))
        elif not isinstance(parent, ast.Compare):
            self._variable(None)
            self.doubt("passes its environment around")

    def _variable(self, name: ast.AST | None) -> None:
        self.found.update(dict.fromkeys(("variable", text) for text in self._values(name) or ["*"]))

    def _command(self, command: ast.AST | None) -> None:
        self.doubt("runs a command")
        if isinstance(command, ast.List | ast.Tuple):
            import shlex

            # An unknown word becomes an unknown variable, so that the rest can still be judged.
            words = [_text(word) for word in command.elts]
            codes = [" ".join('"$argument"' if word is None else shlex.quote(word) for word in words)]
        else:
            codes = self._values(command)
        self.found.update(dict.fromkeys(("shell", code) for code in codes))
