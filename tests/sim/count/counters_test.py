"""--counters and --budget, on patterns whose answers NVIDIA's programming guide gives."""

import unittest
from pathlib import Path
from typing import Any

from harness import BUILD, CUJIT, PRELOAD, ProgramTest

CLIENT = BUILD / "bin/sim_count_client"
PATTERNS = Path(__file__).resolve().parent / "patterns.cu"
COLUMN_LINE = 1 + next(
    i for i, line in enumerate(PATTERNS.read_text().splitlines()) if "By column" in line
)


def client(steps: str) -> list[str]:
    # One name in every folder, so that one compile serves all tests.
    return ["env", "-C", str(PATTERNS.parent), str(CLIENT), "file=patterns.cu", *steps.split()]


class CountersTest(ProgramTest):
    def kernels(self, steps: str, *flags: str) -> dict[str, Any]:
        self.sim("--counters", *flags, "--", *client(steps))
        return {kernel["name"]: kernel for kernel in self.report()["kernels"]}

    def expect(self, steps: str, **expected: float) -> None:
        with self.subTest(steps):
            (kernel,) = self.kernels(steps).values()
            self.assertEqual({name: kernel["counters"][name] for name in expected}, expected)

    def test_a_request_moves_each_sector_that_it_touches(self) -> None:
        for stride, sectors, excess in (0, 1, 0), (1, 4, 0), (2, 8, 4), (8, 32, 28), (99, 32, 28):
            self.expect(
                f"n={stride} run=global_stride",
                store_requests=1,
                store_sectors=sectors,
                excess_sectors=excess,
                sectors_per_request=sectors,
            )
        for offset, sectors in (0, 4), (1, 5), (8, 4):
            self.expect(f"n={offset} run=global_offset", load_sectors=sectors, store_sectors=4)
        self.expect("n=21 run=global_permuted", store_sectors=4, excess_sectors=0)
        self.expect("run=global_vector", store_requests=1, store_sectors=16, excess_sectors=0)
        self.expect("block=40 n=1 run=global_stride", store_requests=2, store_sectors=5)

    def test_different_words_of_one_bank_conflict(self) -> None:
        for stride, ways in (0, 1), (1, 1), (2, 2), (3, 1), (8, 8), (32, 32), (33, 1):
            self.expect(f"n={stride} run=shared_stride", bank_conflicts=ways - 1)
        self.expect("n=1 run=shared_bytes", bank_conflicts=0)
        self.expect("n=8 run=shared_bytes", bank_conflicts=1)
        self.expect("n=5 run=shared_multicast", bank_conflicts=0)
        self.expect("n=32 run=shared_multicast", bank_conflicts=1)

    def test_wide_accesses_conflict_within_a_half_or_a_quarter_of_a_warp(self) -> None:
        self.expect("n=1 run=shared_doubles", bank_conflicts=0)
        self.expect("n=2 run=shared_doubles", bank_conflicts=2)
        self.expect("n=1 run=shared_vectors", bank_conflicts=0)
        self.expect("n=2 run=shared_vectors", bank_conflicts=4)
        self.expect("n=8 run=load_matrix", bank_conflicts=2 * 7)
        self.expect("n=9 run=load_matrix", bank_conflicts=0)

    def test_one_instruction_may_use_two_spaces(self) -> None:
        self.expect("n=16 run=generic", store_sectors=2, shared_requests=1, bank_conflicts=15)
        self.expect("n=8 run=copy_async", load_requests=1, load_sectors=4, bank_conflicts=4)

    def test_only_a_branch_that_splits_a_warp_diverges(self) -> None:
        self.expect("block=128 n=64 run=diverge", branches=4, divergent_branches=0)
        self.expect("block=128 n=70 run=diverge", divergent_branches=1, global_atomics=70)

    def test_atomics_and_local_memory_count_by_thread(self) -> None:
        self.expect("grid=3 run=shared_atomic", shared_atomics=96, global_atomics=0)
        self.expect("run=local_array", local_load_bytes=128, local_store_bytes=128)

    def test_instructions_are_those_of_the_ptx(self) -> None:
        self.call(CUJIT, "compile", PATTERNS, "--arch", "sm_80", "-o", "k.ptx")
        body = (self.folder / "k.ptx").read_text().split("global_stride(")[1].split("}")[0]
        count = sum(line.endswith(";") and ".reg" not in line for line in body.splitlines())
        self.expect(
            "grid=3 block=40 run=global_stride run=global_stride",
            launches=2,
            instructions=2 * 3 * 2 * count,
            thread_instructions=2 * 3 * 40 * count,
        )

    def test_counts_do_not_depend_on_threads_or_checks(self) -> None:
        steps = "grid=24 block=64 n=9000 run=chain run=queue run=print_last"
        steps += " block=1024 run=transpose_plain"
        alone = self.kernels(steps, "--threads", "1")
        self.assertEqual(alone["print_last"]["counters"]["store_requests"], 48)
        for flags in ("2",), ("7",), ("4", "--check", "all"), ("4", "--coverage", "c.info"):
            self.assertEqual(self.kernels(steps, "--threads", *flags), alone, flags)

    def test_checks_leave_variables_in_their_banks(self) -> None:
        source = """namespace ns { __global__ void k(int* data, int n) {
          __shared__ int a[16], b[16];
          (threadIdx.x < 16 ? a : b)[threadIdx.x % 16] = n;
          __syncthreads();
          data[threadIdx.x] = a[0] + b[0];
        } }"""
        budget = "--budget", "k(int*, int):bank_conflicts=0"
        self.sim("--check", "all", *budget, "--", CLIENT, "string=" + source, "run=ns::k")

    def test_each_block_of_a_cluster_has_banks_of_its_own(self) -> None:
        source = """__global__ void __cluster_dims__(4) k(int* data, int n) {
          __shared__ int s[64];
          s[threadIdx.x] = s[threadIdx.x + 32] = 0;
          __cluster_barrier_arrive(), __cluster_barrier_wait();
          int* other = (int*)__cluster_map_shared_rank(s, threadIdx.x % 4);
          data[blockIdx.x * 32 + threadIdx.x] = other[threadIdx.x == 0 ? n : 0];
          __cluster_barrier_arrive(), __cluster_barrier_wait();
        }"""
        for n, conflicts in (0, 0), (32, 4):
            steps = "string=" + source, "grid=4", f"n={n}", "run=k"
            self.sim("--profile", "h200", "--counters", "--", CLIENT, *steps)
            self.assertEqual(self.report()["kernels"][0]["counters"]["bank_conflicts"], conflicts)

    def test_a_budget_fails_the_run_and_names_the_line(self) -> None:
        both = client("block=1024 run=transpose_plain run=transpose_padded")
        self.sim("--budget", "transpose_padded:bank_conflicts=0,sectors_per_request=4", "--", *both)
        done = self.sim("--budget", "transpose*:bank_conflicts=0", "--", *both, status=1)
        self.assertIn(
            "over budget: transpose_plain has 992 bank_conflicts, and the limit is 0; "
            f"most at patterns.cu:{COLUMN_LINE}\n",
            done.stderr,
        )
        self.assertRegex(done.stderr, rf"patterns.cu:{COLUMN_LINE} +\d+ +0 +4.00 +992 +0 +0\n")
        (budget,) = self.report()["budgets"]
        self.assertEqual([kernel["over"] for kernel in budget["kernels"]], [False, True])
        self.call(*both, status=1, LD_PRELOAD=PRELOAD, CUJIT_SIM_BUDGET="bank_conflicts=991",
                  CUJIT_SIM_REPORT="/dev/null")  # fmt: skip

    def test_a_budget_that_names_no_kernel_fails(self) -> None:
        run = client("run=global_stride")
        done = self.sim("--budget", "global:branches=0", "--", *run, status=1)
        self.assertIn("the budget global:branches=0 names no kernel", done.stderr)
        done = self.sim("--budget", "k:conflicts=0", "--", "true", status=1)
        self.assertIn("bank_conflicts", done.stderr)

    def test_a_report_has_no_counters_unless_asked(self) -> None:
        self.sim("--", *client("run=global_stride"))
        self.assertEqual(list(self.report()["kernels"][0]), ["name", "symbol", "run", "skipped"])


if __name__ == "__main__":
    unittest.main()
