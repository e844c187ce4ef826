"""figures.py BUILD: what the checks cost against the unchecked simulator, at two sizes.

Times are of one launch. Memory is the process's growth over the bytes that the kernel touches.
"""

import subprocess
import sys
from pathlib import Path


def measure(build: Path, kernel: str, scale: int, checks: str) -> list[float]:
    options = ["--check", checks] if checks else []
    workload = build / "bin/sim_check_workload"
    command = [str(build / "bin/cujit"), "sim", *options, "--", str(workload), kernel, str(scale)]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return [float(word) for word in run.stdout.split()]


def main() -> None:
    build = Path(sys.argv[1])
    print("kernel   size  unchecked CPU  checks    CPU   wall  memory")
    for kernel in "saxpy", "matmul", "reduce", "stencil":
        for scale in 1, 10:
            base_cpu, base_wall, _, _ = measure(build, kernel, scale, "")
            for checks in "memory", "all":
                cpu, wall, touched, grown = measure(build, kernel, scale, checks)
                print(
                    f"{kernel:8} {scale:3}x {base_cpu * 1e3:11.1f} ms  {checks:6} "
                    f"{cpu / base_cpu:5.2f}x {wall / base_wall:5.2f}x {grown / touched:6.1f}x"
                )


if __name__ == "__main__":
    main()
