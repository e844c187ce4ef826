#pragma once

#include <string>

#include <cujit/config.hpp>

#include "loader/library_search.hpp"

namespace cujit::detail {

/// Finds nvJitLink without opening it, unless only the system's loader knows where it is.
/// Throws a LoadError that lists what was tried.
FoundLibrary locate_nvjitlink(const Config& config, SourceLocation at);

/// `tried` has a line for each place, with why it did not serve.
[[noreturn]] void throw_no_nvjitlink(const std::string& tried, SourceLocation at);

}  // namespace cujit::detail
