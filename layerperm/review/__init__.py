"""Reviews policy with the one resolver: lint, test, diff, replay and suggest."""
