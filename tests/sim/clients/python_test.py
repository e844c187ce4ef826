"""Unchanged packages from PyPI, and several processes under one `cujit sim`."""

import json
import os
import sys

import numpy
import pynvml
from cuda import core
from harness import MIB, ProgramTest, holding, main_on_simulator


class NvidiaMlPy(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        pynvml.nvmlInit()
        self.addCleanup(pynvml.nvmlShutdown)
        self.device = pynvml.nvmlDeviceGetHandleByIndex(0)

    def processes(self) -> dict[int, int]:
        found = pynvml.nvmlDeviceGetComputeRunningProcesses(self.device)
        return {process.pid: process.usedGpuMemory for process in found}

    def test_describes_the_devices(self) -> None:
        self.assertEqual(pynvml.nvmlDeviceGetCount(), 2)
        self.assertEqual(pynvml.nvmlDeviceGetName(self.device), "cujit GPU (simulated)")
        self.assertEqual(pynvml.nvmlDeviceGetCudaComputeCapability(self.device), (8, 0))
        memory = pynvml.nvmlDeviceGetMemoryInfo(self.device, pynvml.nvmlMemory_v2)
        self.assertEqual(memory.total, 1024 * MIB)

    def test_what_is_not_simulated_is_not_supported(self) -> None:
        with self.assertRaises(pynvml.NVMLError_NotSupported):
            pynvml.nvmlDeviceGetPowerUsage(self.device)

    def test_sees_processes_until_they_are_killed(self) -> None:
        with holding(100) as first, holding(200) as second:
            self.assertEqual(self.processes(), {first.pid: 100 * MIB, second.pid: 200 * MIB})
            self.assertEqual(pynvml.nvmlDeviceGetMemoryInfo(self.device).used, 300 * MIB)
            first.kill()
            # Not reaped: a zombie holds nothing either.
            os.waitid(os.P_PID, first.pid, os.WEXITED | os.WNOWAIT)
            self.assertEqual(self.processes(), {second.pid: 200 * MIB})
        self.assertEqual(pynvml.nvmlDeviceGetMemoryInfo(self.device).used, 0)


class Gpustat(ProgramTest):
    def test_shows_the_memory_of_another_process(self) -> None:
        with holding(300) as holder:
            listing = self.call(sys.executable, "-m", "gpustat", "--json").stdout
            table = self.call(sys.executable, "-m", "gpustat").stdout
        first = json.loads(listing)["gpus"][0]
        self.assertEqual(first["memory.used"], 300)
        self.assertEqual(
            [(p["pid"], p["gpu_memory_usage"]) for p in first["processes"]], [(holder.pid, 300)]
        )
        self.assertRegex(table, r"300 / +1024 MB")


class CudaCore(ProgramTest):
    def test_compiles_to_ptx_and_launches(self) -> None:
        # Device 0 is left to the tests that count its processes.
        device = core.Device(1)
        device.set_current()
        stream = device.create_stream()
        source = "template <class T> __global__ void scale(T* x, T a) { x[threadIdx.x] *= a; }"
        program = core.Program(source, "c++", core.ProgramOptions(arch=f"compute_{device.arch}"))
        kernel = program.compile("ptx", name_expressions=["scale<float>"]).get_kernel(
            "scale<float>"
        )

        pinned = core.LegacyPinnedMemoryResource().allocate(4 * 64)
        values = numpy.from_dlpack(pinned).view(numpy.float32)
        values[:] = numpy.arange(64)
        buffer = device.allocate(4 * 64, stream=stream)
        buffer.copy_from(pinned, stream=stream)
        core.launch(stream, core.LaunchConfig(grid=1, block=64), kernel, buffer, numpy.float32(3))
        buffer.copy_to(pinned, stream=stream)
        stream.sync()
        self.assertEqual(values.tolist(), [3.0 * i for i in range(64)])


if __name__ == "__main__":
    main_on_simulator("--memory", "1GiB")
