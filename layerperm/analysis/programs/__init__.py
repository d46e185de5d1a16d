"""What programs do with their arguments: facts in TOML, and the one reader of them."""
