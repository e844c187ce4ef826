#include <vector_types.h>

#include <cujit/graph.hpp>
#include <cujit/texture.hpp>
#include <cujit/tune.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::ElementsAre;

class Textures : public GpuTest {
 protected:
  template <class T = float>
  Array<T> counted(const ArrayShape& shape, const ArrayOptions& options = {}) {
    Array<T> array{device, shape, options};
    const auto& [width, height, depth] = array.extent();
    stream.copy(counting<T>(width * height * depth), array);
    return array;
  }

  /// `fetches` are expressions of the texture `t`, separated by commas.
  std::vector<float> fetched(const Texture& texture, const std::string& fetches,
                             std::size_t count) {
    const auto out = stream.alloc<float>(count);
    stream.launch(
        kernel("k", "__global__ void k(cudaTextureObject_t t, float* out) { const float all[]{" +
                        fetches + "}; for (float each : all) *out++ = each; }"),
        {}, texture, out);
    return stream.download(out);
  }
};

TEST_F(Textures, ArraysOfEveryShapeKeepWhatIsCopiedToThem) {
  const std::pair<ArrayShape, ArrayOptions> kinds[]{{{12}, {}},
                                                    {{6, 4}, {}},
                                                    {{3, 4, 5}, {}},
                                                    {{8}, {.layers = 3}},
                                                    {{4, 2}, {.layers = 3}},
                                                    {{4, 4}, {.cubemap = true}},
                                                    {{2, 2}, {.layers = 2, .cubemap = true}},
                                                    {{8, 4}, {.levels = 4}}};
  for (const auto& [shape, options] : kinds) {
    const Array<int> array = counted<int>(shape, options);
    const auto all = stream.download(array);
    EXPECT_EQ(all, counting(all.size()));
    EXPECT_EQ(download(array.layer(array.extent().depth - 1)).back(), all.back());
  }
}

TEST_F(Textures, RegionsCopyToAndFromEveryKindOfMemory) {
  const Array<float> array = counted({4, 4});
  const Array<float> other = counted({2, 2, 2});
  const PitchedPtr<float> rows{device, {2, 2}};
  const auto flat = stream.alloc<float>(4);
  stream.copy(array.region({1, 1}, {2, 2}), other.layer(1));
  stream.copy(other.layer(1), rows.span());
  stream.copy(rows.span(), flat);
  stream.copy(flat, array.region({0, 3}, {4}));
  EXPECT_THAT(download(array.region({0, 2}, {4, 2}).region({1, 1}, {3})), ElementsAre(6, 9, 10));
  EXPECT_ERROR(stream.copy(flat, array), ArgumentError, "4 elements and a box of 4 x 4 x 1");
  EXPECT_ERROR(array.region({3, 0}, {2}), ArgumentError, "out of the bounds");
  EXPECT_ERROR(stream.copy(array.region({}, {2, 2}), array.region({1, 1}, {2, 2})), ArgumentError,
               "overlap");
}

TEST_F(Textures, LevelsAreArraysOfTheirOwn) {
  const Array<uchar4> mipmap{device, {8, 2}, {.levels = 3}};
  EXPECT_EQ(mipmap.level(2).shape(), (ArrayShape{2, 1}));
  stream.copy(std::vector<uchar4>{{1, 2, 3, 4}, {5, 6, 7, 8}}, mipmap.level(2));
  EXPECT_EQ(stream.download(mipmap.level(2).level(0))[1].z, 7);
  EXPECT_ERROR(mipmap.level(3), ArgumentError, "no level 3");
}

TEST_F(Textures, ShapesAndOptionsAreChecked) {
  EXPECT_ERROR((Array<float>{device, {}}), ArgumentError, "width must be at least 1");
  EXPECT_ERROR((Array<float>{device, {4, 2}, {.cubemap = true}}), ArgumentError, "square");
  EXPECT_ERROR((Array<float>{device, {4, 4, 4}, {.layers = 2}}), ArgumentError, "no depth");
  EXPECT_ERROR((Array<float>{device, {4, 4}, {.levels = 4}}), ArgumentError, "from 1 to 3 levels");
  EXPECT_ERROR((Array<float>{device, {4, 1 << 20}}), ArgumentError,
               "a height of 1048576 is over the device's limit");

  const Array<float> floats{device, {4, 4}};
  EXPECT_ERROR((Texture{floats, {.address = Address::wrap}}), ArgumentError,
               "normalized_coordinates");
  EXPECT_ERROR((Texture{floats, {.normalized_values = true}}), ArgumentError, "8 and 16 bits");
  EXPECT_ERROR((Texture{Array<short>{device, {4}}, {.filter = Filter::linear}}), ArgumentError,
               "cannot be filtered");
  EXPECT_ERROR((Texture{Array<float>{device, {4}, {.levels = 2}}}), ArgumentError,
               "a mipmap needs");
  const auto flat = stream.alloc<float>(64);
  EXPECT_ERROR((Texture{flat, {.filter = Filter::linear}}), ArgumentError, "use an Array");
  EXPECT_ERROR(Texture{flat.subspan(1)}, ArgumentError, "its address must be a multiple");
  EXPECT_ERROR(Texture{pitched(flat, {5, 5})}, ArgumentError, "its pitch must be a multiple");
  EXPECT_ERROR(stream.launch(kernel("add"), {}, stream.alloc<int>(1), Texture{floats}, 1),
               ArgumentError, "argument 2");
}

