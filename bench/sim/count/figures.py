"""figures.py BUILD: what coverage and counters cost, against the interpreter without them.

Times are the best of one launch, over runs that take turns.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 5


def measure(build: Path, kernel: str, options: list[str]) -> tuple[float, float]:
    workload = build / "bin/sim_check_workload"
    command = [str(build / "bin/cujit"), "sim", *options, "--", str(workload), kernel, "4"]
    variables = os.environ | {"CUJIT_SIM_ENGINE": "interpreter", "CUJIT_FLAGS": "-lineinfo"}
    run = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    cpu, wall = run.stdout.split()[:2]
    return float(cpu), float(wall)


def main() -> None:
    build = Path(sys.argv[1])
    print("kernel    plain CPU   coverage: CPU   wall   counters: CPU   wall")
    with tempfile.TemporaryDirectory() as folder:
        ways = [[], ["--coverage", f"{folder}/kernels.info"], ["--counters"]]
        for kernel in "saxpy", "matmul", "reduce", "stencil":
            rounds = [[measure(build, kernel, way) for way in ways] for _ in range(ROUNDS)]
            (cpu, wall), *counted = (
                (min(cpu for cpu, _ in runs), min(wall for _, wall in runs))
                for runs in zip(*rounds, strict=True)
            )
            ratios = "".join(
                f"{times[0] / cpu:15.2f}x {times[1] / wall:5.2f}x" for times in counted
            )
            print(f"{kernel:8} {cpu * 1e3:7.1f} ms{ratios}", flush=True)


if __name__ == "__main__":
    main()
