"""Triton's products and attention in the forms that it has for Hopper, against NumPy."""

import numpy
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

M, N, K = 256, 256, 512


@triton.jit
def pipelined(a, b, out, k, n, sums: tl.constexpr, depth: tl.constexpr) -> None:  # noqa: ANN001
    """Fetches by cp.async. B is stored column by column."""
    row = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    column = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :]
    total = tl.zeros((128, 128), sums)
    for start in range(0, k, depth):
        at = start + tl.arange(0, depth)
        left, right = tl.load(a + row * k + at[None, :]), tl.load(b + column * k + at[:, None])
        total = tl.dot(left, right, total, out_dtype=sums)
    tl.store(out + row * n + column, total)


@triton.jit
def persistent(left_matrix, right_matrix, product, n, k, split: tl.constexpr) -> None:  # noqa: ANN001
    """Makes its own tensor maps. With `split`, some warps only fetch."""
    a = tl.make_tensor_descriptor(left_matrix, [n, k], [k, 1], [128, 64])
    b = tl.make_tensor_descriptor(right_matrix, [n, k], [k, 1], [128, 64])
    out = tl.make_tensor_descriptor(product, [n, n], [n, 1], [128, 128])
    for tile in tl.range(tl.program_id(0), 4, tl.num_programs(0), warp_specialize=split):
        top, left = tile // 2 * 128, tile % 2 * 128
        total = tl.zeros((128, 128), tl.float32)
        for start in range(0, k, 64):
            total = tl.dot(a.load([top, start]), b.load([left, start]).T, total)
        out.store([top, left], total.to(tl.float16))


@triton.jit
def attention(q, k, v, out, length) -> None:  # noqa: ANN001
    top = tl.program_id(0) * 128
    queries = q.load([top, 0])
    peak = tl.full((128,), -float("inf"), tl.float32)
    weight = tl.zeros((128,), tl.float32)
    total = tl.zeros((128, 64), tl.float32)
    for start in range(0, length, 64):
        scores = tl.dot(queries, k.load([start, 0]).T) / 8
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        powers = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        total = tl.dot(powers.to(tl.float16), v.load([start, 0]), total * decay[:, None])
        weight = weight * decay + tl.sum(powers, 1)
        peak = new_peak
    out.store([top, 0], (total / weight[:, None]).to(tl.float16))


def up(x: numpy.ndarray, dtype: torch.dtype = torch.float16) -> torch.Tensor:
    return torch.from_numpy(x).to(dtype).cuda()


def uses(kernel: triton.compiler.CompiledKernel, *instructions: str) -> None:
    for instruction in ("wgmma.mma_async", *instructions):
        assert instruction in kernel.asm["ptx"], instruction


random = numpy.random.default_rng(1)
a, b = random.integers(-2, 3, (2, M, K))
for factors, sums, stored, depth in (
    (torch.float16, tl.float32, torch.float32, 64),
    (torch.float16, tl.float16, torch.float16, 32),
    (torch.bfloat16, tl.float32, torch.float32, 16),
    (torch.float32, tl.float32, torch.float32, 32),
    (torch.float8_e4m3fn, tl.float32, torch.float32, 128),
    (torch.int8, tl.int32, torch.int32, 64),
):
    out = up(numpy.zeros((M, N)), stored)
    launch = pipelined[(M // 128, N // 128)]
    uses(launch(up(a, factors), up(b, factors), out, K, N, sums, depth, num_warps=8), "cp.async")
    numpy.testing.assert_array_equal(out.cpu(), a @ b.T)

triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
for split, blocks, instruction in (
    (False, 1, "tensormap.replace"),
    (True, 1, "setmaxnreg"),
    (False, 2, "barrier.cluster"),
):
    out = up(numpy.zeros((M, N)))
    uses(persistent[(2,)](up(a), up(b), out, N, K, split, num_ctas=blocks), instruction)
    numpy.testing.assert_array_equal(out.cpu(), a @ b.T)

q, k, v = random.standard_normal((3, 384, 64)).astype(numpy.float16)
out = up(numpy.zeros(q.shape))
operands = [
    TensorDescriptor.from_tensor(x, [rows, 64])
    for x, rows in ((up(q), 128), (up(k), 64), (up(v), 64), (out, 128))
]
uses(attention[(3,)](*operands, len(q), num_warps=8), "cp.async.bulk.tensor")
powers = numpy.exp(q.astype(float) @ k.T / 8)
numpy.testing.assert_allclose(out.cpu(), powers / powers.sum(1, keepdims=True) @ v, atol=2e-3)