TEST_F(Textures, KeepWhatTheyViewAndCountForOrder) {
  const Kernel take = kernel("take", "__global__ void take(unsigned long long) {}");
  const Stream other{device};
  std::optional array{counted({4, 4})};
  std::optional<Texture> texture{*array};
  std::optional<Surface> surface{*array};
  stream.synchronize();
  Gate gate{stream};
  CallLog calls;
  stream.launch(take, {}, *texture);
  other.launch(take, {}, *texture);
  EXPECT_EQ(calls.count("cuStreamWaitEvent"), 0);
  other.launch(take, {}, *surface);
  EXPECT_EQ(calls.count("cuStreamWaitEvent"), 1);

  array.reset(), texture.reset(), surface.reset();
  const std::vector<std::string> releases{"cuTexObjectDestroy", "cuSurfObjectDestroy",
                                          "cuArrayDestroy"};
  EXPECT_THAT(calls.among(releases), testing::IsEmpty());
  gate.open();
  context.synchronize();
  ASSERT_THAT(calls.among(releases), testing::SizeIs(3));
  EXPECT_EQ(calls.among(releases).back(), "cuArrayDestroy");
}

TEST_F(Textures, FilterAndAddressAsAsked) {
  const Array<float> array = counted({4, 2});
  EXPECT_THAT(
      fetched(Texture{array, {.filter = Filter::linear}},
              "tex2D<float>(t, 1, 1), tex2D<float>(t, 9, 9), tex2Dgather<float4>(t, 1, 1).y", 3),
      ElementsAre(2.5, 7, 5));
  EXPECT_THAT(fetched(Texture{array, {.address = Address::border, .border_color = {9}}},
                      "tex2D<float>(t, -1, 0)", 1),
              ElementsAre(9));
  const Texture repeating{
      array,
      {.address = Address::wrap, .address_y = Address::mirror, .normalized_coordinates = true}};
  EXPECT_THAT(fetched(repeating, "tex2D<float>(t, 1.3f, 1.2f)", 1), ElementsAre(5));

  const Array<unsigned char> bytes{device, {2}};
  stream.copy(std::vector<unsigned char>{51, 255}, bytes);
  EXPECT_THAT(fetched(Texture{bytes, {.normalized_values = true}}, "tex1D<float>(t, 1)", 1),
              ElementsAre(1));
  EXPECT_THAT(fetched(Texture{bytes}, "1.0f * tex1D<unsigned char>(t, 0)", 1), ElementsAre(51));
}

TEST_F(Textures, ViewEveryKindOfArrayAndMemory) {
  EXPECT_THAT(fetched(Texture{counted({2, 2, 2})}, "tex3D<float>(t, 1, 0, 1)", 1), ElementsAre(5));
  EXPECT_THAT(fetched(Texture{counted({4}, {.layers = 3})}, "tex1DLayered<float>(t, 1, 2)", 1),
              ElementsAre(9));
  EXPECT_THAT(
      fetched(Texture{counted({2, 2}, {.layers = 3})}, "tex2DLayered<float>(t, 1, 1, 2)", 1),
      ElementsAre(11));
  EXPECT_THAT(fetched(Texture{counted({1, 1}, {.cubemap = true}), {.normalized_coordinates = true}},
                      "texCubemap<float>(t, 0, -1, 0)", 1),
              ElementsAre(3));
  EXPECT_THAT(fetched(Texture{stream.upload(counting<float>(9))}, "tex1Dfetch<float>(t, 8)", 1),
              ElementsAre(8));

  const PitchedPtr<float> rows{device, {3, 3}};
  stream.copy(counting<float>(9), rows.span());
  EXPECT_THAT(fetched(Texture{rows}, "tex2D<float>(t, 1, 2)", 1), ElementsAre(7));

  const Array<float> mipmap = counted({2, 2}, {.levels = 2});
  stream.copy(std::vector{10.0F}, mipmap.level(1));
  const Texture levels{mipmap, {.normalized_coordinates = true, .level_filter = Filter::linear}};
  EXPECT_THAT(fetched(levels, "tex2DLod<float>(t, 0, 0, 1), tex2DLod<float>(t, 0, 0, 0.5f)", 2),
              ElementsAre(10, 5));
}

TEST_F(Textures, ASurfaceWritesItsArrayAndTheTunerPutsThatBack) {
  const Program program{R"(__global__ void twice(cudaSurfaceObject_t s) {
    surf2Dwrite(2 * surf2Dread<float>(s, 4 * threadIdx.x, 0), s, 4 * threadIdx.x, 0);
  })"};
  const Array<float> array = counted({4, 1});
  const Surface surface{array};
  const Tuned best = tune(stream, program,
                          {.kernel = "twice",
                           .config = [](auto&) { return LaunchConfig{.block = 4}; },
                           .args = {surface},
                           .retune = true});
  stream.launch(Graph::capture(stream, [&] { stream.launch(best.kernel, best.config, surface); }));
  EXPECT_THAT(stream.download(array), ElementsAre(0, 2, 4, 6));
}

}  // namespace
}  // namespace cujit::test
