"""The report, the trace and shared memory, as `cujit sim` and LD_PRELOAD give them."""

import signal
import subprocess
import sys
import unittest

from harness import CLIENT, CUJIT, MIB, PRELOAD, ProgramTest


class Report(ProgramTest):
    def assert_device(self, index: int, **expected: object) -> None:
        device = self.report()["devices"][index]
        self.assertEqual({key: device[key] for key in expected}, expected)

    def test_accounts_for_each_device(self) -> None:
        steps = "alloc=100 free alloc=30 alloc=2000 device=1 alloc=5 copy=1000 free managed=7 free"
        done = self.sim("--memory", "1GiB", "--", CLIENT, *steps.split(), "pinned=3")
        self.assert_device(
            0,
            name="cujit GPU (simulated)",
            pci_bus_id="0000:01:00.0",
            total_memory=1024 * MIB,
            used_memory_peak=100 * MIB,
            used_memory_current=30 * MIB,
            allocations=2,
            frees=1,
            leaked_allocations=1,
            leaked_bytes=30 * MIB,
            failed_allocations=1,
            largest_failed_allocation=2000 * MIB,
        )
        self.assert_device(
            1, used_memory_peak=5 * MIB, used_memory_current=0, managed_memory_peak=7 * MIB
        )
        report = self.report()
        self.assertEqual(
            {way: size for way, size in report["devices"][1]["bytes_copied"].items() if size},
            {"host_to_device": 1000, "device_to_device": 2000, "device_to_host": 3000},
        )
        self.assertEqual((report["version"], report["pinned_memory_peak"]), (1, 3 * MIB))
        self.assertNotEqual(report["devices"][0]["uuid"], report["devices"][1]["uuid"])
        self.assertIn("device 0: peak 100 MiB of 1 GiB, 2 allocations, 1 failed", done.stderr)

    def test_goes_by_physical_device(self) -> None:
        self.sim("--", CLIENT, "alloc=1", CUDA_VISIBLE_DEVICES="1")
        self.assert_device(1, used_memory_peak=MIB)

    def test_names_unsupported_calls(self) -> None:
        done = self.sim("--", CLIENT, "interop", "interop")
        self.assertEqual(done.stdout.split(), ["cudaErrorNotSupported"] * 2)
        self.assertEqual(done.stderr.count("cudaDestroyExternalMemory is not supported"), 1)
        self.assertEqual(
            self.report()["unsupported_calls"], [{"name": "cudaDestroyExternalMemory", "count": 2}]
        )

    def test_is_written_however_the_command_ends(self) -> None:
        self.sim("--", CLIENT, "alloc=9", "crash", status=-signal.SIGABRT)
        self.assert_device(0, used_memory_peak=9 * MIB)
        self.assertEqual(self.report()["signal"], signal.SIGABRT)
        self.sim("--", CLIENT, "exit=42", status=42)
        self.assertEqual(self.report()["exit_code"], 42)
        self.assertEqual([file.name for file in self.folder.iterdir()], ["report.json"])

    def test_is_written_when_cujit_is_told_to_stop(self) -> None:
        for number in (signal.SIGTERM, signal.SIGABRT, signal.SIGXCPU, signal.SIGRTMIN):
            with self.subTest(number):
                self.stop_with(number)
                self.assert_device(0, used_memory_peak=4 * MIB)
                self.assertEqual(self.report()["signal"], number)

    def stop_with(self, number: int) -> None:
        with subprocess.Popen(
            [
                CUJIT,
                "sim",
                "--report",
                self.folder / "report.json",
                "--",
                CLIENT,
                "alloc=4",
                "hold",
            ],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as tool:
            assert tool.stdout is not None
            tool.stdout.readline()
            tool.send_signal(number)
            self.assertEqual(tool.wait(), -number)

    def test_replaces_the_file_behind_a_link_in_one_step(self) -> None:
        (self.folder / "real.json").write_text("old")
        (self.folder / "report.json").symlink_to("real.json")
        with (self.folder / "real.json").open() as reader:
            self.sim("--", "true")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(self.report("real.json")["version"], 1)

    def test_a_bad_path_stops_the_command_from_starting(self) -> None:
        for flag, path in (("--report", "absent/r.json"), ("--trace", ".")):
            done = self.sim(flag, path, "--", "echo", "ran", status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn(f"{flag} must be a file in a writable folder", done.stderr)

    def test_is_not_replaced_by_the_trace(self) -> None:
        done = self.sim("--trace", "./report.json", "--", "true", status=1)
        self.assertIn("must be different files", done.stderr)

    def test_memory_that_a_fault_strands_is_no_leak(self) -> None:
        steps = "device=1 alloc=5 device=0 alloc=3 fault free"
        done = self.sim("--allow-faults", "--", CLIENT, *steps.split())
        self.assertEqual(done.stdout.split()[-2:], ["cudaErrorLaunchFailure"] * 2)
        self.assertIn("1 allocation, 1 stranded by a fault (3 MiB)\n", done.stderr)
        self.assert_device(0, leaked_allocations=0, leaked_bytes=0, stranded_bytes=3 * MIB)
        self.assert_device(1, leaked_bytes=5 * MIB, stranded_allocations=0)

    def test_warns_of_each_fail_rule_that_no_process_met(self) -> None:
        unused = ["cuMemAlloc:3=CUDA_ERROR_OUT_OF_MEMORY", "cuMemFree", "900"]
        rules = ",".join(["cuMemAlloc:2", *unused])
        warnings = [f"cujit sim: warning: --fail {rule} never made a call fail" for rule in unused]
        script = '"$0" alloc=1 alloc=1; "$0" alloc=1'
        for done in (
            self.sim("--fail", rules, "--", "bash", "-c", script, CLIENT),
            self.call(CLIENT, "alloc=1", "alloc=1", LD_PRELOAD=PRELOAD, CUJIT_SIM_FAIL=rules),
        ):
            self.assertEqual(
                [line for line in done.stderr.splitlines() if "--fail" in line], warnings
            )

    def test_sixteen_threads_leave_the_totals_exact(self) -> None:
        self.sim("--", CLIENT, "threads=16")
        self.assert_device(
            0, allocations=16000, frees=16000, used_memory_peak=16000 * 512, used_memory_current=0
        )

    def test_one_process_can_exhaust_another_until_it_is_killed(self) -> None:
        script = (
            "import subprocess, harness\n"
            "with harness.holding(700): subprocess.run([harness.CLIENT, 'alloc=400', 'alloc=50'])\n"
            "subprocess.run([harness.CLIENT, 'alloc=400', 'free'])"
        )
        done = self.sim("--memory", "1GiB", "--", sys.executable, "-c", script)
        self.assertEqual(done.stdout.split(), ["cudaErrorMemoryAllocation"] + ["cudaSuccess"] * 3)
        self.assert_device(
            0, used_memory_peak=750 * MIB, used_memory_current=0, leaked_bytes=750 * MIB
        )

    def test_the_trace_has_copies_and_memory_in_order(self) -> None:
        self.sim("--trace", "trace.json", "--", CLIENT, "alloc=2", "copy=64", "free")
        events = [e for e in self.report("trace.json")["traceEvents"] if e["ph"] != "M"]
        self.assertEqual(
            [(event["name"], event["args"]["bytes"]) for event in events],
            [("memory in use", 2 * MIB), ("host to device", 64)]
            + [("device to device", 64)] * 2
            + [("device to host", 64)] * 3
            + [("memory in use", 0)],
        )
        self.assertEqual(events, sorted(events, key=lambda event: event["ts"]))

    def test_each_call_is_logged_once(self) -> None:
        lines = self.sim("--log-calls", "--", CLIENT, "alloc=1").stderr.splitlines()
        calls = [line for line in lines if ") = " in line]
        self.assertEqual(len(calls), 1)
        self.assertRegex(calls[0], r"cudaMalloc\(devPtr=0x\w+, size=1048576\) = cudaSuccess")


class Preload(ProgramTest):
    def test_writes_the_report_of_the_process_that_used_a_device(self) -> None:
        self.call("bash", "-c", '"$0" alloc=3; true', CLIENT, LD_PRELOAD=PRELOAD)
        device = self.report("fake_gpu_report.json")["devices"][0]
        self.assertEqual(
            (device["used_memory_peak"], device["used_memory_current"]), (3 * MIB,) * 2
        )

    def test_answers_to_the_name_of_each_library(self) -> None:
        script = (
            "from ctypes import *; counts = [c_int() for _ in range(3)];"
            "cuda, nvml = CDLL('libcuda.so.1'), CDLL('libnvidia-ml.so.1');"
            "CDLL('libcudart.so.13').cudaGetDeviceCount(byref(counts[0]));"
            "cuda.cuDeviceGetCount(byref(counts[1]));"
            "nvml.nvmlInit_v2(); nvml.nvmlDeviceGetCount_v2(byref(counts[2]));"
            "print(*(count.value for count in counts))"
        )
        done = self.call(sys.executable, "-c", script, LD_PRELOAD=PRELOAD, CUJIT_SIM_DEVICES="5")
        self.assertEqual(done.stdout, "5 5 5\n")

    def test_leaves_other_programs_alone(self) -> None:
        self.assertEqual(self.call("true", LD_PRELOAD=PRELOAD).stderr, "")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_names_a_bad_setting(self) -> None:
        done = self.call(CLIENT, "alloc=1", LD_PRELOAD=PRELOAD, CUJIT_SIM_MEMORY="lots")
        self.assertRegex(done.stderr, "CUJIT_SIM_MEMORY.*such as 16GiB")


if __name__ == "__main__":
    unittest.main()
