"""Finds the policies that ship with layerperm."""

from __future__ import annotations

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def folder() -> str:
    """The wheel has them inside the package; a source tree has them beside it."""
    inside = os.path.join(PACKAGE, "policies")
    return os.path.join(
        inside if os.path.isdir(inside) else os.path.dirname(PACKAGE) + "/policies", "presets"
    )


def names() -> list[str]:
    return sorted(name.removesuffix(".toml") for name in os.listdir(folder()) if name.endswith(".toml"))


def path(name: str) -> str:
    return os.path.join(folder(), f"{name}.toml")
