"""The `layerperm` command."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        # A hook runs before every tool call, and cannot wait for typer.
        from layerperm.hosts.hook import main as hook

        hook(sys.argv[2:])
    from layerperm.cli.app import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
