#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cujit::sim {

// clang-format off
/// The types that declarations and instructions name, in the order of `type_table`.
enum class Type : std::uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64, u16x2, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f32x2, f64, e4m3, e5m2, e4m3x2, e5m2x2,
  e2m3x2, e3m2x2, e2m1x2, ue8m0x2,
};

struct TypeInfo {
  std::string_view name;
  std::uint8_t bytes;
  char category;  ///< 'p'redicate, 'b'its, 'u'nsigned, 's'igned or 'f'loating point.
};

inline constexpr auto type_table = std::to_array<TypeInfo>({
    {"pred", 1, 'p'},
    {"b8", 1, 'b'}, {"b16", 2, 'b'}, {"b32", 4, 'b'}, {"b64", 8, 'b'}, {"b128", 16, 'b'},
    {"u8", 1, 'u'}, {"u16", 2, 'u'}, {"u32", 4, 'u'}, {"u64", 8, 'u'},
    {"s8", 1, 's'}, {"s16", 2, 's'}, {"s32", 4, 's'}, {"s64", 8, 's'},
    {"u16x2", 4, 'u'}, {"s16x2", 4, 's'},
    {"f16", 2, 'f'}, {"f16x2", 4, 'f'}, {"bf16", 2, 'f'}, {"bf16x2", 4, 'f'}, {"tf32", 4, 'f'},
    {"f32", 4, 'f'}, {"f32x2", 8, 'f'}, {"f64", 8, 'f'},
    {"e4m3", 1, 'f'}, {"e5m2", 1, 'f'}, {"e4m3x2", 2, 'f'}, {"e5m2x2", 2, 'f'},
    {"e2m3x2", 2, 'f'}, {"e3m2x2", 2, 'f'}, {"e2m1x2", 1, 'f'}, {"ue8m0x2", 2, 'f'},
});
// clang-format on

constexpr const TypeInfo& info_of(Type type) { return type_table[static_cast<std::size_t>(type)]; }
constexpr std::string_view name_of(Type type) { return info_of(type).name; }
constexpr unsigned size_of(Type type) { return info_of(type).bytes; }
constexpr bool is_signed(Type type) { return info_of(type).category == 's'; }
constexpr bool is_float(Type type) { return info_of(type).category == 'f'; }
/// Whether it is a pair of 16-bit or 32-bit floats.
constexpr bool is_packed(Type type) {
  return type == Type::f16x2 || type == Type::bf16x2 || type == Type::f32x2;
}
/// Whether it is a pair of floats of 8 bits or fewer.
constexpr bool is_tiny_pair(Type type) { return type >= Type::e4m3x2 && type <= Type::ue8m0x2; }

/// The type called `name`, written without its dot.
constexpr std::optional<Type> parse_type(std::string_view name) {
  for (std::size_t i = 0; i < type_table.size(); ++i) {
    if (type_table[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

/// A state space. An access that names none is `generic`.
enum class Space : std::uint8_t { generic, global, constant, shared, local, param, reg };

constexpr std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, 7> names{"generic", "global", "const", "shared",
                                                  "local",   "param",  "reg"};
  return names[static_cast<std::size_t>(space)];
}

}  // namespace cujit::sim
