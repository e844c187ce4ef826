#pragma once

#include <string_view>

#include "sim/exec/decoder.hpp"

namespace cujit::sim {

/// Emits the step that reads `name` into `to`, a row of `type`. False if it is no special register.
bool emit_special_register(FunctionBuilder& function, std::string_view name, Type type, Slot to);

}  // namespace cujit::sim
