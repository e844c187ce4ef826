"""Frameworks, CUTLASS and nvitop. scripts/test-clients installs them and runs this."""

import json
import os
import sys
import unittest
from pathlib import Path

from harness import CUJIT, MIB, ProgramTest

HOPPER = ("--profile", "h200")
# PyTorch keeps its memory to the end.
CHECKS = ("--check", "memory,uninit,race,sync,stream")


class PyTorch(ProgramTest):
    def test_manages_memory_as_on_a_gpu(self) -> None:
        client = Path(__file__).resolve().with_name("torch_client.py")
        done = self.sim(
            "--skip-missing", "--devices", "3", "--memory", "2GiB", "--", sys.executable, client
        )
        seen = json.loads(done.stdout)
        self.assertRegex(seen["cuda"], r"^13\.")
        self.assertEqual((seen["available"], seen["count"]), (True, 3))
        self.assertEqual(seen["properties"], ["cujit GPU (simulated)", 8, 0, 2048 * MIB])
        self.assertTrue(seen["tensor_came_back"])
        self.assertEqual(seen["model_devices"], ["cuda:0"])
        self.assertTrue(seen["model_came_back"])
        self.assertRegex(seen["out_of_memory"], "CUDA out of memory.*total capacity of 2.00 GiB")
        device = self.report()["devices"][0]
        self.assertGreater(seen["reserved_peak"], 1024 * MIB)
        self.assertEqual(device["used_memory_peak"], seen["reserved_peak"])
        self.assertGreater(device["failed_allocations"], 0)


class Frameworks(ProgramTest):
    def test_triton(self) -> None:
        self.check_framework("triton")

    def test_triton_on_hopper(self) -> None:
        for name in "triton", "triton_hopper":
            self.check_framework(name, *HOPPER)
            self.check_framework(name, *HOPPER, *CHECKS)

    def test_inductor(self) -> None:
        self.check_framework("inductor")

    def test_numba(self) -> None:
        self.check_framework("numba")

    def test_tinygrad(self) -> None:
        self.check_framework("tinygrad")

    def test_pycuda(self) -> None:
        self.check_framework("pycuda")

    def test_taichi(self) -> None:
        self.check_framework("taichi")

    def test_cuda_core(self) -> None:
        self.check_framework("cuda_core")


class Cutlass(ProgramTest):
    def test_hopper_gemms_are_right_and_clean(self) -> None:
        source = Path(__file__).resolve().parent / "frameworks/cutlass_gemm.cu"
        headers = Path(os.environ["CUJIT_HEADER_WHEELS"], "cutlass_library/source/include")
        flags = ["-std=c++17", "-DNDEBUG", "--expt-relaxed-constexpr", "-lineinfo", f"-I{headers}"]
        target = "-gencode=arch=compute_90a,code=compute_90a"
        self.call(CUJIT, "build", "--", "nvcc", *flags, target, source, "-o", "gemm")
        for options in (), ("--check", "all"):
            done = self.sim(*HOPPER, *options, "--", "./gemm")
            self.assertEqual(done.stdout.count("ran, 0 wrong"), 3)


class Nvitop(ProgramTest):
    def test_shows_the_memory_of_another_process(self) -> None:
        script = (
            "import subprocess, sys, harness\n"
            "with harness.holding(300) as holder:\n"
            "    print('holder', holder.pid, flush=True)\n"
            "    subprocess.run([sys.executable, '-m', 'nvitop', '--once'], check=True)"
        )
        table = self.sim("--memory", "1GiB", "--", sys.executable, "-c", script).stdout
        self.assertRegex(table, r"300\.0MiB / 1024MiB")
        self.assertRegex(table, rf"{table.split()[1]} +C .*300\.0MiB")


if __name__ == "__main__":
    unittest.main()
