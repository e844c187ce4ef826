// CUTLASS's warp-specialised GEMMs for sm_90, which fetch tiles by TMA across a cluster, against a
// loop on the host. The sizes are no multiples of the tiles.

#include <cstdio>
#include <random>
#include <vector>

#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

namespace {

using cute::_1;
using cute::_128;
using cute::_2;
using cute::_64;
using cute::Shape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <class T>
T* small_whole_numbers(int count) {
  static std::minstd_rand random;
  T* values = nullptr;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; ++i) values[i] = T(static_cast<float>(random() % 5) - 2);
  return values;
}

/// d = 2 a b - c, with rows of c and d contiguous.
template <class Factor, class LayoutA, class LayoutB, class Tile, class Cluster, class Schedule,
          class Ending>
bool multiplies(const char* name) {
  using Sum = cutlass::half_t;
  constexpr int alignment = 16 / sizeof(Factor);
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, Sum, RowMajor, 8, Sum,
      RowMajor, 8, Ending>::CollectiveOp;
  using Stages =
      cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Factor, LayoutA, alignment, Factor,
      LayoutB, alignment, float, Tile, Cluster, Stages, Schedule>::CollectiveOp;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
      cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int>, Mainloop, Epilogue>>;

  constexpr int m = 488, n = 240, k = 592;
  constexpr bool a_by_rows = std::is_same_v<LayoutA, RowMajor>;
  constexpr bool b_by_rows = std::is_same_v<LayoutB, RowMajor>;
  Factor* a = small_whole_numbers<Factor>(m * k);
  Factor* b = small_whole_numbers<Factor>(k * n);
  Sum* c = small_whole_numbers<Sum>(m * n);
  Sum* d = small_whole_numbers<Sum>(m * n);
  typename Mainloop::StrideA a_stride{};
  cute::get<a_by_rows ? 0 : 1>(a_stride) = a_by_rows ? k : m;
  typename Mainloop::StrideB b_stride{};
  cute::get<b_by_rows ? 1 : 0>(b_stride) = b_by_rows ? n : k;
  typename Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                     {m, n, k},
                                     {a, a_stride, b, b_stride},
                                     {{2.0F, -1.0F}, c, {n, _1{}, 0}, d, {n, _1{}, 0}}};
  arguments.hw_info.sm_count = 4;  // So that each block stays for several tiles.
  const bool ran = Gemm::can_implement(arguments) == cutlass::Status::kSuccess &&
                   Gemm{}.run(arguments) == cutlass::Status::kSuccess &&
                   cudaDeviceSynchronize() == cudaSuccess;

  const std::vector<float> left(a, a + m * k), right(b, b + k * n);
  int wrong = 0;
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j) {
      sum += left[a_by_rows ? i / n * k + j : j * m + i / n] *
             right[b_by_rows ? j * n + i % n : i % n * k + j];
    }
    wrong += d[i] != Sum(2 * sum - c[i]);
  }
  for (void* block : std::initializer_list<void*>{a, b, c, d}) cudaFree(block);
  std::printf("%s: %s, %d wrong\n", name, ran ? "ran" : "did not run", wrong);
  return ran && wrong == 0;
}

}  // namespace

int main() {
  namespace gemm = cutlass::gemm;
  namespace epilogue = cutlass::epilogue;
  bool passed = multiplies<cutlass::half_t, RowMajor, RowMajor, Shape<_128, _128, _64>,
                           Shape<_2, _1, _1>, gemm::KernelTmaWarpSpecializedCooperative,
                           epilogue::TmaWarpSpecializedCooperative>("f16, cooperative");
  passed &= multiplies<cutlass::float_e4m3_t, RowMajor, ColumnMajor, Shape<_64, _128, _128>,
                       Shape<_2, _2, _1>, gemm::KernelTmaWarpSpecializedPingpongFP8FastAccum,
                       epilogue::TmaWarpSpecialized>("fp8, ping-pong");
  // wgmma cannot transpose tf32, so this one takes a through registers and transposes b itself.
  passed &= multiplies<cutlass::tfloat32_t, ColumnMajor, RowMajor, Shape<_128, _128, cute::_32>,
                       Shape<_1, _2, _1>, gemm::KernelTmaWarpSpecializedCooperative,
                       epilogue::TmaWarpSpecializedCooperative>("tf32, from registers");
  return passed ? 0 : 1;
}
