"""--coverage, as genhtml reads it."""

import os
import sys
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from harness import BUILD, CUJIT, ProgramTest, Word
from toolkit import CMAKE, LIBRARIES, NVCC, PLAIN

CLIENT = BUILD / "bin/sim_count_client"
FUNCTIONS = Path(__file__).resolve().parents[3] / "cmake/functions"

SOURCE = """#include "h.cuh"
template <class T> __global__ void k(int* data, int n) {
  if (threadIdx.x < n)
    atomicAdd(data, twice(T(n), data));
  else
    data[threadIdx.x] = VARIANT;
}
__global__ void idle(int* data, int n) {
  *data = n;
}
"""
HEADER = """template <class T> __device__ int twice(T n, int* data) {
  if (n > 100)
    atomicExch(data, 5);
  return 2 * n;
}
"""
PROGRAM = ["string=" + SOURCE, "header=" + HEADER]

# As any client of NVRTC and the driver does it.
FOREIGN = """
import ctypes, sys
nvrtc, cuda = ctypes.CDLL(sys.argv[1]), ctypes.CDLL("libcuda.so.1")
program, context, module = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
def texts(*words): return (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
nvrtc.nvrtcCreateProgram(ctypes.byref(program), sys.argv[2].encode(), None, 1,
                         texts(sys.argv[3]), texts("h.cuh"))
nvrtc.nvrtcAddNameExpression(program, b"k<int>")
assert nvrtc.nvrtcCompileProgram(program, 2, texts("-lineinfo", "-DVARIANT=0")) == 0
ptx = ctypes.create_string_buffer(1 << 20)
nvrtc.nvrtcGetPTX(program, ptx)
nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
assert cuda.cuModuleLoadData(ctypes.byref(module), ptx) == 0
"""


@dataclass
class Record:
    lines: dict[int, int] = field(default_factory=dict)
    functions: dict[str, int] = field(default_factory=dict)
    branches: dict[int, list[str]] = field(default_factory=dict)


