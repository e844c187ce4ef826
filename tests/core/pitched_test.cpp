#include <cujit/pitched.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::ElementsAre;
using Pitched = GpuTest;

TEST_F(Pitched, AKernelFindsElementsByThePitch) {
  const Kernel number = kernel("number", R"(
    __global__ void number(int* image, int pitch, int width, int height) {
      int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
      if (x < width && y < height) image[y * pitch + x] = y * width + x;
    })");
  const PitchedPtr<int> image{stream, {131, 7}};
  EXPECT_EQ(image.pitch(), 256U);
  stream.launch(number, cover({131, 7}, {16, 4}), image, image.pitch(), 131, 7);
  std::vector<int> pixels(131 * 7);
  stream.copy(image.span(), pitched(pixels, {131, 7}));
  EXPECT_EQ(pixels, counting(131 * 7));
}

TEST_F(Pitched, RegionsOfAVolumeAreCopiedInEveryDirection) {
  const std::vector<int> cells = counting(5 * 4 * 3);
  const PitchedPtr<int> volume{device, {5, 4, 3}};
  const PitchedPtr<int> corner{Device{Device::count() - 1}, {2, 2, 2}};
  const PinnedPtr<int> pinned{device, 8};
  copy(pitched(cells, {5, 4, 3}), volume.span());
  stream.copy(volume.region({3, 1, 1}, {2, 2, 2}), corner.span());
  copy(corner.span(), pitched(pinned, {2, 2, 2}));
  EXPECT_THAT(download(pinned), ElementsAre(28, 29, 33, 34, 48, 49, 53, 54));

  std::vector<int> padded(5, -1);
  copy(pitched(cells, {5, 4, 3}).region({1, 1, 0}, {2, 2}), pitched(padded, {2, 2}, 3));
  EXPECT_THAT(padded, ElementsAre(6, 7, -1, 11, 12));
}

TEST_F(Pitched, RegionsOfOneImageMayInterleaveButNotTouch) {
  const auto flat = stream.upload(counting(8));
  const auto image = pitched(flat, {4, 2});
  stream.copy(image.region({0, 0}, {2, 2}), image.region({2, 0}, {2, 2}));
  EXPECT_THAT(stream.download(flat), ElementsAre(0, 1, 0, 1, 4, 5, 4, 5));
  EXPECT_ERROR(stream.copy(image.region({0, 0}, {2, 2}), image.region({1, 0}, {2, 2})),
               ArgumentError, "overlap");
}

TEST_F(Pitched, BoundsAndExtentsAreChecked) {
  std::vector<int> host(11);
  const PitchedPtr<int> image{device, {4, 3}};
  EXPECT_ERROR(pitched(host, {4, 3}), ArgumentError, "needs 12 elements, but there are 11");
  EXPECT_ERROR(pitched(host, {4, 2}, 3), ArgumentError, "less than the width");
  EXPECT_ERROR(image.region({1, 0}, {4, 1}), ArgumentError, "out of the bounds");
  EXPECT_ERROR(copy(pitched(host, {3, 3}), image.span()), ArgumentError, "extents must be equal");
  EXPECT_NO_THROW(copy(pitched(host, {0, 3}), image.region({4, 0}, {0, 3})));
}

}  // namespace
}  // namespace cujit::test
