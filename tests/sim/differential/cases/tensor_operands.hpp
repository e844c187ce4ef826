#pragma once

// Operands for the tensor-core cases. A tile takes thousands, so the kernels make their own: hashed
// bits under a mask.

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace cujit::differential {

enum class Spread : std::uint8_t {
  exact,    ///< Few bits, so that no sum rounds.
  mild,     ///< Full fractions, of much the same size.
  wide,     ///< Finite, of many sizes.
  tiny,     ///< Zeros, subnormals and their neighbours.
  special,  ///< Of any size, with infinities and NaNs.
  faint,    ///< Of bf16 and tf32: such that products are among a float's least. C is zero.
};
inline constexpr std::string_view spread_names[] = {"exact", "mild",    "wide",
                                                    "tiny",  "special", "faint"};

struct Element {
  struct Mask {
    std::uint32_t random;
    std::uint32_t set;
  };

  std::string_view name;
  unsigned bytes;
  Mask masks[6];  ///< For one element, by Spread.
};

// clang-format off
inline constexpr Element elements[] = {
    {"f16", 2, {{0x8600, 0x3800}, {0x8fff, 0x3000}, {0xbfff, 0}, {0x8601, 0}, {0xfc01, 0}}},
    {"bf16", 2, {{0x80c0, 0x3f00}, {0x81ff, 0x3e00}, {0x8fff, 0x3000}, {0x81c1, 0x1e00}, {0xf801, 0x0780}, {0x81ff, 0x1a00}}},
    {"f32", 4, {{0x80c00000, 0x3f000000}, {0x83ffffff, 0x40000000}, {0x9fffffff, 0x20000000}, {0x80c00001, 0}, {0xf8000001, 0x07800000}}},
    {"tf32", 4, {{0x80c00000, 0x3f000000}, {0x81ffffff, 0x3e000000}, {0x8fffffff, 0x30000000}, {0x81c03000, 0x1e000000}, {0xf8003000, 0x07800000}, {0x81ffffff, 0x1a000000}}},
    {"e4m3", 1, {{0x8c, 0x30}, {0x9f, 0x20}, {0xdf, 0}, {0x89, 0}, {0xff, 0}}},
    {"e5m2", 1, {{0x86, 0x38}, {0x8f, 0x30}, {0xbf, 0}, {0x85, 0}, {0xfd, 0}}},
    {"f64", 4, {{0x80180000, 0x3fe00000}, {0x803fffff, 0x3fc00000}, {0x81ffffff, 0x3e000000}, {0x80180001, 0}, {0x80ffffff, 0x5f000000}}},
    {"s32", 4, {{0xffff, 0}, {0xffffffff, 0}, {0x7ffff, 0x7ff80000}, {0x7ffff, 0x80000000}, {0xffffffff, 0}}},
    {"s8", 1, {{0xff, 0}, {0xff, 0}, {0xff, 0}, {0xff, 0}, {0xff, 0}}},
    {"u8", 1, {{0xff, 0}, {0xff, 0}, {0xff, 0}, {0xff, 0}, {0xff, 0}}},
};
// clang-format on

inline const Element& element_named(std::string_view name) {
  const Element* element = elements;
  while (element->name != name) ++element;
  return *element;
}

/// Starts the thread's sequence, whose state is %r31.
inline constexpr std::string_view seed_noise = "mad.lo.u32 %r31, %thread, 0x9e3779b9, 12345; ";

inline std::string noise(std::string_view to) {
  return fmt::format(
      "mad.lo.u32 %r31, %r31, 1664525, 1013904223; shr.u32 {0}, %r31, 15; xor.b32 {0}, {0}, %r31; "
      "mul.lo.u32 {0}, {0}, 0x2c1b3c6d; shr.u32 %r30, {0}, 13; xor.b32 {0}, {0}, %r30; ",
      to);
}

/// Fills a 32-bit register with elements.
inline std::string draw(std::string_view to, const Element& element, Spread spread) {
  const std::uint32_t copies = element.bytes == 1 ? 0x01010101 : element.bytes == 2 ? 0x10001 : 1;
  const Element::Mask mask = element.masks[static_cast<std::size_t>(spread)];
  return noise(to) + fmt::format("and.b32 {0}, {0}, {1:#x}; or.b32 {0}, {0}, {2:#x}; ", to,
                                 mask.random * copies, mask.set * copies);
}

/// Fills the registers `prefix` `first` and on.
inline std::string draw(std::string_view prefix, int first, int count, const Element& element,
                        Spread spread) {
  std::string text;
  for (int i = first; i < first + count; ++i) {
    text += draw(fmt::format("{}{}", prefix, i), element, spread);
  }
  return text;
}

/// Sets %r29 to sparsity metadata: all six ordered pairs of places, or the two that tf32 has.
inline std::string draw_metadata(const Element& element) {
  std::string text =
      noise("%r28") + "and.b32 %r29, %r28, 0x22222222; mad.lo.u32 %r29, %r29, 5, 0x44444444; ";
  if (element.bytes == 4) return text;
  return text +
         "shr.u32 %r27, %r28, 3; and.b32 %r27, %r27, 0x11111111; mul.lo.u32 %r27, %r27, 15; "
         "and.b32 %r28, %r28, 0x55555555; or.b32 %r28, %r28, 0x88888888; "
         "lop3.b32 %r29, %r27, %r28, %r29, 0xca; ";
}

}  // namespace cujit::differential
