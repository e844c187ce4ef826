#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cujit/parameter.hpp>

/// Learns a kernel's exact signature in the compile that builds it. A name expression instantiates
/// a template whose arguments describe the parameters, and NVRTC's lowered name spells them out.
namespace cujit::detail {

/// What every identifier of the probe starts with.
inline constexpr std::string_view probe_prefix = "__cujit_";

/// Device source that must precede the program. It adds nothing to the output.
std::string_view probe_source();

/// The name expression that probes a kernel.
std::string probe_expression(std::string_view kernel);

/// The parameters in a probe's lowered name. Their `type_name` is empty if it cannot be demangled.
std::optional<std::vector<Parameter>> read_probe(std::string_view lowered);

}  // namespace cujit::detail
