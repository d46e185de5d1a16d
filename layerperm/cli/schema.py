"""`layerperm schema`: the JSON Schema of policy files."""

from __future__ import annotations

import json

from layerperm.policy.compiler.schema import PolicyFile


def schema() -> None:
    """Print the JSON Schema of a policy file, for editors."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(dialect | PolicyFile.model_json_schema(), indent=2))
