"""What `gh` and `glab` do that their facts cannot say: raw API calls, and other hosts."""

from __future__ import annotations

from layerperm.analysis.hosts import host_of
from layerperm.analysis.values import Unknown, outline
from layerperm.model import HOLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation


def analyse(use: Invocation) -> None:
    if use.subcommands == ("api",):
        _api(use)
    elif use.subcommands[-1:] in (("checkout",), ("co",)) or use.has("--checkout"):
        from layerperm.analysis.programs.analysers.git_repository import Repository

        Repository(use).check_out(HOLE)
    if "query" in use.facts:
        _check_hosts(use)
        if use.has("-q") and use.has("--json") and _prints_words(use):
            use.change(output="word")


def _prints_words(use: Invocation) -> bool:
    """`--json number --jq '.[0].number'`: steps that only pick, and end at a field without free text."""
    program = use.values("-q")[-1]
    steps = [step.strip() for step in outline(program).split("|")]
    return (
        steps[-1].endswith((".number", ".databaseId", ".headRefOid", ".nameWithOwner"))
        and not use.has("-t")
        and all(_is_path(step) or _is_selection(step) for step in steps)
    )


def _is_path(step: str) -> bool:
    return step.startswith(".") and all(sign.isalnum() or sign in ".[]" for sign in step)


def _is_selection(step: str) -> bool:
    inside = step.removeprefix("select(")
    return inside != step and inside.find(")") == len(inside) - 1 and not set("(#\\\0") & set(inside)


def _check_hosts(use: Invocation) -> None:
    """A question to any other host than the usual one is a fetch like any other."""
    addresses = use.values("--hostname", "-h")
    named = [*use.values("-R"), *(use.operands[:1] if use.subcommands[0] != "search" else ())]
    for word in named:
        text = outline(word)
        is_repository = word in use.values("-R") or use.subcommands[0] == "repo"
        # GitLab's groups nest, so there a first part is a host only if it has a dot.
        has_host = text.count("/") > 1 and (use.name == "gh" or "." in text.partition("/")[0])
        if "://" in text.partition("?")[0] or (is_repository and (has_host or "@" in text)):
            addresses.append(word)
    usual = use.facts["query"]
    for address in addresses:
        if host_of(outline(address)) not in (usual, f"api.{usual}", f"gist.{usual}", f"www.{usual}"):
            use.facts = {key: value for key, value in use.facts.items() if key != "query"}
            use.apply("url", address)


def _api(use: Invocation) -> None:
    has_body = use.has("-f", "-F", "--input", "--form")
    method = [*use.values("-X")[-1:], "POST" if has_body else "GET"][0].upper()
    overridden = any("method" in name.lower() or HOLE in name for name in _header_names(use))
    if use.operands in (["graphql"], ["/graphql"]) and method in ("GET", "POST") and not overridden:
        if not _only_queries(use):
            use.raise_risk("write", "may run a GraphQL mutation")
    elif method == "DELETE":
        use.flag("destroy", "deletes through the API", "Ask the user to delete it.")
    elif method not in ("GET", "HEAD") or overridden or use.has("--input"):
        use.raise_risk("write", "changes something through the API")
    elif has_body and any("graphql" in word.lower() for word in use.operands) and not _only_queries(use):
        use.raise_risk("write", "may run a GraphQL mutation")
    elif use.name == "glab" and any("/variables" in word for word in use.operands):
        use.flag("secret", "prints the project's variables")


def _header_names(use: Invocation) -> list[str]:
    return [outline(header).partition(":")[0] for header in use.values("-H")]


def _only_queries(use: Invocation) -> bool:
    if use.has("--input", "--form"):
        return False
    for field in use.values("-f", "-F"):
        name, _, document = outline(field).partition("=")
        if HOLE in name:
            return False
        if name == "query" and (isinstance(field, Unknown) or document[:1] == "@" or _mutates(document)):
            return False
    return True


def _mutates(document: str) -> bool:
    """Whether the keyword stands alone anywhere, even in a string: that costs a prompt at most."""
    words = "".join(sign if sign.isalnum() or sign == "_" else " " for sign in document).split()
    return "mutation" in words
