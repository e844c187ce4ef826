// The block-compressed formats BC6H and BC7, whose definitions fix every bit. A block is split into
// up to three subsets, and each texel lies between its subset's two ends.

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "sim/exec/texture/texel.hpp"

namespace cujit::sim::texture {
namespace {

/// By partition, each texel's subset, in one bit or in two.
constexpr std::uint16_t two_subsets[] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80,
    0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310,
    0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa,
    0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc,
    0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6,
    0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
constexpr std::uint32_t three_subsets[] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};
/// By partition, the texel whose index lacks its top bit: in the second of two subsets, and in the
/// second and third of three.
constexpr std::string_view anchors[] = {
    "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f",
    "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33",
    "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8"};

unsigned hex_digit(char c) { return static_cast<unsigned>(c <= '9' ? c - '0' : c - 'a' + 10); }

class BlockBits {
 public:
  explicit BlockBits(const std::byte* block) { std::memcpy(&left_, block, sizeof left_); }

  unsigned take(unsigned count) {
    const auto value = static_cast<unsigned>(left_) & ((1U << count) - 1);
    left_ >>= count;
    return value;
  }

 private:
  __extension__ unsigned __int128 left_ = 0;
};

struct Partition {
  unsigned subsets;
  unsigned number;

  [[nodiscard]] unsigned subset_of(unsigned texel) const {
    if (subsets == 1) return 0;
    return subsets == 2 ? two_subsets[number] >> texel & 1U
                        : three_subsets[number] >> 2 * texel & 3U;
  }

  /// Takes all sixteen indices, and gives one texel's as a weight in 64ths.
  int take_weight(BlockBits& bits, unsigned width, unsigned texel) const {
    unsigned index = 0;
    for (unsigned i = 0; i < 16; ++i) {
      const unsigned subset = subset_of(i);
      const unsigned anchor = subset == 0 ? 0 : hex_digit(anchors[subsets + subset - 3][number]);
      const unsigned each = bits.take(i == anchor ? width - 1 : width);
      if (i == texel) index = each;
    }
    const unsigned last = (1U << width) - 1;
    return static_cast<int>((64 * index + last / 2) / last);
  }
};

int between_ends(int first, int second, int weight) {
  return (first * (64 - weight) + second * weight + 32) >> 6;
}

/// But for `subsets` and `shares_low_bits`, numbers of bits.
struct Bc7Mode {
  unsigned subsets, partition, rotation, swap, color, alpha, low;
  bool shares_low_bits;
  unsigned index, second_index;
};
constexpr Bc7Mode bc7_modes[] = {
    {3, 4, 0, 0, 4, 0, 1, false, 3, 0}, {2, 6, 0, 0, 6, 0, 1, true, 3, 0},
    {3, 6, 0, 0, 5, 0, 0, false, 2, 0}, {2, 6, 0, 0, 7, 0, 1, false, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, false, 2, 3}, {1, 0, 2, 0, 7, 8, 0, false, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, false, 4, 0}, {2, 6, 0, 0, 5, 5, 1, false, 2, 0}};

/// Each word of a layout names a channel, one of the ends w to z, and its first and last bit.
struct Bc6Mode {
  unsigned code;
  std::string_view layout;
};
constexpr Bc6Mode bc6_modes[] = {
    {0,
     "gy44 by44 bz44 rw09 gw09 bw09 rx04 gz44 gy03 gx04 bz00 gz03 bx04 bz11 by03 ry04 bz22 "
     "rz04 bz33 "},
    {1,
     "gy55 gz44 gz55 rw06 bz00 bz11 by44 gw06 by55 bz22 gy44 bw06 bz33 bz55 bz44 rx05 gy03 "
     "gx05 gz03 bx05 by03 ry05 rz05 "},
    {2,
     "rw09 gw09 bw09 rx04 rwaa gy03 gx03 gwaa bz00 gz03 bx03 bwaa bz11 by03 ry04 bz22 rz04 "
     "bz33 "},
    {6,
     "rw09 gw09 bw09 rx03 rwaa gz44 gy03 gx04 gwaa gz03 bx03 bwaa bz11 by03 ry03 bz00 bz22 "
     "rz03 gy44 bz33 "},
    {10,
     "rw09 gw09 bw09 rx03 rwaa by44 gy03 gx03 gwaa bz00 gz03 bx04 bwaa by03 ry03 bz11 bz22 "
     "rz03 bz44 bz33 "},
    {14,
     "rw08 by44 gw08 gy44 bw08 bz44 rx04 gz44 gy03 gx04 bz00 gz03 bx04 bz11 by03 ry04 bz22 "
     "rz04 bz33 "},
    {18,
     "rw07 gz44 by44 gw07 bz22 gy44 bw07 bz33 bz44 rx05 gy03 gx04 bz00 gz03 bx04 bz11 by03 "
     "ry05 rz05 "},
    {22,
     "rw07 bz00 by44 gw07 gy55 gy44 bw07 gz55 bz44 rx04 gz44 gy03 gx05 gz03 bx04 bz11 by03 "
     "ry04 bz22 rz04 bz33 "},
    {26,
     "rw07 bz11 by44 gw07 by55 gy44 bw07 bz55 bz44 rx04 gz44 gy03 gx04 bz00 gz03 bx05 by03 "
     "ry04 bz22 rz04 bz33 "},
    {30,
     "rw05 gz44 bz00 bz11 by44 gw05 gy55 by55 bz22 gy44 bw05 gz55 bz33 bz55 bz44 rx05 gy03 "
     "gx05 gz03 bx05 by03 ry05 rz05 "},
    {3, "rw09 gw09 bw09 rx09 gx09 bx09 "},
    {7, "rw09 gw09 bw09 rx08 rwaa gx08 gwaa bx08 bwaa "},
    {11, "rw09 gw09 bw09 rx07 rwba gx07 gwba bx07 bwba "},
    {15, "rw09 gw09 bw09 rx03 rwfa gx03 gwfa bx03 bwfa "},
};

int with_sign(int value, unsigned bits) { return value << (32 - bits) >> (32 - bits); }

int to_16_bits(int value, unsigned bits, bool is_signed) {
  if (bits == 16 || value == 0) return value;
  const unsigned size_bits = is_signed ? bits - 1 : bits;
  const int top = is_signed ? 0x8000 : 0x10000;
  const int size = std::abs(value);
  const int wide = size >= (1 << size_bits) - 1 ? top - 1 : (size * top + top / 2) >> size_bits;
  return value < 0 ? -wide : wide;
}

}  // namespace

