#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cujit/parameter.hpp>
#include <cujit/source_location.hpp>

/// What can be learned about kernels from their PTX and their mangled names.
namespace cujit::detail {

/// Every kernel that the PTX defines, with as much as its name and its declaration tell.
std::vector<KernelInfo> describe_ptx(std::string_view ptx);

/// The lowered names of the `__device__` and `__constant__` variables that the PTX defines.
std::vector<std::string> ptx_variables(std::string_view ptx);

/// A kernel from its lowered name alone. The name of an `extern "C"` kernel tells nothing, and
/// leaves `parameters` empty; `has_signature` tells that case from a kernel that takes none.
KernelInfo describe_symbol(std::string_view lowered);

/// Whether `describe_symbol` can read this kernel's parameters from its name.
bool has_signature(std::string_view lowered);

/// A variable's or a function's name as the source writes it.
std::string source_name(std::string_view lowered);

/// Whether two source names are the same but for white space and the spelling of types and numbers.
bool same_name(std::string_view a, std::string_view b);

/// Finds by lowered or source name; "f(float*, int)" picks among overloads. Null if there is none.
/// Throws ArgumentError if several match.
const KernelInfo* find_kernel(std::span<const KernelInfo> kernels, std::string_view name,
                              SourceLocation at = SourceLocation::unknown());

}  // namespace cujit::detail
