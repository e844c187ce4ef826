"""The compiler's time for <cujit/cujit.hpp>, against six standard headers.

Usage: include_cost.py CUDA_INCLUDE_DIR [COMPILER]
"""

import resource
import statistics
import subprocess
import sys
from pathlib import Path

STANDARD = ["string", "vector", "memory", "span", "optional", "stdexcept"]


def processor_seconds(command: list[str], headers: list[str]) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    source = "".join(f"#include <{header}>\n" for header in headers)
    subprocess.run(command, input=source, text=True, check=True)
    return used() - before


def main(cuda_include: str, compiler: str = "g++") -> None:
    include = Path(__file__).resolve().parents[2] / "include"
    command = [compiler, "-std=c++20", "-O2", f"-I{include}", "-isystem", cuda_include]
    command += ["-c", "-o", "/dev/null", "-x", "c++", "-"]
    pairs = [
        (processor_seconds(command, STANDARD), processor_seconds(command, ["cujit/cujit.hpp"]))
        for _ in range(11)
    ]
    standard, cujit = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"standard headers {standard:.3f} s, cujit.hpp {cujit:.3f} s: {cujit / standard:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
