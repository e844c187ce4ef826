#pragma once

// The functions that PTX may call and the driver provides.

#include <span>
#include <string_view>

#include "sim/exec/instruction.hpp"
#include "sim/ptx/type.hpp"

namespace cujit::sim {

struct SystemCall {
  std::string_view name;
  Type result = Type::b32;
  std::span<const Type> parameters;
  Handler handler = nullptr;  ///< operands[0] is the result, and the arguments follow.
};

/// Null if there is none of that name.
const SystemCall* find_system_call(std::string_view name);

}  // namespace cujit::sim
