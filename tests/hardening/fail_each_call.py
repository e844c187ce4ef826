"""Fails a program's driver calls in turn: each must be reported, and nothing may leak.

Usage: fail_each_call.py CUJIT [--all] PROGRAM [ARGUMENT...]

Without --all, only the first two and the last call of each function fail.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

CALL = re.compile(r"^cujit sim: (cu\w+?)(?:_v\d)?\(.*\) = (\w+)$", re.MULTILINE)
# The simulator counts, and so fails, none of these.
NEVER_FAILED = {"cuInit", "cuGetProcAddress", "cuGetErrorName", "cuGetErrorString"}
# Also called just to learn whether a host callback is running; any other failure means "no".
PROBE = "cuCtxGetCurrent"
# What such a call would have released cannot but leak.
RELEASE = re.compile(r"Free|Destroy|Unload|Unregister|Release|EndCapture")


def run(cujit: str, options: list[str], program: list[str]) -> tuple[int, str]:
    command = [cujit, "sim", "--log-calls", *options, "--", *program]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120
    )
    return done.returncode, done.stdout


def fault_with(cujit: str, program: list[str], name: str, number: int) -> str | None:
    status, output = run(cujit, ["--check", "leak", "--fail", f"{name}:{number}"], program)
    if (name, "CUDA_ERROR_UNKNOWN") not in CALL.findall(output):
        return None  # How often a stream is polled varies from run to run.
    said = CALL.sub("", output).strip()
    if status not in (0, 1):
        return f"{name}:{number} ended with status {status}:\n{said}"
    if f"{name} failed with CUDA_ERROR_UNKNOWN" not in said and (name, status) != (PROBE, 0):
        return f"{name}:{number} went unreported:\n{said}"
    if "leak:" in said and not RELEASE.search(name):
        return f"{name}:{number} leaked:\n{said}"
    return ""


def main(cujit: str, *arguments: str) -> int:
    every = arguments[0] == "--all"
    program = list(arguments[every:])
    run(cujit, [], program)  # Fills the caches, so that the runs below are alike.
    status, output = run(cujit, [], program)
    assert status == 0, output

    counts = Counter(name for name, _ in CALL.findall(output) if name not in NEVER_FAILED)
    cases = [
        (name, number)
        for name, count in counts.items()
        for number in range(1, count + 1)
        if every or number in (1, 2, count)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda case: fault_with(cujit, program, *case), cases))

    faults = [outcome for outcome in outcomes if outcome]
    injected = sum(outcome is not None for outcome in outcomes)
    print(*faults, f"{injected} calls failed in turn; {len(faults)} were mishandled", sep="\n\n")
    return 1 if faults or injected <= len(cases) // 2 else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
