#include <cujit/tensor_map.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

constexpr auto tma_source = R"(
  #include <cuda.h>
  // Runs one copy into shared memory, and writes out what arrived.
  template <class Copy> __device__ void load(float* out, unsigned count, Copy copy) {
    __shared__ alignas(1024) float tile[512];
    __shared__ unsigned long long barrier;
    const unsigned to = __cvta_generic_to_shared(tile), full = __cvta_generic_to_shared(&barrier);
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full), "r"(4 * count) : "memory");
    copy(to, full);
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }"
                 ::"r"(full) : "memory");
    for (unsigned i = 0; i < count; ++i) out[i] = tile[i];
  }
  __global__ void tile(const __grid_constant__ CUtensorMap map, int x, int y, float* out, unsigned count) {
    load(out, count, [&](unsigned to, unsigned full) {
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4}], [%2];"
                   ::"r"(to), "l"(&map), "r"(full), "r"(x), "r"(y) : "memory");
    });
  }
  __global__ void column(const __grid_constant__ CUtensorMap map, int w, int h, float* out, unsigned count) {
    load(out, count, [&](unsigned to, unsigned full) {
      asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
                   " [%0], [%1, {0, %3, %4, 0}], [%2], {%5, %5};"
                   ::"r"(to), "l"(&map), "r"(full), "r"(w), "r"(h), "h"(short{0}) : "memory");
    });
  })";

class TensorMaps : public GpuTest {
 protected:
  std::vector<float> loaded(const char* name, const TensorMap& map, int x, int y, unsigned count) {
    const auto out = stream.alloc<float>(count);
    stream.launch(kernel(name, tma_source), {}, map, x, y, out, count);
    return stream.download(out);
  }

  DevicePtr<float> matrix{device, counting<float>(1024)};
};

TEST_F(TensorMaps, NameTheRuleThatIsBroken) {
  const auto rows = [](TensorMapOptions options) {
    if (options.shape.size() == 0) options.shape = {8, 16};
    if (options.box.size() == 0 && !options.im2col) options.box = {4, 8};
    return options;
  };
  const auto pixels = [](const Im2col& window) {
    return TensorMapOptions{.shape = {1, 4, 4, 8}, .im2col = window};
  };
  const std::pair<TensorMapOptions, const char*> cases[]{
      {{}, "the shape has 0 axes"},
      {rows({.shape = {1, 1, 1, 1, 1, 4}}), "the shape has 6 axes"},
      {rows({.shape = {-8, 16}}), "shape[0] is -8"},
      {rows({.shape = {8, 15}}),
       "axis 0 has a stride of 60 bytes, but it must be a multiple of 16"},
      {rows({.shape = {80, 16}}), "reach over 5120 bytes, but the memory has 4096"},
      {rows({.box = {4}}), "box has 1 values"},
      {rows({.box = {257, 8}}), "box[0] is 257, but must be from 1 to 256"},
      {rows({.box = {4, 3}}), "has 12 bytes, but must have a multiple of 16"},
      {rows({.strides = {32, 2}}), "strides[1] is 2"},
      {rows({.strides = {1LL << 40}}), "under 2^40"},
      {rows({.steps = {9, 1}}), "steps[0] is 9"},
      {rows({.steps = {1, 2}}), "steps[1] is 2"},
      {rows({.box = {4, 16}, .swizzle = Swizzle::bytes32}),
       "has 64 bytes, but this swizzle allows at most 32"},
      {rows({.interleave = Interleave::bytes16}), "from 3 to 5"},
      {{.shape = {2, 8, 8}, .box = {1, 1, 8}, .interleave = Interleave::bytes32},
       "needs Swizzle::bytes32"},
      {rows({.fill = TensorFill::nan, .type = CU_TENSOR_MAP_DATA_TYPE_INT32}), "floating-point"},
      {rows({.type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16}), "the type has 16 bits"},
      {pixels({{0}, {0}, 8, 4}), "im2col.lower has 1 values"},
      {pixels({{0, -129}, {0, 0}, 8, 4}), "im2col.lower[1] is -129"},
      {pixels({{2, 0}, {-2, 0}, 8, 4}), "empty along axis 1"},
      {pixels({{0, 0}, {0, 0}, 8, 1025}), "im2col.pixels is 1025"},
  };
  for (const auto& each : cases)
    EXPECT_ERROR((TensorMap{matrix, each.first}), ArgumentError, each.second);
  EXPECT_ERROR((TensorMap{matrix.subspan(1), rows({})}), ArgumentError, "aligned to 16 bytes");
  EXPECT_ERROR((TensorMap{matrix, rows({.box = {256, 256}})}), ArgumentError,
               device.arch().major < 9 ? "needs sm_90" : "its box has 262144 bytes");
}

