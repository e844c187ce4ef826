#pragma once

#include <span>
#include <string>

#include "case.hpp"

namespace cujit::differential {

/// A module with a kernel for each case, named by `kernel_name` of its index.
/// `target` is "90", "100a" or the like.
std::string write_module(std::span<const Case> cases, const std::string& target,
                         const std::string& version);

std::string kernel_name(std::size_t index);

}  // namespace cujit::differential
