#!/usr/bin/env python3
"""Times compile_bench's CUB kernel in CuPy and cuda.core: in a new process, cold and then warm.

Needs a GPU. The clock starts after the imports and after the context exists.
"""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

SOURCE = """#include <cub/block/block_reduce.cuh>
extern "C" __global__ void k(const float* x, float* sums) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce(storage).Sum(x[blockIdx.x * 256 + threadIdx.x]);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}"""


def prepare_cupy() -> Callable[[], object]:
    cupy = importlib.import_module("cupy")
    cupy.cuda.runtime.free(0)
    return lambda: cupy.RawKernel(SOURCE, "k", options=("--std=c++17",)).compile()


def prepare_cuda_core() -> Callable[[], object]:
    """With its file cache on. That leaves the headers to the caller, who here checks none."""
    core = importlib.import_module("cuda.core")
    utils = importlib.import_module("cuda.core.utils")
    open_cache, make_key = utils.FileStreamProgramCache, utils.make_program_cache_key
    core.Device().set_current()
    include = os.path.join(os.environ.get("CUDA_PATH", "/usr/local/cuda"), "include")
    options = core.ProgramOptions(
        arch="sm_90", std="c++17", include_path=[include, os.path.join(include, "cccl")]
    )

    def compile_kernel() -> object:
        cache = open_cache(os.path.join(os.environ["CUDA_CACHE_PATH"], "cuda-core"))
        key = make_key(
            code=SOURCE, code_type="c++", options=options, target_type="cubin", extra_digest=b"same"
        )
        if (cubin := cache.get(key)) is not None:
            return core.ObjectCode.from_cubin(cubin)
        compiled = core.Program(SOURCE, "c++", options).compile("cubin")
        cache[key] = compiled
        return compiled

    return compile_kernel


PEERS = {"CuPy": prepare_cupy, "cuda.core": prepare_cuda_core}
WARM_RUNS = 5


def in_new_process(peer: str, cache: str) -> float:
    environment = {**os.environ, "CUPY_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache}
    return float(subprocess.check_output([sys.executable, __file__, peer], env=environment))


def main() -> None:
    if len(sys.argv) > 1:
        compile_kernel = PEERS[sys.argv[1]]()
        start = time.perf_counter()
        compile_kernel()
        print(1000 * (time.perf_counter() - start))
        return
    for peer in PEERS:
        with tempfile.TemporaryDirectory() as cache:
            cold = in_new_process(peer, cache)
            warm = statistics.median(in_new_process(peer, cache) for _ in range(WARM_RUNS))
        print(
            f"{peer:<10} cold {cold:8.1f} ms   new process, warm cache {warm:8.1f} ms", flush=True
        )


if __name__ == "__main__":
    main()
