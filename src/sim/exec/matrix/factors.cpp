// The elements of matrices, to and from the form that `accumulate` works on.

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/exec/matrix/exponents.hpp"
#include "sim/exec/matrix/tensor_core.hpp"
#include "sim/exec/matrix/twin.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;

uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }

/// The float that equals a narrow one, whose magnitudes from `FirstSpecial` on are not finite.
template <unsigned ExponentBits, unsigned FractionBits, uint32_t FirstSpecial>
uint32_t widened(uint32_t word) {
  constexpr unsigned width = ExponentBits + FractionBits;
  constexpr uint32_t rebias = 128 - (1U << (ExponentBits - 1));
  const uint32_t magnitude = word & ((1U << width) - 1);
  // A subnormal is read with the least normal exponent, and then loses its leading one.
  const uint32_t is_subnormal = magnitude >> FractionBits == 0 ? ~0U : 0;
  const uint32_t read = (magnitude << (23 - FractionBits)) + ((rebias - is_subnormal) << 23U);
  const float value =
      std::bit_cast<float>(read) - std::bit_cast<float>(is_subnormal & (rebias + 1) << 23U);
  const bool is_special = static_cast<int>(magnitude) >= static_cast<int>(FirstSpecial);
  return (word >> width) << 31U | bits_of(value) | (is_special ? 0x7f80'0000U : 0);
}

constexpr auto widened_half = widened<5, 10, 0x7c00>;

void read_words(Reading reading, std::span<const uint32_t> words, Factors to) {
  const uint32_t sign = reading.negates ? 0x8000'0000U : 0;
  const uint32_t* __restrict const from = words.data();
  float* __restrict const values = to.values;
  uint32_t* __restrict const exponents = to.exponents;
  const auto read = [&](int least, auto&& widen) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const uint32_t bits = widen(from[i]);
      values[i] = std::bit_cast<float>(bits ^ sign);
      exponents[i] = in_both_halves(exponent_of(bits, least));
    }
  };
  switch (reading.type) {
    case Type::f16: return read(-14, [](uint32_t word) { return widened_half(word); });
    case Type::bf16: return read(-126, [](uint32_t word) { return word << 16U; });
    case Type::tf32: return read(-126, [](uint32_t word) { return word & ~0x1fffU; });
    case Type::e5m2: return read(-14, [](uint32_t word) { return widened<5, 2, 0x7c>(word); });
    case Type::e4m3:
      return read(reading.as_half ? -14 : -6,
                  [](uint32_t word) { return widened<4, 3, 0x7f>(word); });
    default:
      return read(0, [flip = is_signed(reading.type) ? 0x80 : 0](uint32_t word) {
        return bits_of(static_cast<float>((static_cast<int>(word & 0xffU) ^ flip) - flip));
      });
  }
}

void read_packed(Reading reading, const void* elements, unsigned count, Factors to) {
  std::array<uint32_t, 256> words;
  for (unsigned done = 0; done < count; done += words.size()) {
    const std::size_t size = std::min<std::size_t>(words.size(), count - done);
    const auto unpack = [&](const auto* from) { std::copy_n(from + done, size, words.begin()); };
    switch (size_of(reading.type)) {
      case 1: unpack(static_cast<const std::uint8_t*>(elements)); break;
      case 2: unpack(static_cast<const std::uint16_t*>(elements)); break;
      default: unpack(static_cast<const uint32_t*>(elements));
    }
    read_words(reading, {words.data(), size}, {to.values + done, to.exponents + done});
  }
}

void widen_all(std::span<uint32_t> words) {
  for (uint32_t& word : words) word = widened_half(word & 0xffffU);
}

void narrow_all(std::span<uint32_t> words) {
  for (uint32_t& word : words) {
    const uint32_t magnitude = word & 0x7fff'ffffU;
    const auto subnormal = bits_of(std::bit_cast<float>(magnitude) + 0.5F) & 0x3ffU;
    const uint32_t normal = std::min((magnitude - (112U << 23U)) >> 13U, 0x7c00U);
    const uint32_t half = (word >> 16U & 0x8000U) | (magnitude < 113U << 23U ? subnormal : normal);
    word = magnitude > 0x7f80'0000U ? 0x7fffU : half;
  }
}

/// The column of A that a stored one is. Each group of four lanes has the metadata of two rows.
unsigned sparse_place(Sparsity sparsity, unsigned bytes, unsigned stored, unsigned row,
                      unsigned column) {
  const uint32_t* const words = sparsity.metadata + row % 8 * 4;
  if (bytes == 1) {
    const uint32_t word = words[(2 * sparsity.selector + row / 8 + column / 16 * 2) % 4];
    return column / 2 * 4 + (word >> column % 16 * 2 & 3U);
  }
  // An element of 32 bits is placed as two of 16.
  const unsigned pair = column * bytes / 2;
  const uint32_t word = words[(sparsity.selector * (stored * bytes / 16) + pair / 8) % 4];
  return (pair / 2 * 4 + (word >> (row / 8 * 16 + pair % 8 * 2) & 3U)) * 2 / bytes;
}

}  // namespace

void read_factors(Reading reading, std::span<const uint32_t> words, Factors to) {
  run_vectorized<read_words>(reading, words, to);
}

void read_packed_factors(Reading reading, const void* elements, unsigned count, Factors to) {
  run_vectorized<read_packed>(reading, elements, count, to);
}

void widen_halves(std::span<uint32_t> words) { run_vectorized<widen_all>(words); }
void narrow_halves(std::span<uint32_t> words) { run_vectorized<narrow_all>(words); }

void place_columns(const Strip& stored, Type type, unsigned depth, Sparsity sparsity,
                   uint32_t columns, Strip& to) {
  std::fill_n(to.values.begin(), depth * strip_rows, 0.0F);
  std::fill_n(to.exponents.begin(), depth * strip_rows, in_both_halves(exponent_of_gap));
  const bool is_dense = sparsity.metadata == nullptr;
  const unsigned count = is_dense ? depth : depth / 2;
  for (unsigned column = 0; column < count; ++column) {
    for (unsigned row = 0; (columns >> column & 1U) != 0 && row < strip_rows; ++row) {
      const unsigned place =
          is_dense ? column : sparse_place(sparsity, size_of(type), count, row, column);
      to.values[place * strip_rows + row] = stored.values[column * strip_rows + row];
      to.exponents[place * strip_rows + row] = stored.exponents[column * strip_rows + row];
    }
  }
}

}  // namespace cujit::sim
