"""Policy files: validation, compilation, discovery, trust and matching."""
