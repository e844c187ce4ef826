#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include <cujit/tune/sample.hpp>

namespace cujit::detail {

/// Describes the first element that does not pass. Both spans are of one size.
std::optional<std::string> first_mismatch(std::span<const std::byte> actual,
                                          std::span<const std::byte> expected,
                                          const TypeInfo& element, const Tolerance& tolerance);

}  // namespace cujit::detail
