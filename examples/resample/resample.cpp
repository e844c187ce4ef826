// Enlarges an image with the texture unit's linear filter, and checks it against the host's.

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include <cujit/cujit.hpp>
#include <cujit/texture.hpp>

namespace {

constexpr auto source = R"(
  __global__ void enlarge(cudaTextureObject_t image, float factor, float* out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) out[y * width + x] = tex2D<float>(image, (x + 0.5f) / factor, (y + 0.5f) / factor);
  })";

constexpr std::size_t width = 320;
constexpr std::size_t height = 200;
constexpr std::size_t factor = 3;

/// Rings, from 0 to 1, and beyond the edges the nearest pixel.
float pixel(float x, float y) {
  return 0.5F + 0.5F * std::sin(std::hypot(std::clamp<float>(x, 0, width - 1),
                                           std::clamp<float>(y, 0, height - 1)) /
                                4);
}

float enlarged_on_host(std::size_t column, std::size_t row) {
  const float x = (static_cast<float>(column) + 0.5F) / factor - 0.5F;
  const float y = (static_cast<float>(row) + 0.5F) / factor - 0.5F;
  const float left = std::floor(x);
  const float top = std::floor(y);
  const auto along = [&](float at) {
    return std::lerp(pixel(left, at), pixel(left + 1, at), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

}  // namespace

int main() try {
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  std::vector<float> pixels;
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x)
      pixels.push_back(pixel(static_cast<float>(x), static_cast<float>(y)));
  }

  const cujit::Array<float> array{device, {width, height}};
  stream.copy(pixels, array);
  const cujit::Texture image{array, {.filter = cujit::Filter::linear}};
  const cujit::Kernel enlarge = cujit::Program{source}.kernel(device, "enlarge");
  const auto out = stream.alloc<float>(pixels.size() * factor * factor);
  stream.launch(enlarge, cujit::cover({width * factor, height * factor}, {16, 16}), image,
                float{factor}, out, width * factor, height * factor);

  const std::vector<float> large = stream.download(out);
  float worst = 0;
  for (std::size_t i = 0; i < large.size(); ++i) {
    worst = std::max(
        worst, std::abs(large[i] - enlarged_on_host(i % (width * factor), i / (width * factor))));
  }
  fmt::print("Enlarged {} x {} pixels {} times; the worst differs from the host's by {:.5f}.\n",
             width, height, factor, worst);
  return worst <= 1.0F / 256 ? 0 : 1;  // The hardware's weights are multiples of that.
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
