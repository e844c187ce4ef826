#include "sim/exec/texture/texel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sim/exec/arithmetic/soft_float.hpp"

namespace cujit::sim::texture {
namespace {

using Kind = TexelFormat::Kind;
using std::int32_t;
using std::int64_t;
using std::uint32_t;

constexpr const arithmetic::Format& f16 = format_of(arithmetic::FormatId::f16);
constexpr const arithmetic::Format& f32 = format_of(arithmetic::FormatId::f32);

uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
double power_of_two(int exponent) { return std::bit_cast<double>(int64_t{1023 + exponent} << 52); }

/// significand × 2^exponent
struct Scaled {
  int64_t significand = 0;
  int exponent = 0;
};

/// The curve, as eight bits under an exponent that eight neighbouring codes share.
const std::array<Scaled, 256> srgb_table = [] {
  const auto linear = [](unsigned code) {
    const double x = code / 255.0;
    return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
  };
  std::array<Scaled, 256> table;
  for (unsigned code = 0; code < table.size(); ++code) {
    const int exponent = std::max(std::ilogb(linear(code | 7U) * 1.000001), -7) - 7;
    table[code] = {std::lround(std::ldexp(linear(code), -exponent)), exponent};
  }
  return table;
}();

/// Alpha is never sRGB.
Kind kind_of(const TexelFormat& format, unsigned channel) {
  const bool is_alpha = channel == (format.channels == 2 ? 1U : 3U);
  return format.kind == Kind::srgb && is_alpha ? Kind::unorm : format.kind;
}

/// The code of 1.0.
int32_t one_of(const TexelFormat& format) {
  return (1 << (format.bits - (format.kind == Kind::snorm ? 1 : 0))) - 1;
}

uint32_t fraction(int32_t code, int32_t one) {
  return bits_of(static_cast<float>(std::max(code, -one)) / static_cast<float>(one));
}

uint32_t widen_half(uint32_t half) {
  const uint32_t sign = (half & 0x8000U) << 16U;
  const uint32_t rest = half & 0x7fffU;
  if (rest >= 0x7c00U) return sign | 0x7f80'0000U | rest << 13U;
  return sign | (rest < 0x400U ? bits_of(static_cast<float>(rest) * 0x1p-24F)
                               : (rest << 13U) + 0x3800'0000U);
}

uint32_t to_half(uint32_t float_bits, arithmetic::Rounding rounding) {
  return static_cast<uint32_t>(encode(f16, decode(f32, float_bits), rounding, false));
}

uint32_t normalized_code(const TexelFormat& format, unsigned channel, float value) {
  const double x =
      std::isnan(value) ? 0 : std::clamp<double>(value, format.is_signed() ? -1 : 0, 1);
  if (kind_of(format, channel) == Kind::srgb) {
    const double encoded = x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055;
    return static_cast<uint32_t>(std::lround(encoded * 255));
  }
  // Only four bits below the code's last count.
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint32_t>(one_of(format))));
  const double unit = power_of_two(-4 - bits);
  return static_cast<uint32_t>(std::lround(std::trunc(x / unit) * unit * one_of(format)));
}

/// Rounds to `bits` significant ones, and to no finer unit than 2^`finest`. Ties go away from zero.
uint32_t round_away(Scaled value, int bits, int finest) {
  auto size = static_cast<std::uint64_t>(std::abs(value.significand));
  const int excess =
      std::max(static_cast<int>(std::bit_width(size)) - bits, finest - value.exponent);
  if (excess > 0) {
    size = excess < 64 ? ((size >> (excess - 1)) + 1) >> 1U : 0;
    value.exponent += excess;
  }
  const auto rounded = static_cast<float>(static_cast<double>(size) * power_of_two(value.exponent));
  return bits_of(value.significand < 0 ? -rounded : rounded);
}

/// The terms of each square are cut to the unit of its largest. The squares' sums are then cut to
/// a unit that moves in steps of four bits; `phase` says where the steps fall.
Scaled weighted_sum(const Scaled* terms, const std::int16_t* weights, unsigned squares, int phase) {
  constexpr int lowest = -400;
  std::array<Scaled, 4> sums;
  int top = lowest;
  for (unsigned square = 0; square < squares; ++square, terms += 4, weights += 4) {
    Scaled& sum = sums[square] = {0, lowest};
    for (unsigned i = 0; i < 4; ++i) sum.exponent = std::max(sum.exponent, terms[i].exponent);
    for (unsigned i = 0; i < 4; ++i) {
      const int64_t size =
          std::abs(terms[i].significand) >> std::min(sum.exponent - terms[i].exponent, 63);
      sum.significand += (terms[i].significand < 0 ? -size : size) * weights[i];
    }
    top = std::max(top, sum.exponent);
  }
  top = ((top + phase + 3) & ~3) - phase;
  Scaled total{0, top - 11};
  for (unsigned square = 0; square < squares; ++square)
    total.significand += sums[square].significand * 8 >> std::min(top - sums[square].exponent, 63);
  return total;
}

uint32_t blend_floats(const TexelFormat& format, const Texel* stored, const std::int16_t* weights,
                      unsigned squares, unsigned channel) {
  const bool is_half = format.bits == 16;
  const int fraction_bits = is_half ? 10 : 23;
  const uint32_t sign = is_half ? 0x8000U : 0x8000'0000U;
  const uint32_t infinity = is_half ? 0x7c00U : 0x7f80'0000U;
  const int bias = is_half ? 15 : 127;
  constexpr int guard_bits = 4;
  std::array<Scaled, 16> terms;
  unsigned infinities = 0;  // A bit for each sign.
  bool are_all_negative = true;
  for (unsigned i = 0; i < 4 * squares; ++i) {
    terms[i] = {0, -400};
    if (weights[i] == 0) continue;
    const bool is_negative = (stored[i][channel] & sign) != 0;
    const uint32_t size = stored[i][channel] & (sign - 1);
    const auto exponent = static_cast<int>(size >> fraction_bits);
    are_all_negative &= is_negative;
    if (size >= infinity) infinities |= size > infinity ? 3U : is_negative ? 2U : 1U;
    if (exponent == 0 && !is_half) continue;
    const int64_t significand = size - (int64_t{std::max(exponent - 1, 0)} << fraction_bits);
    terms[i] = {(is_negative ? -significand : significand) * (1 << guard_bits),
                std::max(exponent, 1) - bias - fraction_bits - guard_bits};
  }
  if (infinities == 3) return is_half ? widen_half(0x7fffU) : 0x7fff'ffffU;
  if (infinities != 0) return infinities == 1 ? 0x7f80'0000U : 0xff80'0000U;
  const Scaled sum = weighted_sum(terms.data(), weights, squares, fraction_bits + guard_bits);
  const uint32_t result = round_away(sum, fraction_bits + 1, is_half ? -24 : -400);
  return static_cast<uint32_t>(f32.flushed(result)) | (are_all_negative ? 0x8000'0000U : 0);
}

uint32_t blend_srgb(const Texel* stored, const std::int16_t* weights, unsigned squares,
                    unsigned channel) {
  std::array<Scaled, 16> terms;
  for (unsigned i = 0; i < 4 * squares; ++i)
    terms[i] = weights[i] != 0 ? srgb_table[stored[i][channel]] : Scaled{0, -400};
  Scaled sum{0, -25};
  for (std::size_t first = 0; first < std::size_t{4} * squares; first += 4) {
    const Scaled square = weighted_sum(&terms[first], weights + first, 1, 0);
    if (square.significand != 0) sum.significand += square.significand << (square.exponent + 25);
  }
  return round_away(sum, 11, -24);
}

/// A normalized result has 16 bits.
uint32_t blend_integers(const TexelFormat& format, const Texel* stored, const std::int16_t* weights,
                        unsigned squares, unsigned channel) {
  int64_t sum = 0;
  for (unsigned i = 0; i < 4 * squares; ++i) {
    if (weights[i] == 0) continue;
    const uint32_t code = stored[i][channel];
    sum += (format.is_signed() ? int64_t{static_cast<int32_t>(code)} : int64_t{code}) * weights[i];
  }
  if (format.is_integer()) return static_cast<uint32_t>((sum + (format.bits < 32 ? 128 : 0)) >> 8);
  const auto total = static_cast<int32_t>(sum);
  const int32_t one = one_of(format);
  if (one == 127) return fraction(total + (((total >> 4) + (total >> 12) + 4) >> 3), 32767);
  if (one == 32767) return fraction((total + 128) >> 8, one);
  return fraction((total * (one == 255 ? 257 : 1) + 128) >> 8, 65535);
}

template <class Channel>
Texel unpack_plain(const std::byte* element, unsigned channels) {
  const auto at = [&](unsigned i) {
    Channel value = 0;
    if (i < channels) std::memcpy(&value, element + i * sizeof value, sizeof value);
    return static_cast<uint32_t>(value);
  };
  return {at(0), at(1), at(2), at(3)};
}

}  // namespace

Texel unpack(const TexelFormat& format, const std::byte* element, unsigned index) {
  if (format.is_compressed()) return unpack_block(format, element, index);
  if (format.packing == TexelFormat::Packing::ten_bits) {
    const uint32_t word = unpack_plain<uint32_t>(element, 1)[0];
    const auto widened = [&](unsigned first) { return (word >> first & 1023U) * 1025 / 16; };
    return {widened(0), widened(10), widened(20), (word >> 30U) * 21845};
  }
  if (format.bits == 32) return unpack_plain<uint32_t>(element, format.channels);
  if (format.bits == 16) {
    return format.is_signed() ? unpack_plain<std::int16_t>(element, format.channels)
                              : unpack_plain<std::uint16_t>(element, format.channels);
  }
  return format.is_signed() ? unpack_plain<std::int8_t>(element, format.channels)
                            : unpack_plain<std::uint8_t>(element, format.channels);
}

Texel border_texel(const TexelFormat& format, const std::array<float, 4>& color) {
  Texel stored{};
  for (unsigned i = 0; i < format.channels; ++i) {
    const uint32_t bits = bits_of(color[i]);
    const unsigned spare = 32U - format.bits;
    if (format.kind == Kind::floating) {
      stored[i] = format.bits == 16 ? to_half(bits, arithmetic::Rounding::zero) : bits;
    } else if (format.kind == Kind::signed_) {
      stored[i] = static_cast<uint32_t>(static_cast<int32_t>(bits << spare) >> spare);
    } else {
      stored[i] =
          format.is_integer() ? bits << spare >> spare : normalized_code(format, i, color[i]);
    }
  }
  return stored;
}

void pack(const TexelFormat& format, const Texel& values, std::byte* element) {
  Texel stored = border_texel(format, std::bit_cast<std::array<float, 4>>(values));
  const int64_t range = int64_t{1} << format.bits;
  for (unsigned i = 0; i < format.channels && format.is_integer(); ++i) {
    stored[i] = static_cast<uint32_t>(
        format.is_signed()
            ? std::clamp<int64_t>(static_cast<int32_t>(values[i]), -range / 2, range / 2 - 1)
            : std::min<int64_t>(values[i], range - 1));
  }
  if (format.packing == TexelFormat::Packing::ten_bits) {
    uint32_t word = 0;
    for (unsigned i = 0; i < 4; ++i) {
      const TexelFormat channel{Kind::unorm, 1, static_cast<std::uint8_t>(i < 3 ? 10 : 2)};
      word |= normalized_code(channel, 0, std::bit_cast<float>(values[i])) << 10 * i;
    }
    std::memcpy(element, &word, sizeof word);
    return;
  }
  const std::size_t bytes = format.bits / 8U;
  for (unsigned i = 0; i < format.channels; ++i)
    std::memcpy(element + i * bytes, &stored[i], bytes);
}

Texel convert(const TexelFormat& format, const Texel& stored) {
  if (format.is_integer() || format.bits == 32) return stored;
  Texel values{};
  for (unsigned i = 0; i < format.channels; ++i) {
    if (format.kind == Kind::floating) {
      values[i] = widen_half(stored[i]);
    } else if (kind_of(format, i) == Kind::srgb) {
      values[i] = round_away(srgb_table[stored[i]], 11, -24);
    } else if (format.packing == TexelFormat::Packing::ten_bits && i < 3) {
      values[i] = fraction(static_cast<int32_t>(stored[i] >> 6U), 1023);
    } else {
      values[i] = fraction(static_cast<int32_t>(stored[i]), one_of(format));
    }
  }
  if (format.is_compressed() && format.channels < 4) values[3] = bits_of(1);
  return values;
}

Texel blend(const TexelFormat& format, const Texel* stored, const std::int16_t* weights,
            unsigned squares) {
  Texel values{};
  for (unsigned i = 0; i < format.channels; ++i) {
    const Kind kind = kind_of(format, i);
    values[i] = kind == Kind::floating ? blend_floats(format, stored, weights, squares, i)
                : kind == Kind::srgb   ? blend_srgb(stored, weights, squares, i)
                                       : blend_integers(format, stored, weights, squares, i);
  }
  if (format.is_compressed() && format.channels < 4) values[3] = bits_of(1);
  return values;
}

uint32_t narrow_to_half(uint32_t float_bits) {
  return to_half(float_bits, arithmetic::Rounding::nearest);
}

}  // namespace cujit::sim::texture
