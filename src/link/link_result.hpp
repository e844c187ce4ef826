#pragma once

#include <memory>
#include <span>

#include "link/link_input.hpp"

namespace cujit::detail {

using LinkInputs = std::span<const std::shared_ptr<const LinkInput>>;

/// Throws the LinkError for a link that failed, with the likely cure. That includes those that
/// nvJitLink calls a success although its log shows that the code is wrong.
void check_link(const LinkResult& result, SourceLocation at);

/// The result of a successful link, with its inputs' PTX, names and signatures.
BinaryData to_binary_data(LinkResult result, LinkInputs inputs, Arch arch);

}  // namespace cujit::detail
