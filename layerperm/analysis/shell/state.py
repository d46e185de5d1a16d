"""What is known of the shell between two commands. A state is never changed, only replaced."""

from __future__ import annotations

from layerperm.analysis.values import NUMBER, PATH, TEXT, WORD, Unknown, made_from
from layerperm.limits import VARIABLES, LimitExceeded
from layerperm.model import HOLE, Target
from layerperm.secret_names import is_secret_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from layerperm.analysis.shell.syntax import Node

    #: A word, or the elements of an array. The positional parameters are the array "@".
    Value = str | list[str]
    #: The states after success and after failure; None where that cannot happen.
    Outcome = tuple["State | None", "State | None"]

UNKNOWN_FOLDER = (Target("", ""),)
MOST_FOLDERS = 8


class State:
    """The folders that the shell may be in, its variables and its functions.

    A variable that is absent comes from the environment; an unset one is an empty list. Keys with a space
    in them are notes. A note that holds on only some of the ways here is `Unknown`.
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
        variables = self.variables.copy()
        variables.pop(name, None)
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
            if " " in name
            or (isinstance(value, str) and (name == "HOME" or self.note(f"export {name}") == ""))
            else _widen(value, None, name)
            for name, value in variables.items()
            if name not in ("@", "0", "IFS", "PWD", "note folders")
        }
        functions = {name: (*bodies, None) for name, bodies in self.functions.items()}
        return State(self.cwds, inherited, functions, self.remote)

    def elsewhere(self) -> State:
        """A shell on another machine or in a container."""
        return State(UNKNOWN_FOLDER, {}, {}, remote=True)

    def forgetting(self, names: Iterable[str], earlier: State) -> State:
        """This state, where the names may have got back the values that they had earlier."""
        variables = self.variables
        widened = {
            name: _widen(variables[name], earlier.variables.get(name), name)
            for name in names
            if name in variables
        }
        return State(self.cwds, variables | widened, self.functions, self.remote)

    def restoring(self, name: str, earlier: State) -> State:
        value = earlier.variables.get(name)
        return self.without(name) if value is None else self.setting(name, value)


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
            cwds = [*cwds, *added] if len(known) + len(added) <= MOST_FOLDERS else UNKNOWN_FOLDER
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


def elements(value: Value | None) -> Sequence[str]:
    return value if isinstance(value, list) else () if value is None else (value,)


def is_array(value: Value | None) -> bool:
    return value.is_array if isinstance(value, Unknown) else isinstance(value, list) and bool(value)


def _shape(value: Value | None) -> str:
    if isinstance(value, Unknown):
        return value.shape if value.outline == HOLE else TEXT
    return NUMBER if isinstance(value, str) and (value.isdigit() or not value) else TEXT


def _widen(mine: Value | None, theirs: Value | None, name: str) -> Value:
    """A value that stands for either; `mine` itself if it already does."""
    if mine is theirs and mine is not None:
        return mine
    if isinstance(mine, list) and isinstance(theirs, list) and len(mine) == len(theirs):
        pairs = zip(mine, theirs, strict=True)
        if all(one is other or (type(one) is type(other) is str and one == other) for one, other in pairs):
            return mine
    elif type(mine) is str and type(theirs) is str and mine == theirs:
        return mine
    either = made_from(f"${name}", [*elements(mine), *elements(theirs)])
    either.may_be_empty = any(not isinstance(each, Unknown) or each.may_be_empty for each in (mine, theirs))
    either.is_array = is_array(mine) or is_array(theirs)
    if (mine is None or theirs is None) and name.isupper() and is_secret_variable(name):
        either.secret = either.secret or name  # it may still have the environment's value
    shapes = {_shape(mine), _shape(theirs)}
    if shapes <= {NUMBER, WORD}:
        either.shape = WORD if WORD in shapes else NUMBER
    elif shapes == {PATH} and mine.places is theirs.places:  # type: ignore[union-attr]
        either.shape, either.places = PATH, mine.places  # type: ignore[union-attr]
    return mine if isinstance(mine, Unknown) and _covers(mine, either) else either


def _covers(value: Unknown, other: Unknown) -> bool:
    # Each pass of a loop has sources of its own, so only the first ones count as news.
    return (
        (value.shape, value.outline) == (other.shape, HOLE)
        and value.may_be_empty >= other.may_be_empty
        and (value.secret, value.is_array) == (other.secret, other.is_array)
        and bool(value.sources) == bool(other.sources)
    )
