import random

import pytest

from layerperm.analysis.shell import syntax
from layerperm.analysis.shell.parser import parse
from layerperm.limits import COMMAND_CHARS, NESTING, LimitExceeded


def walk(item):
    if isinstance(item, list | tuple):
        for element in item:
            yield from walk(element)
    elif item is not None and not isinstance(item, str | int):
        yield item
        for slot in item.__slots__:
            yield from walk(getattr(item, slot))


def find(text, kind):
    return [node for node in walk(parse(text)) if isinstance(node, kind)]


def programs(text):
    return sorted(node.words[0] for node in find(text, syntax.Simple) if node.words)


def show(item):
    """A short form of a tree: fields that are empty or only say where it stood are left out."""
    if isinstance(item, syntax.Bare):
        return f"<{item}>"
    if isinstance(item, list | tuple):
        return "[" + " ".join(map(show, item)) + "]"
    if isinstance(item, str):
        return item or "''"
    if isinstance(item, syntax.Expandable):
        return "+".join(map(show, item.parts))
    if isinstance(item, syntax.Simple) and not (item.assignments or item.redirects or item.arrays):
        return "(" + " ".join(map(show, item.words)) + ")"
    fields = [
        slot if value is True else show(value)
        for slot in item.__slots__
        if slot not in ("source", "start", "end", "literal") and (value := getattr(item, slot))
    ]
    return f"{type(item).__name__}({' '.join(fields)})"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((word, word) for word in ["{}", "[", "]", "HEAD~2", "@{u}", "stash@{0}", "a=b", "a#b", "$", "é"]),
        *((word, word) for word in ["a@{1}..b", "--prefix=~/x", "a\rb", "a\xa0b", "a\fb", "if", "}", "!"]),
        ("'a b'", "a b"),
        ('"x"', "x"),
        ("''", ""),
        ("a\\ b", "a b"),
        ("a'b'\"c\"", "abc"),
        ("'*'", "*"),
        ("\\~", "~"),
        ("{a','b}", "{a,b}"),
        (r'"a\|b"', r"a\|b"),
        (r'"\$ \` \" \\ \n"', r'$ ` " \ \n'),
        ('"a$"', "a$"),
        ("\"$'a'\"", "$'a'"),
        ('$"a b"', "a b"),
        (r"$'\x72\155\u00e9\n\'\q'", "rmé\n'\\q"),
        (r"$'\xc3\xa9\x{41}\cA\c?\e\501'", "éA\x01\x7f\x1bA"),
        (r"$'a\0b'c", "ac"),
        (r"$'a\400b'", "a"),
        ("a\\\nb", "ab"),
        ('"a\\\nb"', "ab"),
        ('"a\\\\\nb"', "a\\\nb"),
        ("'a\\\nb'", "a\\\nb"),
        ("x'\\\n'\\\ny", "x\\\ny"),
        ("$'a\\\nb'", "a\\\nb"),
    ],
)
def test_a_word_without_expansion_is_its_value(written, value):
    command = parse(f"echo {written} z")
    assert command.words == ["echo", value, "z"]
    assert type(command.words[1]) is str
    assert command.literal


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ("*.py", "<*.py>"),
        ("'a'?", "a+<?>"),
        ("[ab]", "<[ab]>"),
        ("{a,'b'}", "<{a,>+b+<}>"),
        ("{1..3}", "<{1..3}>"),
        ("~/x", "<~/x>"),
        ("a=~", "<a=~>"),
        ("a=b:~/c", "<a=b:~/c>"),
        ("@(a|b c)", "<@>+<(>+<a|b c>+<)>"),
        ('""$x', "''+Parameter(x)"),
        ('"$@"', "Parameter(@ quoted)"),
        ("$10", "Parameter(1)+<0>"),
        ("${10}", "Parameter(10)"),
        ('"a${x}b"', "a+Parameter(x quoted)+b"),
        ("${#}", "Parameter(#)"),
        ("${#x[@]}", "Parameter(x # [<@>])"),
        ("${!x}", "Parameter(x !)"),
        ("${!x@}", "Parameter(x ! *)"),
        ("${x@Q}", "Parameter(x @ [<Q>])"),
        ("${x: -1:2}", "Parameter(x : [< -1:2>])"),
        ("${x//a/'b'}", "Parameter(x // [<a/> b])"),
        ("${x:-{a}}", "Parameter(x :- [<{a>])+<}>"),
        ("\"${x:-'a' $y}\"", "Parameter(x quoted :- ['a'   Parameter(y quoted)])"),
        ("\"${x%'a'*}\"", "Parameter(x quoted % [a <*>])"),
        ("$((1+(2)))", "Arithmetic([<1+(2)>])"),
        ("$[1]", "Arithmetic([<1>])"),
        ("$((a) )", "Substitution($( Subshell((a)))"),
        ('"`a`"', "Substitution($( (a) quoted)"),
        ("2<(a)", "<2>+Substitution(<( (a))"),
    ],
)
def test_the_parts_of_a_word(written, parts):
    command = parse(f"echo {written}")
    assert [show(word) for word in command.words] == ["echo", parts]
    assert command.words[1].source == written
    assert not command.literal


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("", "Sequence()"),
        (" \n# a\n", "Sequence()"),
        ("a; b\nc &", "Sequence([(a) (b) Subshell((c) background)])"),
        ("a && b |& c ||\n# x\n d", "AndOr((a) [[&& Pipeline([(b) (c)])] [|| (d)]])"),
        ("! time -p a | b && c", "AndOr(Not(Pipeline([(a) (b)])) [[&& (c)]])"),
        ("a | time b", "Pipeline([(a) (time b)])"),
        ("'if' a", "(if a)"),
        ("x=1 if", "Simple([if] [Assignment(x 1)])"),
        ("{ (a) } >f", "Redirected(Subshell((a)) [Redirect(> f)])"),
        ("if a; then b; elif c; then d; else e; fi", "If([[(a) (b)] [(c) (d)]] (e))"),
        ("until a; do b; done", "While(Not((a)) (b))"),
        ("for x in a do; do b; done", "For(x [a do] (b))"),
        ("select x\n{ b; }", "For(x (b) select)"),
        (
            "for ((i=0;;i++)) do a; done",
            "Sequence([Calculation([<i=0>]) While(Calculation([<1>]) Sequence([(a) Calculation([<i++>])]))])",
        ),
        (
            "case x in (a|b) c;& d) ;;& e) f\nesac",
            "Case(x [[[a b] (c) ;&] [[d] Sequence() ;;&] [[e] (f) ;;]])",
        ),
        ("f ( )\n{ a; }", "Function(f (a))"),
        ("function f (a)", "Function(f Subshell((a)))"),
        ("coproc a b", "Subshell((a b) background)"),
        ("[[ ! -f a && (b < c) ]]", "Test([! -f a && ( b < c )])"),
        ("[[ a =~ (b c)|d ]]", "Test([a =~ <(>+<b c>+<)>+<|>+<d>])"),
        ("((a)); ((b) )", "Sequence([Calculation([<a>]) Subshell(Subshell((b)))])"),
        ("a+=1 b[i + 1]=~ c", "Simple([c] [Assignment(a 1 append) Assignment(b <~> [<i + 1>])])"),
        ("a=(x # y\n [1]=z)", "Simple([Assignment(a [x <[>+<1>+<]>+=z])])"),
        ("local -a a=(x y) b=1", "Simple([local -a a b=1] [Assignment(a [x y])])"),
        (">f x=1 a 2>&1 b", "Simple([a b] [Assignment(x 1)] [Redirect(> f) Redirect(2 >& 1)])"),
        ("a {fd}<>f 2 &>>g", "Simple([a 2] [Redirect({fd} <> f) Redirect(&>> g)])"),
        ("a b2>|f '3'<<<x", "Simple([a b2 3] [Redirect(>| f) Redirect(<<< x)])"),
        ("a 99999999999>f", "Simple([a 99999999999] [Redirect(> f)])"),
        (">&-a b", "Simple([a b] [Redirect(>& -)])"),
        ("i\\\nf a &\\\n& b; then c; f\\\ni", "If([[AndOr((a) [[&& (b)]]) (c)]])"),
        ("a # x \\\nb", "Sequence([(a) (b)])"),
    ],
)
def test_the_tree_of_a_script(text, tree):
    assert show(parse(text)) == tree


