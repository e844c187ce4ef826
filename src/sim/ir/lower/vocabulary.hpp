#pragma once

// PTX's words, with those that the simulator lacks, to tell the unsupported from the misspelt.

#include <optional>
#include <string_view>

namespace cujit::sim::ir {

/// For an opcode that no family decodes: the feature that it belongs to, or nothing if PTX has no
/// such opcode.
std::optional<std::string_view> missing_feature(std::string_view opcode);

/// The element of a vector that "x" or "r" and their like select.
std::optional<unsigned> element_named(std::string_view suffix);

/// Whether any PTX instruction has this modifier.
bool is_known_modifier(std::string_view modifier);

}  // namespace cujit::sim::ir
