#pragma once

#include <string_view>

#include <cujit/binary.hpp>

#include "compile/program_data.hpp"

namespace cujit::detail {

/// If CUJIT_SAVE_SOURCES names a folder, saves there the program's texts that are not on disk under
/// their names, for tools that follow a binary's line information. A failure is ignored.
///
/// Each text is DIGEST/FILE. index/DIGEST, named after the PTX, has two lines a text: its absolute
/// name, and its path from the folder. A binary with no PTX has index/lto-DIGEST.
void save_sources(const ProgramData& program, const Binary& binary);

/// Gives PTX that was made from `original` the same saved sources.
void share_saved_sources(std::string_view original, std::string_view changed);

}  // namespace cujit::detail
