"""Says what is wrong with a policy file, and how to mend it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from layerperm.policy.compiler.lines import Key

_SHAPES = {
    "string_type": "a string in quotes",
    "bool_type": "true or false, without quotes",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question, or else all of them."""
    known = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word.strip().lower(), known, 1)
    return f"did you mean `{known[near[0]]}`?" if near else f"use one of {', '.join(known.values())}"


def of_syntax(error: Exception, text: str) -> tuple[int, str]:
    said = re.sub(r" \(at [^()]*\)$", "", str(error))
    found = re.search(r"at line (\d+)", str(error))
    line = int(found[1]) if found else text.rstrip().count("\n") + 1
    written = text.split("\n")[line - 1]
    cure = "check the quotes, commas and brackets up to here"
    if re.search("[\u2018\u2019\u201c\u201d]", written):
        cure = "replace the curly quotes with straight ones"
    elif odd := re.search("[\u00a0\u200b\ufeff\u3000\r]", written.removesuffix("\r")):
        cure = f"remove the invisible character U+{ord(odd[0]):04X}"
    elif "\\" in said or "hex value" in said:
        cure = "put text that has a backslash in 'single quotes'"
    elif "overwrite" in said or "twice" in said:
        cure = "give each key once, and start each rule with [[rule]]"
    elif text.lstrip().startswith("{"):
        cure = "it looks like JSON, which belongs in .claude/settings.json"
    return line, f"this is not valid TOML ({said}); {cure}"


def of_validation(error: ValidationError, model: type[BaseModel]) -> Iterator[tuple[Key, str]]:
    mistakes = error.errors(include_url=False)
    # A misspelt key explains a missing one.
    mistakes.sort(key=lambda mistake: mistake["type"] != "extra_forbidden")
    for mistake in mistakes[:20]:
        key = tuple(mistake["loc"])
        yield key, _message(mistake["type"], key, mistake["input"], mistake["msg"], model)


def _message(kind: str, key: Key, given: Any, said: str, model: type[BaseModel]) -> str:
    name = next((step for step in reversed(key) if isinstance(step, str)), "the policy")
    if kind == "extra_forbidden":
        fields = _table_at(key[:-1], model).model_fields
        if len(key) > 1 and name in model.model_fields:
            return f"`{name}` is not a key of this table; move it above the first [table]"
        return f"`{name}` is not a key here; {did_you_mean(name, fields)}"
    if key == ("version",):
        if isinstance(given, int) and given > 1:
            return f"format version {given} is too new for this layerperm; upgrade layerperm"
        return "`version` is missing or wrong; start the file with `version = 1`"
    if kind == "missing":
        return f"`{name}` is missing; add it" + ', such as effect = "deny"' * (name == "effect")
    if kind == "literal_error":
        choices = re.findall(r"'(.+?)'", said)
        return f"`{name}` cannot be {given!r:.80}; {did_you_mean(str(given), choices)}"
    if kind == "too_short":
        return f"`{name}` is empty; give it a value or remove it"
    if key[-1:] in (("rule",), ("test",)):
        return f"`{name}` is a list of tables; start each with [[{name}]]"
    if kind in _SHAPES:
        return f"`{name}` must be {_SHAPES[kind]}, not {given!r:.80}"
    return f"`{name}`: {said.removeprefix('Value error, ')}"


def _table_at(key: Key, model: type[BaseModel]) -> type[BaseModel]:
    for step in key:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
    return model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
