"""Words whose value cannot be known before the command runs."""

from __future__ import annotations

from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from layerperm.analysis.programs.invocation import Invocation
    from layerperm.analysis.walk import Reach

# What is still known about such a word.
TEXT = "text"  # nothing
WORD = "word"  # it is not an option: a revision, a date, a name
NUMBER = "number"
PATH = "path"  # it lies under one of its `places`
PIPE = "pipe"  # it is the name of a process substitution


class Unknown(str):
    """A word that is not known. As a string it is its source text; a known word is a plain `str`."""

    shape = TEXT
    #: Its known text, with `HOLE` for the rest.
    outline = HOLE
    #: Each hole in the outline is a word or a number.
    only_words = False
    #: It may turn out to be several words, or none.
    splits = False
    #: Each of those words fits the outline, as the matches of a glob do.
    alike = False
    may_be_empty = True
    #: As a variable's value: it may have more elements than one.
    is_array = False
    #: Folders as written, each with what is taken from it.
    places: Sequence[tuple[str, Reach]] = ()
    #: The commands whose output is in it, and a secret variable that is.
    sources: Sequence[Invocation] = ()
    secret = ""
    #: For a `PIPE`: its one source surely runs, and writes all that is in it.
    exact = False

    def but(self, text: str | None = None, **changes: object) -> Unknown:
        """A copy with other source text or attributes."""
        copy = Unknown(self if text is None else text)
        copy.__dict__ = self.__dict__ | changes
        return copy

    def vague(self) -> Unknown:
        """Any text made from this one, which keeps only where it came from."""
        return self.but(shape=TEXT, outline=HOLE, places=(), may_be_empty=True, only_words=False)

    @property
    def may_be_option(self) -> bool:
        return self.shape == TEXT and ((self.splits and not self.alike) or self.outline[0] in "-\0")

    def one_word(self, text: str | None = None) -> Unknown:
        """Any one of the words that this may split into."""
        keeps_form = self.alike or self.outline == HOLE or self.shape == PATH
        return (self if keeps_form else self.vague()).but(text, splits=False)


def unknown(text: str, shape: str = TEXT, **attributes: object) -> Unknown:
    value = Unknown(text)
    value.shape = shape
    value.__dict__.update(attributes)
    return value


def outline(word: str) -> str:
    return word.outline if isinstance(word, Unknown) else word


def after(word: str, length: int) -> str:
    """The word without its first `length` characters, which are known."""
    if isinstance(word, Unknown):
        rest = word.outline[length:]
        keeps_shape = word.shape != PATH and not rest.lstrip(HOLE).startswith("-")
        return word.but(word[length:], outline=rest, shape=word.shape if keeps_shape else TEXT)
    return word[length:]


def concatenate(pieces: Sequence[str]) -> str:
    """Join known and unknown pieces, keeping what is known of the whole."""
    unknowns = [piece for piece in pieces if isinstance(piece, Unknown)]
    if not unknowns:
        return "".join(pieces)
    pieces = [piece for piece in pieces if piece or isinstance(piece, Unknown)]
    if len(pieces) == 1:
        return unknowns[0]
    text = "".join(map(outline, pieces))
    whole = unknown(
        "".join(pieces),
        outline=text,
        splits=any(piece.splits for piece in unknowns),
        may_be_empty=not text.strip(HOLE),
        sources=list(dict.fromkeys(source for piece in unknowns for source in piece.sources)),
        secret=next((piece.secret for piece in unknowns if piece.secret), ""),
    )
    first = unknowns[0]
    whole.only_words = all(piece.shape in (WORD, NUMBER) or piece.only_words for piece in unknowns)
    if whole.only_words and not text.lstrip(HOLE).startswith("-"):
        whole.shape = WORD
    elif len(unknowns) == 1 and first.shape == PATH and ".." not in text and not first.may_be_empty:
        from layerperm.analysis.walk import Reach

        # `$dir/file` stays under the folder, but the names that narrowed it no longer hold.
        rest = text.removeprefix(first.outline)
        if pieces[0] is first and rest.startswith("/"):
            name = rest.rstrip("/").rpartition("/")[2]
            reach = Reach(includes=[name] if name and "[" not in name else [])
            whole.shape, whole.places = PATH, [(folder, reach) for folder, _ in first.places]
    return whole


def made_from(text: str, words: Sequence[str], **attributes: object) -> Unknown:
    """Any text at all, which keeps where the words came from."""
    unknowns = [word for word in words if isinstance(word, Unknown)]
    sources = list(dict.fromkeys(source for word in unknowns for source in word.sources))
    secret = next((word.secret for word in unknowns if word.secret), "")
    return unknown(text, TEXT, sources=sources, secret=secret, **attributes)


def join_words(words: Sequence[str], separator: str = " ") -> str:
    return concatenate([piece for word in words for piece in (separator, word)][1:])
