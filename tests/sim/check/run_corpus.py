"""Runs each case of corpus/ and its fixed twin, and prints a table of what was found.

run_corpus.py PROGRAM --cujit CUJIT    fails unless each bug is found at its line, and no twin
run_corpus.py PROGRAM --sanitizer      only reports; needs a GPU and compute-sanitizer
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

CORPUS = Path(__file__).resolve().parent / "corpus"
MEMCHECK = ["--tool=memcheck", "--track-stream-ordered-races=all"]
TOOLS = {
    "memory": MEMCHECK,
    "uninit": ["--tool=initcheck"],
    "race": ["--tool=racecheck"],
    "sync": ["--tool=synccheck"],
    "stream": MEMCHECK,
    "leak": ["--tool=memcheck", "--leak-check=full"],
}


@dataclass
class Case:
    check: str
    name: str
    kernels: str
    place: str

    def command(self, program: str, variant: str) -> list[str]:
        return [program, str(CORPUS), self.kernels, self.name, variant]


def read_cases() -> list[Case]:
    places = {
        name: f"/{file.name}:{number}"
        for file in CORPUS.iterdir()
        for number, line in enumerate(file.read_text().splitlines(), 1)
        for name in line.partition("// finds ")[2].split()
    }
    cases = []
    for file in sorted(CORPUS.iterdir()):
        for check, name in re.findall(r"^CASE\((?:(\w+), )?(\w+)\)", file.read_text(), re.M):
            kernels = "host.cu" if check else file.name
            cases.append(Case(check or file.stem, name, kernels, places[name]))
    return sorted(cases, key=lambda case: list(TOOLS).index(case.check))


def simulate(cujit: str, program: str, case: Case, variant: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [cujit, "sim", "--check", "all", "--report", str(report), "--"]
        run = subprocess.run(
            command + case.command(program, variant), capture_output=True, text=True, check=False
        )
        findings = json.loads(report.read_text())["findings"]
    if run.returncode == 0 and not findings:
        return "clean"
    is_found = any(
        finding["check"] == case.check and place.endswith(case.place) and place in run.stderr
        for finding in findings
        for access in finding["accesses"]
        for place in access["at"]
    )
    if is_found and run.returncode != 0 and variant == "bug":
        return "found"
    print(f"{case.name} {variant}:\n{run.stderr}", file=sys.stderr)
    return "wrong"


def sanitize(program: str, case: Case, variant: str) -> str:
    tool = ["timeout", "-s", "KILL", "20", "compute-sanitizer", *TOOLS[case.check]]
    run = subprocess.run(
        tool + case.command(program, variant),
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "CUJIT_FLAGS": "-lineinfo"},
    )
    print(f"{case.name} {variant}:\n{run.stdout[:1500]}{run.stderr[:500]}", file=sys.stderr)
    summary = re.search(r"SUMMARY: (\d+)", run.stdout)
    if summary is None:
        return "no result"
    return "clean" if summary[1] == "0" else "found"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--cujit")
    choice.add_argument("--sanitizer", action="store_true")
    options = parser.parse_args()
    run = (
        partial(sanitize, options.program)
        if options.sanitizer
        else partial(simulate, options.cujit, options.program)
    )
    cases = read_cases()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
        bugs = pool.map(run, cases, ["bug"] * len(cases))
        twins = pool.map(run, cases, ["fixed"] * len(cases))
        results = []
        for case, bug, twin in zip(cases, bugs, twins, strict=True):
            print(f"| `{case.check}` | `{case.name}` | {bug} | {twin} |", flush=True)
            results.append((bug, twin))
    return 0 if options.sanitizer or set(results) == {("found", "clean")} else 1


if __name__ == "__main__":
    sys.exit(main())
