#pragma once

#include <string_view>

namespace cujit::detail {

/// The bytes of the worker's executable.
std::string_view worker_image();

}  // namespace cujit::detail
