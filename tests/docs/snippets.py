"""Turns the C++ blocks of a Markdown page into one source file that the build compiles.

Usage: snippets.py PAGE OUTPUT

A block becomes the body of a function that can use the names in context.hpp. One that has a `main`
stands at namespace scope, and one that starts with a dot continues the options of `cujit::tune`.
"""

import json
import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```cpp\n(.*?)^```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def wrap(code: str) -> tuple[str, str]:
    if "int main(" in code or "__global__" in re.sub(
        r'R"\(.*?\)"|".*?"', "", code, flags=re.DOTALL
    ):
        return "", ""
    if code.startswith("."):
        return "void run() { cujit::TuneOptions{", "}; }"
    return "void run() {", "}"


def main(page: str, output: str) -> None:
    text = Path(page).read_text(encoding="utf-8")
    includes = ['#include "docs/context.hpp"']
    bodies = []
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1)) + 1
        includes += INCLUDE.findall(block[1])
        before, after = wrap(block[1])
        code = INCLUDE.sub("", block[1])
        bodies.append(
            f"namespace line_{line} {{ {before}\n#line {line} {json.dumps(page)}\n{code}{after} }}"
        )
    Path(output).write_text("\n".join(includes + bodies) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
