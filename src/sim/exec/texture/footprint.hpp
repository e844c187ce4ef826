#pragma once

// Which texels a sample reads, and with what weights, as a Hopper GPU was measured to choose them.

#include <array>
#include <cstdint>

#include "sim/exec/texture/texture.hpp"

namespace cujit::sim::texture {

/// One thread's operands. With `SampleRequest::has_indices`, `at` and `level` hold integers' bits.
struct Query {
  std::uint32_t layer = 0;
  std::array<float, 3> at{};
  float level = 0;
  std::array<std::array<float, 3>, 2> gradients{};
  std::array<std::int32_t, 3> offsets{};
};

/// Up to four squares of four taps. Only those in `squares` are set.
struct Footprint {
  static constexpr std::uint64_t border = 0;

  unsigned squares;  ///< With none, the sample is the first tap, or zeros if that has no weight.
  std::array<std::int16_t, 16> weights;
  std::array<std::uint64_t, 16> addresses;  ///< Of the elements that have a weight.
  std::array<std::uint8_t, 16> indices;     ///< Within a compressed block.
};

void locate(const Texture& texture, const SampleRequest& request, const Query& query,
            Footprint& footprint);

/// Whether each sample is one whole element of the first level, at the place that it names.
bool reads_single_elements(const Texture& texture, const SampleRequest& request);
/// Where that holds, the address of each of 32 samples, or `Footprint::border`. The `rows` have the
/// layers and each coordinate.
void locate_elements(const Texture& texture, const SampleRequest& request,
                     const std::array<const std::uint32_t*, 4>& rows, std::uint64_t* addresses);

}  // namespace cujit::sim::texture
