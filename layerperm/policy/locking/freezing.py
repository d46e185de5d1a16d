"""Makes a policy stand alone: each file that it extends is copied, under a name made from its content."""

from __future__ import annotations

import os
from collections.abc import Mapping

import tomlkit

from layerperm.files import digest
from layerperm.model import Layer
from layerperm.policy.compiler.toml_file import extended_path
from layerperm.policy.editing import content_of

#: Texts by their path from the admin folder.
Files = Mapping[str, str]


def parts_folder(layer: Layer) -> str:
    return f"{layer}.parts"


def freeze(file: str, layer: Layer) -> Files:
    """`LAYER.toml` and its parts, from a policy that loads. Comments and lines stay as they are."""
    files: dict[str, str] = {}
    names: dict[str, str] = {}

    def text_of(path: str, folder: str) -> str:
        text = content_of(path).decode("utf-8-sig")
        if "extends" not in text:  # tomlkit is slow on a large file
            return text
        document = tomlkit.parse(text)
        extends = document.get("extends", [])
        if isinstance(extends, str):
            document["extends"] = folder + part(extended_path(extends, path))
        else:
            for place, name in enumerate(list(extends)):
                extends[place] = folder + part(extended_path(name, path))
        return document.as_string()

    def part(path: str) -> str:
        if path not in names:
            text = text_of(path, "")
            stem = "".join(filter(str.isalnum, os.path.basename(path).removesuffix(".toml")))[:40]
            names[path] = f"{stem}-{digest(text.encode())[:12]}.toml"
            files[f"{parts_folder(layer)}/{names[path]}"] = text
        return names[path]

    return {f"{layer}.toml": text_of(file, f"{parts_folder(layer)}/"), **files}
