"""figures.py BUILD [cost] [threads] [barrier]: what the checks cost, and how they scale.

cost     against the unchecked interpreter on one thread, at two sizes
threads  16 threads against one, under --check all
barrier  cuda::barrier against __syncthreads, under --check race

Times are of one launch. Memory is the process's growth over the bytes that the kernel touches.
"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    cpu: float
    wall: float
    first_wall: float
    touched: float
    grown: float


def measure(build: Path, kernel: str, scale: int, checks: str, threads: int = 1) -> Run:
    options = ["--engine", "interpreter", "--threads", str(threads)]
    options += ["--check", checks] if checks else []
    workload = build / "bin/sim_check_workload"
    command = [str(build / "bin/cujit"), "sim", *options, "--", str(workload), kernel, str(scale)]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return Run(*map(float, run.stdout.split()))


def cost(build: Path) -> None:
    print("kernel   size  unchecked CPU  checks    CPU  memory")
    for kernel in "saxpy", "matmul", "reduce", "stencil":
        for scale in 1, 10:
            base = measure(build, kernel, scale, "")
            for checks in "memory", "all":
                run = measure(build, kernel, scale, checks)
                print(
                    f"{kernel:8} {scale:3}x {base.cpu * 1e3:11.1f} ms  {checks:6} "
                    f"{run.cpu / base.cpu:5.2f}x {run.grown / run.touched:6.1f}x"
                )


def threads(build: Path) -> None:
    print("kernel    1 thread  16 threads  speed-up  of the first launch")
    for kernel in "saxpy", "matmul", "stencil", "collatz", "histogram", "reduce":
        one, many = (measure(build, kernel, 20, "all", count) for count in (1, 16))
        print(
            f"{kernel:9} {one.wall * 1e3:5.0f} ms {many.wall * 1e3:8.1f} ms "
            f"{one.wall / many.wall:8.1f}x {one.first_wall / many.first_wall:8.1f}x"
        )


def barrier(build: Path) -> None:
    print("threads  __syncthreads  cuda::barrier")
    for size in 32, 100, 256, 1024:
        plain, split = (measure(build, name, size, "race") for name in ("rotate", "rotate_split"))
        print(f"{size:7} {plain.cpu * 1e3:11.2f} ms {split.cpu / plain.cpu:13.2f}x")


def main() -> None:
    for figure in cost, threads, barrier:
        if figure.__name__ in sys.argv[2:] or not sys.argv[2:]:
            figure(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
