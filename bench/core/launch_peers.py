"""The host's time for a launch in CuPy and cuda.core. Run it beside bench_launch."""

import statistics
import time
from collections.abc import Callable

import cupy
import numpy
from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
BATCH = 200


def report(name: str, launch_once: Callable[[], object]) -> None:
    times = []
    for _ in range(101):
        start = time.perf_counter()
        for _ in range(BATCH):
            launch_once()
        times.append((time.perf_counter() - start) / BATCH)
        cupy.cuda.Device().synchronize()
    print(f"{name}: {statistics.median(times) * 1e6:.2f} us")


def main() -> None:
    device = Device()
    device.set_current()
    data = cupy.zeros(256, dtype=cupy.float32)
    a, n = numpy.float32(2), numpy.int32(256)

    raw_kernel = cupy.RawKernel(SOURCE, "saxpy")
    with cupy.cuda.Stream(non_blocking=True):
        report("CuPy", lambda: raw_kernel((1,), (256,), (a, data, data, n)))

    options = ProgramOptions(arch=f"sm_{device.arch}")
    kernel = Program(SOURCE, "c++", options).compile("cubin").get_kernel("saxpy")
    stream, config, address = device.create_stream(), LaunchConfig(grid=1, block=256), data.data.ptr
    report("cuda.core", lambda: launch(stream, config, kernel, a, address, address, n))


if __name__ == "__main__":
    main()
