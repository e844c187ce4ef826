"""figures.py BUILD: a 1024³ product of halves on one thread, against a triple loop at -O2."""

import subprocess
import sys
from pathlib import Path


def measure(build: Path, way: str, *options: str) -> float:
    command = [str(build / "bin/cujit"), "sim", "--profile", "h200", "--threads", "1", *options]
    command += ["--", str(build / "bin/sim_matrix_workload"), way]
    return float(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)


def main() -> None:
    build = Path(sys.argv[1])
    loop = measure(build, "loop")
    print(f"loop  {loop:.2f} s")
    for way in "wgmma", "wmma":
        plain = measure(build, way)
        checked = measure(build, way, "--check", "all")
        print(
            f"{way:5} {plain:.2f} s, {plain / loop:.2f}x the loop; "
            f"{checked / plain:.2f}x that under --check all"
        )


if __name__ == "__main__":
    main()