TEST_F(TensorMaps, PassForTheDriversTypeAndForCutlasssTwin) {
  SKIP_BELOW_SM_90();
  const Module module = Program{R"(
    #include <cuda.h>
    struct alignas(64) TmaDescriptor { char bytes[128]; };
    __global__ void own(const __grid_constant__ CUtensorMap) {}
    __global__ void twin(const __grid_constant__ TmaDescriptor) {}
    __global__ void pointer(const float*) {})"}
                            .module(device);
  const TensorMap map{matrix, {.shape = {8, 16}, .box = {4, 8}}};
  stream.launch(module.kernel("own"), {}, map);
  stream.launch(module.kernel("twin"), {}, Args{}.push(map));
  EXPECT_ERROR(stream.launch(module.kernel("pointer"), {}, map), ArgumentError, "argument 1");
}

TEST_F(TensorMaps, KeepTheirMemoryAndCountForOrder) {
  SKIP_BELOW_SM_90();
  const Kernel take = kernel(
      "take", "#include <cuda.h>\n__global__ void take(const __grid_constant__ CUtensorMap) {}");
  const TensorMapOptions options{.shape = {16}, .box = {16}};
  Watched first{context, 16};
  Watched second{context, 16};
  const Stream other{device};
  TensorMap map{first.memory.as<const int>(), options};
  Gate gate{stream};
  CallLog calls;
  stream.launch(take, {}, map);
  other.launch(take, {}, map);
  EXPECT_EQ(calls.count("cuStreamWaitEvent"), 0);

  map.point_at(second.memory);
  stream.launch(take, {}, map);
  other.launch(take, {}, map);
  EXPECT_EQ(calls.count("cuStreamWaitEvent"), 1);
  first.memory = {};
  second.memory = {};
  EXPECT_FALSE(first.freed());
  gate.open();
  context.synchronize();
  EXPECT_TRUE(first.freed());
  EXPECT_FALSE(second.freed());
  EXPECT_ERROR(map.point_at(matrix), ArgumentError, "of the type that it has");
}

TEST_F(TensorMaps, LoadBoxesWithStridesStepsAndFill) {
  SKIP_BELOW_SM_90();
  TensorMap map{matrix, {.shape = {8, 6}, .box = {2, 4}, .strides = {32}}};
  EXPECT_THAT(loaded("tile", map, 4, 1, 8), testing::ElementsAre(36, 37, 0, 0, 68, 69, 0, 0));
  map.point_at(matrix.subspan(100));
  EXPECT_THAT(loaded("tile", map, 0, 7, 8), testing::ElementsAre(324, 325, 326, 327, 0, 0, 0, 0));

  const TensorMap skipping{
      matrix, {.shape = {3, 4}, .box = {6, 4}, .steps = {2, 1}, .fill = TensorFill::nan}};
  const auto rows = loaded("tile", skipping, 0, 0, 12);
  EXPECT_EQ(rows[4], 8);
  EXPECT_THAT(rows[8], testing::IsNan());

  const TensorMap swizzled{matrix,
                           {.shape = {8, 32}, .box = {8, 32}, .swizzle = Swizzle::bytes128}};
  const auto tile = loaded("tile", swizzled, 0, 0, 256);
  for (std::size_t i = 0; i < tile.size(); ++i)
    EXPECT_EQ(tile[i], static_cast<float>(i ^ (i / 32 * 4)));
}

TEST_F(TensorMaps, LoadColumnsOfPixels) {
  SKIP_BELOW_SM_90();
  // Two rows of three pixels, with one pixel of padding on the left only.
  const TensorMap map{
      matrix,
      {.shape = {1, 2, 3, 4},
       .im2col = Im2col{.lower = {0, -1}, .upper = {0, 0}, .channels = 4, .pixels = 6}}};
  const auto column = loaded("column", map, -1, 0, 24);
  std::vector<float> second_channel;
  for (std::size_t i = 1; i < column.size(); i += 4) second_channel.push_back(column[i]);
  EXPECT_THAT(second_channel, testing::ElementsAre(0, 1, 5, 9, 0, 13));
}

}  // namespace
}  // namespace cujit::test
