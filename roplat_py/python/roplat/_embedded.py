"""Imports the package from sources that a Rust program carries within itself."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = {f"roplat.{name}": source for name, source in sources.items()}
        self._sources["roplat"] = self._sources.pop("roplat.__init__")

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        is_ours = name in self._sources
        return ModuleSpec(name, loader, is_package=name == "roplat") if is_ours else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


def install(sources: dict[str, str], native: ModuleType) -> None:
    if "roplat" in sys.modules:
        raise ImportError("another copy of roplat was imported before the host's own")
    sys.modules["roplat._native"] = native
    sys.meta_path.insert(0, _Importer(sources))
    __import__("roplat")
