"""How an installed hook finds its code: ours in the start-up file, and the libraries only when needed."""

from __future__ import annotations

import gc
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_ABOVE = __file__.rsplit("/", 3)[0] + "/"
STARTUP_FILE = f"{os.path.dirname(__file__)}/__pycache__/startup.{sys.hexversion}"


def arrange() -> None:
    gc.disable()
    sys.meta_path.append(_Libraries())
    try:
        descriptor = os.open(STARTUP_FILE, os.O_RDONLY)
        start = int.from_bytes(os.read(descriptor, 4))
        modules, ready = marshal.loads(os.pread(descriptor, os.fstat(descriptor).st_size - start, start))
    except (OSError, ValueError, EOFError, TypeError):
        return
    sys.meta_path.insert(0, _Kept(descriptor, modules))
    from layerperm.regexes import READY

    READY.update(ready)


class _Kept:
    """Imports a module from the start-up file, unless its source has changed since."""

    def __init__(self, descriptor: int, modules: dict[str, tuple[str, tuple[int, int], int, int]]) -> None:
        self._descriptor = descriptor
        self._modules = modules

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        file, stamp, _, _ = self._modules[name]
        file = _ABOVE + file
        status = os.stat(file)
        if (status.st_ctime_ns, status.st_size) != stamp:
            return None
        spec: ModuleSpec = type(sys.__spec__)(name, self, origin=file)  # type: ignore[arg-type]
        if file.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(file)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file, _, start, length = self._modules[module.__name__]
        module.__file__ = _ABOVE + file
        exec(marshal.loads(os.pread(self._descriptor, length, start)), module.__dict__)


class _Libraries:
    """Sets up site-packages when an import first fails. Only compiling a changed policy needs them."""

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        import site
        from importlib.machinery import PathFinder

        sys.meta_path.remove(self)
        site.main()
        return PathFinder.find_spec(name, path)
