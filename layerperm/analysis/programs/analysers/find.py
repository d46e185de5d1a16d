"""`find`: which files its expression selects, and what it does with them."""

from __future__ import annotations

from layerperm import limits
from layerperm.analysis.programs import paths
from layerperm.analysis.programs.analysers.launchers import replaced
from layerperm.analysis.shell.state import UNKNOWN_FOLDER
from layerperm.analysis.values import PATH, Unknown, unknown
from layerperm.analysis.walk import Reach
from layerperm.limits import LimitExceeded
from layerperm.wildcard import glob_fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from layerperm.analysis.programs.invocation import Invocation

    #: (operator or primary, its operands or arguments)
    Node = tuple[str, list[Any]]

_ALONE = frozenset(
    """-print -print0 -ls -prune -quit -delete -empty -true -false -readable -writable -executable -nouser
    -nogroup -depth -d -xdev -mount -noleaf -daystart -follow -ignore_readdir_race""".split()  # noqa: SIM905
)
_WITH_VALUE = frozenset(
    """-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype
    -maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -fstype -used -printf
    -atime -ctime -mtime -Btime -amin -cmin -mmin -Bmin -anewer -cnewer -flags""".split()  # noqa: SIM905
)
_WRITERS = {"-fprint": 1, "-fprint0": 1, "-fls": 1, "-fprintf": 2}
_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_ACTIONS = {"-print", "-print0", "-ls", "-printf", "-delete", *_WRITERS, *_RUNNERS}
_LEADING = ("-H", "-L", "-P", "-E", "-X", "-x", "-s", "-O1", "-O2", "-O3")


def find(use: Invocation) -> None:
    words = list(use.words[1:])
    use.operands, use.roles, use.loose, use.unsure = [], [], False, False
    follows = False
    while words and words[0] in _LEADING:
        follows = words.pop(0) == "-L" or follows
    roots = []
    while words and not words[0].startswith("-") and words[0] not in ("(", "!"):
        roots.append(words.pop(0))
    if any(isinstance(root, Unknown) and root.may_be_option for root in roots):
        use.flag("unknown-option")
    expression = _Expression(words, use)
    expression.follows = follows or "-follow" in words
    roots = roots or ["."]

    def names(action: Node | None) -> Unknown:
        places = []
        for root in roots:
            if not isinstance(root, Unknown):
                places.append((root, expression.reach(root, action)))
            elif root.shape == PATH:
                places += [(folder, Reach()) for folder, _ in root.places]
            else:
                return unknown("{}", "word", sources=[use], may_be_empty=False)
        return unknown("{}", PATH, places=places, may_be_empty=False)

    paths.record(use, "list", names(None), ())
    for action in expression.actions:
        _act(use, action, names(action))
    if all(name in ("-print", "-print0") for name, _ in expression.actions):
        use.printed = names(None).but("?", sources=[use], may_be_empty=True) if not use.noisy else None


def _act(use: Invocation, action: Node, found: Unknown) -> None:
    name, arguments = action
    if name == "-delete":
        use.flag("delete")
        use.flag("delete-tree", "deletes all that it finds", "List the files first, then delete those.")
        paths.record(use, "delete", found, ())
    elif name in _WRITERS and arguments:
        use.apply("write", arguments[0])
    elif name in _RUNNERS:
        state = use.state.moved(UNKNOWN_FOLDER) if name.endswith("dir") else use.state
        words = [replaced(word, "{}", found) for word in arguments]
        only_found = all(word.startswith("-") or word == "{}" for word in arguments[1:])
        use.run(words, state=use.state if only_found else state)


