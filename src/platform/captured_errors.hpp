#pragma once

#include <string>

namespace cujit::platform {

/// Takes over the process's standard error for good, so it is only for a helper process.
/// False if it cannot.
bool capture_errors();

/// All that has been written there since.
std::string captured_errors();

}  // namespace cujit::platform
