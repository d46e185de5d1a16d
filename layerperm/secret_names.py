"""Recognises secret files and secret variables by their names."""

from __future__ import annotations


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILES = _names(
    """.env .netrc _netrc .pgpass .my.cnf .mylogin.cnf .git-credentials .pypirc .htpasswd .vault-token
    .s3cfg .boto .dockercfg .dev.vars .flaskenv .secrets .credentials.json credentials.json credentials.toml
    credentials.tfrc.json secrets.json secrets.yaml secrets.yml secrets.toml master.key kubeconfig
    service-account.json serviceaccount.json service_account.json application_default_credentials.json
    id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk terraform.tfstate.backup
    .ssh .aws .gnupg .password-store"""
)
_SUFFIXES = (".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".tfstate", ".p8")
_PREFIXES = (".env.", ".env-", ".env_", "id_rsa", "id_ed25519", "id_ecdsa", "client_secret_")
_FOLDERS = ("/.ssh/", "/.aws/", "/.gnupg/", "/.password-store/", "/.azure/", "/.config/gcloud/")
_UNDER_HOME = (
    *(".npmrc", ".yarnrc.yml", ".kube/config", ".docker/config.json", ".config/gh/hosts.yml", ".claude.json"),
    *(".config/glab-cli/", ".config/op/", ".config/rclone/", ".config/sops/", ".cargo/credentials"),
    *(".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".codex/auth.json"),
    *(".gemini/oauth_creds.json", ".cache/huggingface/token", ".local/share/keyrings", "library/keychains"),
    *(".bash_history", ".zsh_history", ".psql_history", ".mysql_history"),
)
_SYSTEM = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets", "/var/run/secrets")
#: A name with one of these parts is a template, public, or source code.
_LOOKALIKES = _names(
    """example examples sample template tmpl tpl dist defaults schema pub public cert certificate crt ca
    cacert chain fullchain bundle known_hosts md ts js mjs py go rs"""
)
#: Other people's published code: a key in there is a test fixture.
PUBLISHED = _names("node_modules site-packages .git")

_SECRET_WORDS = _names(
    "TOKEN SECRET SECRETS PASSWORD PASSWD PASS PWD PASSPHRASE KEY APIKEY CREDENTIAL CREDENTIALS PAT DSN AUTH"
)
_ABOUT_A_SECRET = _names("FILE PATH DIR NAME ID URL TYPE SOCK COUNT LIMIT LENGTH ENABLED MODE PREFIX")
_SECRET_VARIABLES = _names("DATABASE_URL DB_URL REDIS_URL MONGODB_URI MONGO_URL POSTGRES_URL AMQP_URL")


#: Outside a secret folder, a secret file that is not in `_FILES` or `_SUFFIXES` begins like one of these.
_BEGINNINGS = (
    *_PREFIXES,
    *(path.rpartition("/")[2] for path in (*_UNDER_HOME, *_SYSTEM) if not path.endswith("/")),
    "environ",
)


def may_be_secret(name: str) -> bool:
    """A quick first look at a file in a folder that is not itself secret."""
    name = name.lower()
    return name in _FILES or name.endswith(_SUFFIXES) or name.startswith(_BEGINNINGS)


def is_secret_file(path: str, home: str) -> bool:
    path = path.lower()
    name = path[path.rfind("/") + 1 :]
    if name in _FILES or name.endswith(_SUFFIXES) or name.startswith(_PREFIXES):
        suspect = "/node_modules/" not in path and "/site-packages/" not in path
    elif "/." in path and any(folder in path for folder in _FOLDERS):
        suspect = True
    elif path.startswith(home.lower()) and path.startswith(_UNDER_HOME, len(home) + 1):
        return True
    else:
        return path.startswith(_SYSTEM) or (name == "environ" and path.startswith("/proc/"))
    return suspect and _LOOKALIKES.isdisjoint(name.replace("-", ".").split("."))


def is_secret_variable(name: str) -> bool:
    name = name.upper()
    words = name.split("_")
    if name == "PWD" or words[-1] in _ABOUT_A_SECRET or "PUBLIC" in words:
        return name in _SECRET_VARIABLES
    return (
        not _SECRET_WORDS.isdisjoint(words)
        or name.endswith(("PASSWORD", "TOKEN", "SECRET"))
        or name in _SECRET_VARIABLES
    )
