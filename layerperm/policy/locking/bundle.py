"""A signed policy in one file: a line of JSON, and then OpenSSH's signature of that line."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from layerperm import __version__
from layerperm.model import Refused

NAMESPACE = "layerperm"
_SIGNATURE = b"-----BEGIN SSH SIGNATURE-----"


class Bundle(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    version: Literal[1] = 1
    made_by: str = __version__
    layer: Literal["enterprise", "org"]
    serial: Annotated[int, Field(ge=1)]
    files: dict[Annotated[str, Field(pattern=r"^(enterprise|org)(\.parts/[\w-]+)?\.toml$")], str]
    #: The signers that replace those pinned for the layer, when keys are rotated.
    signers: str | None = None


def signed(bundle: Bundle, key: str) -> bytes:
    line = json.dumps(bundle.model_dump()).encode() + b"\n"
    result = _ssh_keygen("sign", "-f", key, "-n", NAMESPACE, data=line)
    if result.returncode:
        raise Refused(f"{key}: ssh-keygen cannot sign with it ({_said(result)}); name an SSH private key")
    return line + result.stdout


def verified(data: bytes, signers: str, name: str) -> tuple[Bundle, str]:
    """The bundle, and which of the allowed signers made it. It is read only once its signature holds."""
    line, _, signature = data.partition(b"\n")
    if not signature.startswith(_SIGNATURE):
        raise Refused(f"{name}: it is not a signed bundle; make one with `layerperm sign`")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "signature").write_bytes(signature)
        Path(folder, "signers").write_text(signers)
        files = ("-f", f"{folder}/signers", "-s", f"{folder}/signature")
        found = _ssh_keygen("find-principals", *files)
        if found.returncode:
            raise Refused(f"{name}: its signer is not known; sign it with one of the pinned keys")
        signer = found.stdout.decode().partition("\n")[0]
        checked = _ssh_keygen("verify", *files, "-I", signer, "-n", NAMESPACE, data=line + b"\n")
    if checked.returncode:
        raise Refused(f"{name}: it was altered after it was signed ({_said(checked)}); sign it again")
    try:
        return Bundle.model_validate_json(line), signer
    except ValidationError:
        raise Refused(f"{name}: it is too new for layerperm {__version__}; upgrade layerperm") from None


def as_signers(text: str, name: str) -> str:
    """OpenSSH's allowed signers, from a file of those or of public keys."""
    lines = []
    for number, line in enumerate(map(str.strip, text.removeprefix("\ufeff").splitlines()), 1):
        if line and not line.startswith("#"):
            key = re.search(r"(?<!\S)(?:ssh|ecdsa|sk)-\S+ +AAAA[\w+/=]+", line)
            if key is None:
                raise Refused(f"{name}:{number}: this is no public SSH key; give the lines of .pub files")
            comment = re.sub(r"[^\w@.+-]", "", line[key.end() :])
            lines.append(line if key.start() else f"{comment or 'admin'} {key[0]}")
    if not lines:
        raise Refused(f"{name}: it names no signer; give the lines of .pub files")
    return "\n".join([*lines, ""])


def _ssh_keygen(*arguments: str, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *arguments], input=data, capture_output=True)
    except FileNotFoundError:
        raise Refused("signatures need ssh-keygen; install the client of OpenSSH 8.2 or later") from None


def _said(result: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(result.stderr.decode(errors="replace").split())
