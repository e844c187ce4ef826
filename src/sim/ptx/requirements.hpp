#pragma once

// What each part of PTX needs of a module's `.target` and `.version`. All throw PtxError.

#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ptx {

/// That the version knows the target.
void require_known_target(const Module& module, std::uint32_t line);

/// That the module has a function's directive, which is written with its dot.
void require_directive(const Module& module, std::uint32_t line, std::string_view directive);

/// That it has each of its instructions and special registers.
void require_instructions(const Module& module);

}  // namespace cujit::sim::ptx
