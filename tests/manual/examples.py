"""Finds the manual's examples, and makes programs of them. docs/architecture.md has the rules."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    @property
    def name(self) -> str:
        return f"{Path(self.page).stem.lower().replace('-', '_')}_{self.line}"

    @property
    def file(self) -> str | None:
        """The file that a comment on its first line names."""
        named = re.match(r"(?://|#) ([\w/]+\.\w+)\n", self.text)
        return named[1] if named else None

    @property
    def needs_node(self) -> bool:
        return bool(re.search(r"\bnode(\.|->)", self.text)) and "init(" not in self.text.lower()


BLOCKS = [
    Block(page.name, text.count("\n", 0, found.start()) + 1, found[1], found[2])
    for page in PAGES
    for text in [page.read_text()]
    for found in FENCE.finditer(text)
]
MESSAGES = {it.file: it.text for it in BLOCKS if it.file and it.language == "rust"}
MODULES = [Path(file).stem for file in MESSAGES]


def blocks(language: str, page: str) -> list[str]:
    return [it.text for it in BLOCKS if (it.language, it.page) == (language, page)]


def files(page: str) -> dict[str, str]:
    return {it.file: it.text for it in BLOCKS if it.file and it.page == page}


def runnable(language: str) -> list[Block]:
    """The code of foreign-nodes.md is excerpts, which tests/foreign compares with their sources."""
    whole = (it for it in BLOCKS if it.page != "foreign-nodes.md" and not it.file)
    return [it for it in whole if it.language == language]


def rust_program() -> str:
    """All examples in one program, whose argument names the one to run."""
    source = "type Outcome = Result<(), Box<dyn std::error::Error>>;\n"
    source += "".join(f"#[allow(dead_code)] mod {module};\n" for module in MODULES)
    imports = "".join(f"crate::{module}::*, " for module in MODULES)
    arms = ""
    for block in runnable("rust"):
        if "fn main(" in block.text:
            items = f"{block.text} pub fn run() -> super::Outcome {{ Ok(main()?) }}"
        else:
            node = 'let node = roplat::init("robot_001")?.create_node("talker")?;'
            items = f"""#[allow(unused_imports)] use {{{imports} std::time::Duration}};
                pub fn run() -> super::Outcome {{ {node * block.needs_node}
                    {block.text} Ok(()) }}"""
        source += f"mod {block.name} {{\n{items}\n}}\n"
        arms += f'"{block.name}" => {block.name}::run(),\n'
    return f"""{source} fn main() -> Outcome {{
        match &*std::env::args().nth(1).unwrap() {{ {arms} _ => unreachable!() }}
    }}"""


def cpp_program() -> str:
    """The same for C++: one translation unit."""
    headers = ["roplat/comm.h", "roplat/link.h", "algorithm", "cassert", "iostream", "thread"]
    head = "".join(f"#include <{header}>\n" for header in headers)
    head += "".join(f'#include "{module}.h"\n' for module in MODULES)
    include = re.compile("^#include.*\n", re.MULTILINE)
    cases = ""
    for block in runnable("cpp"):
        head += "".join(include.findall(block.text))
        node = 'auto node = roplat::Init("robot_001").CreateNode("talker");'
        body = f"{node * block.needs_node}\n{include.sub('', block.text)}"
        cases += f'if (argv[1] == std::string("{block.name}")) {{ {body} return 0; }}\n'
    return f"""{head} using namespace std::chrono_literals;
        int main(int, char** argv) {{ {cases} return 2; }}"""


def python_program(block: Block) -> str:
    head = "import asyncio, ctypes, roplat\n"
    head += "".join(f"from {module} import *\n" for module in MODULES)
    node = 'node = roplat.init("robot_001").create_node("talker")\n'
    return head + node * block.needs_node + block.text
