#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace cujit::detail {

using VariableAddresses = std::unordered_map<std::string_view, std::uint64_t>;

/// NVRTC's PTX, changed to use the memory at these addresses instead of its variables of those
/// names. Constant memory belongs to one module, so if one of them is there, all of it becomes
/// global memory. Empty if an instruction has no room for such an address, or cannot be read.
std::optional<std::string> redirect_variables(std::string_view ptx,
                                              const VariableAddresses& addresses);

}  // namespace cujit::detail
