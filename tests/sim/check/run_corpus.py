"""Runs each case of corpus/ and its fixed twin, and prints a table of what was found.

run_corpus.py PROGRAM --cujit CUJIT    fails unless each bug is found at its line, and no twin
run_corpus.py PROGRAM --sanitizer      only reports; needs a GPU and compute-sanitizer

A kernel's case is of the check that its file's name starts with. A line such as
`// with sm_90a, 128 threads, 4096 shared bytes` changes how all the cases of a file are run.
`// finds NAME` marks a line that one finding must have, and a case may have several.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parent / "corpus"
MEMCHECK = ["--tool=memcheck", "--padding=1024", "--track-stream-ordered-races=all"]
RACECHECK = ["--tool=racecheck", "--racecheck-deadlock-timeout=2000"]
SYNCCHECK = ["--tool=synccheck"]
# By check, the tools that document anything of its kind.
TOOLS = {
    "memory": [MEMCHECK],
    "uninit": [["--tool=initcheck"]],
    "race": [RACECHECK, MEMCHECK, SYNCCHECK],
    "sync": [RACECHECK, SYNCCHECK],
    "stream": [MEMCHECK],
    "leak": [["--tool=memcheck", "--leak-check=full"]],
}


@dataclass
class Case:
    check: str
    name: str
    kernels: str
    places: list[str]
    arch: str = "any"
    threads: str = "64"
    shared_bytes: str = "256"

    def command(self, program: str, variant: str) -> list[str]:
        how = [self.arch, self.threads, self.shared_bytes]
        return [program, str(CORPUS), self.kernels, self.name, variant, *how]


def read_cases() -> list[Case]:
    places = defaultdict(list)
    for file in CORPUS.iterdir():
        for number, line in enumerate(file.read_text().splitlines(), 1):
            for name in line.partition("// finds ")[2].split():
                places[name].append(f"/{file.name}:{number}")
    cases = []
    for file in sorted(CORPUS.iterdir()):
        text = file.read_text()
        how = re.search(r"^// with (\w+), (\d+) threads, (\d+) shared bytes", text, re.M)
        for check, name in re.findall(r"^(?:CLUSTER_)?CASE\((?:(\w+), )?(\w+)\)", text, re.M):
            kernels = "host.cu" if check else file.name
            settings = how.groups() if how else ()
            cases.append(
                Case(check or file.stem.split("_")[0], name, kernels, places[name], *settings)
            )
    return sorted(cases, key=lambda case: list(TOOLS).index(case.check))


def simulate(cujit: str, program: str, case: Case, variant: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        profile = ["--profile", "h200"]
        command = [cujit, "sim", *profile, "--check", "all", "--report", str(report), "--"]
        run = subprocess.run(
            command + case.command(program, variant), capture_output=True, text=True, check=False
        )
        findings = json.loads(report.read_text())["findings"]
    if run.returncode == 0 and not findings:
        return "clean"

    def names(finding: dict[str, Any], wanted: str) -> bool:
        places = (place for access in finding["accesses"] for place in access["at"])
        return any(place.endswith(wanted) and place in run.stderr for place in places)

    is_found = bool(case.places) and any(
        finding["check"] == case.check and all(names(finding, place) for place in case.places)
        for finding in findings
    )
    if is_found and run.returncode != 0 and variant == "bug":
        return "found"
    print(f"{case.name} {variant}:\n{run.stderr}", file=sys.stderr)
    return "wrong"


def sanitize_with(settings: list[str], program: str, case: Case, variant: str) -> str:
    tool = ["timeout", "-s", "KILL", "15", "compute-sanitizer", *settings]
    run = subprocess.run(
        tool + case.command(program, variant),
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "CUJIT_FLAGS": "-lineinfo"},
    )
    output = run.stdout[:1500] + run.stderr[:500]
    print(f"{case.name} {variant} {settings[0]}:\n{output}", file=sys.stderr)
    if "Deadlock detected" in run.stdout:
        return "found"
    summary = re.search(r"SUMMARY: (\d+)", run.stdout)
    if summary is None:
        return "no result"
    return "clean" if summary[1] == "0" else "found"


def sanitize(program: str, case: Case) -> tuple[str, str]:
    """The twin runs under the tool that finds the bug, if any does."""
    results = []
    for settings in TOOLS[case.check]:
        results.append(sanitize_with(settings, program, case, "bug"))
        if results[-1] == "found":
            return "found", sanitize_with(settings, program, case, "fixed")
    return "missed" if "clean" in results else "no result", "not run"


def simulate_both(cujit: str, program: str, case: Case) -> tuple[str, str]:
    return simulate(cujit, program, case, "bug"), simulate(cujit, program, case, "fixed")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--cujit")
    choice.add_argument("--sanitizer", action="store_true")
    parser.add_argument("--only", default="", help="a pattern for the names of cases")
    options = parser.parse_args()
    run = (
        partial(sanitize, options.program)
        if options.sanitizer
        else partial(simulate_both, options.cujit, options.program)
    )
    cases = [case for case in read_cases() if re.search(options.only, case.name)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
        results = []
        for case, (bug, twin) in zip(cases, pool.map(run, cases), strict=True):
            print(f"| `{case.check}` | `{case.name}` | {bug} | {twin} |", flush=True)
            results.append((bug, twin))
    return 0 if options.sanitizer or set(results) == {("found", "clean")} else 1


if __name__ == "__main__":
    sys.exit(main())
