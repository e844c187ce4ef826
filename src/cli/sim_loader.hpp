#pragma once

#include <optional>
#include <string>

namespace cujit::cli {

/// Sets the variables with which the dynamic loader gives `program`, and whatever it starts, the
/// simulator's libraries. Throws if they are missing.
void redirect_libraries(const std::string& program);

/// The path of one of the simulator's files. Throws if it is missing.
std::string simulator_file(const char* name);

/// Its file, unless cujit was built without it.
std::optional<std::string> native_engine();

}  // namespace cujit::cli
