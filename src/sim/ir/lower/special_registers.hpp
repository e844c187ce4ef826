#pragma once

#include <optional>
#include <string_view>

#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

/// Whether `name` is a special register of four elements, such as "%tid".
bool is_special_vector(std::string_view name);

/// Emits the instruction that reads `name`, or that `element` of it, into `to`, a value of `type`.
/// False if it is no special register.
bool emit_special_register(FunctionBuilder& function, std::string_view name,
                           std::optional<unsigned> element, Type type, Value to);

}  // namespace cujit::sim::ir
