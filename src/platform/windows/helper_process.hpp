#pragma once

#include <string>
#include <string_view>

#include "platform/windows/system.hpp"

namespace cujit::platform {

/// Runs the executable whose bytes are `image`, in a job that ends when this process does. It has
/// no console, and inherits no handle. Empty if it cannot start.
Handle start_process(std::string_view image, const std::string& command_line);

}  // namespace cujit::platform
