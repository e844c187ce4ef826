#include "sim/ir/lower/implied_modifiers.hpp"

#include <algorithm>
#include <initializer_list>

namespace cujit::sim::ir {

void add_implied_modifiers(const ptx::Module& module, std::string_view opcode,
                           std::vector<std::string_view>& modifiers) {
  if (module.version >= 32 && module.target >= 20) return;
  using Words = std::initializer_list<std::string_view>;
  const auto has = [&](Words words) {
    return std::ranges::find_first_of(modifiers, words) != modifiers.end();
  };
  const auto is = [&](Words opcodes) { return std::ranges::count(opcodes, opcode) != 0; };
  if (!has({"f32", "f64"}) || has({"rn", "rz", "rm", "rp", "approx", "full"})) return;

  if (opcode == "mad") modifiers.emplace_back("rn");
  if (module.version >= 14 || !is({"div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2"})) {
    return;
  }
  modifiers.emplace_back(has({"f32"}) || opcode == "rsqrt" ? "approx" : "rn");
  if (has({"f32"}) && !has({"ftz"})) modifiers.emplace_back("ftz");
}

}  // namespace cujit::sim::ir