@pytest.mark.parametrize(
    ("text", "bodies"),
    [
        ("a <<E\nx\nEE\n E\nE\nb", ["x\nEE\n E\n"]),
        ("a <<E\nE\nb", ["''"]),
        ("b; a <<E\nx", ["x\n"]),
        ("a <<'E'\n$(c) \\\nE\nb", ["$(c) \\\n"]),
        ("a <<E''F\n$x\nEF\nb", ["$x\n"]),
        ("a <<\\E\n$x\nE\nb", ["$x\n"]),
        ("a <<$E\nx\n$E\nb", ["x\n"]),
        ("a <<''\nx\n\nb", ["x\n"]),
        ("a <<E\\\nF\n$x\nEF\nb", ["Parameter(x quoted)+\n"]),
        ("a <<E\n\\$x \\\" 'y' \\\nE\nE\nb", ["$x \\\" 'y' E\n"]),
        ("a <<-E\n\t\tx\n\tE\nb", ["x\n"]),
        ("a <<E <<F | # c \\\nx\nE\ny\nF\nb", ["x\n", "y\n"]),
        ("b \"$(a <<'E'\n)'\"\nE\n)\"", [")'\"\n"]),
        ("b $(a <<E\nx\nE)", ["x\n"]),
        ("a <<E $(\nb\n)\nx\nE", ["x\n"]),
    ],
)
def test_here_documents(text, bodies):
    assert [show(redirect.target) for redirect in find(text, syntax.Redirect)] == bodies
    assert programs(text) == ["a", "b"]
    assert not find(text, syntax.Unparsed)


