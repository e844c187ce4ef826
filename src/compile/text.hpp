#pragma once

#include <string>
#include <string_view>

#include <cujit/source_location.hpp>

namespace cujit::detail {

/// Text as people save it, made fit for a compiler: UTF-16 and UTF-32 with a BOM become UTF-8, the
/// BOM goes, and lines end in LF. Other bytes, such as Latin-1, stay as they are.
/// Throws an ArgumentError that starts with `name` for a NUL or a broken encoding.
std::string decode_text(std::string_view bytes, std::string_view name,
                        SourceLocation at = SourceLocation::unknown());

}  // namespace cujit::detail
