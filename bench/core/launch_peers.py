"""The host's time for a launch in CuPy and cuda.core. Run it beside bench_launch."""

import ctypes
import statistics
import time
from collections.abc import Callable
from functools import partial

import cupy
import numpy
from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
BATCH = 200


def microseconds(launch_once: Callable[[], object]) -> float:
    times = []
    for _ in range(101):
        start = time.perf_counter()
        for _ in range(BATCH):
            launch_once()
        times.append((time.perf_counter() - start) / BATCH)
        cupy.cuda.Device().synchronize()
    return statistics.median(times) * 1e6


def report(name: str, ways: dict[str, Callable[[], object]]) -> None:
    times = {way: microseconds(launch_once) for way, launch_once in ways.items()}
    each = ", ".join(f"{way} {value:.2f}" for way, value in times.items())
    print(f"{name}: {min(times.values()):.2f} us at best ({each})")


def main() -> None:
    device = Device()
    device.set_current()
    data = cupy.zeros(256, dtype=cupy.float32)
    a, n, address = numpy.float32(2), numpy.int32(256), data.data.ptr

    # Arguments are made once, and `partial` adds no Python frame to a call.
    raw_kernel = partial(cupy.RawKernel(SOURCE, "saxpy"), (1,), (256,))
    with cupy.cuda.Stream(non_blocking=True):
        report(
            "CuPy",
            {
                "arrays": partial(raw_kernel, (a, data, data, n)),
                "pointers": partial(raw_kernel, (a, data.data, data.data, n)),
                "addresses": partial(raw_kernel, (a, address, address, n)),
            },
        )

    options = ProgramOptions(arch=f"sm_{device.arch}")
    kernel = Program(SOURCE, "c++", options).compile("cubin").get_kernel("saxpy")
    start = partial(launch, device.create_stream(), LaunchConfig(grid=1, block=256), kernel)
    report(
        "cuda.core",
        {
            "NumPy scalars": partial(start, a, address, address, n),
            "ctypes": partial(start, ctypes.c_float(2), address, address, ctypes.c_int(256)),
        },
    )


if __name__ == "__main__":
    main()