HIDING_PLACES = [
    "a `a \\`hidden\\``",
    'a "`a \\"$(hidden)\\"`"',
    "a $\\\n(hidden)",
    "a $(case x in x) hidden;; esac)",
    "a $(a # )\nhidden)",
    "a ${x:-$(hidden)}",
    "a ${x:-<(hidden)}",
    "a \"${x:-'$(hidden)'}\"",
    'a "${x/"$(hidden)"/y}"',
    "a ${x:'$(hidden)'}",
    "a ${x['$(hidden)']}",
    "a $(('$(hidden)'))",
    "a $[`hidden`]",
    "a $((hidden) | a)",
    "a @(x|$(hidden))",
    "a > >(hidden)",
    "a <<<$(hidden)",
    "a <<E\n'$(hidden)'\nE",
    "a <<E\n$\\\n(hidden)\nE",
    "x['$(hidden)']=1",
    "x=(['$(hidden)']=1)",
    "declare x=($(hidden))",
    "[[ x =~ (a|$(hidden)) ]]",
    "case x in $(hidden)) ;; esac",
    "for ((;$(hidden);)); do a; done",
    "!(hidden)",
]


@pytest.mark.parametrize("text", HIDING_PLACES)
def test_no_command_is_lost(text):
    assert "hidden" in programs(text)
    assert not find(text, syntax.Unparsed)


@pytest.mark.parametrize(
    "text",
    ["a '$(b)'", 'a "\\$(b)"', "a ${x:-'$(b)'}", "a # $(b)", "a $'$(b)'", 'a "<(b)"', 'a "$$(b)"'],
)
def test_quoted_text_is_no_command(text):
    assert programs(text) == ["a"]
    assert not find(text, syntax.Unparsed)


