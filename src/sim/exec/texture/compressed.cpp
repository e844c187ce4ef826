// The block-compressed formats BC1 to BC5. Their definitions leave the rounding of the values
// between a block's ends to the hardware; these weights are a Hopper GPU's.

#include <algorithm>
#include <cstring>

#include "sim/exec/texture/texel.hpp"

namespace cujit::sim::texture {
namespace {

using Packing = TexelFormat::Packing;

int field(std::uint64_t word, unsigned first, unsigned bits) {
  return static_cast<int>(word >> first & ((1U << bits) - 1));
}

/// Two colours of 5, 6 and 5 bits, and two bits for each texel.
Texel block_color(std::uint64_t word, unsigned index, bool may_be_clear) {
  const int choice = field(word, 32 + 2 * index, 2);
  const bool has_thirds = !may_be_clear || field(word, 0, 16) > field(word, 16, 16);
  if (!has_thirds && choice == 3) return {};
  const auto short_channel = [&](unsigned first) {
    const int near = field(word, first + (choice % 2 != 0 ? 16 : 0), 5);
    const int far = field(word, first + (choice % 2 != 0 ? 0 : 16), 5);
    return static_cast<std::uint32_t>(choice < 2   ? near * 33 / 4
                                      : has_thirds ? (2 * near + far) * 22 / 8
                                                   : (near + far) * 33 / 8);
  };
  const int near = field(word, choice % 2 != 0 ? 21 : 5, 6) * 65 / 16;
  const int step = field(word, choice % 2 != 0 ? 5 : 21, 6) * 65 / 16 - near;
  const int green =
      choice < 2 ? near : (256 * near + step * (has_thirds ? 80 : 128) + step / 4 + 128) / 256;
  return {short_channel(11), static_cast<std::uint32_t>(green), short_channel(0), 255};
}

/// Two ends of 8 bits, and three bits for each texel. The result has 16 bits; with `is_alpha`, 8.
std::uint32_t block_level(std::uint64_t word, unsigned index, bool is_signed, bool is_alpha) {
  const auto end = [&](unsigned which) {
    const int code = field(word, 8 * which, 8);
    return is_signed ? static_cast<std::int8_t>(code) : code;
  };
  const auto choice = static_cast<unsigned>(field(word, 16 + 3 * index, 3));
  const bool has_sevenths = end(0) > end(1);
  std::array ends{std::max(end(0), -127), std::max(end(1), -127)};
  if (!has_sevenths && choice >= 6)
    ends.fill(choice == 7 ? (is_signed ? 127 : 255) : is_signed * -127);
  struct Step {
    unsigned from;
    int weight;
  };
  constexpr Step steps[2][8] = {
      {{0, 0}, {1, 0}, {0, 48}, {0, 96}, {1, 96}, {1, 48}, {0, 0}, {0, 0}},
      {{0, 0}, {1, 0}, {0, 36}, {0, 72}, {1, 144}, {0, 144}, {1, 72}, {1, 36}}};
  const auto [from, weight] = steps[has_sevenths][choice];
  const int start = ends[from];
  const int span = ends[1 - from] - start;
  if (is_alpha)
    return static_cast<std::uint32_t>(start + ((span * (8 * weight + weight / 36) + 1024) >> 11));
  return static_cast<std::uint32_t>(span * weight +
                                    (is_signed ? start * 258 + start / 64 : start * 257));
}

}  // namespace

Texel unpack_block(const TexelFormat& format, const std::byte* block, unsigned index) {
  if (format.packing == Packing::bc7) return unpack_bc7(block, index);
  if (format.packing >= Packing::bc6)
    return unpack_bc6(block, index, format.packing != Packing::bc6);
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), block, format.element_bytes());
  if (format.packing == Packing::bc1) return block_color(words[0], index, true);
  Texel texel{};
  if (format.packing >= Packing::bc4) {
    for (unsigned i = 0; i < format.channels; ++i)
      texel[i] = block_level(words[i], index, format.is_signed(), false);
    return texel;
  }
  texel = block_color(words[1], index, false);
  texel[3] = format.packing == Packing::bc3
                 ? block_level(words[0], index, false, true)
                 : static_cast<std::uint32_t>(field(words[0], 4 * index, 4) * 17);
  return texel;
}

}  // namespace cujit::sim::texture
