#pragma once

#include <string>
#include <vector>

namespace cujit::cli {

/// Whether the installed driver has a device. It is asked in a child process, so that neither its
/// threads nor a crash in it reach this one.
bool has_gpu();

/// Replaces this process with `command`, which so gets its signals and gives its exit status.
/// Exits as a shell does if that fails: 127 if there is no such command, else 126.
[[noreturn]] void become(const std::vector<std::string>& command);

}  // namespace cujit::cli