DISPUTED = [
    "a ${ b; }",
    "a ${|b; }",
    "a ${(e)x}",
    "a ${x!}",
    "a $~x",
    "a =(b)",
    "a *(e:b:)",
    "a *(.e['b|c'])",
    "a *(+b)",
    "a x(e:b:)",
    "a >! f",
    "a \\",
    "a\0b",
    "a {$,}x",
    "a $x{b,c}",
    "a {x['$(b)']}>f",
    "a \"${x:-'}'}\"",
    "a \"${x:-$'\\x24(b)'}\"",
    "a \"${y%${x:?$'\\x24(b)'}}\"",
    'a "${x:-"$"(b)}"',
    'a "${x:-"$\\(b)"}"',
    "a ${x[};b;]}",
    "(( ${x:-)) ; b ; : } ))",
    "a $((a) # ); b\n)",
    "x[ #]; b",
    "x=([\\$(b)]=1)",
    'x=(["${y:-\\$(b)}"]=1)',
    "a <<$(b)\nx",
    "a <<E\nE\\\n\nb",
    "a $(a <<E)\nx\nE",
    "a $(a <<E\nE b)",
    "a $(a <<E\nE)\nE\n)",
    "coproc PATH { a; }",
]


@pytest.mark.parametrize("text", DISPUTED)
def test_what_shells_read_differently_is_unparsed(text):
    assert find(text, syntax.Unparsed)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('x "y', "the quote at line 2 is never closed"),
        ("x 'y", "the quote at line 2 is never closed"),
        ("x `y", "the backquote at line 2 is never closed"),
        ("x $(y", "the '$(' at line 2 is never closed"),
        ("x ${y:-", "the '{' at line 2 is never closed"),
        ("if x; then", "the 'if' at line 2 is never closed"),
        ("x >", "the command at line 2 is incomplete"),
        ("fi", "'fi' at line 2 is not expected there"),
        ("{ }", "'}' at line 2 is not expected there"),
        ("x && ; y", "';' at line 2 is not expected there"),
        ("x | ! y", "'!' at line 2 is not expected there"),
        ("[[ x y ]]", "']]' at line 2 is not expected there"),
    ],
)
def test_commands_around_a_syntax_error_are_kept(line, reason):
    before, unparsed, after = parse(f"a\n{line}\nb").commands
    assert (before.words, after.words) == (["a"], ["b"])
    assert (unparsed.reason, unparsed.source, unparsed.start) == (reason, line, 2)


def test_an_error_in_backquotes_or_a_document_stays_there():
    assert programs("a `'`; b <<E\n$(c) $(\nE\nd") == ["a", "b", "c", "d"]


def test_positions_point_into_the_script():
    text = "a \\\n 'b'  && c `d e` x\\  ; f <<E >g \n$(h)\nE\n"
    commands = find(text, syntax.Simple)
    assert [node.source for node in commands] == ["a \\\n 'b'", "c `d e` x\\ ", "d e", "f <<E >g", "h"]
    assert all(text[node.start : node.end] == node.source for node in commands)
    assert [text[node.start : node.end] for node in find(text, syntax.Redirect)] == ["<<E", ">g"]


@pytest.mark.parametrize(
    ("opener", "closer"),
    [("( ", " )"), ('a "$(', ')"'), ("${x:-", "}"), ("$((", "))"), ("f() { ", "; }"), ("x=($(", "))")],
)
def test_nesting_is_limited(opener, closer):
    assert not find(opener * NESTING + "a" + closer * NESTING, syntax.Unparsed)
    with pytest.raises(LimitExceeded, match="nested"):
        parse(opener * (NESTING + 1) + "a" + closer * (NESTING + 1))


def test_length_is_limited():
    assert parse("a" * COMMAND_CHARS).end == COMMAND_CHARS
    with pytest.raises(LimitExceeded, match="longer"):
        parse("a" * (COMMAND_CHARS + 1))


def test_long_chains_are_not_nesting():
    assert len(programs("! " * 2000 + "a | a && " * 2000 + "a")) == 4001


def test_nested_ambiguity_is_given_up():
    text = "$((" * 20 + "a" + ") )" * 20
    assert "too ambiguous" in find(text, syntax.Unparsed)[0].reason


def test_any_text_gives_a_tree():
    chance = random.Random(1)
    samples = HIDING_PLACES + DISPUTED
    for _ in range(5000):
        first, second = chance.choice(samples), chance.choice(samples)
        text = first[: chance.randrange(len(first) + 1)] + second[chance.randrange(len(second) + 1) :]
        for node in find(text, syntax.Simple | syntax.Unparsed):
            assert 0 <= node.start <= node.end <= len(text), text