class CoverageTest(ProgramTest):
    def cover(self, *command: Word, status: int = 0, **variables: str) -> dict[str, Record]:
        done = self.sim("--coverage", "c.info", "--", *command, status=status, **variables)
        self.messages = done.stderr
        return self.read("c.info")

    def read(self, name: str) -> dict[str, Record]:
        """Each file's record, by the text that genhtml shows for it."""
        records: dict[str, Record] = {}
        for line in (self.folder / name).read_text().splitlines():
            key, _, rest = line.partition(":")
            fields = rest.split(",")
            if key == "SF":
                self.assertNotIn(Path(rest).read_text(), records)
                record = records[Path(rest).read_text()] = Record()
            elif key == "DA":
                record.lines[int(fields[0])] = int(fields[1])
            elif key == "FNDA":
                record.functions[fields[1]] = int(fields[0])
            elif key == "BRDA":
                record.branches.setdefault(int(fields[0]), []).append(fields[3])
        return records

    def test_strings_and_their_headers_reach_genhtml(self) -> None:
        for _ in "compiled", "from the cache":
            self.call("rm", "-rf", "cujit-sources")
            records = self.cover(CLIENT, *PROGRAM, "n=10", "run=k<int>")
            self.assertEqual(set(records), {SOURCE, HEADER})
        source, header = records[SOURCE], records[HEADER]
        self.assertEqual([source.lines[line] for line in (3, 4, 6, 9)], [32, 10, 22, 0])
        self.assertEqual(source.functions, {"k": 32, "idle": 0})
        self.assertEqual(source.branches, {3: ["10", "22"]})
        self.assertEqual([header.lines[line] for line in (2, 3, 4)], [10, 0, 10])
        self.assertEqual(header.functions, {"twice": 10})
        self.assertEqual(header.branches, {2: ["0", "10"]})

        done = self.call(os.environ["CUJIT_GENHTML"], "--branch-coverage", "-o", "html", "c.info")
        self.assertIn("(2 of 3 functions)", done.stdout)
        self.assertIn("(3 of 4 branches)", done.stdout)
        (page,) = self.folder.glob("html/**/h.cuh.gcov.html")
        self.assertRegex(page.read_text(), r"\b0 : +atomicExch")

    def test_processes_instances_variants_and_inner_runs_add_up(self) -> None:
        script = '"$@" n=32 "run=k<int>" "run=k<float>" && "$0" sim -- "$@" define=1 "run=k<int>"'
        source = self.cover("sh", "-c", script, CUJIT, CLIENT, *PROGRAM)[SOURCE]
        self.assertEqual(source.functions, {"k": 96, "idle": 0})
        self.assertEqual((source.lines[4], source.lines[6]), (64, 32))
        self.assertEqual(source.branches, {3: ["64", "32"]})

    def test_two_strings_of_one_name_stay_apart(self) -> None:
        other = "__global__ void k(int* data, int n) {\n\n  *data = n;\n}\n"
        (self.folder / "k.cu").write_text("// Another file altogether.\n")
        records = self.cover(CLIENT, *PROGRAM, "run=k<int>", "string=" + other, "block=5", "run=k")
        self.assertEqual(set(records), {SOURCE, HEADER, other})
        self.assertEqual((records[SOURCE].lines[3], records[other].lines[3]), (32, 5))
        self.assertEqual(records[HEADER].branches, {2: ["-", "-"]})

    def test_strings_that_are_optimised_together_keep_their_lines(self) -> None:
        caller = '__device__ void f(int*, int);\nextern "C" __global__ void k(int* p, int n) {\n'
        caller += "  f(p, n);\n}\n"
        callee = "__device__ void f(int* p, int n) {\n  if (n)\n    atomicAdd(p, n);\n}\n"
        records = self.cover(CLIENT, "string=" + caller, "link=" + callee)
        self.assertEqual(set(records), {caller, callee})
        self.assertEqual((records[callee].lines[2], records[callee].lines[3]), (32, 0))

    def test_a_later_instance_that_shares_a_variable_keeps_its_text(self) -> None:
        source = "__device__ int total;\ntemplate <int N> __global__ void k(int*, int) {\n"
        source += "  atomicAdd(&total, N);\n}\n"
        records = self.cover(CLIENT, "string=" + source, "run=k<1>", "run=k<2>")
        self.assertEqual(records[source].lines[3], 64)

    def test_a_file_keeps_its_path_and_a_crash_loses_nothing(self) -> None:
        (self.folder / "own.cu").write_text(SOURCE)
        (self.folder / "h.cuh").write_text(HEADER)
        records = self.cover(CLIENT, "file=own.cu", "run=idle", "abort=", status=-6)
        self.assertEqual(records[SOURCE].lines[9], 32)
        self.assertIn(f"SF:{self.folder.resolve()}/own.cu\n", (self.folder / "c.info").read_text())
        self.assertFalse((self.folder / "cujit-sources").exists())

    def test_a_debug_build_has_real_calls_and_functions_that_nothing_uses(self) -> None:
        source = SOURCE + "__device__ int unused(int n) {\n  return n + 1;\n}\n"
        steps = "string=" + source, "header=" + HEADER, "n=3", "run=k<int>"
        records = self.cover(CLIENT, *steps, CUJIT_FLAGS="-G")
        self.assertEqual(records[source].functions, {"k": 32, "idle": 0, "unused": 0})
        self.assertEqual(records[HEADER].functions, {"twice": 3})

    def test_the_end_of_an_if_does_not_count_for_its_last_line(self) -> None:
        source = """__global__ void k(int* data, int n) {
          for (int i = 0; i < 2; ++i) {
            if (threadIdx.x < 4) {
              if (data[0] == n) {
                data[1] = 1;
              }
            }
          }
        }"""
        for flags in "-G", "":
            records = self.cover(CLIENT, "string=" + source, "n=-77", "run=k", CUJIT_FLAGS=flags)
            self.assertEqual(records[source].lines[5], 0, flags)
            self.assertGreater(records[source].lines[4], 0, flags)

    def test_a_jump_table_is_one_branch_with_an_arm_for_each_label(self) -> None:
        source = """__global__ void k(int* data, int n) {
          asm volatile("{ t: .branchtargets a, b, a, c; brx.idx %1, t; a: st.u32 [%0], 1;"
                       "b: st.u32 [%0+4], 1; c: }" :: "l"(data), "r"(threadIdx.x % n));
        }"""
        self.sim("--coverage", "c.info", "--counters", "--", CLIENT, "string=" + source,
                 "block=9", "n=3", "run=k")  # fmt: skip
        self.assertEqual([*self.read("c.info")[source].branches.values()], [["6", "3", "0"]])
        counters = self.report()["kernels"][0]["counters"]
        self.assertEqual((counters["branches"], counters["divergent_branches"]), (1, 1))

    def test_other_clients_of_nvrtc_have_their_strings_saved(self) -> None:
        nvrtc = next(NVCC.parents[1].glob("lib*/libnvrtc.so.*"))
        path = f"{nvrtc.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        command = sys.executable, "-c", FOREIGN, nvrtc, SOURCE, HEADER
        records = self.cover(*command, LD_LIBRARY_PATH=path)
        self.assertEqual(set(records), {SOURCE, HEADER})
        self.assertEqual(set(records[SOURCE].lines.values()), {0})

    def test_an_nvcc_program_has_the_files_that_it_never_used(self) -> None:
        main = "__global__ void k(int* p) {\n  *p = 1;\n}\n"
        main += "int main() { int* p; cudaMalloc(&p, 4); k<<<2, 3>>>(p); cudaFree(p); }\n"
        idle = "__global__ void idle(int* p) {\n  *p = 2;\n}\n"
        (self.folder / "main.cu").write_text(main)
        (self.folder / "idle.cu").write_text(idle)
        self.call(*PLAIN, CUJIT, "build", "--", NVCC, LIBRARIES, "main.cu", "idle.cu", "-o", "app")
        records = self.cover("./app")
        self.assertEqual((records[main].lines[2], records[idle].lines[2]), (6, 0))

        (self.folder / "idle.cu").unlink()
        self.assertEqual(set(self.cover("./app")), {main})
        self.assertRegex(self.messages, "the coverage lacks .*idle.cu, whose text")

    def test_a_kernel_with_no_lines_is_named(self) -> None:
        steps = "env", "CUJIT_FLAGS=", CLIENT, *PROGRAM, "run=idle"
        self.assertEqual(self.cover(*steps), {})
        self.assertIn("the coverage lacks idle, compiled without -lineinfo", self.messages)

    def test_an_output_that_cannot_be_written_is_refused_at_once(self) -> None:
        for name in "absent/c.info", "report.json":
            done = self.sim("--coverage", name, "--", "echo", "ran", status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn("--coverage must be", done.stderr)

    def test_cujit_add_gpu_test_takes_coverage_and_budgets(self) -> None:
        (self.folder / "own.cu").write_text(SOURCE)
        (self.folder / "h.cuh").write_text(HEADER)
        run = f'MODE sim COMMAND "{CLIENT}" file=../own.cu n=1 run=k<int>'
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.22)
            project(user NONE)
            enable_testing()
            include("{FUNCTIONS}/cujit_add_gpu_test.cmake")
            add_executable(cujit::cli IMPORTED)
            set_target_properties(cujit::cli PROPERTIES
              IMPORTED_LOCATION "{CUJIT}" CUJIT_HAS_SIMULATOR TRUE)
            cujit_add_gpu_test(NAME own {run} COVERAGE deep/own.info COUNTERS CHECK)
            cujit_add_gpu_test(NAME over {run} BUDGET k:launches=1 k<int>:divergent_branches=0)
        """)
        self.call(*PLAIN, CMAKE, "-B", "build")
        ctest = *PLAIN, CMAKE.with_name("ctest"), "--test-dir", "build", "-V"
        done = self.sim("--coverage", "all.info", "--", *ctest, status=8)
        self.assertIn("1 tests failed out of 2", done.stdout)
        self.assertIn("has 1 divergent_branches", done.stdout)
        self.assertEqual(self.read("build/deep/own.info")[SOURCE].lines[6], 31)
        self.assertEqual(self.read("all.info")[SOURCE].lines[6], 62)


if __name__ == "__main__":
    unittest.main()