Texel unpack_bc7(const std::byte* block, unsigned texel) {
  const auto number = static_cast<unsigned>(std::countr_zero(static_cast<std::uint8_t>(*block)));
  if (number == std::size(bc7_modes)) return {};
  const Bc7Mode& mode = bc7_modes[number];
  BlockBits bits{block};
  bits.take(number + 1);
  const Partition partition{mode.subsets, bits.take(mode.partition)};
  const unsigned rotation = bits.take(mode.rotation);
  const bool swaps_indices = bits.take(mode.swap) != 0;
  std::array<Texel, 6> ends{};
  for (unsigned channel = 0; channel < 4; ++channel) {
    for (unsigned end = 0; end < 2 * mode.subsets; ++end)
      ends[end][channel] = bits.take(channel < 3 ? mode.color : mode.alpha);
  }
  for (unsigned end = 0, low = 0; end < 2 * mode.subsets; ++end) {
    if (!mode.shares_low_bits || end % 2 == 0) low = bits.take(mode.low);
    for (unsigned channel = 0; channel < 4; ++channel) {
      const unsigned width = (channel < 3 ? mode.color : mode.alpha) + mode.low;
      const unsigned value = (ends[end][channel] << mode.low | low) << (8 - width);
      ends[end][channel] = width == mode.low ? 255 : value | value >> width;
    }
  }
  std::array<int, 2> weights{};  // For the colour, and for alpha.
  weights.fill(partition.take_weight(bits, mode.index, texel));
  if (mode.second_index != 0)
    weights[swaps_indices ? 0 : 1] = partition.take_weight(bits, mode.second_index, texel);
  const Texel* own = &ends[std::size_t{2} * partition.subset_of(texel)];
  Texel result;
  for (unsigned i = 0; i < 4; ++i) {
    result[i] = static_cast<std::uint32_t>(
        between_ends(static_cast<int>(own[0][i]), static_cast<int>(own[1][i]), weights[i / 3]));
  }
  if (rotation != 0) std::swap(result[rotation - 1], result[3]);
  return result;
}

Texel unpack_bc6(const std::byte* block, unsigned texel, bool is_signed) {
  BlockBits bits{block};
  unsigned code = bits.take(2);
  if (code >= 2) code |= bits.take(3) << 2U;
  const Bc6Mode* mode = std::ranges::find(bc6_modes, code, &Bc6Mode::code);
  if (mode == std::end(bc6_modes)) return {};
  std::array<std::array<int, 4>, 3> ends{};  // By channel.
  std::array<std::array<unsigned, 4>, 3> widths{};
  for (std::string_view word = mode->layout; !word.empty(); word.remove_prefix(5)) {
    const std::size_t channel = std::string_view{"rgb"}.find(word[0]);
    const auto end = static_cast<unsigned>(word[1] - 'w');
    const unsigned last = hex_digit(word[3]);
    for (unsigned bit = hex_digit(word[2]);; bit = bit < last ? bit + 1 : bit - 1) {
      ends[channel][end] |= static_cast<int>(bits.take(1) << bit);
      ++widths[channel][end];
      if (bit == last) break;
    }
  }
  const bool is_split = widths[0][2] != 0;
  const Partition partition{is_split ? 2U : 1U, bits.take(is_split ? 5 : 0)};
  const int weight = partition.take_weight(bits, is_split ? 3 : 4, texel);
  Texel result{};
  for (unsigned channel = 0; channel < 3; ++channel) {
    const unsigned width = widths[channel][0];
    const auto end_at = [&](unsigned end) {
      int value = ends[channel][end];
      // One that is narrower than the first is a difference from it.
      if (widths[channel][end] < width)
        value = (ends[channel][0] + with_sign(value, widths[channel][end])) & ((1 << width) - 1);
      return to_16_bits(is_signed ? with_sign(value, width) : value, width, is_signed);
    };
    const unsigned first = 2 * partition.subset_of(texel);
    const int value = between_ends(end_at(first), end_at(first + 1), weight);
    const int size = std::abs(value) * 31 >> (is_signed ? 5 : 6);
    result[channel] = static_cast<std::uint32_t>(value < 0 && size != 0 ? 0x8000 | size : size);
  }
  return result;
}

}  // namespace cujit::sim::texture
