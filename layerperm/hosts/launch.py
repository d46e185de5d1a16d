"""The script of an installed hook. It runs under `python -I -S`, which nothing in a project can steer."""

import sys

if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 3)[0])
    from layerperm.hosts.imports import arrange

    arrange()
    from layerperm.hosts.hook import main

    main(sys.argv[1:])
