#pragma once

#include <memory>
#include <string_view>

#include "compile/scan/source_text.hpp"

/// Device versions of the standard headers, which NVRTC lacks.
namespace cujit::detail {

/// Null if there is none of that name.
std::shared_ptr<const SourceText> standard_header(std::string_view name);

/// Whether it is a standard header that has no device version, such as "vector".
bool is_host_header(std::string_view name);

}  // namespace cujit::detail
