#pragma once

#include <cujit/config.hpp>

namespace cujit::detail {

/// A library whose path is a setting.
enum class LibraryKind { driver, nvrtc };

/// Records that the library has been chosen, after which `configure` refuses another path for it.
void pin_library(LibraryKind kind);

/// Names the function that `configure` tells when tracing is switched on or off.
void on_trace_change(void (*listener)(bool));

}  // namespace cujit::detail