class _Expression:
    """A parsed expression, which can tell whether a file may get as far as an action."""

    follows = False

    def __init__(self, words: list[str], use: Invocation) -> None:
        self.words = words[::-1]
        self.use = use
        self.actions: list[Node] = []
        self.depth_limit = limits.PATH_CHARS
        self.depth_first = "-depth" in words or "-delete" in words or "-d" in words
        self.root = self._either(0)
        while self.words:  # a stray `)`: find refuses it, but nothing after it may go unseen
            self.words.pop()
            self.root = (",", [self.root, self._either(0)])

    def _either(self, depth: int) -> Node:
        if depth > limits.NESTING:
            raise LimitExceeded(f"a find expression nests more than {limits.NESTING} deep")
        lists: list[list[list[Node]]] = [[[]]]
        while self.words and self.words[-1] != ")":
            word = self.words.pop()
            if word == ",":
                lists.append([[]])
            elif word in ("-o", "-or"):
                lists[-1].append([])
            elif word not in ("-a", "-and"):
                lists[-1][-1].append(self._term(word, depth))
        return (",", [("-o", [("-a", terms) for terms in choices]) for choices in lists])

    def _term(self, word: str, depth: int) -> Node:
        negated = False
        while word in ("!", "-not") and self.words:
            negated, word = not negated, self.words.pop()
        if word == "(":
            node = self._either(depth + 1)
            del self.words[-1:]
        else:
            node = (word, self._arguments(word))
            if word in _ACTIONS:
                self.actions.append(node)
        return ("!", [node]) if negated else node

    def _arguments(self, word: str) -> list[str]:
        words = self.words
        arguments: list[str] = []
        if word in _RUNNERS:
            while words and words[-1] != ";" and (words[-1] != "+" or arguments[-1:] != ["{}"]):
                arguments.append(words.pop())
            del words[-1:]
        elif word in _WITH_VALUE or word in _WRITERS or word.startswith("-newer"):
            arguments = [words.pop() for _ in range(min(_WRITERS.get(word, 1), len(words)))]
            if word == "-maxdepth" and arguments and arguments[0].isdecimal():
                self.depth_limit = int(arguments[0][:9])
        elif type(word) is Unknown:
            self.use.flag("unknown-option")
        elif word not in _ALONE:
            self.use.opaque(f"has the expression {word}, which is not known")
        if any(isinstance(each, Unknown) and each.splits and each.may_be_option for each in arguments):
            self.use.flag("unknown-option")
        return arguments

    def reach(self, root: str, action: Node | None) -> Reach:
        """The files under a root that may reach the action; with None, any action or the end."""

        def test(relative: str, is_folder: bool) -> tuple[bool, bool]:
            seen: list[Node] = []
            pruned: list[bool] = []
            path = root.rstrip("/") + relative if relative else root
            result = self._evaluate(self.root, path, is_folder, True, seen, pruned)
            taken = any(each is action for each in seen) if action else bool(seen)
            if not self.actions:
                taken = result is not False
            return taken, relative.count("/") < self.depth_limit and (self.depth_first or not pruned)

        # Names narrow it only if they would spare some ordinary file.
        narrowed = not all(test(f"/{name}", False)[0] for name in ("sample", "other.txt"))
        return Reach(
            follows=self.follows, test=test, narrowed=narrowed or self._tests_more_than_names(self.root)
        )

    def _tests_more_than_names(self, node: Node) -> bool:
        name, operands = node
        if name in (",", "-o", "-a", "!"):
            return any(self._tests_more_than_names(operand) for operand in operands)
        return name in ("-empty", "-size", "-regex", "-iregex") or name.endswith(("time", "min", "newer"))

    def _evaluate(
        self, node: Node, path: str, is_folder: bool, surely: bool, seen: list[Node], pruned: list[bool]
    ) -> bool | None:
        """True, False, or None where the answer depends on more than the name and the type."""
        name, operands = node
        if name in (",", "-o", "-a"):
            decisive = name == "-o"
            result: bool | None = not decisive
            for operand in operands:
                value = self._evaluate(operand, path, is_folder, surely, seen, pruned)
                if name == ",":
                    result = value
                elif value is decisive:
                    return decisive
                elif value is None:
                    result, surely = None, False
            return result
        if name == "!":
            value = self._evaluate(operands[0], path, is_folder, surely, seen, pruned)
            return None if value is None else not value
        if name in _ACTIONS:
            seen.append(node)
            return None if name in _RUNNERS else True
        if name == "-prune":
            pruned += [True] if surely else []
            return True
        if name in ("-maxdepth", "-mindepth"):
            return True
        if not operands or type(operands[0]) is Unknown or "\\" in operands[0] or "[:" in operands[0]:
            return None
        if name == "-type" and (operands[0] == "d" or (operands[0] == "f" and is_folder)):
            return bool(is_folder == (operands[0] == "d"))
        if name.replace("-i", "-") in ("-name", "-path", "-wholename"):
            text = path.rpartition("/")[2] if name in ("-name", "-iname") else path
            return (
                glob_fits(operands[0].lower(), text.lower())
                if name[1] == "i"
                else glob_fits(operands[0], text)
            )
        return None
