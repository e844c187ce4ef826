#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compile/binary_data.hpp"
#include "compile/nvrtc_job.hpp"

/// From the names a user asks for to NVRTC's name expressions, and from its result back.
namespace cujit::detail {

/// The kernels, the variables, and then if `with_probes` a signature probe for each kernel.
std::vector<std::string> name_expressions(const CompileOptions& options, bool with_probes);

/// Of a successful compile of those expressions.
BinaryData to_binary_data(NvrtcResult result, const CompileOptions& options);

/// The header that a failed compile could not open, if that was why it failed.
std::optional<std::string> missing_header(const NvrtcResult& result);

/// Throws the CompileError or NvrtcError for a failed compile, with the likely cure.
[[noreturn]] void throw_failure(const NvrtcResult& result, const std::string& program_name,
                                bool has_toolkit_headers, SourceLocation at);

}  // namespace cujit::detail
