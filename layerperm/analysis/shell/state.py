"""What is known of the shell between two commands. A state is never changed, only replaced."""

from __future__ import annotations

from layerperm.analysis.values import NUMBER, PATH, TEXT, WORD, Unknown, unknown
from layerperm.limits import VARIABLES, LimitExceeded
from layerperm.model import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from layerperm.analysis.shell.syntax import Node

    #: A word, or the elements of an array. The positional parameters are the array "@".
    Value = str | list[str]
    #: The states after success and after failure; None where that cannot happen.
    Outcome = tuple["State | None", "State | None"]

UNKNOWN_FOLDER = (Target("", ""),)
_MOST_FOLDERS = 8


class State:
    """The folders that the shell may be in, its variables and its functions.

    A variable that is absent comes from the environment. Keys with a space in them are notes.
    """

    __slots__ = ("cwds", "variables", "functions", "remote")

    def __init__(
        self,
        cwds: Sequence[Target],
        variables: dict[str, Value],
        functions: dict[str, tuple[Node | None, ...]],
        remote: bool = False,
    ) -> None:
        self.cwds = cwds
        self.variables = variables
        #: Each body that a name may have; None where it may be no function at all.
        self.functions = functions
        self.remote = remote

    def setting(self, name: str, value: Value) -> State:
        if len(self.variables) > VARIABLES:
            raise LimitExceeded(f"it sets more than {VARIABLES:,} variables")
        return State(self.cwds, {**self.variables, name: value}, self.functions, self.remote)

    def without(self, name: str) -> State:
        variables = {key: value for key, value in self.variables.items() if key != name}
        return State(self.cwds, variables, self.functions, self.remote)

    def defining(self, name: str, bodies: tuple[Node | None, ...]) -> State:
        if len(self.functions) > VARIABLES:
            raise LimitExceeded(f"it defines more than {VARIABLES:,} functions")
        return State(self.cwds, self.variables, {**self.functions, name: bodies}, self.remote)

    def moved(self, cwds: Sequence[Target]) -> State:
        return State(cwds, self.variables, self.functions, self.remote)

    def noting(self, key: str, value: str) -> State:
        return self.setting(f"note {key}", value)

    def note(self, key: str) -> str | None:
        value = self.variables.get(f"note {key}")
        return None if isinstance(value, list) else value

    def for_child(self) -> State:
        """What a new shell inherits: exported variables, and perhaps the functions."""
        variables = self.variables
        inherited = {
            name: value
            if f"note export {name}" in variables or " " in name or name == "HOME"
            else _widen(value, None, name)
            for name, value in variables.items()
            if name not in ("@", "0", "IFS")
        }
        functions = {name: (*bodies, None) for name, bodies in self.functions.items()}
        return State(self.cwds, inherited, functions, self.remote)

    def elsewhere(self) -> State:
        """A shell on another machine or in a container."""
        return State(UNKNOWN_FOLDER, {}, {}, remote=True)

    def forgetting(self, names: Iterable[str], earlier: State) -> State:
        """This state, where the names may have got back the values that they had earlier."""
        state = self
        for name in names:
            if name in state.variables:
                state = state.setting(name, _widen(state.variables[name], earlier.variables.get(name), name))
        return state


def merge(one: State | None, other: State | None) -> State | None:
    """What holds in both. It is `one` itself if `other` adds nothing, which is how loops end."""
    if one is other or other is None:
        return one
    if one is None:
        return other
    cwds, variables, functions = one.cwds, one.variables, one.functions
    if other.cwds is not cwds and cwds is not UNKNOWN_FOLDER:
        known = {(folder.path, folder.real) for folder in cwds}
        if added := [folder for folder in other.cwds if (folder.path, folder.real) not in known]:
            cwds = [*cwds, *added] if len(known) + len(added) <= _MOST_FOLDERS else UNKNOWN_FOLDER
    if other.variables is not variables:
        widened = {}
        for name in variables.keys() | other.variables.keys():
            mine, theirs = variables.get(name), other.variables.get(name)
            if mine is not theirs and (value := _widen(mine, theirs, name)) is not mine:
                widened[name] = value
        variables = variables | widened if widened else variables
    if other.functions is not functions:
        for name in functions.keys() | other.functions.keys():
            bodies = functions.get(name, (None,))
            if more := tuple(body for body in other.functions.get(name, (None,)) if body not in bodies):
                functions = functions | {name: bodies + more}
    if cwds is one.cwds and variables is one.variables and functions is one.functions:
        return one
    return State(cwds, variables, functions, one.remote)


def _shape(value: Value | None) -> str:
    if isinstance(value, Unknown):
        return value.shape
    if not isinstance(value, str):
        return TEXT
    return NUMBER if value.isdigit() or not value else WORD if value.isalnum() else TEXT


def _widen(mine: Value | None, theirs: Value | None, name: str) -> Value:
    """A value that stands for either; `mine` itself if it already does."""
    if isinstance(mine, list) and isinstance(theirs, list) and len(mine) == len(theirs):
        if all(_widen(one, other, name) is one for one, other in zip(mine, theirs, strict=True)):
            return mine
    elif type(mine) is str and type(theirs) is str and mine == theirs:
        return mine
    both = [word for value in (mine, theirs) for word in (value if isinstance(value, list) else [value])]
    unknowns = [word for word in both if isinstance(word, Unknown)]
    shapes = {_shape(mine), _shape(theirs)}
    shape = NUMBER if shapes == {NUMBER} else WORD if shapes <= {NUMBER, WORD} else TEXT
    secret = next((word.secret for word in unknowns if word.secret), "")
    if isinstance(mine, Unknown) and mine.secret == secret:
        if mine.shape == shape and mine.outline == "\0":
            return mine
        if shapes == {PATH} and isinstance(theirs, Unknown) and mine.places is theirs.places:
            return mine
    sources = list(dict.fromkeys(source for word in unknowns for source in word.sources))
    return unknown(f"${name}", shape, secret=secret, sources=sources)
