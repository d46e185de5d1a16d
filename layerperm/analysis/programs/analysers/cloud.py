"""The clients of cloud providers: the files that they read, and the verb at the end of their groups."""

from __future__ import annotations

from layerperm.analysis.values import Unknown, after, outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from layerperm.analysis.programs.invocation import Invocation

# An unknown verb could be followed by a resource called `list`, so a query may pass only known groups.
_GROUPS = frozenset(
    """account accounts addresses alert app assignment backend-services backups blob buckets builds
    certificate cluster clusters compute config configurations container database databases db definition
    deployment deployments disks dns docker domain domain-mappings droplet executions extension firewall
    firewall-rules flexible-server forwarding-rules group identity image images instance-groups
    instance-templates instances ip jobs kubernetes lb load-balancer logs machine-types managed
    managed-zones members metrics networks nic node-pools nodepool nsg objects operations plan policies
    public-ip queues record-sets regions registry repositories repository resource revision revisions
    roles routers routes rule server service-accounts services share sinks slot snapshots sp
    ssl-certificates subnet subnets subscriptions topics triggers user users versions vnet volume zone
    zones""".split()  # noqa: SIM905
)
_SECRET_GROUPS = ("keys", "secret", "credential", "appsettings", "connection-string", "kubeconfig")
_QUERIES = ("list", "ls", "describe", "show", "get", "read", "get-value", "get-iam-policy", "list-locations")
_SECRET_VERBS = (
    *("access", "print-access-token", "print-identity-token", "print-refresh-token", "get-access-token"),
    *("list-keys", "show-connection-string", "list-publishing-profiles", "list-publishing-credentials"),
    *("config-helper", "get-key-string", "create-for-rbac"),
)
_DESTROYING = ("delete", "destroy", "purge", "rm", "delete-batch")
_SHOW_VARIABLES = (
    ("lambda", "list-functions"),
    ("lambda", "list-versions-by-function"),
    ("ecs", "describe-task-definition"),
)


def by_verb(use: Invocation) -> None:
    """`gcloud compute instances list`: a product, any number of groups, and then the verb."""
    if use.name == "az":
        for word in use.words:
            name, at, _ = outline(word).partition("@")
            if at and (not name or name.endswith("=")):
                use.apply("read", after(word, len(name) + 1))
    words = [word for word in use.operands if word not in ("alpha", "beta")]
    if any(word in _DESTROYING for word in words):
        use.flag("destroy")
    elif any(word in _SECRET_VERBS for word in words[1:]):
        use.flag("secret", "prints credentials")
    elif groups := _groups_of_query(use, words):
        use.change(risk="read_only", query="*")
        if (
            any(word in _SECRET_GROUPS for word in groups)
            or groups[0] == "databases"
            or use.has("--log-http")
        ):
            use.flag("secret", "prints credentials")
    else:
        use.roles += [("mention", word) for word in words]


def _groups_of_query(use: Invocation, words: list[str]) -> list[str]:
    """The words before the verb, if it only asks."""
    for place, word in enumerate(words):
        if isinstance(word, Unknown) or (place == 0 and word in ("docker", "init")):
            break
        if place and word in _QUERIES:
            # After an unlisted option, the word may be only its value.
            before = use.words[: use.words.index(word)]
            return [] if any(each in use.unlisted and "=" not in each for each in before) else words[:place]
        if place and word not in _GROUPS and word not in _SECRET_GROUPS:
            break
    return []


def _picks_plain_fields(query: str) -> bool:
    """`Functions[].FunctionName` does; `Functions[0]` and `taskDefinition` show whole objects."""
    text = outline(query).lower()
    whole = any(
        sign in text.replace("[*]", "") for sign in ("env", "container", "@", "*", "\0", "|", "&", "(")
    )
    picked = text.partition(".")[2].strip("[]{}")
    return not whole and bool(picked) and "functions" not in picked and not text.startswith(("[", "{"))


def aws(use: Invocation) -> None:
    for word in use.words:
        for scheme in ("file://", "fileb://"):
            before, found, _ = outline(word).partition(scheme)
            if found and (not before or before.endswith("=")):
                path = after(word, len(before + scheme))
                use.apply("read", use.shell.call.scope.home + path[1:] if path.startswith("~/") else path)
    if use.subcommands in _SHOW_VARIABLES and not any(map(_picks_plain_fields, use.values("--query")[-1:])):
        use.flag("secret", "prints environment variables", "Pick the fields that you need with `--query`.")
    if use.subcommands[:1] == ("s3",) and use.subcommands[-1] in ("cp", "mv", "sync"):
        source = "move" if use.subcommands[-1] == "mv" else "copy"
        destination = "fill" if use.has("--recursive") or use.subcommands[-1] == "sync" else "into"
        for role, word in zip((source, destination), use.operands, strict=False):
            if not word.startswith("s3://") and word != "-":
                use.apply(role, word)
