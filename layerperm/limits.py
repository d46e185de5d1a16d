"""The stated limits on size and nesting. A call past one of them is denied."""

COMMAND_CHARS = 1_000_000
NESTING = 48
COMMANDS = 20_000  # simple commands evaluated, with loops unrolled
WORDS = 100_000  # words made by expansion, over the whole call
EXPANDED_CHARS = 8_000_000  # text made by expansion, over the whole call
VARIABLES = 2_000
PATH_CHARS = 4_096
WALKED_FILES = 100_000  # over the whole call; past it a search might reach anything
POLICY_BYTES = 8_000_000
EXTENDS_DEPTH = 16
EXTENDED_FILES = 256
BUNDLE_BYTES = 16_000_000
HOOK_BYTES = 32_000_000
HOOK_SECONDS = 8  # the clients are told to wait longer


class LimitExceeded(Exception):
    """The call is past a stated limit; the message says which."""
