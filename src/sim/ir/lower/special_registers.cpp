#include "sim/ir/lower/special_registers.hpp"

#include <algorithm>
#include <charconv>

#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/vocabulary.hpp"
#include "sim/ir/special_registers.hpp"

namespace cujit::sim::ir {
namespace {

/// The part that `name` selects, if it is `entry`'s.
std::optional<unsigned> match_register(const SpecialRegister& entry, std::string_view name,
                                       std::optional<unsigned> element) {
  if (!name.starts_with(entry.name)) return std::nullopt;
  std::string_view rest = name.substr(entry.name.size());
  if (entry.suffix == SpecialRegister::none) return rest.empty() ? std::optional{0U} : std::nullopt;
  if (entry.suffix == SpecialRegister::axis) {
    if (rest.empty()) return element < 4U ? element : std::nullopt;
    return rest.starts_with('.') ? element_named(rest.substr(1)) : std::nullopt;
  }
  if (entry.suffix == SpecialRegister::number_64) {
    if (!rest.ends_with("_64")) return std::nullopt;
    rest.remove_suffix(3);
  }
  unsigned number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error != std::errc{} || end != rest.data() + rest.size() || number >= 32) return std::nullopt;
  return number;
}

}  // namespace

bool is_special_vector(std::string_view name) {
  return std::ranges::any_of(special_registers, [&](const SpecialRegister& entry) {
    return entry.suffix == SpecialRegister::axis && entry.name == name;
  });
}

bool emit_special_register(FunctionBuilder& function, std::string_view name,
                           std::optional<unsigned> element, Type type, Value to) {
  for (const SpecialRegister& entry : special_registers) {
    const auto part = match_register(entry, name, element);
    if (!part) continue;
    if (entry.suffix == SpecialRegister::axis && part == 3U) {
      function.emit({Opcode::move, type}, {to}, {Value::constant(0, type)});
    } else {
      const auto special = static_cast<std::uint32_t>(&entry - special_registers);
      function.emit({Opcode::special, type, 0, special}, {to}, {}).offset = *part;
    }
    return true;
  }
  return false;
}

}  // namespace cujit::sim::ir
