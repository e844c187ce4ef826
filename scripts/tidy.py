"""Runs clang-tidy once on each source file of a build, on every core.

Usage: tidy.py BUILD_FOLDER CLANG_TIDY [PATH_PREFIX...]
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The compiler has checked warnings; clang's differ from g++'s under the same flags.
EXTRA_FLAGS = ["--extra-arg=-w"]


def first_command_of_each_source(build: Path) -> dict[Path, dict[str, str]]:
    """Leaves out generated files, and repeats of a file that is built in several ways."""
    commands: dict[Path, dict[str, str]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        source = Path(command["file"]).resolve()
        if (
            source.suffix in (".c", ".cpp")
            and ROOT in source.parents
            and build not in source.parents
        ):
            commands.setdefault(source, command)
    return commands


def main(build: str, clang_tidy: str, *prefixes: str) -> int:
    commands = first_command_of_each_source(Path(build).resolve())
    sources = [s for s in commands if str(s.relative_to(ROOT)).startswith(prefixes or "")]
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def is_clean(source: Path) -> bool:
            command = [clang_tidy, "--quiet", "-p", database, *EXTRA_FLAGS, str(source)]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout, result.stderr, sep="", flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            clean = sum(pool.map(is_clean, sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if sources and clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
