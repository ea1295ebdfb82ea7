"""The part of hosting Python nodes that is easier said in Python. None of it runs in a tick."""

import ctypes
import importlib
import inspect
import io
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from types import GenericAlias, ModuleType
from typing import Any

import roplat

_NUMBERS: dict[str, type] = {"bool": ctypes.c_bool, "f32": ctypes.c_float, "f64": ctypes.c_double}
_NUMBERS |= {f"i{bits}": getattr(ctypes, f"c_int{bits}") for bits in (8, 16, 32, 64)}
_NUMBERS |= {f"u{bits}": getattr(ctypes, f"c_uint{bits}") for bits in (8, 16, 32, 64)}

#: The generated modules that have been loaded, by name and source.
_generated: dict[tuple[str, str], ModuleType] = {}
_loading = threading.Lock()


def prepare(system: ModuleType, owns_interpreter: bool) -> None:
    """Adds `roplat.system`, and suits a new interpreter to a program that never finalises it."""
    sys.modules["roplat.system"] = vars(roplat)["system"] = system
    if owns_interpreter:
        # Importing `signal` took SIGINT over, and nothing would ever run that handler.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)


def load(modules: list[tuple[str, str]], paths: list[str]) -> dict[str, type]:
    """Makes a crate's modules importable, and gives its messages' classes by their layouts."""
    with _loading:
        sys.path += [path for path in paths if path not in sys.path]
        values = [value for module in modules for value in vars(_generate(*module)).values()]
    classes = [value for value in values if isinstance(value, type)]
    return _NUMBERS | {
        text: kind for kind in classes if (text := vars(kind).get("_roplat_layout_"))
    }


def _generate(name: str, source: str) -> ModuleType:
    if (name, source) not in _generated:
        if name in sys.modules or name in sys.stdlib_module_names:
            raise ImportError(f"Python has another module called {name}: rename {name}.rs")
        module = sys.modules[name] = ModuleType(name)
        exec(compile(source, f"<{name}.rs>", "exec"), vars(module))
        _generated[name, source] = module
    return _generated[name, source]


def payload(classes: dict[str, type], head: str | None, element: str | None) -> object:
    """The message type of a channel, or `None` if the crate has no classes for it."""
    parts = tuple(classes.get(layout) for layout in (head, element) if layout is not None)
    if element is None or None in parts:
        return parts[0] if element is None else None
    if parts == (ctypes.c_uint8,):
        return bytes
    return GenericAlias(roplat.Slice if head is None else roplat.Frame, parts)


def find(name: str) -> object:
    """Imports `module.Class`."""
    module, _, kind = name.rpartition(".")
    return getattr(importlib.import_module(module), kind)


def check(node: Any, inputs: int) -> Callable[..., object]:
    """The node's `process`, if it and the hooks can be called as the Rust declaration says."""
    process: Callable[..., object] = node.process
    for name, count in ("process", inputs), ("on_init", 0), ("on_shutdown", 0):
        method, title = getattr(node, name, None), f"{type(node).__name__}.{name}"
        if inspect.iscoroutinefunction(method):
            raise TypeError(f"{title} is async, and a node's methods are plain functions")
        if inspect.isfunction(method) or inspect.ismethod(method):
            signature = inspect.signature(method, follow_wrapped=False)
            try:
                signature.bind(*[None] * count)
            except TypeError as cause:
                problem = f"{title}{signature} is called with {count} argument(s): {cause}"
                raise TypeError(problem) from None
    return process


def describe(error: BaseException) -> str:
    """The traceback, from the first frame that is not Roplat's own."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith("<roplat"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
