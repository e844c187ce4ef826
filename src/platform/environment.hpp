#pragma once

#include <optional>
#include <string>

namespace cujit::platform {

/// An environment variable in UTF-8. One that is empty counts as not set.
std::optional<std::string> environment(const char* name);

}  // namespace cujit::platform
