"""The script of an installed hook. It runs under `python -I -S`, which nothing in a project can steer."""

import sys


class _Libraries:
    """Finds the installed libraries when one is first missed. Only compiling a changed policy needs them."""

    @classmethod
    def find_spec(cls, name: str, path: object, target: object = None) -> object:
        import site
        from importlib.machinery import PathFinder

        sys.meta_path.remove(cls)  # type: ignore[arg-type]
        site.main()
        return PathFinder.find_spec(name, path)  # type: ignore[arg-type]


if __name__ == "__main__":
    sys.path.append(__file__.rsplit("/", 3)[0])
    sys.meta_path.append(_Libraries)  # type: ignore[arg-type]
    from layerperm.hosts.hook import main

    main(sys.argv[1:])
