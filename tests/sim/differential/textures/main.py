"""Runs the texture and surface cases, and compares their outputs with what a GPU recorded."""

import argparse
import hashlib
import struct
import sys
from pathlib import Path

from cases import all_cases
from device import Case, Device, DriverError

RESULTS = Path(__file__).parent / "results.txt"


def outcome_of(device: Device, case: Case) -> str:
    """An error, a hash of the outputs, or all of them if the case has a tolerance."""
    try:
        outputs = device.run(case)
    except DriverError as error:
        return str(error)
    if case.tolerance:
        return " ".join(f"{x:.4f}" for (x,) in struct.iter_unpack("f", outputs))
    return hashlib.sha256(outputs).hexdigest()[:16]


def agree(case: Case, found: str, recorded: str) -> bool:
    if not case.tolerance or found.count(" ") != recorded.count(" "):
        return found == recorded
    pairs = zip(found.split(), recorded.split(), strict=True)
    return all(abs(float(a) - float(b)) <= case.tolerance for a, b in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="write the results, on a GPU")
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    device = Device()
    outcomes = [(case, outcome_of(device, case)) for case in all_cases()]
    if arguments.record:
        lines = [f"# {device.name()}", *(f"{case.name} {found}" for case, found in outcomes)]
        arguments.results.write_text("\n".join(lines) + "\n")
        return 0
    recorded = dict(line.split(" ", 1) for line in arguments.results.read_text().splitlines())
    wrong = [c.name for c, found in outcomes if not agree(c, found, recorded.get(c.name, ""))]
    for name in wrong:
        print(f"{name} differs from the recording")
    print(f"{len(outcomes) - len(wrong)} of {len(outcomes)} cases agree with {recorded['#']}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
