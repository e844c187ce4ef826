#pragma once

#include <string>

namespace cujit::cli {

/// Sets the variables with which the dynamic loader gives `program`, and whatever it starts, the
/// simulator's libraries. Throws if they are missing.
void redirect_libraries(const std::string& program);

}  // namespace cujit::cli
