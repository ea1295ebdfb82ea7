"""Copies the native module's documentation into its stubs, where editors look for it."""

import ast
import importlib
import inspect
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).parent / "python/roplat"
STUBS = {f"roplat.{name}": PACKAGE / f"{name}.pyi" for name in ("_native", "_link")}

Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def documented(body: list[ast.stmt], live: object) -> Iterator[tuple[Definition, str]]:
    """The public definitions of a stub that are documented in the module, with that text."""
    for node in body:
        if isinstance(node, Definition) and not node.name.startswith("_"):
            twin = getattr(live, node.name, None)
            if twin and twin.__doc__:
                yield node, inspect.cleandoc(twin.__doc__)
            if isinstance(node, ast.ClassDef):
                yield from documented(node.body, twin)


def outdated(stub: str, module: str) -> list[tuple[Definition, str]]:
    found = documented(ast.parse(stub).body, importlib.import_module(module))
    return [it for it in found if (ast.get_docstring(it[0]) or "").split() != it[1].split()]


def document(stub: str, module: str) -> str:
    lines = stub.splitlines()
    for node, text in reversed(outdated(stub, module)):
        first, indent = node.body[0], " " * (node.col_offset + 4)
        paragraphs = f'"""{text}"""'.split("\n\n")
        wrapped = (textwrap.fill(it, 96 - len(indent), break_on_hyphens=False) for it in paragraphs)
        docstring = textwrap.indent("\n\n".join(wrapped), indent)
        start = min(it.lineno for it in [first, *getattr(first, "decorator_list", [])]) - 1
        if ast.get_docstring(node):
            lines[start : first.end_lineno] = [docstring]
        elif isinstance(first, ast.Expr):
            lines[start] = f"{lines[start].removesuffix('...').rstrip()}\n{docstring}"
        else:
            lines.insert(start, docstring)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name, path in STUBS.items():
        path.write_text(document(path.read_text(), name))
    subprocess.run(["ruff", "format", *STUBS.values()], check=True)
